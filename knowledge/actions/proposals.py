"""A curator's decision on proposals."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from knowledge.actions.estimates import Estimate, check_consent, estimate_of
from knowledge.actions.operation import Recorder, check_is_curator, check_may_write, operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actions.replay import Plan, Transition, plan_transitions
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.bookkeeping import may_decide
from knowledge.actions.undo import Consent, foresee_undo, undo_operations
from knowledge.actor import Actor
from knowledge.messages import join, say, term
from knowledge.models import Change, Proposal, ProposalState
from knowledge.queries.history import get_operation, group_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip


def accept_proposal(
    actor: Actor, proposal_id: UUID, *, confirm: bool = False, seen: str = "", remark: str = ""
) -> Outcome:
    """Make the proposed change, merged with those made since. Replacing one of them takes `confirm`."""
    check_may_write(actor)
    [proposal] = _pending(actor, [proposal_id])
    summary = join(" – ", [say("Accept: {summary}", summary=proposal.summary), clip(remark, 500)])

    def decide(recorder: Recorder) -> None:
        [current] = _pending(actor, [proposal_id])
        current.state = ProposalState.ACCEPTED
        recorder.save(current)

    if proposal.undoes:
        target, consent = get_operation(actor, proposal.undoes), Consent(confirm=confirm, seen=seen)
        find = partial(group_of, actor, target)
        return undo_operations(actor, find, summary, consent, action="accept_proposal", finish=decide)[1]
    (ahead := plan_proposal(actor, proposal)).read_ahead()
    with operation(actor, "accept_proposal", summary) as recorder:
        plan = plan_proposal(actor, _pending(actor, [proposal_id])[0])
        check_consent(_estimate(actor, proposal, plan), confirm=confirm, seen=seen)
        plan.reuse(ahead)
        for write in plan.writes:
            TABLES[write.row.TABLE].accepted(actor, write)
        recorder.apply(plan.writes)
        decide(recorder)
    return outcome_of(recorder)


def reject_proposals(actor: Actor, proposal_ids: Sequence[UUID], reason: str = "") -> Outcome:
    with operation(actor, "reject_proposal") as recorder:
        proposals = _pending(actor, proposal_ids)
        for proposal in proposals:
            proposal.state = ProposalState.REJECTED
        named = proposals[0].summary if len(proposals) == 1 else say("{count} proposals", count=len(proposals))
        recorder.operation.summary = join(" – ", [say("Reject: {named}", named=named), clip(reason, 500)])
        recorder.save(*proposals)
    return outcome_of(recorder)


def foresee_proposal(actor: Actor, proposal: Proposal) -> Estimate:
    if proposal.undoes:
        return foresee_undo(actor, get_operation(actor, proposal.undoes))
    return _estimate(actor, proposal, plan_proposal(actor, proposal))


def plan_proposal(actor: Actor, proposal: Proposal) -> Plan:
    steps = [Transition(one["table"], UUID(one["row_id"]), one["before"], one["after"]) for one in proposal.changes]
    return plan_transitions(actor, steps)


def _estimate(actor: Actor, proposal: Proposal, plan: Plan) -> Estimate:
    filing = Change.objects.filter(row_id=proposal.id).values_list("operation__number", flat=True)
    return estimate_of(actor, plan, since=min(filing, default=0) if plan.moved_on else 0)


def _pending(actor: Actor, proposal_ids: Sequence[UUID]) -> list[Proposal]:
    found = Proposal.objects.visible_to(actor).in_bulk(proposal_ids)
    if not found or not all(may_decide(actor, proposal) for proposal in found.values()):
        check_is_curator(actor, "accepts or rejects a proposal")
    if not found or len(found) != len(set(proposal_ids)):
        raise Refusal("NOT_FOUND", "There is no such proposal in this vault.")
    for proposal in found.values():
        if proposal.state != ProposalState.PENDING:
            raise Refusal(
                "ALREADY_DECIDED",
                say(
                    'The proposal "{summary}" is already {state}.',
                    summary=clip(proposal.summary, 80),
                    state=term(proposal.state),
                ),
            )
    return list(found.values())

"""A curator's decision on proposals."""

from collections.abc import Sequence
from uuid import UUID

from knowledge.actions.label_acceptance import sign_proposed_labels
from knowledge.actions.operation import check_is_curator, operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actions.replay import Plan, Transition, plan_transitions
from knowledge.actions.tables import TABLES
from knowledge.actions.undo import ConfirmRequired, Estimate, describe_effect, foresee_undo, revert
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Proposal, ProposalState
from knowledge.queries.history import get_operation, group_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip


def accept_proposal(actor: Actor, proposal_id: UUID, *, confirm: bool = False) -> Outcome:
    """Make the proposed change. If its pages have moved on since, that takes `confirm`."""
    with operation(actor, "accept_proposal") as recorder:
        proposal = _pending(actor, [proposal_id])[0]
        recorder.operation.summary = say("Accept: {summary}", summary=proposal.summary)
        if proposal.undoes:
            revert(recorder, group_of(actor, get_operation(actor, proposal.undoes)), confirm=confirm)
        else:
            plan = plan_proposal(actor, proposal)
            estimate = _estimate(plan)
            if estimate.obstacles and not confirm:
                raise ConfirmRequired(estimate)
            sign_proposed_labels(actor, plan.writes)
            recorder.apply(plan.writes)
        proposal.state = ProposalState.ACCEPTED
        recorder.save(proposal)
    return outcome_of(recorder)


def reject_proposals(actor: Actor, proposal_ids: Sequence[UUID]) -> Outcome:
    with operation(actor, "reject_proposal") as recorder:
        proposals = _pending(actor, proposal_ids)
        for proposal in proposals:
            proposal.state = ProposalState.REJECTED
        named = proposals[0].summary if len(proposals) == 1 else say("{count} proposals", count=len(proposals))
        recorder.operation.summary = say("Reject: {named}", named=named)
        recorder.save(*proposals)
    return outcome_of(recorder)


def foresee_proposal(actor: Actor, proposal: Proposal) -> Estimate:
    if proposal.undoes:
        return foresee_undo(actor, get_operation(actor, proposal.undoes))
    return _estimate(plan_proposal(actor, proposal))


def plan_proposal(actor: Actor, proposal: Proposal) -> Plan:
    steps = [Transition(one["table"], UUID(one["row_id"]), one["before"], one["after"]) for one in proposal.changes]
    return plan_transitions(actor, steps)


def _estimate(plan: Plan) -> Estimate:
    moved_on = [
        say(
            "The {row} has changed since this was proposed; accepting replaces that change.",
            row=TABLES[row.TABLE].describe(row),
        )
        for row in plan.moved_on
    ]
    return Estimate([describe_effect(write, verb="changed") for write in plan.writes], moved_on + plan.obstacles)


def _pending(actor: Actor, proposal_ids: Sequence[UUID]) -> list[Proposal]:
    check_is_curator(actor, "accepts or rejects a proposal")
    found = Proposal.objects.visible_to(actor).in_bulk(proposal_ids)
    if not found or len(found) != len(set(proposal_ids)):
        raise Refusal("NOT_FOUND", "There is no such proposal in this vault.")
    for proposal in found.values():
        if proposal.state != ProposalState.PENDING:
            raise Refusal(
                "ALREADY_DECIDED",
                say(
                    'The proposal "{summary}" is already {state}.',
                    summary=clip(proposal.summary, 80),
                    state=proposal.state,
                ),
            )
    return list(found.values())

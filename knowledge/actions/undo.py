"""The one undo. It appends operations that take earlier changes back, under the permissions of any write."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from knowledge.actions.estimates import ConfirmRequired as ConfirmRequired
from knowledge.actions.estimates import Estimate as Estimate
from knowledge.actions.estimates import check_consent
from knowledge.actions.estimates import describe_effect as describe_effect
from knowledge.actions.operation import Recorder, check_may_write, check_permission, operation
from knowledge.actions.proposing import Outcome, file_proposal, outcome_of
from knowledge.actions.replay import Plan
from knowledge.actions.reversal import Reversal, mark_undone, plan_reversal, reverse_in_batches
from knowledge.actions.tables.base import Protected
from knowledge.actor import Actor, ActorKind
from knowledge.messages import Message, say
from knowledge.models import Operation, Page, Proposal
from knowledge.models.batching import batches
from knowledge.queries.history import get_operation, group_of
from knowledge.queries.vaults import switches_of
from knowledge.text.folding import clip, digest


@dataclass(frozen=True)
class Undone:
    target: Operation
    estimate: Estimate
    outcome: Outcome


@dataclass(frozen=True, kw_only=True)
class Consent:
    """`seen` is the token of the estimate that was shown. The rows in `leave_out` stay as they are."""

    confirm: bool = False
    seen: str = ""
    leave_out: Collection[UUID] = ()


def undo_operation(
    actor: Actor,
    operation_id: str | UUID,
    *,
    confirm: bool = False,
    dry_run: bool = False,
    seen: str = "",
    leave_out: Collection[UUID] = (),
) -> Undone:
    """Undo an operation with the rest of its group. A dry run gives the estimate and takes no lock."""
    check_may_write(actor)
    target = get_operation(actor, operation_id)
    if dry_run:
        return Undone(target, foresee_undo(actor, target, leave_out), Outcome(None))
    summary = _summary_of_undoing(target)
    consent = Consent(confirm=confirm, seen=seen, leave_out=leave_out)
    try:
        return Undone(target, *undo_operations(actor, lambda: group_of(actor, target), summary, consent))
    except Protected as protected:
        proposal = Proposal(
            summary=summary,
            reason=protected.message,
            page_id=protected.page_id,
            undoes=target.group,
            fingerprint=digest(f"undo {target.group}"),
        )
        with operation(actor, "undo") as recorder:
            return Undone(target, Estimate(protected=protected.message), file_proposal(recorder, proposal))


def _summary_of_undoing(target: Operation) -> str:
    """Undoing an undo is a redo of what that undid."""
    summary = target.summary
    if isinstance(summary, Message) and summary.id == "Undo: {summary}":
        return say("Redo: {summary}", summary=summary.parameters["summary"])
    if isinstance(summary, Message) and summary.id == "Redo: {summary}":
        summary = summary.parameters["summary"]
    return say("Undo: {summary}", summary=clip(summary, 300))


def undo_operations(
    actor: Actor,
    find: Callable[[], Sequence[Operation]],
    summary: str,
    consent: Consent,
    *,
    action: str = "undo",
    finish: Callable[[Recorder], None] = lambda recorder: None,
) -> tuple[Estimate, Outcome]:
    """It is worked out before the lock is taken, and again under it: at once if it is small, or else in batches.

    `find` gives the operations as they stand, and `finish` writes what goes with the undo.
    """
    check_may_write(actor)
    ahead = _agreed(actor, find(), consent)
    if ahead.is_large:
        return reverse_in_batches(actor, ahead, action, summary, finish)
    ahead.plan.read_ahead()
    with operation(actor, action, summary) as recorder:
        reversal = _agreed(actor, find(), consent)
        reversal.plan.reuse(ahead.plan)
        take_back(recorder, reversal.plan, reversal.undone(consent.leave_out))
        finish(recorder)
    return reversal.estimate, outcome_of(recorder)


def revert(recorder: Recorder, operations: Sequence[Operation], *, confirm: bool) -> Estimate:
    """Take back `operations` within the recorder's own. Raises `Protected` before it has written anything."""
    reversal = _agreed(recorder.actor, operations, Consent(confirm=confirm))
    take_back(recorder, reversal.plan, operations)
    return reversal.estimate


def take_back(recorder: Recorder, plan: Plan, operations: Sequence[Operation]) -> None:
    """Carry out a plan, and record that it undoes `operations`. Raises `Protected` before it has written anything."""
    recorder.apply(plan.writes, undoing=True)
    in_force = [target for target in operations if not target.undone_by_id]
    recorder.reverts += in_force
    mark_undone([target.id for target in in_force], recorder.operation.id)


def foresee_undo(actor: Actor, target: Operation, leave_out: Collection[UUID] = ()) -> Estimate:
    """The estimate for an undo, without taking the lock. It raises what the undo would raise."""
    operations = group_of(actor, target)
    reversal = plan_reversal(actor, operations, leave_out)
    try:
        check_may_undo(actor, operations, reversal.plan)
    except Protected as protected:
        return replace(reversal.estimate, protected=protected.message)
    return reversal.estimate


def check_may_undo(actor: Actor, operations: Sequence[Operation], plan: Plan) -> None:
    """A person's deletion leaves no text for the tables' rules to guard, so who made the change counts too."""
    check_permission(actor, plan.writes, undoing=True)
    reason = "" if actor.is_person else _persons_work(actor, operations, plan)
    if reason and not switches_of(actor).assistants_edit_directly:
        raise Protected(reason, next((write.row.id for write in plan.writes if isinstance(write.row, Page)), None))


def _agreed(actor: Actor, operations: Sequence[Operation], consent: Consent) -> Reversal:
    reversal = plan_reversal(actor, operations, consent.leave_out)
    check_may_undo(actor, operations, reversal.plan)
    estimate, seen = reversal.estimate, consent.seen
    if seen and consent.leave_out and seen != estimate.token:
        # The rows were chosen from the estimate of the whole, which holds unless leaving them out brings up more.
        whole = plan_reversal(actor, operations).estimate
        seen = estimate.token if seen == whole.token and set(estimate.obstacles) <= set(whole.obstacles) else seen
    check_consent(estimate, confirm=consent.confirm, seen=seen)
    return reversal


def _persons_work(actor: Actor, operations: Sequence[Operation], plan: Plan) -> str:
    if any(target.actor_kind == ActorKind.PERSON for target in operations):
        return say("A person made that change.")
    later = Operation.objects.visible_to(actor).filter(
        actor_kind=ActorKind.PERSON.value, number__gt=min(target.number for target in operations), undone_by=None
    )
    for batch in batches(row.id for row in plan.moved_on):
        if overwritten := later.filter(changes__row_id__in=batch).order_by("number").first():
            return say("A person's later change could go with it: {summary}.", summary=clip(overwritten.summary, 200))
    return ""

"""The one undo. It appends an operation that writes the earlier states back, under the permissions of any write."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from knowledge.actions.operation import Recorder, check_permission, operation
from knowledge.actions.proposing import Outcome, file_proposal, outcome_of
from knowledge.actions.replay import Plan, Transition, plan_transitions
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import Protected, Write
from knowledge.actor import Actor, ActorKind
from knowledge.messages import say
from knowledge.models import Change, ImportedFile, Operation, Page, Proposal, Tracked, Vault
from knowledge.models.batching import batches
from knowledge.queries.history import get_operation, group_of
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, digest

_MOST_NAMED = 20


@dataclass(frozen=True)
class Estimate:
    """What an undo does, what is in its way, and why it would have to wait for a curator."""

    effects: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    protected: str = ""


@dataclass(frozen=True)
class Undone:
    target: Operation
    estimate: Estimate
    outcome: Outcome


class ConfirmRequired(Refusal):
    def __init__(self, estimate: Estimate) -> None:
        super().__init__("CONFIRM_REQUIRED", " ".join(estimate.obstacles[:3]))
        self.estimate = estimate


def undo_operation(actor: Actor, operation_id: str | UUID, *, confirm: bool = False, dry_run: bool = False) -> Undone:
    """Undo an operation with the rest of its group. A dry run does all the work and rolls it back."""
    with operation(actor, "undo") as recorder:
        target = get_operation(actor, operation_id)
        recorder.operation.summary = say("Undo: {summary}", summary=clip(target.summary, 300))
        try:
            estimate = revert(recorder, group_of(actor, target), confirm=confirm or dry_run)
            outcome = outcome_of(recorder)
        except Protected as protected:
            estimate = Estimate(protected=protected.message)
            proposal = Proposal(
                summary=recorder.operation.summary,
                reason=protected.message,
                page_id=protected.page_id,
                undoes=target.group,
                fingerprint=digest(f"undo {target.group}"),
            )
            outcome = file_proposal(recorder, proposal)
        if dry_run:
            recorder.discard()
            outcome = Outcome(None)
    return Undone(target, estimate, outcome)


def revert(recorder: Recorder, operations: Sequence[Operation], *, confirm: bool) -> Estimate:
    """Take back `operations` within the recorder's own. Raises `Protected` before it has written anything."""
    plan, estimate = _plan(recorder.actor, operations)
    check_may_undo(recorder.actor, operations, plan)
    if estimate.obstacles and not confirm:
        raise ConfirmRequired(estimate)
    take_back(recorder, plan, operations)
    return estimate


def take_back(recorder: Recorder, plan: Plan, operations: Sequence[Operation]) -> None:
    """Carry out a plan, and record that it undoes `operations`. Raises `Protected` before it has written anything."""
    recorder.apply(plan.writes, undoing=True)
    in_force = [target for target in operations if not target.undone_by_id]
    recorder.reverts += in_force
    _mark_undone([target.id for target in in_force], recorder.operation.id)


def foresee_undo(actor: Actor, target: Operation) -> Estimate:
    """The estimate for an undo without taking the lock, for lists. It raises what the undo would raise."""
    operations = group_of(actor, target)
    plan, estimate = _plan(actor, operations)
    try:
        check_may_undo(actor, operations, plan)
    except Protected as protected:
        return replace(estimate, protected=protected.message)
    return estimate


def check_may_undo(actor: Actor, operations: Sequence[Operation], plan: Plan) -> None:
    """A person's deletion leaves no text for the tables' rules to guard, so who made the change counts too."""
    check_permission(actor, plan.writes, undoing=True)
    reason = "" if actor.is_person else _persons_work(actor, operations, plan)
    if reason and not switches_of(actor).assistants_edit_directly:
        raise Protected(reason, next((write.row.id for write in plan.writes if isinstance(write.row, Page)), None))


def _persons_work(actor: Actor, operations: Sequence[Operation], plan: Plan) -> str:
    if any(target.actor_kind == ActorKind.PERSON for target in operations):
        return "A person made that change."
    later = Operation.objects.visible_to(actor).filter(
        actor_kind=ActorKind.PERSON.value, number__gt=min(target.number for target in operations), undone_by=None
    )
    for batch in batches(row.id for row in plan.moved_on):
        if overwritten := later.filter(changes__row_id__in=batch).order_by("number").first():
            return say("A person's later change could go with it: {summary}.", summary=clip(overwritten.summary, 200))
    return ""


def _plan(actor: Actor, operations: Sequence[Operation]) -> tuple[Plan, Estimate]:
    in_force = sorted((target for target in operations if not target.undone_by_id), key=lambda target: -target.number)
    if not in_force:
        undo_id = operations[0].undone_by_id
        raise Refusal(
            "ALREADY_UNDONE",
            say("It is undone already. To bring it back, undo operationId: {undo_id}", undo_id=undo_id),
        )
    if Vault.objects.filter(id=actor.vault_id, history_horizon__gte=in_force[-1].number).exists():
        raise Refusal(
            "HISTORY_PRUNED", "It is older than GRAPHIUM_HISTORY_DAYS, so its earlier state is no longer kept."
        )
    transitions = [
        Transition(change.table, change.row_id, change.after, change.before)
        for batch in batches(in_force)
        for change in Change.objects.filter(operation__in=batch).order_by("-operation__number", "-id")
    ]
    plan = plan_transitions(actor, transitions)
    if not plan.writes:
        raise Refusal("NOTHING_TO_UNDO", "Later operations have already put back all that this one changed.")
    later = [_later_change(actor, row, in_force[-1], name_it=at < _MOST_NAMED) for at, row in enumerate(plan.moved_on)]
    shown = [write for write in plan.writes if not isinstance(write.row, ImportedFile)] or plan.writes
    return plan, Estimate([describe_effect(write) for write in shown], later + plan.obstacles)


def _later_change(actor: Actor, row: Tracked, since: Operation, *, name_it: bool) -> str:
    said = f"The {TABLES[row.TABLE].describe(row)} was changed afterwards"
    later = Operation.objects.visible_to(actor).filter(changes__row_id=row.id, number__gt=since.number, undone_by=None)
    if name_it and (latest := later.order_by("-number").first()):
        said += f", last by {latest.who} in operation {latest.id}"
    return f"{said}; that change would go too."


def describe_effect(write: Write[Any], verb: str = "restored") -> str:
    rules = TABLES[write.row.TABLE]
    if not write.before or not write.after:
        return f"{rules.describe(write.row)}: {'removed' if write.before else 'added'}"
    changed = [
        f"{write.before.state} → {write.after.state}" if group == ("state",) else f"{name} {verb}"
        for group in rules.groups_of(write.row)
        if (name := next(filter(write.alters, group), ""))
    ]
    return f"{rules.describe(write.after)}: {', '.join(changed)}"


def _mark_undone(ids: list[UUID], undo_id: UUID | None) -> None:
    """Undoing an undo puts its targets back in force, which undoes theirs again, and so on down the chain."""
    pending = [(ids, undo_id)]
    while pending:
        ids, undo_id = pending.pop()
        for batch in batches(ids):
            Operation.objects.filter(id__in=batch).update(undone_by=undo_id)
            for undo in Operation.objects.filter(id__in=batch, reverts__isnull=False).distinct():
                pending.append((list(undo.reverts.values_list("id", flat=True)), None if undo_id else undo.id))

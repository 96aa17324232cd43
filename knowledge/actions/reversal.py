"""Working out the undo of some operations, and carrying out a large one in batches."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from knowledge.actions.estimates import Estimate, estimate_of
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import Outcome
from knowledge.actions.replay import Plan, Transition, plan_transitions, without_rows
from knowledge.actions.series import BATCH_ITEMS, Series, in_batches
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import Write
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Change, Operation, State, Vault
from knowledge.models.batching import batches
from knowledge.refusals import Refusal


@dataclass(frozen=True)
class Reversal:
    """`operations` are those still in force, newest first, and `rows` has the rows that each of them changed."""

    operations: list[Operation]
    rows: dict[UUID, set[UUID]]
    transitions: list[Transition]
    plan: Plan
    estimate: Estimate
    left_out: Collection[UUID]

    @property
    def is_large(self) -> bool:
        return len(self.transitions) > BATCH_ITEMS or len(list(in_batches(self.plan.writes, _size))) > 2

    def undone(self, left_out: Collection[UUID]) -> list[Operation]:
        """An operation stays in force while any of it does, and so does its group's first, which stands for it."""
        left = set(left_out)
        staying = [one for one in self.operations if not left.isdisjoint(self.rows[one.id])]
        ids = {identity for one in staying for identity in (one.id, one.group)}
        return [one for one in self.operations if one.id not in ids]


def plan_reversal(actor: Actor, operations: Sequence[Operation], leave_out: Collection[UUID] = ()) -> Reversal:
    in_force = sorted((target for target in operations if not target.undone_by_id), key=lambda target: -target.number)
    if not in_force:
        message = say(
            "It is undone already. To bring it back, undo operationId: {undo_id}", undo_id=operations[0].undone_by_id
        )
        raise Refusal("ALREADY_UNDONE", message)
    if Vault.objects.filter(id=actor.vault_id, history_horizon__gte=in_force[-1].number).exists():
        raise Refusal(
            "HISTORY_PRUNED", "It is older than GRAPHIUM_HISTORY_DAYS, so its earlier state is no longer kept."
        )
    rows: dict[UUID, set[UUID]] = {one.id: set() for one in in_force}
    transitions = []
    for batch in batches(in_force):
        for change in Change.objects.filter(operation__in=batch).order_by("-operation__number", "-id"):
            rows[change.operation_id].add(change.row_id)
            transitions.append(Transition(change.table, change.row_id, change.after, change.before))
    transitions = without_rows(transitions, leave_out)
    plan = plan_transitions(actor, transitions)
    if not plan.writes and leave_out:
        raise Refusal("NOTHING_TO_UNDO", "Nothing remains to be undone besides what is left out.")
    if not plan.writes and not _was_cut_short(actor, in_force):
        raise Refusal("NOTHING_TO_UNDO", "Later operations have already put back all that this one changed.")
    estimate = estimate_of(actor, plan, since=in_force[-1].number, undoing=rows.keys())
    return Reversal(in_force, rows, transitions, plan, estimate, leave_out)


def reverse_in_batches(
    actor: Actor, agreed: Reversal, action: str, summary: str, finish: Callable[[Recorder], None]
) -> tuple[Estimate, Outcome]:
    """A row that has come into conflict since the estimate stays as it is, and is reported."""
    series = Series(actor, action, summary, task=_task(agreed.operations))
    steps = defaultdict(list)
    for step in agreed.transitions:
        steps[step.row_id].append(step)
    changing, known = set(steps), set(agreed.plan.obstacles)
    spared: set[UUID] = set()
    left: list[str] = []
    for writes in _batches(agreed.plan.writes):
        (ahead := Plan(writes)).read_ahead()
        transitions = [step for write in writes for step in steps[write.row.id]]
        with series.batch() as recorder:
            plan = plan_transitions(actor, without_rows(transitions, spared), alongside=changing)
            if new := [row for row in plan.moved_on if plan.losses[row.id] != agreed.plan.losses.get(row.id)]:
                spared |= {row.id for row in new}
                left += [
                    say("The {row} was changed meanwhile, and stays as it is.", row=TABLES[row.TABLE].describe(row))
                    for row in new
                ]
                plan = plan_transitions(actor, without_rows(transitions, spared), alongside=changing)
            left += [obstacle for obstacle in plan.obstacles if obstacle not in known]
            plan.reuse(ahead)
            recorder.apply(plan.writes, undoing=True)
    with series.batch() as recorder:
        finish(recorder)
        if series.first:
            undone = agreed.undone({*agreed.left_out, *spared})
            series.first.reverts.add(*undone)
            mark_undone([one.id for one in undone], series.first.id)
        series.finish()
    return replace(agreed.estimate, left=left), Outcome(series.first)


def mark_undone(ids: list[UUID], undo_id: UUID | None) -> None:
    """Undoing an undo puts its targets back in force, which undoes theirs again, and so on down the chain."""
    pending = [(ids, undo_id)]
    while pending:
        ids, undo_id = pending.pop()
        for batch in batches(ids):
            Operation.objects.filter(id__in=batch).update(undone_by=undo_id)
            for undo in Operation.objects.filter(id__in=batch, reverts__isnull=False).distinct():
                pending.append((list(undo.reverts.values_list("id", flat=True)), None if undo_id else undo.id))


def standing(operations: Sequence[Operation]) -> list[Operation]:
    """Without those that cancel out: the undone, and undos of nothing but others of them."""
    ids = {one.id for one in operations}
    reverted = defaultdict(set)
    for batch in batches(ids):
        undos = Operation.objects.filter(id__in=batch, reverts__isnull=False)
        for group, target_id in undos.values_list("group", "reverts"):
            reverted[group].add(target_id)
    cancelled = {group for group, targets in reverted.items() if targets <= ids}
    return [one for one in operations if not one.undone_by_id and one.group not in cancelled]


def _task(operations: Sequence[Operation]) -> str:
    return " ".join(str(one.id) for one in operations)


def _was_cut_short(actor: Actor, operations: Sequence[Operation]) -> bool:
    """An undo that was killed after its last batch has only its marks left to set."""
    return any(Series(actor, action, task=_task(operations)).first for action in ("undo", "accept_proposal"))


def _batches(writes: Sequence[Write[Any]]) -> Iterator[list[Write[Any]]]:
    """Rows that leave go first, since others may take their paths and names."""
    leaving_first = sorted(writes, key=lambda write: getattr(write.after, "state", State.TRASHED) != State.TRASHED)
    return in_batches(leaving_first, _size, most=BATCH_ITEMS // 2)


def _size(write: Write[Any]) -> int:
    return sum(len(value) for value in vars(write.row).values() if isinstance(value, str))

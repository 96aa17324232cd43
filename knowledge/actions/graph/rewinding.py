"""Going back in one space and on one branch. It is the one undo over many operations, so it erases no history."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Min

from knowledge.actions.operation import check_may_write, operation
from knowledge.actions.proposing import Outcome, draft_proposal, file_proposal, outcome_of
from knowledge.actions.replay import Transition, plan_transitions
from knowledge.actions.reversal import Reversal, reverse_in_batches, standing
from knowledge.actions.series import BATCH_ITEMS
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import Protected
from knowledge.actions.undo import (
    Consent,
    Estimate,
    check_may_undo,
    describe_effect,
    take_back,
    undo_operation,
    undo_operations,
)
from knowledge.messages import say, term
from knowledge.models import Change, Operation, State
from knowledge.models.batching import batches
from knowledge.models.snapshots import Snapshot, store_blobs, take_snapshot
from knowledge.queries.graph.history import BRANCHED_TABLES, operations_in_space, operations_on_branch
from knowledge.queries.graph.past import check_not_pruned, number_at
from knowledge.queries.graph.view import Scope
from knowledge.queries.history import get_operation, group_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

_REWIND = "rewind"


@dataclass(frozen=True)
class WentBack:
    estimate: Estimate
    outcome: Outcome


def restore_state_at(scope: Scope, moment: datetime, reason: str = "") -> WentBack:
    summary = say("Restore {space} to {moment}", space=_where(scope), moment=moment.isoformat(timespec="seconds"))
    if reason:
        summary = say("{summary}: {reason}", summary=summary, reason=clip(reason, 300))
    return _go_back(scope, "restore", summary, lambda: number_at(scope.actor, moment))


def rewind(scope: Scope, steps: int) -> WentBack:
    """A second rewind goes further back, from where the first arrived."""
    summary = (
        say("Rewind {space} by 1 step", space=_where(scope))
        if steps == 1
        else say("Rewind {space} by {count} steps", space=_where(scope), count=steps)
    )
    return _go_back(scope, _REWIND, summary, lambda: _number_before(scope, steps))


def rewind_to(scope: Scope, operation_id: str) -> WentBack:
    """To just after that operation."""
    target = group_of(scope.actor, _operation(scope, operation_id))[-1]
    summary = say("Rewind {space} to: {summary}", space=_where(scope), summary=clip(target.summary, 300))
    return _go_back(scope, _REWIND, summary, lambda: target.number)


def revert_operation(scope: Scope, operation_id: str, *, confirm: bool) -> WentBack:
    target = _operation(scope, operation_id)
    if not operations_in_space(scope).filter(group=target.group).exists():
        raise Refusal(
            "NOT_FOUND",
            say("That operation changed nothing in {space}, or it has been pruned.", space=term(scope.space.label)),
        )
    undone = undo_operation(scope.actor, target.id, confirm=confirm)
    return WentBack(undone.estimate, undone.outcome)


def revert_session(scope: Scope, session: str, *, confirm: bool) -> WentBack:
    """Undo what one session did in this space, on any branch. What other sessions did since stays."""

    def find() -> list[Operation]:
        if not (made := list(operations_in_space(scope).filter(session=session).exclude(session=""))):
            raise Refusal(
                "NOT_FOUND",
                say(
                    "No session {session} has written to {space}.",
                    session=repr(clip(session, 80)),
                    space=term(scope.space.label),
                ),
            )
        if not (in_force := standing(made)):
            raise Refusal("ALREADY_UNDONE", "All that this session did is undone already.")
        return in_force

    summary = say("Undo session {session} in {space}", session=clip(session, 200), space=term(scope.space.label))
    return WentBack(*undo_operations(scope.actor, find, summary, Consent(confirm=confirm)))


def _operation(scope: Scope, operation_id: str) -> Operation:
    """The usual refusal points to list_operations, which neither the command nor this toolset has."""
    try:
        return get_operation(scope.actor, operation_id)
    except Refusal:
        finder = "`memory log`" if scope.actor.is_person else "get_entity_history"
        raise Refusal(
            "NOT_FOUND",
            say(
                "No operation has the id {operation_id}. {finder} gives whole ids.",
                operation_id=repr(clip(operation_id, 80)),
                finder=finder,
            ),
        ) from None


def _where(scope: Scope) -> str:
    space = term(scope.space.label)
    return say("{space} on {branch}", space=space, branch=scope.branch_name) if scope.branch else space


def _number_before(scope: Scope, steps: int) -> int:
    operations, taken = operations_on_branch(scope), 0
    earlier = operations
    while latest := earlier.first():
        start = operations.filter(group=latest.group).aggregate(first=Min("number"))["first"]
        if latest.action == _REWIND:
            start = latest.reverts.aggregate(first=Min("number"))["first"] or start
        elif (taken := taken + 1) == steps:
            return int(start) - 1
        earlier = operations.filter(number__lt=start)
    raise Refusal(
        "NOTHING_TO_UNDO",
        say(
            "{branch_name} can be rewound by at most {taken} steps, not {steps}.",
            branch_name=scope.branch_name,
            taken=taken,
            steps=steps,
        ),
    )


def _go_back(scope: Scope, action: str, summary: str, find_number: Callable[[], int]) -> WentBack:
    actor = scope.actor
    check_may_write(actor)
    later = operations_on_branch(scope).filter(number__gt=find_number())
    if Change.objects.filter(operation__in=later)[BATCH_ITEMS:].exists():
        reversal, judged = _reversal(scope, find_number())
        # A proposal is accepted or rejected as a whole, so it is not split.
        with suppress(Protected):
            check_may_undo(actor, judged, reversal.plan)
            return WentBack(*reverse_in_batches(actor, reversal, action, summary, lambda recorder: None))
    with operation(actor, action, summary) as recorder:
        reversal, judged = _reversal(scope, find_number())
        if not reversal.plan.writes:
            return WentBack(reversal.estimate, Outcome(None))
        try:
            check_may_undo(actor, judged, reversal.plan)
            take_back(recorder, reversal.plan, reversal.operations)
        except Protected as protected:
            proposal = draft_proposal(recorder, summary, protected.message, reversal.plan.writes, None)
            return WentBack(reversal.estimate, file_proposal(recorder, proposal))
    return WentBack(reversal.estimate, outcome_of(recorder))


def _reversal(scope: Scope, number: int) -> tuple[Reversal, list[Operation]]:
    """With the operations whose makers decide who may go back."""
    check_not_pruned(scope.actor, number)
    later = list(operations_on_branch(scope).filter(number__gt=number))
    transitions = _transitions(scope, later)
    plan = plan_transitions(scope.actor, transitions)
    estimate = Estimate([describe_effect(write) for write in plan.writes], plan.obstacles)
    # A merge is main's to take back. The branch leaves it in force.
    on_main = operations_on_branch(Scope(scope.actor, scope.space)).filter(number__gt=number)
    merges = set(on_main.values_list("id", flat=True)) if scope.branch else set()
    in_force = [one for one in standing(later) if one.id not in merges]
    return Reversal(in_force, {one.id: set() for one in in_force}, transitions, plan, estimate, ()), in_force or later


def _transitions(scope: Scope, later: Sequence[Operation]) -> list[Transition]:
    """From each row's present state to the one that it had before the first of these operations changed it."""
    goals: dict[str, dict[UUID, Snapshot | None]] = {table: {} for table in BRANCHED_TABLES}
    for batch in batches(sorted(later, key=lambda one: one.number)):
        changes = Change.objects.filter(operation__in=batch, table__in=BRANCHED_TABLES)
        for table, row_id, before in changes.order_by("operation__number", "id").values_list(
            "table", "row_id", "before"
        ):
            goals[table].setdefault(row_id, before)
    blobs: dict[str, bytes] = {}
    transitions = [
        Transition(table, row.id, take_snapshot(row, blobs), of_table[row.id])
        for table, of_table in goals.items()
        for row in TABLES[table].model.objects.visible_to(scope.actor).in_bulk(list(of_table)).values()
        if _goes_back(scope, row, of_table[row.id])
    ]
    store_blobs(scope.actor.vault_id, blobs)
    return transitions


def _goes_back(scope: Scope, row: Any, goal: Snapshot | None) -> bool:
    then = goal["fields"] if goal else {"state": State.TRASHED, "branch_id": str(row.branch_id)}
    if row.space != scope.space or row.state == then["state"] == State.TRASHED:
        return False
    return not scope.branch or (row.branch_id == scope.branch_id and then["branch_id"] == str(scope.branch_id))

"""Carrying recorded changes onto today's rows: backwards for an undo, forwards for an accepted proposal."""

import copy
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from knowledge.actions.operation import by_table
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import Loss, TableRules, Write, copy_fields
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Tracked
from knowledge.models.snapshots import Snapshot, hashes_in, load_blobs, row_from


@dataclass(frozen=True)
class Transition:
    """A row is expected to be at `start` and is to be brought to `goal`."""

    table: str
    row_id: UUID
    start: Snapshot | None
    goal: Snapshot | None


@dataclass
class Plan:
    """`moved_on` lists the rows that someone has changed since, whose changes the plan would overwrite."""

    writes: list[Write[Any]] = field(default_factory=list)
    moved_on: list[Tracked] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    losses: dict[UUID, list[Loss]] = field(default_factory=dict)
    """What would be overwritten in each of `moved_on`."""
    outlasting: set[UUID] = field(default_factory=set)
    """Rows whose creation is undone, but which stay for what others added to them."""

    def read_ahead(self) -> None:
        for write in self.writes:
            TABLES[write.row.TABLE].read_ahead(write)

    def reuse(self, earlier: "Plan") -> None:
        read = {write.row.id: write.row for write in earlier.writes}
        for write in self.writes:
            if write.row.id in read:
                TABLES[write.row.TABLE].reuse(write.row, read[write.row.id])


def plan_transitions(actor: Actor, transitions: Sequence[Transition], *, alongside: Collection[UUID] = ()) -> Plan:
    """Each is merged with what was changed since. `alongside` names the rows that other batches change."""
    blobs = load_blobs(actor.vault_id, (sha for step in transitions for sha in _hashes(step)))
    stored: dict[UUID, Tracked] = {}
    for table in {step.table for step in transitions}:
        ids = {step.row_id for step in transitions if step.table == table}
        stored |= TABLES[table].model.objects.visible_to(actor).in_bulk(ids)
    working: dict[UUID, Tracked | None] = {row_id: copy.copy(row) for row_id, row in stored.items()}
    plan = Plan()
    losses: dict[UUID, list[Loss]] = {}
    for step in transitions:
        rules = TABLES[step.table]
        start, goal = (side and row_from(rules.model, side, blobs) for side in (step.start, step.goal))
        row = working.get(step.row_id)
        if row is None and start:
            plan.obstacles += (
                [say("The {row} no longer exists, and stays gone.", row=rules.describe(start))] if goal else []
            )
        elif row is None:
            working[step.row_id] = goal or None
        else:
            was = copy.copy(row)
            working[row.id], lost = _moved(rules, row, start or None, goal or None)
            losses[row.id] = losses.get(row.id, []) + lost
            if not goal and working[row.id] and Write(working[row.id], rules.retired(was)).alters("state"):
                plan.outlasting.add(row.id)
    pairs = (Write(stored.get(row_id), row) for row_id, row in working.items() if row or row_id in stored)
    plan.writes = [write for write in pairs if write.alters(*TABLES[write.row.TABLE].fields)]
    written = {write.row.id for write in plan.writes}
    plan.losses = {row_id: lost for row_id, lost in losses.items() if lost and row_id in written and row_id in stored}
    plan.moved_on = [stored[row_id] for row_id in plan.losses]
    changing = written.union(alongside)
    for rules, writes in by_table(plan.writes):
        plan.obstacles += [*rules.make_room(actor, writes), *rules.dependants(actor, writes, changing)]
    return plan


def _hashes(step: Transition) -> Iterable[str]:
    return (*hashes_in(step.start), *hashes_in(step.goal))


def _moved(
    rules: TableRules[Any], row: Tracked, start: Tracked | None, goal: Tracked | None
) -> tuple[Tracked | None, list[Loss]]:
    if goal is None:
        return rules.uncreated(row, start or row)
    losses = []
    for group in rules.groups_of(row):
        if not Write(start, goal).alters(*group) or not Write(row, goal).alters(*group):
            continue
        if start and Write(row, start).alters(*group):
            losses += rules.merge(row, start, goal, group)
        else:
            losses += [] if start else rules.losses(row, None, goal, group)
            copy_fields(goal, row, group)
    rules.carry_credit(row, start or row, goal)
    return row, losses


def without_rows(transitions: Sequence[Transition], left_out: Collection[UUID]) -> list[Transition]:
    """A row is left out with the rows that point at it, and with the new rows that it points at."""
    if not left_out:
        return list(transitions)
    left = set(left_out)
    needed = {target for step in transitions if step.row_id in left for target in _targets(step)}
    left |= {step.row_id for step in transitions if step.row_id in needed and not step.goal}
    return [step for step in transitions if step.row_id not in left and set(left_out).isdisjoint(_targets(step))]


def _targets(step: Transition) -> set[UUID]:
    columns = TABLES[step.table].references
    values = (side["fields"].get(column) for side in (step.start, step.goal) if side for column in columns)
    return {UUID(value) for value in values if value}

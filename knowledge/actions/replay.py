"""Carrying recorded changes onto today's rows: backwards for an undo, forwards for an accepted proposal."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from knowledge.actions.operation import by_table
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import TableRules, Write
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


def plan_transitions(actor: Actor, transitions: Sequence[Transition]) -> Plan:
    """Only the groups of fields that a transition changed are touched, so later changes to the others survive."""
    blobs = load_blobs(actor.vault_id, (sha for step in transitions for sha in _hashes(step)))
    stored: dict[UUID, Tracked] = {}
    for table in {step.table for step in transitions}:
        ids = {step.row_id for step in transitions if step.table == table}
        stored |= TABLES[table].model.objects.visible_to(actor).in_bulk(ids)
    working: dict[UUID, Tracked | None] = {row_id: copy.copy(row) for row_id, row in stored.items()}
    plan = Plan()
    moved_on: dict[UUID, Tracked] = {}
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
            if _overwrites_later_change(rules, row, start or None, goal or None):
                moved_on[row.id] = stored.get(row.id, row)
            working[row.id] = _moved(rules, row, start or None, goal or None)
    pairs = (Write(stored.get(row_id), row) for row_id, row in working.items() if row or row_id in stored)
    plan.writes = [write for write in pairs if write.alters(*TABLES[write.row.TABLE].fields)]
    written = {write.row.id for write in plan.writes}
    plan.moved_on = [row for row in moved_on.values() if row.id in written]
    for rules, writes in by_table(plan.writes):
        plan.obstacles += [*rules.make_room(actor, writes), *rules.dependants(actor, writes, written)]
    return plan


def _hashes(step: Transition) -> Iterable[str]:
    return (*hashes_in(step.start), *hashes_in(step.goal))


def _overwrites_later_change(rules: TableRules[Any], row: Tracked, start: Tracked | None, goal: Tracked | None) -> bool:
    return any(
        Write(row, start).alters(*group) and Write(row, goal).alters(*group)
        for group in rules.groups_of(row)
        if Write(start, goal).alters(*group)
    )


def _moved(rules: TableRules[Any], row: Tracked, start: Tracked | None, goal: Tracked | None) -> Tracked | None:
    if goal is None:
        retired: Tracked | None = rules.retired(row)
        return retired
    for group in rules.groups_of(row):
        if Write(start, goal).alters(*group):
            for name in group:
                setattr(row, name, getattr(goal, name))
    return row

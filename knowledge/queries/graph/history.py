"""What has been done to the graph: operations, sessions, one entity's story, and the difference between two times."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet

from knowledge.models import Branch, Change, Entity, Observation, Operation, Override, Relation, State
from knowledge.models.batching import batches
from knowledge.models.graph import BRANCHED_MODELS, OnBranch, name_key
from knowledge.queries.graph.past import PastView, number_at, rows_from, timeline
from knowledge.queries.graph.view import Edge, Scope, page_reference
from knowledge.refusals import Refusal

BRANCHED_TABLES = [model.TABLE for model in BRANCHED_MODELS]
_EVENT_NAMES = {
    Entity.TABLE: ("create_entity", "update_entity", "delete_entity"),
    Observation.TABLE: ("add_observation", "update_observation", "delete_observation"),
    Relation.TABLE: ("create_relation", "update_relation", "delete_relation"),
}


def operations_in_space(scope: Scope) -> QuerySet[Operation]:
    """On any branch, newest first."""
    return _touching(Operation.objects.visible_to(scope.actor), scope, Q(table__in=[*BRANCHED_TABLES, Branch.TABLE]))


def operations_on_branch(scope: Scope) -> QuerySet[Operation]:
    """The part of the `timeline` that changed the branch's own rows, or main's if it is main. Newest first."""
    branch_id = scope.branch_id and str(scope.branch_id)
    on_branch = Q(before__fields__branch_id=branch_id) | Q(after__fields__branch_id=branch_id)
    return _touching(timeline(scope.actor), scope, Q(table__in=BRANCHED_TABLES) & on_branch)


def _touching(operations: QuerySet[Operation], scope: Scope, test: Q) -> QuerySet[Operation]:
    changes = Change.objects.filter(test, operation=OuterRef("id"), after__fields__space=scope.space.value)
    return operations.filter(Exists(changes)).order_by("-number")


@dataclass(frozen=True)
class Session:
    session: str
    user: str
    client: str
    operations: int
    first: datetime
    last: datetime


def sessions(scope: Scope) -> list[Session]:
    """The latest first."""
    grouped = operations_in_space(scope).exclude(session="").values("session", "user", "client")
    totals = grouped.annotate(operations=Count("group", distinct=True), first=Min("at"), last=Max("at"))
    return [Session(**row) for row in totals.order_by("-last")]


@dataclass(frozen=True)
class Difference:
    """An entity is `modified` if its name, type or observations differ. Each comes with the texts gained and lost."""

    added: list[Entity]
    removed: list[Entity]
    modified: list[tuple[Entity, list[str], list[str]]]
    added_edges: list[Edge]
    removed_edges: list[Edge]
    operations: int


def difference(scope: Scope, start: datetime, end: datetime) -> Difference:
    if end < start:
        raise Refusal("INVALID_ARGUMENT", "The start is after the end. Give the earlier time first.")
    numbers = [number_at(scope.actor, moment) for moment in (start, end)]
    old, new = (PastView(scope, number, brief=True).graph() for number in numbers)
    earlier, later = ({entity.id: entity for entity in graph.entities} for graph in (old, new))
    modified = []
    for entity in new.entities:
        if was := earlier.get(entity.id):
            had, has = dict.fromkeys(old.texts_of(was)), dict.fromkeys(new.texts_of(entity))
            if (was.name, was.type, had) != (entity.name, entity.type, has):
                modified.append(
                    (entity, [one for one in has if one not in had], [one for one in had if one not in has])
                )
    old_ids, new_ids = ({edge.relation.id for edge in graph.edges} for graph in (old, new))
    between = {
        group
        for seen in (scope, Scope(scope.actor, scope.space))
        for group in operations_on_branch(seen)
        .filter(number__gt=numbers[0], number__lte=numbers[1])
        .values_list("group", flat=True)
    }
    return Difference(
        added=[entity for entity in new.entities if entity.id not in earlier],
        removed=[entity for entity in old.entities if entity.id not in later],
        modified=modified,
        added_edges=[edge for edge in new.edges if edge.relation.id not in old_ids],
        removed_edges=[edge for edge in old.edges if edge.relation.id not in new_ids],
        operations=len(between),
    )


@dataclass(frozen=True)
class Event:
    operation: Operation
    name: str
    data: dict[str, Any]


def entity_history(scope: Scope, name: str) -> list[Event]:
    """Of every entity that bears this name or was deleted under it, as far as the scope could see. Oldest first."""
    actor, key = scope.actor, name_key(name)
    ids = list(Entity.objects.visible_to(actor).filter(name_key=key, space=scope.space).values_list("id", flat=True))
    touching = Q(source_key__in=[*ids, key]) | Q(target_key__in=[*ids, key])
    rows: dict[UUID, OnBranch] = {
        row.id: row
        for found in (
            Entity.objects.visible_to(actor).filter(id__in=ids),
            Observation.objects.visible_to(actor).filter(entity__in=ids),
            Relation.objects.visible_to(actor).filter(touching, space=scope.space),
        )
        for row in found
    }
    overrides = Override.objects.visible_to(actor).filter(branch=scope.branch_id) if scope.branch else ()
    row_ids = [*rows, *(override.id for override in overrides if override.row_id in rows)]
    changes = [
        change
        for batch in batches(row_ids)
        for change in Change.objects.filter(row_id__in=batch).select_related("operation")
    ]
    ends = {end for row in rows.values() if isinstance(row, Relation) for end in (row.source_id, row.target_id) if end}
    names = {row_id: entity.name for row_id, entity in Entity.objects.visible_to(actor).in_bulk(ends).items()}
    events = [
        (change, event)
        for model in BRANCHED_MODELS
        for change, before, after in _sides(scope, model, changes)
        if (event := _event(change.operation, before, after, rows, names))
    ]
    return [event for _, event in sorted(events, key=lambda pair: (pair[0].operation.number, pair[0].id))]


def _sides(
    scope: Scope, model: type[OnBranch], changes: list[Change]
) -> Iterator[tuple[Change, OnBranch | None, OnBranch | None]]:
    """A side is None where the scope did not see the row."""
    changes = [change for change in changes if change.table == model.TABLE]
    stored = rows_from(scope.actor, model, (side for change in changes for side in (change.before, change.after)))
    seen = [
        row if row and row.state == State.LIVE and row.branch_id in (None, scope.branch_id) else None for row in stored
    ]
    return zip(changes, seen[::2], seen[1::2], strict=True)


def _event(
    operation: Operation,
    before: OnBranch | None,
    after: OnBranch | None,
    rows: dict[UUID, OnBranch],
    names: dict[UUID, str],
) -> Event | None:
    if not (row := after or before):
        return None
    if isinstance(row, Override):
        data = _data(rows[row.row_id], names)
        if not after:
            return Event(operation, "drop_branch_change", data)
        if row.importance is None:
            return Event(operation, _EVENT_NAMES[row.row_table][2], data)
        return Event(operation, "update_relation", data | {"importance": row.importance})
    made, changed, deleted = _EVENT_NAMES[row.TABLE]
    data = _data(row, names)
    if not before or not after:
        return Event(operation, made if after else deleted, data)
    was = {field: value for field, value in _data(before, names).items() if value != data[field]}
    return Event(operation, changed, data | {"was": was}) if was else None


def _data(row: OnBranch, names: dict[UUID, str]) -> dict[str, Any]:
    if isinstance(row, Entity):
        return {"name": row.name, "type": row.type}
    if isinstance(row, Observation):
        return {"text": row.text}
    assert isinstance(row, Relation)
    source, target = (names.get(end, str(end)) if end else None for end in (row.source_id, row.target_id))
    return {
        "from": source or row.loose_source,
        "to": page_reference(row.page_id) if row.page_id else target or row.loose_target,
        "type": row.type,
        "importance": row.importance,
    }

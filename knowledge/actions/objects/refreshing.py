"""Bringing objects up to date with the notes, files and databases that their types name."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from uuid import UUID

from knowledge.actions.graph.draft import Draft
from knowledge.actions.objects.rows import links_of, rows_for
from knowledge.actions.operation import Recorder, check_may_write
from knowledge.actions.series import Series
from knowledge.actor import Actor
from knowledge.messages import first_of, join, say
from knowledge.models import Entity, ObjectType, Observation, Relation, State, TimeSeries
from knowledge.models.batching import batches
from knowledge.models.graph import GraphRow
from knowledge.models.object_types import FIELD
from knowledge.queries.objects.reading import nodes_of
from knowledge.queries.objects.records import records_of
from knowledge.queries.objects.types import live_types
from knowledge.queries.reasoning.items import view_of
from knowledge.refusals import Refusal
from knowledge.text.object_definitions import Mapping

_ROWS_AT_ONCE = 600
_COMPARED: dict[type[GraphRow], tuple[str, ...]] = {Entity: (), Observation: ("text", "details"), Relation: ()}


@dataclass
class Refreshed:
    added: int = 0
    changed: int = 0
    removed: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        counts = say(
            "Objects: {added} added, {changed} changed, {removed} removed.",
            added=self.added,
            changed=self.changed,
            removed=self.removed,
        )
        more = say("There are {count} more such problems.", count=len(self.problems) - 10) if self.problems[10:] else ""
        return join(" ", [counts, *self.problems[:10], more])


def refresh_objects(
    actor: Actor, *, with_databases: bool = True, batch: Callable[[], AbstractContextManager[Recorder]] | None = None
) -> Refreshed:
    """A source that cannot be read keeps what it gave before. What was typed or extracted is never touched."""
    check_may_write(actor)
    report, types = Refreshed(), live_types(actor)
    if not types:
        return report
    wanted, unread = _wanted(actor, types, with_databases, report.problems)
    nodes = nodes_of(actor, types)
    live = {row.id: row for row in _stored(actor, types)}
    gone = [
        row for row in live.values() if row.id not in wanted and row.details.get("mapping", "") not in ("", *unread)
    ]
    dropped = {row.id for row in gone}
    held = {row.entity_id for row in (live | wanted).values() if isinstance(row, Observation) and row.id not in dropped}
    written_on = set(
        Observation.objects.filter(entity__in=nodes, state=State.LIVE)
        .exclude(role=FIELD)
        .values_list("entity", flat=True)
    )
    written_on |= set(TimeSeries.objects.filter(entity__in=nodes, state=State.LIVE).values_list("entity", flat=True))
    linked = Relation.objects.filter(target_key__in=nodes.order_by().values("id"), state=State.LIVE, by_person=True)
    written_on |= set(linked.values_list("target_key", flat=True))
    gone += [row for row in live.values() if isinstance(row, Entity) and row.id not in held | written_on]
    wanted = {
        key: row
        for key, row in wanted.items()
        if not isinstance(row, Relation) or not row.target_id or row.target_id in held
    }
    changes = [row for row in wanted.values() if row.id not in live or _differs(row, live[row.id])]
    report.added, report.removed = (sum(isinstance(row, Entity) for row in rows) for rows in (changes, gone))
    report.changed = len(
        {row.entity_id for row in (*changes, *gone) if isinstance(row, Observation)} & live.keys() & held
    )
    batch = batch or Series(actor, "refresh_objects", say("Bring objects up to date")).batch
    steps = [
        *((row, State.LIVE) for row in sorted(changes, key=lambda row: not isinstance(row, Entity))),
        *((row, State.TRASHED) for row in gone),
    ]
    for part in batches(steps, _ROWS_AT_ONCE):
        with batch() as recorder:
            write_rows(Draft(recorder, view_of(actor).scope), part).save()
    return report


def _label(mapping: Mapping) -> str:
    return f"{mapping.notes}|{mapping.file}|{mapping.database}|{mapping.table}"


def _wanted(
    actor: Actor, types: list[ObjectType], with_databases: bool, problems: list[str]
) -> tuple[dict[UUID, GraphRow], set[str]]:
    """With the sources that were not read."""
    wanted: dict[UUID, GraphRow] = {}
    unread, by_name = set(), {kind.name.lower(): kind for kind in types}
    for kind in types:
        for mapping in kind.mappings:
            try:
                records = records_of(actor, kind, mapping) if with_databases or not mapping.database else None
            except Refusal as refusal:
                records = None
                problems.append(join(": ", [kind.name, refusal.message]))
            unread |= {_label(mapping)} if records is None else set()
            repeated: dict[str, None] = {}
            for record in (one for one in records or () if one.name.strip()):
                for row in rows_for(kind, record, problems, _label(mapping)):
                    earlier = wanted.get(row.id)
                    if (
                        earlier
                        and isinstance(row, Observation)
                        and earlier.details["value"] != row.details["value"]
                        and row.details["field"] != "name"
                    ):
                        repeated[record.name] = None
                    wanted[row.id] = earlier if earlier and isinstance(row, Entity) else row
                    wanted |= {link.id: link for link in links_of(kind, row, by_name)}
            if repeated:
                problems.append(
                    say(
                        "Several rows give other values for {names}. The last one counts.",
                        names=first_of(list(repeated), 5),
                    )
                )
    return wanted, unread


def _stored(actor: Actor, types: list[ObjectType]) -> list[GraphRow]:
    nodes, view = nodes_of(actor, types), view_of(actor)
    ids = nodes.order_by().values("id")
    return [
        *nodes,
        *view.stored(Observation).filter(entity__in=ids, role=FIELD),
        *view.stored(Relation).filter(source_key__in=ids),
    ]


def _differs(row: GraphRow, stored: GraphRow) -> bool:
    return any(getattr(row, name) != getattr(stored, name) for name in _COMPARED[type(row)])


def write_rows(draft: Draft, steps: list[tuple[GraphRow, State]]) -> Draft:
    """Add each row, or change the stored one of its id, which may be in the trash."""
    for model, compared in _COMPARED.items():
        own = [(row, state) for row, state in steps if type(row) is model]
        stored = set(model.objects.filter(id__in=[row.id for row, _ in own]).values_list("id", flat=True))
        for row, state in own:
            if row.id in stored:
                draft.change(row, state=state, **{name: getattr(row, name) for name in compared})
            elif state == State.LIVE:
                draft.add(row)
    return draft

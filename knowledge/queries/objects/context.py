"""All that the vault has on one object: its runs, files, series, claims and decisions."""

import re
from collections import defaultdict
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.models import Entity, Material, Page, PageKind, PointBatch, State, TimeSeries
from knowledge.models.object_types import OBJECT
from knowledge.queries.graph.walks import walk
from knowledge.queries.objects.reading import Thing
from knowledge.queries.reasoning.items import Entry, Row, edges_by_row, other_end, type_of, view_of
from knowledge.queries.reasoning.searching import POOL, Search
from knowledge.queries.reasoning.selection import Selection
from knowledge.text.folding import fold

GROUPS = ("objects", "runs", "files", "claims", "decisions", "other")


@dataclass(frozen=True)
class Context:
    groups: dict[str, list[Entry]]
    series: list[TimeSeries]


def context_of(actor: Actor, thing: Thing, depth: int = 1) -> Context:
    """What is linked to it, and what has its name."""
    node, entries = thing.node, dict[Row, Entry]()
    for edge in edges_by_row(actor, [node]).get(node.id, []):
        way = "->" if edge.source == node else "<-"
        entries.setdefault(end := other_end(edge, node), Entry(end, f"{way} {edge.relation.type}"))
    for reached in walk(view_of(actor), [node], hops=depth, cost_of=lambda *_: 1.0) if depth > 1 else ():
        if len(entries) < POOL and reached.entity != node:
            entries.setdefault(reached.entity, Entry(reached.entity, f"{len(reached.path)} links away"))
    phrase = node.name.replace('"', " ")
    for entry in Search(actor, f'"{phrase}"', Selection(), by="words").page(0, 3 * POOL).items:
        if entry.row != node and not entry.why and not _is_another_name(node.name, entry):
            entries[entry.row] = Entry(
                entry.row,
                entries[entry.row].why if entry.row in entries else "names it",
                None,
                entry.passage,
                entry.place,
            )
    series = list(TimeSeries.objects.visible_to(actor).filter(entity=node, state=State.LIVE).order_by("name"))
    for batch in PointBatch.objects.visible_to(actor).filter(
        series__in=series, state=State.LIVE, material__state=State.LIVE
    )[:POOL]:
        if batch.material:
            entries.setdefault(batch.material, Entry(batch.material, "gave points to a series"))
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries.values():
        # An edge's end comes with its title alone.
        if isinstance(entry.row, Page) and entry.row.get_deferred_fields():
            entry.row.refresh_from_db(fields=list(entry.row.get_deferred_fields()))
        groups[_group_of(entry.row)].append(entry)
    return Context({name: groups[name] for name in GROUPS}, series)


def _is_another_name(name: str, entry: Entry) -> bool:
    """The index takes S-1 to be in S-1-b."""
    text, written = fold(f"{entry.row} {entry.passage}"), re.escape(fold(name))
    return fold(name) in text and not re.search(rf"(?<![a-z0-9])(?<![a-z0-9][-.]){written}(?![a-z0-9]|[-.][0-9])", text)


def _group_of(row: Row) -> str:
    if isinstance(row, Material):
        return "files"
    if isinstance(row, Page) and row.kind == PageKind.NOTE:
        return "runs"
    if isinstance(row, Entity) and row.type == OBJECT:
        return "objects"
    kind = type_of(row)
    return (
        "decisions"
        if kind == "Decision"
        else "claims"
        if kind in ("Claim", "Pattern", "Evidence", "Hypothesis", "Observation")
        else "other"
    )

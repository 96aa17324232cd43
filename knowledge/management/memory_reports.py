"""What the `memory` command prints, line by line."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db.models import F
from django.utils import timezone

from knowledge.management.base import counted
from knowledge.messages import say
from knowledge.models import Entity
from knowledge.queries.graph import history
from knowledge.queries.graph.branches import branch_summaries
from knowledge.queries.graph.finding import get_entity, similar_entities, why_missing
from knowledge.queries.graph.past import view_at
from knowledge.queries.graph.view import Edge, Scope, View
from knowledge.queries.memory import health as upkeep
from knowledge.queries.memory.recall import totals
from knowledge.refusals import Refusal

_PER_ISSUE = 10


def status(scope: Scope) -> Iterator[str]:
    held = totals(View(scope))
    yield f"On {scope.branch_name}: {_entities(held.types.total())}, {counted(held.relations, 'relation')}."
    yield from (f"  {count:,} {kind}" for kind, count in held.types.most_common())
    for summary in branch_summaries(scope):
        yield f"Branch {summary.branch.name}: {counted(sum(summary.rows.values()), 'unmerged change')}."
    yield "Latest:"
    yield from log(scope, "", 5)


def log(scope: Scope, session: str, limit: int) -> Iterable[str]:
    operations = history.operations_in_space(scope)
    if scope.branch:
        operations = operations.filter(id__in=history.operations_on_branch(scope).values("id"))
    operations = operations.filter(id=F("group"), **({"session": session} if session else {}))
    return [
        f"{_time(one.at)}  {one.id}  {one.summary}{' (undone)' if one.undone_by_id else ''}\n"
        f"    by {one.who}{f', session {one.session}' if one.session else ''}"
        for one in operations[:limit]
    ] or ["No operations."]


def sessions(scope: Scope) -> Iterable[str]:
    return [
        f"{one.session}  {_time(one.first)} to {_time(one.last)}  {counted(one.operations, 'operation')}"
        f" by {one.client} for {one.user}"
        for one in history.sessions(scope)
    ] or ["No sessions."]


def show(scope: Scope, at: datetime | None, name: str) -> Iterator[str]:
    view = view_at(scope, at, brief=True)
    graph = view.graph([get_entity(view, name)] if name else None)
    when = f" at {_time(at)}" if at else ""
    yield f"On {scope.branch_name}{when}: {_entities(len(graph.entities))}, {counted(len(graph.edges), 'relation')}."
    for entity in graph.entities:
        yield _entity(entity)
        yield from (f"  - {text}" for text in graph.texts_of(entity))
    yield from map(_edge, graph.edges)


def diff(scope: Scope, start: datetime, end: datetime) -> Iterator[str]:
    found = history.difference(scope, start, end)
    yield f"From {_time(start)} to {_time(end)}: {counted(found.operations, 'operation')}."
    yield from (f"+ {_entity(entity)}" for entity in found.added)
    yield from (f"- {_entity(entity)}" for entity in found.removed)
    for entity, gained, lost in found.modified:
        yield f"~ {_entity(entity)}"
        yield from (*(f"    + {text}" for text in gained), *(f"    - {text}" for text in lost))
    yield from (f"+ {_edge(edge)}" for edge in found.added_edges)
    yield from (f"- {_edge(edge)}" for edge in found.removed_edges)


def entity_history(scope: Scope, name: str) -> Iterator[str]:
    if not (events := history.entity_history(scope, name)):
        raise Refusal(
            "NOT_FOUND", say("Nothing is on record. {why_missing}", why_missing=why_missing(View(scope), name))
        )
    for event in events:
        yield f"{_time(event.operation.at)}  {event.name}  {json.dumps(event.data, ensure_ascii=False)}"
        yield f"    by {event.operation.who}, operation {event.operation.id}"


def health(scope: Scope) -> Iterator[str]:
    found = upkeep.check_health(View(scope))
    clusters = counted(found.components, "cluster")
    yield f"{_entities(found.entities)}, {counted(found.relations, 'relation')}, {clusters}."
    issues = {
        "Likely duplicates": [f"{a.name} and {b.name} ({score:.2f})" for a, b, score in found.duplicates],
        "Orphans": [*map(_entity, found.orphans)],
        "Overloaded": [f"{entity.name} ({counted(count, 'observation')})" for entity, count in found.overloaded],
        "Dangling relations": [*map(_edge, found.dangling)],
        "Weak relations": [f"{_edge(one.edge)} ({one.weight.combined:.2f})" for one in found.weak],
    }
    for title, lines in issues.items():
        yield f"{title}: {len(lines):,}" + (f", of which the first {_PER_ISSUE}" if lines[_PER_ISSUE:] else "")
        yield from (f"  {line}" for line in lines[:_PER_ISSUE])


def similar(scope: Scope, name: str, threshold: float) -> Iterable[str]:
    found = similar_entities(View(scope, brief=True), name, threshold)
    return [f"{one.score:.2f}  {_entity(one.entity)}" for one in found] or ["No similar names."]


def orphans(scope: Scope) -> Iterable[str]:
    return [*map(_entity, upkeep.find_orphans(View(scope, brief=True)))] or ["No orphans."]


def suggest(scope: Scope, name: str, limit: int) -> Iterable[str]:
    view = View(scope, brief=True)
    return [
        f"{one.confidence:.2f}  {name} -{one.relation}-> {one.entity.name}  {one.reason}"
        for one in upkeep.suggest_relations(view, get_entity(view, name), limit)
    ] or ["No suggestions."]


def _entities(count: int) -> str:
    return "1 entity" if count == 1 else f"{count:,} entities"


def _entity(entity: Entity) -> str:
    return f"{entity.name} ({entity.type})"


def _edge(edge: Edge) -> str:
    source, target, kind = edge.triple
    return f"{source} -{kind}-> {target}" + (f" ({edge.page.title})" if edge.page else "")


def _time(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")

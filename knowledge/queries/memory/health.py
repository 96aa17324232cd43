"""What in memory wants tidying, and which relations may be missing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.models import Entity
from knowledge.queries.graph.finding import graph_containing, search_entities
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.graph.walks import components
from knowledge.queries.graph.weights import WeightedEdge, weighted
from knowledge.text.query import likeness_query
from knowledge.text.similarity import near_duplicates
from knowledge.text.tokens import CJK

MOST_OBSERVATIONS = 15
WEAK = 0.2

_MENTIONS, _MENTIONED_BY, _MOST_FOR_LIKENESS = 0.7, 0.65, 0.6
_LEAST_LIKENESS = 0.15
_TEXT_COMPARED = 2000
_LIKELY_RELATIONS = {
    ("project", "concept"): "uses",
    ("project", "pattern"): "uses",
    ("decision", "project"): "affects",
    ("decision", "concept"): "decided_for",
    ("pattern", "concept"): "implements",
    ("learning", "project"): "learned_from",
    ("question", "project"): "about",
}


@dataclass(frozen=True)
class Health:
    entities: int
    relations: int
    components: int
    orphans: list[Entity]
    duplicates: list[tuple[Entity, Entity, float]]
    overloaded: list[tuple[Entity, int]]
    weak: list[WeightedEdge]
    dangling: list[Edge]


@dataclass(frozen=True)
class Suggestion:
    entity: Entity
    relation: str
    confidence: float
    reason: str


def find_orphans(view: View) -> list[Entity]:
    """The oldest first."""
    return _orphans(view.entities(), view.edges(None))


def _orphans(entities: Sequence[Entity], edges: Sequence[Edge]) -> list[Entity]:
    linked = {end.id for edge in edges for end in (edge.source, edge.target) if end}
    return [entity for entity in entities if entity.id not in linked]


def check_health(view: View) -> Health:
    entities, edges = view.entities(), view.edges(None)
    observations = View(view.scope, brief=True).observations(None)
    sizes = [(entity, len(observations[entity.id])) for entity in entities]
    pairs = near_duplicates([entity.name for entity in entities])
    weak = (one for one in weighted(view, edges) if one.weight.combined < WEAK)
    return Health(
        entities=len(entities),
        relations=len(edges),
        components=len(components(entities, edges)),
        orphans=_orphans(entities, edges),
        duplicates=sorted(((entities[a], entities[b], score) for a, b, score in pairs), key=lambda pair: -pair[2]),
        overloaded=sorted((pair for pair in sizes if pair[1] > MOST_OBSERVATIONS), key=lambda pair: -pair[1]),
        weak=sorted(weak, key=lambda one: one.weight.combined),
        dangling=[edge for edge in edges if not edge.source or not (edge.target or edge.page)],
    )


def suggest_relations(view: View, entity: Entity, limit: int) -> list[Suggestion]:
    """Entities not yet linked to this one: those that it names, those that name it, and those that are like it."""
    text = "\n".join(one.text for one in view.observations([entity])[entity.id])
    lowered = text.lower()
    found = [
        Suggestion(other, "mentions", _MENTIONS, "Its observations name this entity.")
        for other in View(view.scope, brief=True).entities()
        if other.name.lower() in lowered and _names(text, other.name)
    ]
    naming = graph_containing(view, entity.name)
    found += [
        Suggestion(other, "mentioned_by", _MENTIONED_BY, "This entity's observations name it.")
        for other in naming.entities
        if any(_names(said, entity.name) for said in naming.texts_of(other))
    ]
    left_out = {entity, *(edge.beyond(entity) for edge in view.edges([entity]))}
    about = f"{entity.name}. {text}"[:_TEXT_COMPARED]
    alike = search_entities(view, about, query=likeness_query(about), limit=limit + len(left_out)).items
    top = max((one.score for one in alike), default=0) or 1
    for one in alike:
        if (share := one.score / top) >= _LEAST_LIKENESS:
            relation = _LIKELY_RELATIONS.get((entity.type, one.entity.type), "related_to")
            found.append(Suggestion(one.entity, relation, _MOST_FOR_LIKENESS * share, "Their texts are alike."))
    best: dict[Entity, Suggestion] = {}
    for suggestion in sorted(found, key=lambda one: -one.confidence):
        if suggestion.entity not in left_out:
            best.setdefault(suggestion.entity, suggestion)
    return list(best.values())[:limit]


def _names(text: str, name: str) -> bool:
    """As a whole word. A short name must match in case too, or Go and In would be named everywhere."""
    letter = rf"[^\W{CJK}]"
    pattern = rf"(?<!{letter}){re.escape(name)}(?!{letter})"
    return len(name.strip()) > 1 and bool(re.search(pattern, text, re.IGNORECASE if len(name) > 3 else 0))

"""The whole graph, or one entity in full, a page at a time."""

from knowledge.models import Entity, Observation
from knowledge.queries.graph.finding import get_entity
from knowledge.queries.graph.view import View
from knowledge.text.folding import clip
from mcpbridge.registry import Call
from mcpbridge.replies import as_json, moment, size
from mcpbridge.tools.memory.replies import (
    Json,
    Section,
    as_is,
    edge_json,
    entity_json,
    fitting_prefix,
    longest_text,
    paged,
)

_ENTITIES_PER_PAGE = 200


def graph_page(call: Call, view: View, head: Json, name: str, offset: int) -> str:
    if name:
        return _entity_page(call, view, head, get_entity(view, name), offset)
    entities, edges = view.entities(), view.edges(None)
    observations = view.observations(entities[offset : offset + _ENTITIES_PER_PAGE])

    def render(entity: Entity) -> Json:
        texts, room = [], longest_text() * 3
        for observation in observations[entity.id]:
            if (room := room - min(size(as_json(observation.text)), longest_text()) - 1) < 0:
                break
            texts.append(observation.text)
        more = len(observations[entity.id]) - len(texts)
        return entity_json(entity) | {"observations": texts} | ({"more_observations": more} if more else {})

    sections: dict[str, Section] = {"entities": (entities, render), "relations": (edges, edge_json)}
    counts = {"branch": view.scope.branch_name, "entity_count": len(entities), "relation_count": len(edges)}
    return paged(call, head | counts, sections, offset, _ENTITIES_PER_PAGE)


def _entity_page(call: Call, view: View, head: Json, entity: Entity, offset: int) -> str:
    graph = view.graph([entity])
    parts = [part for observation in graph.observations[entity.id] for part in _parts(observation)]
    sections: dict[str, Section] = {"observations": (parts, as_is), "relations": (graph.edges, edge_json)}
    return paged(call, head | {"entity": entity_json(entity)}, sections, offset)


def _parts(observation: Observation) -> list[Json]:
    """A long text comes as several items, so that none of it is out of reach."""
    who = {"by": clip(observation.writer["client"], 60), "by_person": observation.by_person}
    parts: list[Json] = []
    start, text = 0, observation.text
    while start < len(text) or not parts:
        part = fitting_prefix(text[start : start + longest_text()], longest_text())
        start += len(part)
        parts.append({"text": part, "ts": moment(observation.created_at)} | who)
        parts[-1] |= {"continues": True} if start < len(text) else {}
    return parts

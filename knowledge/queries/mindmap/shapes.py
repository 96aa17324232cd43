"""Maps as JSON, in Living Mindmap's keys. The tools, the API and the canvas all send these."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from knowledge.actor import describe_writer
from knowledge.models import Entity, Observation, Page, State
from knowledge.models.graph import GraphRow
from knowledge.queries.graph.finding import Scored
from knowledge.queries.graph.view import Edge
from knowledge.queries.mindmap.maps import MapFacts
from knowledge.queries.mindmap.nodes import Node, Role, place_of
from knowledge.queries.mindmap.searching import Hit
from knowledge.text.folding import clip

Json = dict[str, Any]


def provenance_of(row: GraphRow) -> str:
    """Who made it, whoever has edited it since."""
    return _provenance(row.author)


def _provenance(stamp: Mapping[str, str]) -> str:
    return "user" if stamp.get("kind") == "person" else "ai"


def others_parts(node: Node) -> list[tuple[str, str, dict[str, str]]]:
    """The name, text and writer of each part that someone other than the node's maker set."""
    entity = node.entity
    parts = [("title", entity.name, entity.writer), ("status", entity.status, entity.status_setter)]
    parts += [(one.role, one.text, one.writer) for one in node.observations if one.text]
    maker = describe_writer(entity.author | {"model": ""})
    return [part for part in parts if describe_writer(part[2] | {"model": ""}) != maker]


def _credits(node: Node, *, with_notes: bool) -> Json:
    parts = [
        {"part": name, "text": clip(text, 60), "provenance": _provenance(by), "by": by.get("client") or by.get("user")}
        for name, text, by in others_parts(node)
        if with_notes or name != Role.NOTES
    ]
    return {"set_by_others": parts} if parts else {}


def map_name(on_map: Entity) -> Json:
    return {"id": str(on_map.id), "title": on_map.name}


def map_json(facts: MapFacts) -> Json:
    return map_name(facts.map) | {
        "description": facts.description,
        "archived": facts.map.state == State.ARCHIVED,
        "provenance": provenance_of(facts.map),
        "node_count": facts.node_count,
        "updated_at": facts.updated_at.isoformat(timespec="seconds"),
    }


def short_node(node: Node, *, with_notes: bool = False) -> Json:
    return (
        {
            "id": str(node.entity.id),
            "title": node.entity.name,
            "summary": node.summary,
            "tags": node.texts(Role.TAG),
            "status": node.entity.status,
            "provenance": provenance_of(node.entity),
            "open_questions": node.texts(Role.QUESTION),
        }
        | ({"notes": node.notes} if with_notes else {"has_notes": bool(node.notes)})
        | _credits(node, with_notes=with_notes)
    )


def full_node(node: Node) -> Json:
    entity = node.entity
    x, y = place_of(entity.layout)
    return short_node(node, with_notes=True) | {
        "map_id": str(entity.map_id),
        "questions": node.texts(Role.QUESTION),
        "x": x,
        "y": y,
        "collapsed": bool(entity.layout.get("collapsed")),
        "made_by": entity.author.get("client") or entity.author.get("user", ""),
        "created_at": entity.created_at.isoformat(timespec="seconds"),
        "updated_at": max(row.updated_at for row in (entity, *node.observations)).isoformat(timespec="seconds"),
    }


def edge_json(edge: Edge) -> Json:
    relation = edge.relation
    ends = {"from": str(relation.source_id), "to": str(relation.target_id)}
    return {"id": str(relation.id), **ends, "label": relation.type, "provenance": provenance_of(relation)}


def source_json(source: Observation | Edge) -> Json:
    """A web address is an observation. A note or material is the far end of an edge."""
    if isinstance(source, Observation):
        row: GraphRow = source
        own = {"node_id": str(source.entity_id), "kind": "url", "url": source.text, "source_id": None, "title": ""}
    else:
        row, document = source.relation, source.document
        assert document is not None
        own = {
            "node_id": str(source.relation.source_id),
            "kind": document.kind if isinstance(document, Page) else "material",
            "url": getattr(document, "url", "") or None,
            "source_id": document.source_id,
            "title": document.title,
        }
    # A note or material goes by its own title, whatever it was cited as.
    titled = {"title": own["title"] or row.details.get("title", ""), "notes": row.details.get("notes", "")}
    return {"id": str(row.id), **own, **titled, "provenance": provenance_of(row)}


def sources_of(nodes: Iterable[Node], citations: Sequence[Edge]) -> list[Json]:
    """Node by node."""
    cited: dict[Entity | None, list[Edge]] = defaultdict(list)
    for edge in citations:
        cited[edge.source].append(edge)
    return [
        shape
        for node in nodes
        for shape in (*map(source_json, node.rows(Role.SOURCE)), *map(source_json, cited[node.entity]))
    ]


def similar_json(similar: Scored) -> Json:
    return {"id": str(similar.entity.id), "title": similar.entity.name, "score": round(similar.score, 2)}


def hit_json(hit: Hit) -> Json:
    where = {"map_id": str(hit.map.id), "map_title": hit.map.name}
    return short_node(hit.node) | where | {"matched": hit.matched, "snippet": hit.snippet}

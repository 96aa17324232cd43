"""Memory's entities and relations as JSON."""

from knowledge.models import Entity
from knowledge.queries.graph.view import Edge
from knowledge.queries.graph.weights import WeightedEdge
from mcpbridge.json_replies import NOTICE, Json, Section, answer, as_is, fitting_prefix, longest_text, paged, wrote
from mcpbridge.replies import moment

__all__ = [
    "NOTICE",
    "Json",
    "Section",
    "answer",
    "as_is",
    "edge_json",
    "entity_json",
    "fitting_prefix",
    "longest_text",
    "paged",
    "weight_json",
    "wrote",
]


def entity_json(entity: Entity) -> Json:
    return {"id": str(entity.id), "name": entity.name, "type": entity.type}


def edge_json(edge: Edge) -> Json:
    source, target, kind = edge.triple
    page = {"noteId": str(edge.page.id), "title": edge.page.title} if edge.page else {}
    return {"id": str(edge.relation.id), "from": source, "to": target, "type": kind} | page


def weight_json(link: WeightedEdge) -> Json:
    weight, edge = link.weight, edge_json(link.edge)
    parts = {"recency": weight.recency, "co_access": weight.co_access, "explicit": weight.explicit}
    return {
        "relation_id": edge.pop("id"),
        **edge,
        "combined_weight": round(weight.combined, 4),
        "components": {name: round(value, 4) for name, value in parts.items()},
        "access_count": weight.access_count,
        "last_accessed": moment(weight.last_accessed),
    }

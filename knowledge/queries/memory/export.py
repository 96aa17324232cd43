"""Memory in the formats of Mnemograph and of the official server. `import_memory` reads both."""

from typing import Any

from knowledge.models.graph import GraphRow
from knowledge.queries.graph.view import Edge, Graph, View
from knowledge.queries.graph.weights import usage_of


def official_relation(triple: tuple[str, str, str]) -> dict[str, str]:
    return dict(zip(("from", "to", "relationType"), triple, strict=True))


def official_graph(graph: Graph) -> dict[str, list[dict[str, Any]]]:
    return {
        "entities": [
            {"name": entity.name, "entityType": entity.type, "observations": graph.texts_of(entity)}
            for entity in graph.entities
        ],
        "relations": [official_relation(edge.triple) for edge in graph.edges],
    }


def official_lines(view: View) -> list[dict[str, Any]]:
    graph = official_graph(view.graph())
    entities = [{"type": "entity"} | entity for entity in graph["entities"]]
    return entities + [{"type": "relation"} | relation for relation in graph["relations"]]


def mnemograph_export(view: View) -> dict[str, Any]:
    graph = view.graph()
    usage = usage_of(view, graph.edges)

    def relation(edge: Edge) -> dict[str, Any]:
        (source, target, kind), used = edge.triple, usage.get(edge.relation.id)
        return {
            "id": str(edge.relation.id),
            "from_entity": str(edge.source.id) if edge.source else source,
            "to_entity": str(edge.target.id) if edge.target else target,
            "type": kind,
            "created_at": edge.relation.created_at.isoformat(),
            "created_by": _writer(edge.relation),
            "explicit_weight": edge.relation.importance,
            "co_access_density": used.density if used else 0.0,
            "access_count": used.count if used else 0,
            "last_accessed": used.last_at.isoformat() if used else None,
        }

    entities = [
        {
            "id": str(entity.id),
            "name": entity.name,
            "type": entity.type,
            "observations": [
                {"id": str(one.id), "text": one.text, "ts": one.created_at.isoformat(), "source": _writer(one)}
                for one in graph.observations[entity.id]
            ],
            "created_at": entity.created_at.isoformat(),
            "updated_at": entity.updated_at.isoformat(),
            "created_by": _writer(entity),
        }
        for entity in graph.entities
    ]
    return {"entities": entities, "relations": [relation(edge) for edge in graph.edges]}


def _writer(row: GraphRow) -> str:
    return "user" if row.by_person else row.details.get("imported_writer") or row.writer["session"] or "assistant"

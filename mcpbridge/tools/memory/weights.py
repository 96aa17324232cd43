"""The weights of relations."""

from pydantic import Field

from knowledge.actions.memory import storing
from knowledge.queries.graph import weights
from knowledge.queries.graph.finding import get_edge, get_entity
from knowledge.queries.graph.view import View
from knowledge.queries.graph.weights import WeightedEdge
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.tools.memory.arguments import Listing, Reading, Writing
from mcpbridge.tools.memory.replies import Json, answer, paged, weight_json, wrote

_RELATION_ID = "Its id, or at least the first four characters."


class RelationWeight(Reading):
    relation_id: str = Field(description=_RELATION_ID)


@tool(Effect.READS, answers_json=True)
def get_relation_weight(call: Call, args: RelationWeight) -> str:
    """Give a relation's weight and its parts: 0.4 recency, 0.3 how often its ends were recalled together, and 0.3
    the importance set for it. recall follows heavy relations first."""
    return answer(_weight_of(args.view(call), args.relation_id))


def _weight_of(view: View, relation_id: str) -> Json:
    return weight_json(weights.weighted(view, [get_edge(view, relation_id)])[0])


class SetImportance(Writing):
    relation_id: str = Field(description=_RELATION_ID)
    importance: float = Field(ge=0, le=1, description="A new relation has 0.3.")


@tool(Effect.CHANGES, answers_json=True)
def set_relation_importance(call: Call, args: SetImportance) -> str:
    """Set how much a relation matters. This part of its weight does not fade."""
    scope = args.scope(call)
    outcome = storing.set_importance(scope, args.relation_id, args.importance)
    return wrote(outcome, {"status": "updated"} | _weight_of(View(scope), args.relation_id))


class Strongest(Listing):
    entity_name: str
    limit: int = Field(10, ge=1, le=200)


@tool(Effect.READS, answers_json=True)
def get_strongest_connections(call: Call, args: Strongest) -> str:
    """List an entity's relations in both directions, the heaviest first, with their ids."""
    view = args.view(call)
    entity = get_entity(view, args.entity_name)

    def render(link: WeightedEdge) -> Json:
        is_outgoing = link.edge.source == entity
        other = link.edge.triple[is_outgoing]
        return {"connected_to": other, "direction": "outgoing" if is_outgoing else "incoming"} | weight_json(link)

    return paged(call, {}, {"items": (weights.strongest_connections(view, entity), render)}, args.offset, args.limit)


class WeakRelations(Listing):
    max_weight: float = Field(0.1, ge=0, le=1)
    limit: int = Field(20, ge=1, le=200)


@tool(Effect.READS, answers_json=True)
def get_weak_relations(call: Call, args: WeakRelations) -> str:
    """List relations that may be worth deleting, the lightest first. One that is never recalled falls to 0.2 in two
    months and to 0.1 in about six."""
    weak = weights.weak_relations(args.view(call), args.max_weight)
    return paged(call, {}, {"items": (weak, weight_json)}, args.offset, args.limit)

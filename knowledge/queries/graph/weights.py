"""How much a relation counts: by how lately and how often it was recalled, and by the importance given to it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from knowledge.models import Entity, Relation, RelationUsage
from knowledge.queries.graph.view import Edge, View

_HALF_LIFE = timedelta(days=30)
_HALFWAY_DENSITY = 5
_STEEPNESS = 0.8


@dataclass(frozen=True, slots=True)
class Weight:
    """Each part is between 0 and 1."""

    recency: float
    co_access: float
    explicit: float
    access_count: int
    last_accessed: datetime

    @property
    def combined(self) -> float:
        return 0.4 * self.recency + 0.3 * self.co_access + 0.3 * self.explicit


@dataclass(frozen=True, slots=True)
class WeightedEdge:
    edge: Edge
    weight: Weight


def faded(since: datetime, now: datetime) -> float:
    return math.pow(0.5, max(0.0, (now - since) / _HALF_LIFE))


def usage_of(view: View, edges: Sequence[Edge]) -> dict[UUID, RelationUsage]:
    return RelationUsage.objects.visible_to(view.scope.actor).in_bulk([edge.relation.id for edge in edges])


def weighted(view: View, edges: Sequence[Edge], at: datetime | None = None) -> list[WeightedEdge]:
    usage, moment = usage_of(view, edges), at or timezone.now()
    return [WeightedEdge(edge, _weight(edge.relation, usage.get(edge.relation.id), moment)) for edge in edges]


def _weight(relation: Relation, usage: RelationUsage | None, at: datetime) -> Weight:
    # Only the last recall is known, so at an earlier time the relation counts as never recalled.
    if not usage or usage.last_at > at:
        count, density, last_at = 0, 0.0, relation.created_at
    else:
        count, density, last_at = usage.count, usage.density, usage.last_at
    recency = faded(last_at, at)
    co_access = 1 / (1 + math.exp(-_STEEPNESS * (density * recency - _HALFWAY_DENSITY)))
    return Weight(recency, co_access, relation.importance, count, last_at)


def strongest_connections(view: View, entity: Entity) -> list[WeightedEdge]:
    return sorted(weighted(view, view.edges([entity])), key=lambda one: -one.weight.combined)


def weak_relations(view: View, most: float) -> list[WeightedEdge]:
    """The weakest first."""
    weak = (one for one in weighted(view, view.edges(None)) if one.weight.combined <= most)
    return sorted(weak, key=lambda one: one.weight.combined)

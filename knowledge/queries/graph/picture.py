"""All that drawing the graph takes, now or at a past time."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Max

from knowledge.models import Entity, RelationUsage
from knowledge.queries.graph.history import operations_in_space
from knowledge.queries.graph.past import timeline, view_at
from knowledge.queries.graph.view import Scope
from knowledge.queries.graph.walks import components
from knowledge.queries.graph.weights import WeightedEdge, weighted


@dataclass(frozen=True)
class Node:
    """Components are numbered from the largest, which is 0."""

    entity: Entity
    degree: int
    component: int


@dataclass(frozen=True)
class Picture:
    nodes: list[Node]
    links: list[WeightedEdge]


def picture(scope: Scope, at: datetime | None = None) -> Picture:
    view = view_at(scope, at)
    entities, edges = view.entities(), view.edges(None)
    degrees = Counter(end.id for edge in edges for end in (edge.source, edge.target) if end)
    numbers = {member: number for number, group in enumerate(components(entities, edges)) for member in group}
    return Picture([Node(one, degrees[one.id], numbers[one.id]) for one in entities], weighted(view, edges, at))


def revision(scope: Scope) -> str:
    """Cheap to ask for, and different after any write to the vault or any recall, which changes weights."""
    written = timeline(scope.actor).aggregate(last=Max("number"))["last"]
    recalled = RelationUsage.objects.visible_to(scope.actor).aggregate(last=Max("last_at"))["last"]
    return f"{written or 0}-{recalled.timestamp() if recalled else 0}"


def moments_of_change(scope: Scope, most: int) -> list[datetime]:
    """When the space was written to, oldest first. Of more than `most`, an even choice from the first to the last."""
    moments = list(operations_in_space(scope).values_list("at", flat=True))[::-1]
    if len(moments) <= most:
        return moments
    return [moments[step * (len(moments) - 1) // (most - 1)] for step in range(most)]

"""All that drawing the graph takes, now or at a past time."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from knowledge.models import Entity
from knowledge.queries.graph.past import view_at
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

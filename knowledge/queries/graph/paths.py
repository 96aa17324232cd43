"""The cheapest paths between two entities: Yen's method, over the one walk."""

import heapq
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import count
from uuid import UUID

from knowledge.models import Entity
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.graph.walks import Direction, links_among, walk
from knowledge.queries.graph.weights import WeightedEdge


@dataclass(frozen=True)
class Path:
    """Edge n joins entity n and entity n + 1."""

    entities: tuple[Entity, ...]
    edges: tuple[Edge, ...]
    cost: float

    @property
    def key(self) -> tuple[UUID, ...]:
        return tuple(edge.relation.id for edge in self.edges)


def cheapest_paths(
    view: View,
    start: Entity,
    end: Entity,
    *,
    hops: int,
    direction: Direction,
    cost_of: Callable[[WeightedEdge], float | None],
) -> Iterator[Path]:
    """Every path of at most `hops` edges that visits no entity twice, cheapest first, as far as the caller reads."""
    links_of = links_among(view, view.edges(None))
    costs: dict[UUID, float] = {}

    def continued(root: Path, closed_edges: Collection[UUID]) -> Path | None:
        behind = set(root.entities[:-1])

        def open_cost(link: WeightedEdge) -> float | None:
            edge = link.edge
            if edge.relation.id in closed_edges or edge.source in behind or edge.target in behind:
                return None
            if (cost := cost_of(link)) is not None:
                costs[edge.relation.id] = cost
            return cost

        left = hops - len(root.edges)
        onward = walk(view, root.entities[-1:], hops=left, direction=direction, cost_of=open_cost, links_of=links_of)
        if not (reached := next((one for one in onward if one.entity == end), None)):
            return None
        entities = list(root.entities)
        for edge in reached.path:
            entities.append(edge.beyond(entities[-1]) or end)
        edges = (*root.edges, *reached.path)
        return Path(tuple(entities), edges, sum(costs[edge.relation.id] for edge in edges))

    first, order = continued(Path((start,), (), 0), ()), count()
    waiting = [(first.cost, next(order), first)] if first else []
    given: list[tuple[UUID, ...]] = []
    seen = {path.key for _, _, path in waiting}
    while waiting:
        yield (path := heapq.heappop(waiting)[2])
        given.append(path.key)
        for at in range(len(path.edges)):
            taken = {other[at] for other in given if other[:at] == path.key[:at]}
            other = continued(Path(path.entities[: at + 1], path.edges[:at], 0), taken)
            if other and other.key not in seen:
                seen.add(other.key)
                heapq.heappush(waiting, (other.cost, next(order), other))

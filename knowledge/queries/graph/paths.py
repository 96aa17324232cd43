"""The cheapest paths between two entities: Yen's method, over the one walk."""

import heapq
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import count
from uuid import UUID

from knowledge.models import Entity
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.graph.walks import Direction, Links, links_by_end, walk
from knowledge.queries.graph.weights import WeightedEdge, weighted

_REVERSED: dict[Direction, Direction] = {"outgoing": "incoming", "incoming": "outgoing", "both": "both"}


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
    links_of = _links_between(view, start, end, hops, direction, cost_of)
    costs: dict[UUID, float] = {}

    def to_the_end(cost: Callable[[WeightedEdge], float | None]) -> dict[UUID, float]:
        backwards = walk(view, [end], direction=_REVERSED[direction], cost_of=cost, links_of=links_of)
        return {one.entity.id: one.cost for one in backwards}

    # With these two, each of the many walks below heads straight for the end.
    least_cost, least_hops = to_the_end(cost_of), to_the_end(lambda link: None if cost_of(link) is None else 1)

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

        def least_left(entity: Entity, taken: int) -> float | None:
            return least_cost[entity.id] if taken + least_hops.get(entity.id, hops + 1) <= left else None

        onward = walk(
            view,
            root.entities[-1:],
            hops=left,
            direction=direction,
            cost_of=open_cost,
            links_of=links_of,
            least_left=least_left,
        )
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


def _links_between(
    view: View,
    start: Entity,
    end: Entity,
    hops: int,
    direction: Direction,
    cost_of: Callable[[WeightedEdge], float | None],
) -> Links:
    """Edges among which are all the paths of at most `hops`. They are read a hop at a time, from both ends.

    After a hops from the start and b from the end, the first a and the last b edges of every path have been read.
    """
    directions = (direction, _REVERSED[direction])
    reached, frontiers = [{start}, {end}], [{start}, {end}]
    usable: dict[UUID, WeightedEdge] = {}
    for _ in range(hops):
        side = int(len(frontiers[1]) < len(frontiers[0]))
        # From one end there is nowhere further to go, so every path has been read whole.
        if not (frontier := frontiers[side]):
            break
        beyond = set()
        for link in weighted(view, view.edges(list(frontier))):
            source, target = link.edge.source, link.edge.target
            if not source or not target or cost_of(link) is None:
                continue
            for near, far, against in ((source, target, "incoming"), (target, source, "outgoing")):
                if directions[side] != against and near in frontier:
                    usable[link.edge.relation.id] = link
                    beyond.add(far)
        frontiers[side] = beyond - reached[side]
        reached[side] |= beyond
    return links_by_end(sorted(usable.values(), key=lambda link: link.edge.relation.position))

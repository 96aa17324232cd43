"""The one walk over the graph, and the parts that the graph falls into."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal
from uuid import UUID

from knowledge.models import Entity
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.graph.weights import WeightedEdge, weighted

Direction = Literal["outgoing", "incoming", "both"]


@dataclass(frozen=True)
class Reached:
    """`path` is the edges from a seed, in order."""

    entity: Entity
    cost: float
    path: tuple[Edge, ...]


def weakness(link: WeightedEdge) -> float:
    return 1 - link.weight.combined


def walk(
    view: View,
    seeds: Sequence[Entity],
    *,
    hops: int | None = None,
    direction: Direction = "both",
    cost_of: Callable[[WeightedEdge], float | None] = weakness,
) -> Iterator[Reached]:
    """Each entity once, cheapest first, read only as far as the caller goes. An edge that costs None is not taken."""
    order = count()
    waiting = [(0.0, next(order), Reached(seed, 0.0, ())) for seed in seeds]
    fewest_hops: dict[UUID, int] = {}
    links: dict[UUID, list[WeightedEdge]] = {}
    while waiting:
        here = heapq.heappop(waiting)[2]
        entity, taken = here.entity, len(here.path)
        if entity.id not in fewest_hops:
            yield here
        # A dearer but shorter way here still counts, since it has more hops left.
        elif hops is None or taken >= fewest_hops[entity.id]:
            continue
        fewest_hops[entity.id] = taken
        if taken == hops:
            continue
        if entity.id not in links:
            links[entity.id] = weighted(view, view.edges([entity]))
        for link in links[entity.id]:
            near_end = {"outgoing": link.edge.source, "incoming": link.edge.target, "both": entity}[direction]
            other = link.edge.beyond(entity)
            if other and near_end == entity and (cost := cost_of(link)) is not None:
                onward = Reached(other, here.cost + cost, (*here.path, link.edge))
                heapq.heappush(waiting, (onward.cost, next(order), onward))


def components(entities: Sequence[Entity], edges: Sequence[Edge]) -> list[list[UUID]]:
    """The ids of entities that are connected, the largest group first."""
    neighbours: dict[UUID, list[UUID]] = defaultdict(list)
    for edge in edges:
        if edge.source and edge.target:
            neighbours[edge.source.id].append(edge.target.id)
            neighbours[edge.target.id].append(edge.source.id)
    seen: set[UUID] = set()
    groups = []
    for entity in entities:
        if entity.id not in seen:
            seen.add(entity.id)
            groups.append(group := [entity.id])
            for member in group:
                found = [other for other in dict.fromkeys(neighbours[member]) if other not in seen]
                seen.update(found)
                group += found
    return sorted(groups, key=len, reverse=True)

"""The one walk over the graph, and the parts that the graph falls into."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Literal
from uuid import UUID

from knowledge.models import Entity
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.graph.weights import WeightedEdge, weighted

Direction = Literal["outgoing", "incoming", "both"]
Links = Callable[[Entity], Sequence[WeightedEdge]]
"""The edges that touch an entity."""


@dataclass(frozen=True)
class Reached:
    """`path` is the edges from a seed, in order."""

    entity: Entity
    cost: float
    path: tuple[Edge, ...]


def weakness(link: WeightedEdge) -> float:
    return 1 - link.weight.combined


def links_on_demand(view: View, *, ahead: int = 0) -> Links:
    """With each entity, the edges of `ahead` more that have been met are read, for a walk that goes wide."""
    known: dict[Entity, Sequence[WeightedEdge]] = {}
    met: dict[Entity, None] = {}

    def links_of(entity: Entity) -> Sequence[WeightedEdge]:
        if entity not in known:
            batch = list({entity, *islice(met, ahead)})
            among = links_among(view, view.edges(batch))
            known.update({one: among(one) for one in batch})
            for one in batch:
                met.pop(one, None)
        others = (link.edge.beyond(entity) for link in known[entity]) if ahead else ()
        met.update(dict.fromkeys(other for other in others if other and other not in known))
        return known[entity]

    return links_of


def links_among(view: View, edges: Sequence[Edge]) -> Links:
    """For a walk that will cover much of what has been read already."""
    return links_by_end(weighted(view, edges))


def links_by_end(links: Iterable[WeightedEdge]) -> Links:
    touching: dict[Entity | None, list[WeightedEdge]] = defaultdict(list)
    for link in links:
        for end in {link.edge.source, link.edge.target}:
            touching[end].append(link)
    return touching.__getitem__


def walk(
    view: View,
    seeds: Sequence[Entity],
    *,
    hops: int | None = None,
    direction: Direction = "both",
    cost_of: Callable[[WeightedEdge], float | None] = weakness,
    links_of: Links | None = None,
    least_left: Callable[[Entity, int], float | None] = lambda entity, taken: 0,
) -> Iterator[Reached]:
    """Each entity once, cheapest first, read only as far as the caller goes. An edge that costs None is not taken.

    For a walk towards a goal, `least_left` bounds the cost from an entity reached in so many hops; None is a dead end.
    """
    order = count()
    waiting = [(0.0, next(order), Reached(seed, 0.0, ())) for seed in seeds]
    fewest_hops: dict[UUID, int] = {}
    links_of = links_of or links_on_demand(view)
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
        for link in links_of(entity):
            near_end = {"outgoing": link.edge.source, "incoming": link.edge.target, "both": entity}[direction]
            other = link.edge.beyond(entity)
            if not other or near_end != entity or (cost := cost_of(link)) is None:
                continue
            if (left := least_left(other, taken + 1)) is not None:
                onward = Reached(other, here.cost + cost, (*here.path, link.edge))
                heapq.heappush(waiting, (onward.cost + left, next(order), onward))


def components(entities: Sequence[Entity], edges: Sequence[Edge]) -> list[list[UUID]]:
    """The ids of entities that are connected, the largest group first."""
    pairs = [(edge.source.id, edge.target.id) for edge in edges if edge.source and edge.target]
    return connected([entity.id for entity in entities], pairs)


def connected(ids: Iterable[UUID], pairs: Iterable[tuple[UUID, UUID]]) -> list[list[UUID]]:
    neighbours: dict[UUID, list[UUID]] = defaultdict(list)
    for one, other in pairs:
        neighbours[one].append(other)
        neighbours[other].append(one)
    seen: set[UUID] = set()
    groups = []
    for first in ids:
        if first not in seen:
            seen.add(first)
            groups.append(group := [first])
            for member in group:
                found = [other for other in dict.fromkeys(neighbours[member]) if other not in seen]
                seen.update(found)
                group += found
    return sorted(groups, key=len, reverse=True)

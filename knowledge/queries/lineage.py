"""Following recorded lineage: where a page came from, and what was made from a source."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from knowledge.actor import Actor
from knowledge.models import LINEAGE_TYPES, Link, LinkType, Page
from knowledge.queries.links import ResolvedLink, links_from, links_to
from knowledge.queries.sources import Source

Direction = Literal["upstream", "downstream"]
MOST_EDGES = 1000


@dataclass(frozen=True)
class Edge:
    """One line of the tree. `far` is None for a link to something outside the vault.

    `is_repeat` marks an end that the tree reaches elsewhere too, and follows only there, so a cycle ends here.
    """

    direction: Direction
    depth: int
    link: Link
    far: Source | None
    is_repeat: bool = False


@dataclass(frozen=True)
class Tree:
    edges: list[Edge]
    is_cut: bool


def trace(actor: Actor, start: Source, direction: Direction, depth: int) -> Tree:
    """Breadth first, so that each source is followed at its least depth; listed depth first, for reading."""
    children: dict[UUID, list[Edge]] = defaultdict(list)
    seen, frontier, count = {start.id}, [start], 0
    for level in range(1, depth + 1):
        reached = []
        for near, link, far in _neighbours(actor, frontier, direction):
            if count == MOST_EDGES:
                return Tree(list(_depth_first(children, start.id)), is_cut=True)
            count += 1
            is_repeat = far is not None and far.id in seen
            children[near].append(Edge(direction, level, link, far, is_repeat))
            if far and not is_repeat:
                seen.add(far.id)
                reached.append(far)
        frontier = reached
    return Tree(list(_depth_first(children, start.id)), is_cut=False)


def mentions(actor: Actor, start: Source) -> list[Edge]:
    """Plain links to and from `start`, which say nothing about origin."""
    directions: tuple[Direction, ...] = ("upstream", "downstream")
    return [
        Edge(direction, 1, link, far)
        for direction in directions
        for _, link, far in _neighbours(actor, [start], direction, (LinkType.MENTIONS,))
        if far
    ]


def _neighbours(
    actor: Actor, frontier: list[Source], direction: Direction, types: tuple[str, ...] = LINEAGE_TYPES
) -> list[tuple[UUID, Link, Source | None]]:
    """One link for each pair of ends, however often a page cites the same source."""
    if direction == "upstream":
        found = links_from(actor, [source for source in frontier if isinstance(source, Page)], types)
    else:
        found = links_to(actor, frontier, types)
    pairs: dict[tuple[UUID, object], ResolvedLink] = {}
    for one in found:
        pairs.setdefault((one.link.page_id, one.target.id if one.target else one.link.target), one)
    if direction == "upstream":
        return [(one.link.page_id, one.link, one.target) for one in pairs.values()]
    return [(one.target.id, one.link, one.link.page) for one in pairs.values() if one.target]


def _depth_first(children: dict[UUID, list[Edge]], node: UUID) -> Iterator[Edge]:
    for edge in children.get(node, ()):
        yield edge
        if edge.far and not edge.is_repeat:
            yield from _depth_first(children, edge.far.id)

"""Walks from a node. They pass through typed nodes; a note, material or checked claim is where one begins or ends."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from knowledge.actor import Actor
from knowledge.models import Entity, Page
from knowledge.queries.graph.paths import Path, cheapest_paths
from knowledge.queries.graph.view import Edge
from knowledge.queries.graph.walks import Direction, Links, links_on_demand, walk
from knowledge.queries.graph.weights import WeightedEdge
from knowledge.queries.knowledge import references_of
from knowledge.queries.reasoning.items import Entry, far_end, find_rows, get_node, get_rows, uid_of, view_of
from knowledge.queries.reasoning.selection import Selection
from knowledge.queries.reasoning.types import INFERENCE, PROVENANCE
from knowledge.queries.sources import Source

_READ_AHEAD = 200
_TOWARDS_THE_SUPPORTED = ("SUPPORTS", "REFUTES", "HAS_CONCLUSION")
_TOWARDS_THE_SUPPORT = ("HAS_PREMISE", "HAS_WARRANT", "DERIVED_FROM", "EXTRACTED_FROM", "INFORMED_BY")


@dataclass(frozen=True, kw_only=True)
class Route:
    """Which edges a walk may take. Without `edge_types` that is all, but those of provenance only if asked for."""

    direction: Direction = "both"
    edge_types: Collection[str] = ()
    excluded: Collection[str] = ()
    with_provenance: bool = False

    def takes(self, edge: Edge) -> bool:
        kind = edge.relation.type
        is_wanted = kind in self.edge_types if self.edge_types else self.with_provenance or kind not in PROVENANCE
        return is_wanted and kind not in self.excluded and edge.relation.importance > 0

    def cost_of(self, link: WeightedEdge) -> float | None:
        """Costs add where weights multiply, so the cheapest path is the one whose weights have the largest product."""
        return abs(math.log(link.edge.relation.importance)) if self.takes(link.edge) else None


@dataclass(frozen=True)
class Region:
    """The start, then what was reached, and the edges among them."""

    entries: list[Entry]
    edges: list[Edge]
    is_cut: bool

    def narrowed(self, selection: Selection) -> "Region":
        """The start stays. The walk has passed through the others all the same."""
        entries = [self.entries[0], *(entry for entry in self.entries[1:] if selection.admits(entry.row))]
        rows = {entry.row for entry in entries}
        return Region(
            entries, [edge for edge in self.edges if edge.source in rows and far_end(edge) in rows], self.is_cut
        )


def neighbourhood(actor: Actor, uid: str, route: Route, *, depth: int, most: int) -> Region:
    """The nearest first, by the number of edges."""
    return _region(actor, uid, route, links_on_demand(view_of(actor), ahead=_READ_AHEAD), depth=depth, most=most)


def chain(actor: Actor, uid: str, route: Route, *, depth: int, most: int) -> Region:
    """The reasoning that a node is part of."""
    kinds = route.edge_types or (*INFERENCE, *(PROVENANCE if route.with_provenance else ()))
    return neighbourhood(actor, uid, replace(route, edge_types=kinds), depth=depth, most=most)


def support(actor: Actor, uid: str, *, depth: int, most: int) -> Region:
    """What speaks for and against a node, and what that rests on, down to the sources. Never what rests on it."""
    every = links_on_demand(view_of(actor), ahead=_READ_AHEAD)

    def grounds(node: Entity) -> list[WeightedEdge]:
        return [
            link
            for link in every(node)
            if link.edge.relation.type in (_TOWARDS_THE_SUPPORT if link.edge.source == node else _TOWARDS_THE_SUPPORTED)
        ]

    route = Route(edge_types=(*_TOWARDS_THE_SUPPORTED, *_TOWARDS_THE_SUPPORT))
    region = _region(actor, uid, route, grounds, depth=depth, most=most, from_documents=("SUPPORTS", "REFUTES"))
    if isinstance(page := region.entries[0].row, Page):
        quotes = {one["source"]: one["span"] for one in page.details.get("evidence", ())}
        cited = [one for one in references_of(actor, page) if one.source and not one.is_gone]
        region.entries.extend(
            Entry(one.source, "its source", passage=quotes.get(one.id, "")) for one in cited if one.source
        )
    return region


def paths_between(
    actor: Actor, start_uid: str, end_uid: str, route: Route, *, depth: int, count: int, max_cost: float | None = None
) -> list[Path]:
    start, end = get_node(actor, start_uid), get_node(actor, end_uid)
    paths = cheapest_paths(view_of(actor), start, end, hops=depth, direction=route.direction, cost_of=route.cost_of)
    return list(islice(takewhile(lambda path: max_cost is None or path.cost <= max_cost, paths), count))


def _region(
    actor: Actor,
    uid: str,
    route: Route,
    links_of: Links,
    *,
    depth: int,
    most: int,
    from_documents: Collection[str] = (),
) -> Region:
    view, [start] = view_of(actor), get_rows(actor, [uid])
    depths: dict[Entity | Source, int] = {start: 0}
    edges: list[Edge] = []
    if isinstance(start, Entity):
        seeds = [start]
    else:
        # Every edge of a document is one of provenance or an opinion on it, and these are what was asked for.
        arriving = replace(route, edge_types=from_documents or route.edge_types, with_provenance=True)
        edges = [*filter(arriving.takes, view.edges([], documents=[start.id]))] if route.direction != "outgoing" else []
        seeds = [edge.source for edge in edges if edge.source]
    taken = int(start not in seeds)

    def one_step(link: WeightedEdge) -> float | None:
        return 1 if route.takes(link.edge) else None

    reached = walk(view, seeds, hops=depth - taken, direction=route.direction, cost_of=one_step, links_of=links_of)
    depths |= {one.entity: len(one.path) + taken for one in islice(reached, most + 1)}
    for node, distance in list(depths.items()):
        if isinstance(node, Entity):
            edges += (around := [link.edge for link in links_of(node) if route.takes(link.edge)])
            if distance < depth and route.direction != "incoming":
                for document in filter(None, (edge.document for edge in around)):
                    depths.setdefault(document, distance + 1)
    kept = dict(sorted(depths.items(), key=lambda pair: pair[1])[:most])
    # An edge brings only the title of the page at its end.
    whole = find_rows(actor, [uid_of(row) for row in kept if isinstance(row, Page)])
    entries = [Entry(whole.get(uid_of(row), row), place={"depth": distance}) for row, distance in kept.items()]
    among = {edge.relation.id: edge for edge in edges if edge.source in kept and far_end(edge) in kept}
    return Region(entries, sorted(among.values(), key=lambda edge: edge.relation.position), len(depths) > most)

"""Nodes with their texts, and the parts of a map: all of it, a branch, or some nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, get_args
from uuid import UUID

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, Observation
from knowledge.models.graph import joined
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.graph.walks import links_among, walk
from knowledge.queries.mindmap.maps import READABLE, maps_by_id, scope_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.link_keys import id_in
from knowledge.text.tree_layout import Point

Status = Literal["seed", "exploring", "understood"]
STATUSES: tuple[str, ...] = get_args(Status)


class Role(StrEnum):
    """What an observation is to its node."""

    SUMMARY = "summary"
    NOTES = "notes"
    TAG = "tag"
    QUESTION = "question"
    SOURCE = "source"


@dataclass(frozen=True)
class Node:
    entity: Entity
    observations: Sequence[Observation]

    def rows(self, role: Role) -> list[Observation]:
        return [one for one in self.observations if one.role == role]

    def texts(self, role: Role) -> list[str]:
        return [one.text for one in self.rows(role)]

    @property
    def summary(self) -> str:
        return joined(self.rows(Role.SUMMARY))

    @property
    def notes(self) -> str:
        return joined(self.rows(Role.NOTES))


@dataclass(frozen=True)
class Part:
    """Some of one map's nodes, the edges among them, and their edges to notes and materials."""

    map: Entity
    nodes: list[Node]
    edges: list[Edge]
    citations: list[Edge]


@dataclass(frozen=True)
class Surroundings:
    """A node with the edges that touch it, and the nodes at their other ends."""

    map: Entity
    node: Node
    parents: list[tuple[Edge, Node]]
    children: list[tuple[Edge, Node]]
    citations: list[Edge]


def place_of(layout: dict[str, int]) -> Point:
    return layout.get("x", 0), layout.get("y", 0)


def find_nodes(actor: Actor, references: Iterable[str | UUID]) -> tuple[Entity, list[Entity]]:
    """Nodes by id, each once, and the one map that they are on."""
    ids = {str(reference): id_in(str(reference)) for reference in references}
    found = View(scope_of(actor)).resolve({*filter(None, ids.values())})
    stored = maps_by_id(actor, {one.map_id for one in found.values() if one.map_id})
    maps = {map_id: one for map_id, one in stored.items() if one.state in READABLE}
    nodes = []
    for reference, identity in ids.items():
        if not identity or identity not in found or found[identity].map_id not in maps:
            raise Refusal(
                "NOT_FOUND",
                say(
                    "No node has the id {reference}. search_nodes and get_map give ids.",
                    reference=repr(clip(reference, 80)),
                ),
            )
        nodes.append(found[identity])
    if len(maps) != 1:
        raise Refusal("INVALID_ARGUMENT", "Give one or more nodes, all on the same map.")
    return next(iter(maps.values())), list(dict.fromkeys(nodes))


def find_node(actor: Actor, reference: str | UUID) -> tuple[Entity, Entity]:
    """Its map, and the node."""
    on_map, [entity] = find_nodes(actor, [reference])
    return on_map, entity


def with_texts(actor: Actor, entities: Sequence[Entity]) -> list[Node]:
    observations = View(scope_of(actor)).observations(entities)
    return [Node(entity, observations[entity.id]) for entity in entities]


def surroundings(actor: Actor, reference: str | UUID) -> Surroundings:
    on_map, entity = find_node(actor, reference)
    edges = View(scope_of(actor)).edges([entity])
    others = [(edge, other) for edge in edges if (other := edge.beyond(entity))]
    nodes = {one.entity: one for one in with_texts(actor, [entity, *(other for _, other in others)])}
    return Surroundings(
        on_map,
        nodes[entity],
        [(edge, nodes[other]) for edge, other in others if edge.target == entity],
        [(edge, nodes[other]) for edge, other in others if edge.source == entity],
        [edge for edge in edges if edge.document],
    )


def whole_map(actor: Actor, on_map: Entity) -> Part:
    graph = View(scope_of(actor, on_map.id)).graph()
    return _part(on_map, [Node(one, graph.observations[one.id]) for one in graph.entities], graph.edges)


def some_nodes(actor: Actor, references: Iterable[str | UUID]) -> Part:
    on_map, entities = find_nodes(actor, references)
    return _part(on_map, with_texts(actor, entities), View(scope_of(actor)).edges(entities))


def branch_of(actor: Actor, reference: str | UUID, *, upwards: bool = False, depth: int | None = None) -> Part:
    """The node, then its descendants or ancestors, the nearest first."""
    on_map, root = find_node(actor, reference)
    view = View(scope_of(actor, on_map.id))
    edges = view.edges(None)
    reached = walk(
        view,
        [root],
        hops=depth,
        direction="incoming" if upwards else "outgoing",
        cost_of=lambda link: 1,
        links_of=links_among(view, edges),
    )
    return _part(on_map, with_texts(actor, [one.entity for one in reached]), edges)


def _part(on_map: Entity, nodes: list[Node], edges: Sequence[Edge]) -> Part:
    inside = {node.entity for node in nodes}
    outgoing = [edge for edge in edges if edge.source in inside]
    return Part(
        on_map,
        nodes,
        [edge for edge in outgoing if edge.target in inside],
        [edge for edge in outgoing if edge.document],
    )

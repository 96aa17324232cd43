"""Where nodes are drawn. Moving one changes nobody's writing, and is undone like any other change."""

from collections.abc import Mapping
from uuid import UUID

from knowledge.actions.graph.draft import Draft, drafting, name_rows
from knowledge.actions.proposing import Outcome
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity
from knowledge.queries.graph.view import View
from knowledge.queries.mindmap.maps import find_map, scope_of
from knowledge.queries.mindmap.nodes import find_node, find_nodes, place_of
from knowledge.refusals import Refusal
from knowledge.text.tree_layout import Point, free_spot, tidy

_FARTHEST = 10**7


def checked_place(point: tuple[float, float]) -> Point:
    if not all(abs(coordinate) <= _FARTHEST for coordinate in point):
        raise Refusal("INVALID_ARGUMENT", say("x and y are numbers within {farthest:,} of zero.", farthest=_FARTHEST))
    return round(point[0]), round(point[1])


def place_for(actor: Actor, on_map: Entity, beside: Entity | None, *, to_the_left: bool = False) -> Point:
    layouts = View(scope_of(actor)).stored(Entity).filter(map=on_map).values_list("layout", flat=True)
    near = place_of(beside.layout) if beside else None
    return free_spot([place_of(layout) for layout in layouts], near, columns=-1 if to_the_left else 1)


def move_nodes(actor: Actor, places: Mapping[UUID, tuple[float, float]]) -> Outcome:
    with drafting(scope_of(actor), "move_nodes") as draft:
        _, entities = find_nodes(actor, places)
        draft.summarise(say("Move {names}", names=name_rows([entity.name for entity in entities])))
        for entity in entities:
            _put(draft, entity, checked_place(places[entity.id]))
    return draft.outcome


def set_collapsed(actor: Actor, node_id: str | UUID, is_collapsed: bool) -> Outcome:
    with drafting(scope_of(actor), "collapse_node") as draft:
        _, entity = find_node(actor, node_id)
        names = name_rows([entity.name])
        draft.summarise(say("Collapse {names}", names=names) if is_collapsed else say("Expand {names}", names=names))
        if is_collapsed != bool(entity.layout.get("collapsed")):
            draft.change(entity, layout=entity.layout | {"collapsed": is_collapsed})
    return draft.outcome


def tidy_map(actor: Actor, reference: str | UUID) -> Outcome:
    """Siblings keep their order from top to bottom."""
    with drafting(scope_of(actor), "tidy_map") as draft:
        on_map = find_map(actor, reference)
        view = View(scope_of(actor, on_map.id))
        draft.summarise(say("Tidy map {names}", names=name_rows([on_map.name])))
        nodes = sorted(view.entities(), key=lambda entity: place_of(entity.layout)[1])
        edges = [(edge.source, edge.target) for edge in view.edges(None) if edge.source and edge.target]
        for entity, place in tidy(nodes, edges).items():
            _put(draft, entity, place)
    return draft.outcome


def _put(draft: Draft, entity: Entity, place: Point) -> None:
    draft.change(entity, layout=entity.layout | {"x": place[0], "y": place[1]})

"""Mind maps, their nodes and their edges."""

from typing import Annotated, Any, Literal
from uuid import UUID

from ninja import Query, Router, Status

from knowledge import limits
from knowledge.actions.mindmap import layout, links, maps, nodes
from knowledge.actions.proposing import Outcome
from knowledge.actor import Actor
from knowledge.api import map_shapes as shapes
from knowledge.api.base import CREATED, WRITTEN, Done, Paged, Paging, Request, Text, answering, done, paged
from knowledge.models import Observation, State
from knowledge.queries.graph.finding import version_of
from knowledge.queries.listing import Listing, slice_of
from knowledge.queries.mindmap import maps as map_queries
from knowledge.queries.mindmap import searching
from knowledge.queries.mindmap.context import context_markdown
from knowledge.queries.mindmap.nodes import Part, branch_of, surroundings, whole_map
from knowledge.queries.mindmap.shapes import edge_json, full_node, map_json, sources_of

router = Router(tags=["maps"])
_CREATED_UNLESS_THERE = answering(Done, statuses=(200, 201))


@router.get("maps", response=answering(Paged[shapes.MapOut]))
def list_maps(request: Request, paging: Query[Paging], state: State = State.LIVE) -> Any:
    return paged(slice_of(map_queries.list_maps(request.auth, [state]), paging.offset, paging.limit), paging, map_json)


@router.post("maps", response=CREATED)
def create_map(request: Request, given: shapes.NewMap) -> Any:
    saved = maps.create_map(request.auth, given.title, given.description)
    return _done(saved.outcome, saved.map.id, is_new=True)


@router.get("maps/{uuid:id}", response=answering(shapes.PartOut), by_alias=True)
def get_map(request: Request, id: UUID) -> Any:
    return _part(request.auth, whole_map(request.auth, map_queries.find_map(request.auth, id)))


@router.patch("maps/{uuid:id}", response=WRITTEN)
def edit_map(request: Request, id: UUID, given: shapes.MapChange) -> Any:
    """Changes the parts that are given. `state` archives, trashes or restores it."""
    return _done(maps.edit_map(request.auth, id, **given.model_dump()).outcome, id)


@router.get("maps/{uuid:id}/context", response=answering(shapes.ContextOut))
def get_map_context(request: Request, id: UUID) -> Any:
    return {"markdown": context_markdown(whole_map(request.auth, map_queries.find_map(request.auth, id)))}


@router.post("maps/{uuid:id}/tidy", response=WRITTEN)
def tidy_map(request: Request, id: UUID) -> Any:
    return _done(layout.tidy_map(request.auth, id), id)


@router.post("maps/{uuid:id}/nodes", response=CREATED)
def create_node(request: Request, id: UUID, given: shapes.NewNode) -> Any:
    """A title that is nearly another node's is refused with 409 and the candidates."""
    attachment = nodes.Attachment(given.parent_id, given.relationship) if given.parent_id else None
    saved = nodes.create_node(
        request.auth, given.content(), map_reference=id, attachment=attachment, allow_duplicate=given.allow_duplicate
    )
    return _done(saved.outcome, saved.node.entity.id, version_of(request.auth, saved.node.entity), is_new=True)


@router.get("search/nodes", response=answering(Paged[shapes.NodeOut]))
def search_nodes(
    request: Request,
    q: Annotated[Text, Query(min_length=1, max_length=limits.QUERY_CHARACTERS)],
    paging: Query[Paging],
    map_id: UUID | None = None,
) -> Any:
    on_map = map_queries.find_map(request.auth, map_id) if map_id else None
    found = searching.search_nodes(request.auth, q, on_map, limit=paging.offset + paging.limit)
    page = Listing(found.items[paging.offset :], found.total, remark=found.remark)
    return paged(page, paging, lambda hit: full_node(hit.node))


@router.get("nodes/{uuid:id}", response=answering(shapes.NodeDetail), by_alias=True)
def get_node(request: Request, id: UUID) -> Any:
    around = surroundings(request.auth, id)
    return full_node(around.node) | {
        "version": version_of(request.auth, around.node.entity),
        "edges": [edge_json(edge) for edge, _ in (*around.parents, *around.children)],
        "sources": sources_of([around.node], around.citations),
    }


@router.patch("nodes/{uuid:id}", response=WRITTEN)
def update_node(request: Request, id: UUID, given: shapes.NodeChange) -> Any:
    """An assistant may add to a person's node. Replacing their text becomes a proposal."""
    saved = nodes.update_node(request.auth, id, given.content(), expected_version=given.expected_version)
    return _done(saved.outcome, id, version_of(request.auth, saved.node.entity))


@router.delete("nodes/{uuid:id}", response=WRITTEN)
def delete_node(request: Request, id: UUID) -> Any:
    return _done(nodes.delete_nodes(request.auth, [id]), id)


@router.put("nodes/{uuid:id}/place", response=WRITTEN)
def move_node(request: Request, id: UUID, given: shapes.Place) -> Any:
    return _done(layout.move_nodes(request.auth, {id: (given.x, given.y)}), id)


@router.get("nodes/{uuid:id}/branch", response=answering(shapes.PartOut), by_alias=True)
def get_branch(request: Request, id: UUID, direction: Literal["descendants", "ancestors"] = "descendants") -> Any:
    return _part(request.auth, branch_of(request.auth, id, upwards=direction == "ancestors"))


@router.post("nodes/{uuid:id}/edges", response=_CREATED_UNLESS_THERE)
def create_edge(request: Request, id: UUID, given: shapes.NewEdge) -> Any:
    """If the two are connected already, in either direction, that edge's id comes back with 200."""
    saved = links.create_edge(request.auth, id, given.target_id, given.label)
    return _done(saved.outcome, saved.edge.relation.id, is_new=True)


@router.post("nodes/{uuid:id}/sources", response=_CREATED_UNLESS_THERE)
def add_node_source(request: Request, id: UUID, given: shapes.NewSource) -> Any:
    saved = links.add_source(request.auth, id, given.url, title=given.title, notes=given.notes)
    row = saved.source if isinstance(saved.source, Observation) else saved.source.relation
    return _done(saved.outcome, row.id, is_new=True)


@router.delete("nodes/{uuid:id}/sources/{uuid:source}", response=WRITTEN)
def remove_node_source(request: Request, id: UUID, source: UUID) -> Any:
    return _done(links.remove_source(request.auth, id, source), source)


@router.patch("edges/{uuid:id}", response=WRITTEN)
def label_edge(request: Request, id: UUID, given: shapes.EdgeChange) -> Any:
    return _done(links.label_edge(request.auth, id, given.label).outcome, id)


@router.delete("edges/{uuid:id}", response=WRITTEN)
def delete_edge(request: Request, id: UUID) -> Any:
    return _done(links.delete_edge(request.auth, id).outcome, id)


def _done(outcome: Outcome, row_id: UUID, version: int | None = None, *, is_new: bool = False) -> Status[Done]:
    answer = done(outcome, status=201 if is_new and outcome.operation else 200)
    answer.value.id, answer.value.version = row_id, version
    return answer


def _part(actor: Actor, part: Part) -> dict[str, Any]:
    return {
        "map": map_json(map_queries.facts_of(actor, [part.map])[0]),
        "nodes": [*map(full_node, part.nodes)],
        "edges": [*map(edge_json, part.edges)],
        "sources": sources_of(part.nodes, part.citations),
    }

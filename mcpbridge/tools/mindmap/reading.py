"""Reading maps, branches and nodes."""

from functools import partial
from typing import Literal

from pydantic import Field

from knowledge.models import State
from knowledge.queries.graph.finding import version_of
from knowledge.queries.graph.view import Edge
from knowledge.queries.mindmap import maps, searching
from knowledge.queries.mindmap.nodes import Node, Part, branch_of, surroundings, whole_map
from knowledge.queries.mindmap.shapes import (
    edge_json,
    full_node,
    hit_json,
    map_json,
    map_name,
    short_node,
    sources_of,
)
from knowledge.refusals import Refusal
from mcpbridge.json_replies import Json, Section, as_is, fitting_prefix, longest_text, paged, shortened
from mcpbridge.registry import Call, Effect
from mcpbridge.replies import as_json, size
from mcpbridge.tools.mindmap.conventions import Listing, MapName, brief, map_tool, whole_text, with_short_lists


class ListMaps(Listing):
    include_archived: bool = False


@map_tool(Effect.READS)
def list_maps(call: Call, args: ListMaps) -> str:
    """List the mind maps, the most recently changed first, each with its number of nodes."""
    found = maps.list_maps(call.actor, maps.READABLE if args.include_archived else [State.LIVE])
    return paged(call, {}, {"maps": (found, map_json)}, args.offset)


class GetMap(Listing):
    map: MapName
    include_notes: bool = False


@map_tool(Effect.READS)
def get_map(call: Call, args: GetMap) -> str:
    """A map's nodes and edges. provenance says who made each: user or ai."""
    on_map = maps.find_map(call.actor, args.map)
    sections = part_sections(whole_map(call.actor, on_map), with_notes=args.include_notes)
    return paged(call, {"map": map_json(maps.facts_of(call.actor, [on_map])[0])}, sections, args.offset)


class SearchNodes(Listing):
    query: str
    map: MapName = ""
    limit: int = Field(15, ge=1, le=50)


@map_tool(Effect.READS)
def search_nodes(call: Call, args: SearchNodes) -> str:
    """Find nodes that hold every word of the query, in one map or in all that are not archived. If none does, the
    nearest are given. Search before you add a node."""
    on_map = maps.find_map(call.actor, args.map) if args.map else None
    found = searching.search_nodes(call.actor, args.query, on_map, limit=args.limit)
    head = {"remark": found.remark} if found.remark else {}
    return paged(
        call,
        head | {"matches": found.total},
        {"results": (found.items, lambda hit: with_short_lists(hit_json(hit)))},
        args.offset,
    )


class GetNode(Listing):
    node_id: str
    notes_offset: int = Field(0, ge=0, description="Where to continue long notes; a cut reply gives it.")


@map_tool(Effect.READS)
def get_node(call: Call, args: GetNode) -> str:
    """One node in full, with its parents, children and sources. Any edge that leads to it comes from a parent."""
    around = surroundings(call.actor, args.node_id)
    notes, start = around.node.notes, args.notes_offset
    if start > len(notes):
        raise Refusal("OUT_OF_RANGE", f"notes_offset is past the end: the notes have {len(notes):,} characters.")
    node = full_node(around.node)
    if start or args.offset:
        del node["summary"]
    room = whole_text() * 4 // 3 - size(as_json([node["title"], node.get("summary")]))
    node["notes"] = part = fitting_prefix(notes[start:], min(whole_text(), max(room, 100)))
    lists: dict[str, Section] = {f"node.{name}": (node.pop(name), as_is) for name in ("tags", "questions")}
    del node["open_questions"]
    if len(part) < len(notes):
        node["notes_showing"] = f"characters {start}-{start + len(part)} of {len(notes)}"
    if start + len(part) < len(notes):
        node["notes_next"] = call.again(notes_offset=start + len(part), offset=None)
    else:
        node["version"] = version_of(call.actor, around.node.entity)
    sections: dict[str, Section] = {
        **lists,
        "parents": (around.parents, _neighbour),
        "children": (around.children, _neighbour),
        "sources": (sources_of([around.node], around.citations), as_is),
    }
    return paged(call, {"map": map_name(around.map), "node": node}, sections, args.offset, longest=whole_text())


class GetBranch(Listing):
    node_id: str
    direction: Literal["descendants", "ancestors"] = "descendants"
    depth: int | None = Field(None, ge=1, le=20, description="How many levels of descendants. All, if left out.")
    include_notes: bool = False


@map_tool(Effect.READS)
def get_branch(call: Call, args: GetBranch) -> str:
    """A node with its descendants or its ancestors, the edges among them, and their sources."""
    upwards = args.direction == "ancestors"
    part = branch_of(call.actor, args.node_id, upwards=upwards, depth=None if upwards else args.depth)
    sections = part_sections(part, with_notes=args.include_notes)
    sections["sources"] = (sources_of(part.nodes, part.citations), as_is)
    return paged(call, {"map": map_name(part.map), "root_id": str(part.nodes[0].entity.id)}, sections, args.offset)


def part_sections(part: Part, *, with_notes: bool) -> dict[str, Section]:
    return {"nodes": (part.nodes, partial(brief, with_notes=with_notes)), "edges": (part.edges, edge_json)}


def _neighbour(pair: tuple[Edge, Node]) -> Json:
    edge, node = pair
    shape = with_short_lists(short_node(node), longest_text() // 4)
    return shape | {
        "summary": shortened(node.summary, longest_text() // 2),
        "edge_id": str(edge.relation.id),
        "label": edge.relation.type,
    }

"""Adding to maps and changing them."""

from typing import Literal

from pydantic import Field

from knowledge.actions.mindmap import links, maps, nodes
from knowledge.actions.mindmap.nodes import Attachment, Content
from knowledge.queries.mindmap.maps import facts_of
from knowledge.queries.mindmap.nodes import Status, surroundings
from knowledge.queries.mindmap.shapes import edge_json, map_json, similar_json, source_json, sources_of
from knowledge.refusals import Refusal
from mcpbridge.arguments import PlainStamped
from mcpbridge.json_replies import answer, longest_text, refuse_cut_texts, wrote
from mcpbridge.registry import Call, Effect
from mcpbridge.replies import as_json, size
from mcpbridge.tools.mindmap.conventions import MapName, brief, map_tool


class CreateMap(PlainStamped):
    title: str
    description: str = ""


@map_tool(Effect.ADDS)
def create_map(call: Call, args: CreateMap) -> str:
    """Begin an empty mind map. Look in list_maps first: a subject that has a map should stay on it."""
    saved = maps.create_map(call.actor, args.title, args.description)
    return wrote(saved.outcome, {"created": True, "map": map_json(facts_of(call.actor, [saved.map])[0])})


class NodeFields(PlainStamped):
    summary: str | None = Field(None, description="Up to 2,000 characters.")
    notes: str | None = None
    tags: list[str] | None = None
    questions: list[str] | None = None
    status: Status | None = None

    def content(self) -> Content:
        return Content(**{name: value for name, value in self if name in Content.__dataclass_fields__})


class CreateNode(NodeFields):
    title: str = Field(description="Up to 300 characters.")
    map: MapName = ""
    parent_id: str = Field("", description="Connect the new node to this one, on its map.")
    relationship: str = Field("", description="The label of the edge to the parent.")
    direction: Literal["from_parent", "to_parent"] = "from_parent"
    allow_duplicate: bool = False


@map_tool(Effect.ADDS)
def create_node(call: Call, args: CreateNode) -> str:
    """Add one idea to a map, under a parent if you give one. It is marked as an assistant's. A title that is nearly
    another node's is refused with the candidates: add to one of those, or give allow_duplicate."""
    attachment = Attachment(args.parent_id, args.relationship, args.direction == "to_parent")
    saved = nodes.create_node(
        call.actor,
        args.content(),
        map_reference=args.map,
        attachment=attachment if args.parent_id else None,
        allow_duplicate=args.allow_duplicate,
    )
    head = {
        "created": True,
        "map_id": str(saved.node.entity.map_id),
        "node": brief(saved.node),
        "edge": saved.edge and edge_json(saved.edge),
    }
    return wrote(saved.outcome, head, {"similar_nodes": (saved.similar, similar_json)} if saved.similar else {})


class UpdateNode(NodeFields):
    node_id: str
    title: str | None = None
    append_notes: str = ""
    add_tags: list[str] = []
    add_questions: list[str] = []
    expected_version: int | None = Field(None, description="From get_node. Needed to replace long notes.")


@map_tool(Effect.CHANGES)
def update_node(call: Call, args: UpdateNode) -> str:
    """Enrich a node with append_notes, add_tags and add_questions, set its status, or replace its fields. Replacing
    what a person wrote is not applied: the whole call waits as a proposal for a curator."""
    refuse_cut_texts(args.title, args.summary, args.notes, *(args.questions or ()))
    if args.notes is not None and args.expected_version is None:
        _check_was_read_whole(surroundings(call.actor, args.node_id).node.notes)
    saved = nodes.update_node(call.actor, args.node_id, args.content(), expected_version=args.expected_version)
    return wrote(saved.outcome, {"updated": bool(saved.outcome.operation), "node": brief(saved.node, with_notes=True)})


def _check_was_read_whole(notes: str) -> None:
    if size(as_json(notes)) > longest_text():
        raise Refusal(
            "VERSION_REQUIRED",
            "These notes are long, and replies may have cut them. Use append_notes, or read them to the end with"
            " get_node and give its version as expected_version.",
        )


class DeleteNode(PlainStamped):
    node_id: str
    confirm: bool = False


@map_tool(Effect.CHANGES)
def delete_node(call: Call, args: DeleteNode) -> str:
    """Show what deleting a node would remove, or with confirm: true, delete it with its edges and sources. Its
    children stay. If a person wrote any of that, the deletion waits as a proposal."""
    around = surroundings(call.actor, args.node_id)
    removed = {
        "node": brief(around.node),
        "edges_removed": len(around.parents) + len(around.children),
        "sources_removed": len(sources_of([around.node], around.citations)),
    }
    if not args.confirm:
        return answer({"deleted": False, "preview": removed, "next": call.again(confirm=True)})
    return wrote(nodes.delete_nodes(call.actor, [args.node_id]), {"deleted": True} | removed)


class CreateEdge(PlainStamped):
    source_node_id: str
    target_node_id: str
    label: str = Field("", description="Up to 200 characters.")


@map_tool(Effect.ADDS)
def create_edge(call: Call, args: CreateEdge) -> str:
    """Connect two nodes of one map. If they are connected already, in either direction, that edge is given back."""
    saved = links.create_edge(call.actor, args.source_node_id, args.target_node_id, args.label)
    return wrote(saved.outcome, {"created": bool(saved.outcome.operation), "edge": edge_json(saved.edge)})


class DeleteEdge(PlainStamped):
    edge_id: str


@map_tool(Effect.CHANGES)
def delete_edge(call: Call, args: DeleteEdge) -> str:
    """Remove one connection. If a person made it, the removal waits as a proposal."""
    saved = links.delete_edge(call.actor, args.edge_id)
    return wrote(saved.outcome, {"deleted": True, "edge": edge_json(saved.edge)})


class AddSource(PlainStamped):
    node_id: str
    url: str = Field(description="An http, https or mailto address, or the id of a note or material in this vault.")
    title: str = ""
    notes: str = ""


@map_tool(Effect.ADDS)
def add_source(call: Call, args: AddSource) -> str:
    """Attach evidence to a node: an address, a note or a material. A node has each source once."""
    saved = links.add_source(call.actor, args.node_id, args.url, title=args.title, notes=args.notes)
    return wrote(saved.outcome, {"created": bool(saved.outcome.operation), "source": source_json(saved.source)})

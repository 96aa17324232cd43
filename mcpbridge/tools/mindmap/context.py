"""Part of a map, to think with."""

from typing import Literal

from pydantic import Field

from knowledge.actor import Actor
from knowledge.queries.mindmap.context import context_heading, context_sections
from knowledge.queries.mindmap.maps import find_map
from knowledge.queries.mindmap.nodes import Part, branch_of, some_nodes, whole_map
from knowledge.queries.mindmap.shapes import map_name, sources_of
from knowledge.refusals import Refusal
from mcpbridge.json_replies import as_is, fitting_prefix, onward, paged
from mcpbridge.registry import Call, Effect
from mcpbridge.replies import as_json, reply_bytes, size
from mcpbridge.tools.mindmap.conventions import Listing, MapName, map_tool
from mcpbridge.tools.mindmap.reading import part_sections


class GetContext(Listing):
    map: MapName = ""
    node_ids: list[str] = Field([], description="Just these nodes. They go before root_id.")
    root_id: str = ""
    include_descendants: bool = True
    depth: int | None = Field(None, ge=1, le=20)
    format: Literal["markdown", "json"] = "markdown"


@map_tool(Effect.READS)
def get_ai_context(call: Call, args: GetContext) -> str:
    """Some nodes, a branch or a whole map, with notes, open questions, edges and sources, as Markdown or JSON."""
    part = _chosen(call.actor, args)
    head = {"format": args.format, "node_count": len(part.nodes)}
    if args.format == "json":
        sections = part_sections(part, with_notes=True) | {"sources": (sources_of(part.nodes, part.citations), as_is)}
        nested = {f"context.{name}": section for name, section in sections.items()}
        return paged(call, head | {"context": {"map": map_name(part.map)}}, nested, args.offset)
    shown = [context_heading(part)]
    room = reply_bytes() - 1000 - size(as_json(shown))
    for section in context_sections(part)[args.offset :]:
        if (needed := size(as_json(section)) + 2) > room:
            shown += [] if shown[1:] else [f"{fitting_prefix(section, room - 50)}… [cut; get_node has the rest]"]
            break
        shown.append(section)
        room -= needed
    return as_json(head | {"context": "\n\n".join(shown)} | onward(call, args.offset, len(shown) - 1, len(part.nodes)))


def _chosen(actor: Actor, args: GetContext) -> Part:
    on_map = find_map(actor, args.map) if args.map else None
    if args.node_ids or (args.root_id and not args.include_descendants):
        part = some_nodes(actor, args.node_ids or [args.root_id])
    elif args.root_id:
        part = branch_of(actor, args.root_id, depth=args.depth)
    elif on_map:
        part = whole_map(actor, on_map)
    else:
        raise Refusal("INVALID_ARGUMENT", "Give node_ids, root_id or map.")
    if on_map and on_map != part.map:
        raise Refusal("INVALID_ARGUMENT", f'Those nodes are on the map "{part.map.name}". Name that map, or none.')
    return part

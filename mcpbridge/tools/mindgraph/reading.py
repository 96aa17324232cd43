"""The whole text of one node or document, a part at a time."""

from knowledge.models import Entity, Material
from knowledge.queries.reasoning.items import Entry, describe, get_rows
from knowledge.queries.source_text import readable_text
from knowledge.refusals import Refusal
from mcpbridge.json_replies import NOTICE, fitting_prefix
from mcpbridge.registry import Call
from mcpbridge.replies import as_json, quoted, quoted_prefix, reply_bytes, size
from mcpbridge.tools.mindgraph.rendering import Bounded, named, named_json

_FRAME_CHARACTERS = 450


def read_reply(call: Call, args: Bounded, uid: str) -> str:
    """Here `offset` counts characters."""
    [row] = get_rows(call.actor, [uid])
    [item] = describe(call.actor, [Entry(row)], with_edges=False)
    sources = [*map(named_json, item.sources[:3])]
    if isinstance(row, Entity):
        parts = [row.name, item.told_summary, item.told_content, as_json(item.props) if item.props else ""]
        text = "\n\n".join(filter(None, parts))
    else:
        text = readable_text(call.actor, row, snapshot=True).whole() if isinstance(row, Material) else row.body
    if args.offset > len(text):
        raise Refusal("OUT_OF_RANGE", f"offset is past the end: the text has {len(text):,} characters.")
    room = max(
        50,
        min(reply_bytes() - 2000, args.max_output_chars - _FRAME_CHARACTERS) - size(as_json([item.standing, sources])),
    )
    rest = text[args.offset : args.offset + room]
    part = fitting_prefix(rest, room) if args.format == "json" else quoted_prefix(rest, room)
    end = args.offset + len(part)
    if args.format == "json":
        onward = {"nextOffset": end} if end < len(text) else {}
        return as_json(
            {
                "notice": NOTICE,
                **named_json(row),
                "standing": item.standing,
                "sources": sources,
                "text": part,
                "total": len(text),
                **onward,
            }
        )
    footer = f"\nShowing characters {args.offset}-{end} of {len(text)}." if len(part) < len(text) else ""
    footer += f" Next: {call.again(offset=end)}" if end < len(text) else ""
    head = "\n".join(filter(None, [named(row), item.standing, *(f"from: {named(one)}" for one in item.sources[:3])]))
    return f"{head}\n{quoted(part)}{footer}"

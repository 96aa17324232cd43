"""What the mind map tools share: JSON replies, and refusals as `{error, code, details}`."""

from collections.abc import Callable
from itertools import accumulate
from typing import Annotated, Any

from pydantic import Field

from knowledge.queries.mindmap.nodes import Node
from knowledge.queries.mindmap.shapes import short_node
from knowledge.refusals import Refusal
from mcpbridge.arguments import Offset, Plain
from mcpbridge.json_replies import Json, answer_json, longest_text
from mcpbridge.registry import Effect, Handler, tool
from mcpbridge.replies import as_json, size

MapName = Annotated[str, Field(description="The map's id, its title, or a part of the title that no other has.")]

_CODES = {
    "NOT_FOUND": "not_found",
    "AMBIGUOUS": "ambiguous",
    "POSSIBLE_DUPLICATE": "possible_duplicate",
    **dict.fromkeys(("INTERNAL_ERROR", "DATABASE_ERROR", "BUSY"), "internal"),
}


class Listing(Plain):
    offset: Offset = 0


def map_tool(effect: Effect) -> Callable[[Handler], Handler]:
    return tool(effect, answers_json=True, is_structured=True, refuses_in_json=True, refusal_fields=_refusal_fields)


def _refusal_fields(refusal: Refusal) -> dict[str, Any]:
    details = answer_json({}, {name: (items, dict) for name, items in refusal.details.items()})
    return {"code": _CODES.get(refusal.code, "invalid"), "details": details}


def brief(node: Node, *, with_notes: bool = False) -> Json:
    return with_short_lists(short_node(node, with_notes=with_notes))


def with_short_lists(shape: Json, room: int = 0) -> Json:
    """Tags and questions each get the room of one text, so that any node fits a reply. get_node has them all."""
    for name in ("tags", "open_questions"):
        texts = shape[name]
        kept = sum(used <= (room or longest_text()) for used in accumulate(size(as_json(text)) + 1 for text in texts))
        shape |= {name: texts[:kept], f"more_{name}": len(texts) - kept} if texts[kept:] else {}
    return shape


def whole_text() -> int:
    """The bytes that get_node gives to one text. By default the longest summary, in Japanese, fits."""
    return longest_text() * 5 // 2

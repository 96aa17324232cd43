"""Marks on the doubted sentences that a reply shows. They go beside the stored text, which stays as it is."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from knowledge.actor import Actor
from knowledge.queries.standing import Mark, doubted_sentences, marks_within
from knowledge.text.folding import clip
from mcpbridge.registry import Reply
from mcpbridge.replies import as_json, keeping_room, markers, reply_bytes, size

_HEADING = "⚠ Doubted sentences in this reply. Do not repeat one without its doubt."


def mark_line(mark: Mark) -> str:
    place = markers(blockId=mark.block_id) if mark.block_id else "(title)"
    return f'⚠ {mark.standing.upper()} {place} "{clip(mark.sentence, 100)}": {clip(mark.reason, 330)}'


def with_marks(actor: Actor, given: dict[str, Any], answer: Callable[[], Reply]) -> Reply:
    """Whichever tool shows a doubted sentence, its mark follows. A tool may place some itself, with `mark_line`."""
    if not (doubted := doubted_sentences(actor)).owners:
        return answer()
    with keeping_room(room := reply_bytes() // 8):
        reply = answer()
    named = [value for value in given.values() if isinstance(value, str)]
    if not (
        marks := [one for one in marks_within(actor, reply.text, doubted, named) if mark_line(one) not in reply.text]
    ):
        return reply
    try:
        shape = json.loads(reply.text)
    except ValueError:
        lines = _fitting([f"{mark_line(mark)} {markers(pageId=mark.page_id)}" for mark in marks], room)
        # The call that continues a reply is its last line.
        text, _, last = reply.text.rpartition("\n")
        parts = [text, _HEADING, *lines, last] if "Next: " in last else [reply.text, _HEADING, *lines]
        return replace(reply, text="\n".join(parts))
    if not isinstance(shape, dict):
        return reply
    return replace(reply, text=as_json(shape | {"doubted": _fitting([_shape(mark) for mark in marks], room)}))


def _shape(mark: Mark) -> dict[str, str]:
    texts = {"sentence": clip(mark.sentence, 100), "reason": clip(mark.reason, 330)}
    return {"standing": mark.standing, "pageId": str(mark.page_id), "blockId": mark.block_id, **texts}


def _fitting(items: list[Any], room: int) -> list[Any]:
    for count, item in enumerate(items):
        if (room := room - size(as_json(item)) - 1) < 200:
            return [*items[:count], f"… and {len(items) - count} more; list_source_check has them all."]
    return items

"""A page's body in parts that fit a reply: exactly as stored, with the ids of its blocks beside it."""

from bisect import bisect_right

from knowledge.models import Page
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.plain import readable
from mcpbridge.registry import Call
from mcpbridge.replies import quoted, quoted_prefix, reply_bytes, size

_FRAME_BYTES = 800
_MOST_LINES = 220


def with_body(call: Call, head: str, page: Page, *, offset: int, block_id: str = "") -> str:
    """The version comes with the last part only, so nobody replaces a body that they have not read to the end."""
    start = _start_of(page, block_id) if block_id and not offset else offset
    if start > len(page.body):
        raise Refusal("OUT_OF_RANGE", f"offset is past the end: the text has {len(page.body)} characters.")
    end, outline = _fitting_part(page, start, head)
    lines = [head, *(["Blocks: " + " ".join(outline)] if outline else []), quoted(page.body[start:end])]
    if start or end < len(page.body):
        lines.append(f"Showing characters {start}-{end} of {len(page.body)}.")
    if end < len(page.body):
        lines.append(f"Next: {call.again(offset=end, blockId=None)}")
    else:
        lines.append(f"version: {page.version}")
    return "\n".join(lines)


def fits_one_reply(head: str, page: Page) -> bool:
    return _fitting_part(page, 0, head)[0] == len(page.body)


def _start_of(page: Page, block_id: str) -> int:
    for span in page.spans:
        if span.id == block_id.removeprefix("^"):
            return span.start
    raise Refusal("NOT_FOUND", f"This page has no block {clip(block_id, 70)!r} now. Read it without blockId.")


def _fitting_part(page: Page, start: int, head: str) -> tuple[int, list[str]]:
    """Whole blocks while they fit. A block too long for one reply is cut, at a line end if it has one."""
    body, spans = page.body, page.spans
    first = max(0, bisect_right([span.start for span in spans], start) - 1)
    end, lines_left = start, _MOST_LINES - head.count("\n")
    room = reply_bytes() - size(head) - _FRAME_BYTES
    outline: list[str] = []
    for position in range(first, max(1, len(spans))):
        stop = spans[position + 1].start if position + 1 < len(spans) else len(body)
        entry = ""
        if spans:
            span = spans[position]
            entry = f'"{clip(readable(body[span.start : span.end][:200]), 28)}" [blockId: {span.id}]'
        text = body[end : min(stop, end + room + 1)]
        # A run of equals signs lengthens the rules around the text.
        cost = size(text) + size(entry) + 1 + (8 * text.count("=") if "= END" in text else 0)
        if cost > room or text.count("\n") > lines_left:
            if end == start:
                return start + len(_cut(text, room - size(entry), lines_left)), [entry]
            break
        room, lines_left, end = room - cost, lines_left - text.count("\n"), stop
        outline += filter(None, [entry])
    return end, outline


def _cut(text: str, room: int, most_lines: int) -> str:
    part = quoted_prefix(text, room)
    lines = part.split("\n")
    return "\n".join(lines[: min(most_lines, len(lines) - 1)]) + "\n" if len(lines) > 1 else part

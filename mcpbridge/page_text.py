"""A page's body in parts that fit a reply: exactly as stored, with the ids of its blocks beside it."""

from bisect import bisect_left, bisect_right

from knowledge.models import Page
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.balancing import first_lines, part_length
from mcpbridge.block_index import SPARE_BYTES, IndexEntry, block_index, index_entries
from mcpbridge.registry import Call
from mcpbridge.replies import prefix_within, quoted, quoted_prefix, reply_bytes, size

_FRAME_BYTES = 800
_MOST_LINES = 220


def with_body(call: Call, head: str, page: Page, *, offset: int, block_id: str = "") -> str:
    """The version comes with the last part only, so nobody replaces a body that they have not read to the end."""
    start = _start_of(page, block_id) if block_id and not offset else offset
    if start > len(page.body):
        raise Refusal("OUT_OF_RANGE", f"offset is past the end: the text has {len(page.body)} characters.")
    end, entries = _fitting_part(page, start, head)
    lines = [head, *([block_index(entries)] if entries else []), quoted(page.body[start:end])]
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


def _fitting_part(page: Page, start: int, head: str) -> tuple[int, list[IndexEntry]]:
    """Where the part that begins at `start` ends, and the blocks in it."""
    body, spans = page.body, page.spans
    room = reply_bytes() - size(head) - _FRAME_BYTES - SPARE_BYTES
    text = first_lines(quoted_prefix(body[start : start + room], room), _MOST_LINES - head.count("\n"))
    starts = [span.start - start for span in spans]
    first, stop = max(0, bisect_right(starts, 0) - 1), bisect_left(starts, len(text))
    starts, entries = starts[first:stop], index_entries(body, spans[first:stop])
    # The index shares the room with the text, so a block fits only together with its entry.
    most, used, counted_to = len(text), 0, 0
    spare = room - (size(quoted(text)) - size(quoted("")) - size(text))
    for next_start, entry in zip([*starts[1:], len(text)], entries, strict=False):
        used += size(entry.written()) + 1
        block = text[counted_to:next_start]
        if used + size(block) > spare:
            most = max(1, counted_to + len(prefix_within(block, spare - used)))
            break
        used, counted_to = used + size(block), next_start
    length = part_length(text[:most], len(body) - start, starts)
    return start + length, entries[: bisect_left(starts, length)]

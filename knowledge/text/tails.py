"""Reading what is appended to a long note without reading the note again.

When a long note is read whole, `find_tail` notes which excerpt stands for it at its end: the headings that are still
open, and the last blocks, without the middle rows of a long table. An append parses that excerpt with and without the
new text, and the difference is what the whole note gains. The excerpt begins well before anything that can change, so
what it misreads at its start for want of context, both readings misread alike.

Each check here names a way for text to act at a distance. Where one fails, the caller reads the whole note.
"""

import re
from bisect import bisect_right
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from typing import Any

from knowledge.text.blocks import Block
from knowledge.text.current import current_text
from knowledge.text.folding import digest
from knowledge.text.front_matter import FrontMatter, read_front_matter
from knowledge.text.labels import is_list_of_values
from knowledge.text.notes import ParsedNote, check_size, parse_text
from knowledge.text.number_styles import NumberStyle, style_of
from knowledge.text.page_properties import PROPERTIES_WITHIN
from knowledge.text.prose import values
from knowledge.text.quantities import interrupts_tables, narrowed

LONG_NOTE = PROPERTIES_WITHIN
"""From this many characters on, no append changes a page's properties, and reading all of it takes noticeable time."""

_FORMAT = 1
"""Raise it when a change to the parser could make a stored tail wrong."""
_CONTEXT = 300
_MOST_BLOCKS_TRIED = 200
_CITATION_REACH = 20_000
_OPEN_CITATION = re.compile(r"\[\[source:(?:[^\[\]]|\[[^\[\]]*+\]){0,4000}+(?:\[[^\[\]]*+)?\Z")
_LONE_RETURN = re.compile(r"\r(?!\n)")
_ABOVE_A_DELIMITER_ROW = re.compile(r"[^\n|]*+\|[^\n]*+\n[-:| \t]++\r?$", re.MULTILINE)
_LINE_IN_DOUBT = re.compile(r"\n(?![^\[\]|\n]*+\|)([^\n]*)")
"""Links are blanked before figures are read, so only a line with a pipe before any bracket surely keeps one."""

Span = tuple[int, int]


@dataclass(frozen=True)
class Excerpt:
    """Offsets into the body. It runs from `start` to the end, apart from the `gap` in a table that begins there."""

    headings: list[Span]
    start: int
    gap: Span | None = None


@dataclass(frozen=True)
class Tail:
    """The excerpt, and what its reading depends on in the rest of the note."""

    excerpt: Excerpt
    body_digest: str
    current_digest: str
    front_matter_end: int
    number_style: str
    defines_links: bool
    figures: int
    table_traits: list[bool]
    missing_cells: int

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"format": _FORMAT}


class Offsets:
    """An excerpt's text, and the way from its offsets back to the body's."""

    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt = excerpt
        lengths = [end - start + 2 for start, end in excerpt.headings]
        self._in_excerpt = list(accumulate(lengths, initial=1))
        self._in_body = [*(start for start, _ in excerpt.headings), excerpt.start]
        if excerpt.gap:
            self._in_excerpt.append(self._in_excerpt[-1] + excerpt.gap[0] - excerpt.start)
            self._in_body.append(excerpt.gap[1])

    def cut(self, body: str) -> str:
        headings, start, gap = self.excerpt.headings, self.excerpt.start, self.excerpt.gap
        rest = body[start : gap[0]] + body[gap[1] :] if gap else body[start:]
        # The opening line end keeps a first character from being taken for a byte-order mark.
        return "".join(["\n", *(f"{body[first:last]}\n\n" for first, last in headings), rest])

    def in_body(self, offset: int) -> int:
        piece = bisect_right(self._in_excerpt, offset) - 1
        return self._in_body[piece] + offset - self._in_excerpt[piece]

    def placed(self, blocks: list[Block]) -> list[Block]:
        return [replace(block, start=self.in_body(block.start), end=self.in_body(block.end)) for block in blocks]


@dataclass(frozen=True)
class Appended:
    """The excerpt as read before and after. Its blocks are its headings, then the note's last blocks."""

    before: ParsedNote
    after: ParsedNote
    offsets: Offsets
    has_room_for_values: bool
    tail: Tail

    @property
    def headings(self) -> int:
        return len(self.offsets.excerpt.headings)


def find_tail(body: str, note: ParsedNote) -> Tail | None:
    if len(body) < LONG_NOTE or _LONE_RETURN.search(body):
        return None
    is_full = len(note.figures) == values.MOST_VALUES
    if not (found := _choose_excerpt(body, note, is_full=is_full)):
        return None
    excerpt, position = found
    if is_full and note.figures[-1].end > (excerpt.gap[1] if excerpt.gap else excerpt.start):
        return None
    # It is parsed twice, so a long one saves nothing.
    if len(Offsets(excerpt).cut(body)) > len(body) // 3:
        return None
    return Tail(
        excerpt,
        *_digests(body, note.current_text),
        note.front_matter.end,
        str(note.number_style),
        note.defines_links,
        len(note.figures),
        _table_traits(note, position) if excerpt.gap else [],
        _missing_cells(note, position),
    )


def read_appended(old: str, new: str, stored: dict[str, Any] | None) -> Appended | None:
    """None unless `new` only adds lines to `old`, and the excerpt of `stored`, the tail of `old`, shows all they do."""
    if not stored or stored.get("format") != _FORMAT or not _only_adds_lines(old, new):
        return None
    check_size(new)
    fields = {name: value for name, value in stored.items() if name != "format"}
    tail = replace(Tail(**fields), excerpt=Excerpt(**stored["excerpt"]))
    if read_front_matter(new).end != tail.front_matter_end:
        return None
    text = current_text(new, tail.front_matter_end)
    hides_text = tail.current_digest != tail.body_digest
    if (
        _digests(old, text[: len(old)]) != (tail.body_digest, tail.current_digest)
        or hides_text != (text != new)
        or style_of(text) != tail.number_style
    ):
        return None
    offsets, style = Offsets(tail.excerpt), NumberStyle(tail.number_style)
    excerpt = offsets.cut(new)
    if tail.defines_links and "[" in excerpt:
        return None
    before, after = (
        parse_text(offsets.cut(body), offsets.cut(text[: len(body)]) if hides_text else None, FrontMatter(), style)
        for body in (old, new)
    )
    is_full = tail.figures == values.MOST_VALUES
    figures = tail.figures if is_full else tail.figures + len(after.figures) - len(before.figures)
    if not is_full and max(figures, len(after.figures)) >= values.MOST_VALUES:
        return None
    if not _shows_every_change(tail, before, after, added_lines=new.count("\n", len(old))):
        return None
    body_digest, current_digest = _digests(new, text)
    first = len(tail.excerpt.headings)
    grown = replace(
        tail,
        body_digest=body_digest,
        current_digest=current_digest,
        figures=figures,
        missing_cells=tail.missing_cells + _missing_cells(after, first) - _missing_cells(before, first),
    )
    return Appended(before, after, offsets, not is_full, _shortened(grown, excerpt, after, offsets, is_full=is_full))


def _only_adds_lines(old: str, new: str) -> bool:
    begins_line = old.endswith("\n") or new.startswith(("\n", "\r\n"), len(old))
    return begins_line and new.startswith(old) and not _LONE_RETURN.search(new, len(old))


def _digests(body: str, text: str) -> tuple[str, str]:
    of_body = digest(body)
    return of_body, of_body if text == body else digest(text)


def _shows_every_change(tail: Tail, before: ParsedNote, after: ParsedNote, *, added_lines: int) -> bool:
    from knowledge.text.block_rules import LOOKAHEAD_PER_LINE, MOST_MISSING_CELLS

    first = len(tail.excerpt.headings)
    if min(len(before.blocks), len(after.blocks)) <= first:
        return False
    if before.defines_links or after.defines_links:
        return False
    if after.lookahead - before.lookahead > LOOKAHEAD_PER_LINE * added_lines:
        return False
    if not tail.excerpt.gap:
        return before.blocks[first] == after.blocks[first]
    columns = max(map(len, after.blocks[first].rows[:1]), default=0)
    # The rows in the gap share their table's id, and are read by what holds of the table as a whole.
    return (
        not after.blocks[first].written_id
        and _table_traits(before, first) == _table_traits(after, first) == tail.table_traits
        and tail.missing_cells + _missing_cells(after, first) + columns < MOST_MISSING_CELLS
    )


def _table_traits(note: ParsedNote, position: int) -> list[bool]:
    rows = note.current_blocks[position].rows
    is_in_step = any(position in step.blocks for step in note.steps)
    has_labels = any(placed.block == position for placed in note.labels)
    return [bool(rows), has_labels, bool(rows) and is_in_step and is_list_of_values(rows[0], rows[1:])]


def _missing_cells(note: ParsedNote, position: int) -> int:
    return max(note.blocks[position].missing_cells, note.current_blocks[position].missing_cells)


def _shortened(tail: Tail, excerpt: str, note: ParsedNote, offsets: Offsets, *, is_full: bool) -> Tail:
    """With an excerpt of the excerpt, so that it does not grow with each append."""
    found = _choose_excerpt(excerpt, note, is_full=is_full)
    first = len(tail.excerpt.headings)
    if not found or found[1] < first:
        return tail
    inner, position = found
    gap = inner.gap and (offsets.in_body(inner.gap[0] - 1) + 1, offsets.in_body(inner.gap[1]))
    headings = [(offsets.in_body(start), offsets.in_body(end)) for start, end in inner.headings]
    shorter = replace(tail, excerpt=Excerpt(headings, offsets.in_body(inner.start), gap))
    if position == first and tail.excerpt.gap:
        return shorter if gap else tail
    traits = _table_traits(note, position) if gap else []
    return replace(shorter, table_traits=traits, missing_cells=_missing_cells(note, position))


def _choose_excerpt(body: str, note: ParsedNote, *, is_full: bool) -> tuple[Excerpt, int] | None:
    """With the position of the block at its start. `is_full` says that no more figures will be read."""
    if not note.blocks:
        return None
    text, last = note.current_text, note.blocks[-1]
    may_change_from = body.rfind("\n", 0, last.end) + 1 if last.rows and not last.written_id else last.start
    latest = body.rfind("\n", 0, max(0, may_change_from - _CONTEXT)) + 1
    nearest = bisect_right(note.blocks, latest, key=lambda block: block.start) - 1
    for position in range(nearest, max(-1, nearest - _MOST_BLOCKS_TRIED), -1):
        written, current = note.blocks[position], note.current_blocks[position]
        if not _parser_starts_afresh(body, text, written, current) or _is_in_citation(text, written.start):
            continue
        gap = _gap_in(text, written, current, latest, is_full=is_full)
        line_before = text.rfind("\n", 0, max(0, written.start - 1)) + 1
        context = text[line_before : written.start if gap else min(may_change_from, written.start + _CITATION_REACH)]
        if is_full or written.start == 0 or interrupts_tables(context):
            headings = _open_headings(note, position)
            return None if headings is None else (Excerpt(headings, written.start, gap), position)
    return None


def _parser_starts_afresh(body: str, text: str, written: Block, current: Block) -> bool:
    """A block at the margin lies in no earlier one, unless it is quoted."""
    start = written.start
    was_found_in_both = current is written or current.marks.plain or current.rows
    if written.kind == "front_matter" or not was_found_in_both or {body[start], text[start]} & set(" \t>"):
        return False
    # Outside its list, such an item would be the header of a table.
    if written.list_depth and any(_ABOVE_A_DELIMITER_ROW.match(one, start) for one in (body, text)):
        return False
    # A formula and a link's title may be closed on any line up to the next blank one.
    blank = max(0, body.rfind("\n\n", 0, start))
    blank = max(blank, body.rfind("\n\r\n", blank, start))
    return body.find("$$", blank, start) < 0 and body.find("]:", blank, start) < 0


def _is_in_citation(text: str, offset: int) -> bool:
    """Its passage may run over several lines, and no figure in it is read."""
    return bool(_OPEN_CITATION.search(narrowed(text[max(0, offset - _CITATION_REACH) : offset])))


def _gap_in(text: str, written: Block, current: Block, latest: int, *, is_full: bool) -> Span | None:
    """The rows of a table after its first and before `latest`."""
    is_plain_table = written.rows and current.rows and written.end == current.end
    if not is_plain_table or written.written_id or written.list_depth or text.startswith("[^", written.start):
        return None
    start = written.start
    for _ in range(3):
        start = text.find("\n", start, written.end) + 1 or written.end
    end = min(latest, text.rfind("\n", 0, written.end) + 1)
    # A line without cells ends the reach of the header's units, so the last such line stays in the excerpt.
    in_doubt = [] if is_full else list(_LINE_IN_DOUBT.finditer(f"\n{text[written.start : written.end]}"))
    if in_doubt:
        if "|" in narrowed(in_doubt[-1][1]):
            return None
        end = min(end, written.start + in_doubt[-1].start())
    return (start, end) if start < end and not (_is_in_citation(text, start) or _is_in_citation(text, end)) else None


def _open_headings(note: ParsedNote, position: int) -> list[Span] | None:
    """Of the sections that the block lies in, which decide its step. None if one would read otherwise on its own."""
    headings: list[Span] = []
    level = 7
    for earlier in range(position - 1, -1, -1):
        if 0 < (current := note.current_blocks[earlier]).heading_level < level:
            written, level = note.blocks[earlier], current.heading_level
            if (written.heading_level, written.end) != (level, current.end):
                return None
            if _is_in_citation(note.current_text, written.end):
                return None
            headings.insert(0, (written.start, written.end))
    return headings

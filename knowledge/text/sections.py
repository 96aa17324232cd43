"""Cutting a long note into the sections that search ranks: a diary's entries, a protocol's parts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from knowledge.text.block_ids import BlockSpan
from knowledge.text.folding import one_line
from knowledge.text.patterns import compile_later
from knowledge.text.plain import without_addresses
from knowledge.text.windows import parts_of

LONGEST_SECTION = 3000
_SHORTEST_ENTRY = 24
_MOST_SECTIONS = 20_000
_HEADING = compile_later(r" {0,3}(#{1,6})[ \t]+([^\r\n]*)|([^\r\n]{1,200})\r?\n {0,3}(?:(=+)|-+)\Z")
_RULE = compile_later(r" {0,3}(?:[-*_] ?){3,}\Z")
_LEADING_DATE = compile_later(
    r"(?:[-*+] )?[*_\[]{0,4}(\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[/.]\d\d?[/.]\d{4}"
    r"|(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? (?:\d\d?(?:st|nd|rd|th)?,? )?\d{4})"
)
# A date at the start of a block, and then a rule, part entries as headings do, but rank below all six levels.
_DATE_LEVEL, _RULE_LEVEL = 7, 8


class Section(NamedTuple):
    start: int
    end: int
    headings: tuple[str, ...] = ()
    """Those that it stands under, its own last."""


class _Break(NamedTuple):
    start: int
    level: int
    heading: str


def sections_of(body: str, spans: Sequence[BlockSpan], start: int = 0) -> list[Section]:
    """The sections of `body[start:]`, or none if it is short enough to be read as one."""
    if len(body) - start <= LONGEST_SECTION:
        return []
    breaks = [found for span in spans if span.start >= start and (found := _break_at(body, span))]
    shortest = max(_SHORTEST_ENTRY, len(body) // _MOST_SECTIONS)
    return list(_cut(body, Section(start, len(body)), breaks, shortest))


def heading_of(block: str) -> str:
    """The wording of a block that is a heading, and otherwise nothing."""
    found = _HEADING.match(block)
    return one_line(without_addresses(found[2] or found[3] or "").replace("**", "")).strip("# ") if found else ""


def heading_above(body: str, spans: Sequence[BlockSpan]) -> str:
    """The heading or date under which the last of these blocks stands."""
    breaks = (_break_at(body, span) for span in reversed(spans))
    return next((found.heading for found in breaks if found and found.heading), "")


def _break_at(body: str, span: BlockSpan) -> _Break | None:
    if heading := _HEADING.match(body, span.start, span.end):
        level = len(heading[1]) if heading[1] else 1 if heading[4] else 2
        return _Break(span.start, level, heading_of(heading[0])[:200])
    if date := _LEADING_DATE.match(body, span.start, span.end):
        return _Break(span.start, _DATE_LEVEL, date[1])
    return _Break(span.start, _RULE_LEVEL, "") if _RULE.match(body, span.start, span.end) else None


def _cut(body: str, whole: Section, breaks: list[_Break], shortest: int) -> Iterator[Section]:
    """Cut at the highest level first, and go deeper only where a piece is still too long."""
    if whole.end - whole.start <= LONGEST_SECTION:
        yield whole
    elif not breaks:
        yield from _cut_by_length(body, whole)
    else:
        level = min(one.level for one in breaks)
        pieces: list[tuple[_Break, list[_Break]]] = [(_Break(whole.start, level, ""), [])]
        for one in breaks:
            if one.level > level:
                pieces[-1][1].append(one)
            elif one.start - pieces[-1][0].start - len(pieces[-1][0].heading) >= shortest:
                pieces.append((one, []))
            else:
                # What came before is too short to stand alone, and so opens this piece.
                pieces[-1] = (one._replace(start=pieces[-1][0].start), [])
        for (first, deeper), (following, _) in pairwise([*pieces, (_Break(whole.end, level, ""), [])]):
            headings = (*whole.headings, first.heading) if first.heading else whole.headings
            yield from _cut(body, Section(first.start, following.start, headings), deeper, shortest)


def _cut_by_length(body: str, whole: Section) -> Iterator[Section]:
    start = whole.start
    for part in parts_of(body[start : whole.end], LONGEST_SECTION * 2 // 3):
        yield Section(start, start + len(part), whole.headings)
        start += len(part)

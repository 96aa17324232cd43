"""Finding exact characters, which an index of words cannot do."""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass

from knowledge import limits
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Page
from knowledge.queries.listing import Listing
from knowledge.queries.pages import live_pages_by_id
from knowledge.queries.search import Filters, filtered_pages
from knowledge.refusals import Refusal
from knowledge.text import paths

_LINE_END = re.compile(r"\r\n?|\n")
_LINES_SHOWN = 5
_CONTEXT = 100


@dataclass(frozen=True)
class MatchingLine:
    number: int
    text: str
    block_id: str


@dataclass(frozen=True)
class LiteralHit:
    """`lines` are the first of `line_count`. There are none if only the name matched."""

    page: Page
    lines: list[MatchingLine]
    line_count: int


def search_literally(actor: Actor, text: str, filters: Filters, *, offset: int, limit: int) -> Listing[LiteralHit]:
    """Live pages with `text` in their path, title or body, in any letter case; in the order of their paths."""
    if len(text) > limits.QUERY_CHARACTERS:
        raise Refusal(
            "TOO_LARGE",
            say(
                "A query has at most {most:,} characters. Shorten it.",
                most=limits.QUERY_CHARACTERS,
            ),
        )
    if _LINE_END.search(text := text.strip("\r\n")):
        raise Refusal("INVALID_ARGUMENT", "A literal search matches within one line. Give one line of the text.")
    wanted = _comparable(text)
    rows = filtered_pages(actor, filters).values_list("id", "path", "title", "body").iterator(200)
    found = sorted(
        (not path, paths.listing_order(path or title), page_id)
        for page_id, path, title, body in rows
        if wanted in _comparable(f"{path}\n{title}\n{body}")
    )
    ids = [page_id for *_, page_id in found[offset : offset + limit]]
    pages = live_pages_by_id(actor, ids)
    return Listing([_hit(pages[page_id], wanted) for page_id in ids if page_id in pages], len(found), offset)


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _hit(page: Page, wanted: str) -> LiteralHit:
    line_starts = [0, *(match.end() for match in _LINE_END.finditer(page.body))]
    matching = [(at, line) for at, line in enumerate(_LINE_END.split(page.body)) if wanted in _comparable(line)]
    spans = page.spans
    block_starts = [span.start for span in spans]
    lines = []
    for at, line in matching[:_LINES_SHOWN]:
        block_id = spans[max(0, bisect_right(block_starts, line_starts[at]) - 1)].id if spans else ""
        lines.append(MatchingLine(at + 1, _around(line, wanted), block_id))
    return LiteralHit(page, lines, len(matching))


def _around(line: str, wanted: str) -> str:
    line = unicodedata.normalize("NFC", line)
    position = line.casefold().find(wanted)
    start, end = max(0, position - _CONTEXT), position + min(len(wanted), _CONTEXT) + _CONTEXT
    return f"{'…' if start else ''}{line[start:end].strip()}{'…' if end < len(line) else ''}"

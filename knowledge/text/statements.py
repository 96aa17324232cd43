"""A page cut into the statements that a source check looks at, each with its own citations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from knowledge.text.blocks import Block
from knowledge.text.inline import Marks, read_inline
from knowledge.text.notes import ParsedNote
from knowledge.text.patterns import compile_later
from knowledge.text.sentences import CITATION, CODE_SPAN, WIKILINK, sentence_spans, spans_in_paragraph
from knowledge.text.tokens import CJK

__all__ = ["Cited", "Statement", "sentence_spans", "statements_of"]

_MARKERS = compile_later(
    r"(?:[\ufeff \t>]|(?:[-*+]|\d{1,9}[.)])\s+|\[\^[^\]\s]+\]:)*+(?:\[[ xX]\]\s+|\[!\w+\][-+]?\s*)?"
)
_BLOCK_ID = compile_later(r"\s\^[A-Za-z0-9-]{1,64}$")
_QUOTE_MARKERS = compile_later(r"(?<=[\r\n])[ \t]*+>[ \t>]*+")
_HEADING_MARKS = compile_later(r"^#{1,6}[ \t]|[ \t]#++$|[\r\n][ \t]*+[-=]++$")
_LINE = compile_later(r"[^\r\n]+")
_CELL_BORDER = compile_later(rf"\\.|{CITATION}|{WIKILINK}|(?P<border>\|)")
_CITATION_RUN = compile_later(
    rf"\\.|{CODE_SPAN}|(?<!\s)\s*+(?P<run>[(（](?:[ ,、]*+{CITATION})++[)）]|{CITATION}(?:[\s,、]*+{CITATION})*+)"
)
_DOUBLED_STOP = compile_later(r"(?<=[^.][.。])[.。]$")
_WRAPPED_JAPANESE = compile_later(rf"(?<=[{CJK}、])\r?\n[ \t]*(?=[{CJK}])")
# Emphasis over several sentences leaves each with half of its markers.
_HALF_EMPHASIS = compile_later(r"^[*_]{1,3}(?=\w)|(?<=[.!?。！？])[*_]{1,3}$")
_HAS_WORDING = re.compile(r"[^\W_]").search


@dataclass(frozen=True)
class Cited:
    source_id: str
    passage: str


@dataclass(frozen=True)
class Statement:
    """`start` and `end` are offsets into the body and take in the citations; `text` leaves them out."""

    text: str
    start: int
    end: int
    block: int
    citations: tuple[Cited, ...]


def statements_of(body: str, parsed: ParsedNote) -> list[Statement]:
    """Every sentence of the paragraphs and list items, every table row, and each heading that cites."""
    statements: list[Statement] = []
    for position, block in enumerate(parsed.blocks):
        if block.kind == "table":
            found = list(_rows(body, block, position))
        elif block.kind in ("paragraph", "item"):
            found = list(_sentences(body, block, position))
        elif block.kind == "heading" and (heading := _heading(body, block, position)).citations:
            found = [heading]
        else:
            continue
        for statement in found:
            if _HAS_WORDING(statement.text):
                statements.append(statement)
            elif statement.citations and statements and _continues(statements[-1], position, block):
                cited = tuple(dict.fromkeys(statements[-1].citations + statement.citations))
                statements[-1] = replace(statements[-1], citations=cited)
    return statements


def _continues(last: Statement, position: int, block: Block) -> bool:
    """Citations in a paragraph of their own, as under a quotation, belong to what they follow."""
    return last.block == position or (last.block == position - 1 and block.kind == "paragraph")


def _after_markers(body: str, start: int, end: int) -> int:
    markers = _MARKERS.match(body, start, end)
    return markers.end() if markers else start


def _sentences(body: str, block: Block, position: int) -> Iterator[Statement]:
    written_id = _BLOCK_ID.search(body, max(block.start, block.end - 70), block.end) if block.written_id else None
    last = written_id.start() if written_id else block.end
    for start, end in spans_in_paragraph(body, _after_markers(body, block.start, last), last):
        if body[start] == ">" and body[block.start : block.start + 40].lstrip().startswith(">"):
            start = end - len(body[start:end].lstrip("> \t"))
        text, citations = _read(_QUOTE_MARKERS.sub("", body[start:end]))
        yield Statement(text, start, end, position, citations)


def _heading(body: str, block: Block, position: int) -> Statement:
    start = _after_markers(body, block.start, block.end)
    written = _BLOCK_ID.sub("", _QUOTE_MARKERS.sub("", body[start : block.end]))
    text, citations = _read(_HEADING_MARKS.sub("", written).strip())
    return Statement(text, start, block.end, position, citations)


def _rows(body: str, block: Block, position: int) -> Iterator[Statement]:
    """A row is worded with its headers, which say what its figures are and often hold their unit."""
    lines = list(_LINE.finditer(body, block.start, block.end))[: len(block.rows) + 1]
    headers: list[str] = []
    for line in [lines[0], *lines[2:]]:
        start = _after_markers(body, *line.span())
        cells = [_read(cell) for cell in _cells(body[start : line.end()])]
        citations = tuple(dict.fromkeys(cited for _, in_cell in cells for cited in in_cell))
        texts = [text for text, _ in cells]
        wording = "; ".join(f"{name}: {text}" if name else text for name, text in zip_longest(headers, texts) if text)
        if headers or citations:
            yield Statement(wording, start, line.end(), position, citations)
        headers = headers or texts


def _cells(row: str) -> list[str]:
    """Cut here rather than by the Markdown parser, which takes the bar of `[[source:id|passage]]` for a border."""
    row = row.strip().removeprefix("|")
    borders = [found.start() for found in _CELL_BORDER.finditer(row) if found["border"]]
    return [row[start + 1 : end] for start, end in zip([-1, *borders], [*borders, len(row)], strict=True)]


def _read(markdown: str) -> tuple[str, tuple[Cited, ...]]:
    markdown = _WRAPPED_JAPANESE.sub("", markdown)
    marks = read_inline(markdown)
    citations = _citations(marks)
    text = marks.plain
    if citations:
        uncited = _CITATION_RUN.sub(lambda found: "" if found["run"] else found[0], markdown)
        text = _DOUBLED_STOP.sub("", read_inline(uncited).plain)
    return _HALF_EMPHASIS.sub("", text), citations


def _citations(marks: Marks) -> tuple[Cited, ...]:
    references = [*marks.references, *(link for field in marks.fields for link in field.links)]
    cited = (
        Cited(reference.target, re.sub(r"^\? ?\| ?", "", reference.alias))
        for reference in references
        if reference.form == "citation" and reference.target
    )
    return tuple(dict.fromkeys(cited))

"""One page as blocks, in the order in which the file draws them."""

import unicodedata
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import pypdfium2

from knowledge.extract.layout.annotations import read_annotations
from knowledge.extract.layout.boxes import Box, around, turned_edges
from knowledge.extract.layout.drawings import read_drawings
from knowledge.extract.layout.glyphs import Glyph, read_glyphs, with_accents_joined
from knowledge.extract.layout.paragraphs import paragraphs_of
from knowledge.extract.layout.pieces import Piece, mark_struck, pieces_of
from knowledge.extract.layout.shapes import ShapeCheck
from knowledge.extract.layout.table_finding import find_tables
from knowledge.extract.mending import CJK_LETTER

_MARGIN = 0.11


@dataclass
class Block:
    """A paragraph with its `text`, whose lines are parted by line breaks, or a table with its `rows`."""

    box: Box
    turns: int
    text: str = ""
    rows: list[list[str]] = field(default_factory=list)
    size: float = 0
    font: str = ""
    """That of its first line, if all the line's letters are in one."""
    is_bold: bool = False
    is_in_margin: bool = False


@dataclass
class PageLayout:
    blocks: list[Block] = field(default_factory=list)
    annotations: list[str] = field(default_factory=list)
    runs_left_to_right: bool = True
    """False for vertical Japanese, Arabic and Hebrew, which are not laid out."""


def glyphs_on(page: pypdfium2.PdfPage, shapes: ShapeCheck) -> list[Glyph]:
    with closing(page.get_textpage()) as text_page:
        glyphs = with_accents_joined(read_glyphs(text_page))
        shapes.correct(page, text_page, glyphs)
    return glyphs


def lay_out(page: pypdfium2.PdfPage, shapes: ShapeCheck) -> PageLayout:
    glyphs = glyphs_on(page, shapes)
    layout = PageLayout(
        annotations=list(read_annotations(page, glyphs)), runs_left_to_right=_runs_left_to_right(glyphs)
    )
    by_direction: dict[int, list[Glyph]] = defaultdict(list)
    for glyph in glyphs if layout.runs_left_to_right else ():
        by_direction[glyph.style.turns].append(glyph)
    for turns, group in sorted(by_direction.items(), key=lambda item: -len(item[1])):
        layout.blocks += _blocks(page, group, turns)
    return layout


def _runs_left_to_right(glyphs: list[Glyph]) -> bool:
    foreign = [glyph for glyph in glyphs if glyph.text > "\u058f"]
    if sum(unicodedata.bidirectional(glyph.text[0]) in ("R", "AL") for glyph in foreign) > 0.02 * len(glyphs):
        return False
    letters = [glyph for glyph in foreign if CJK_LETTER.match(glyph.text)]
    downwards = sum(
        abs(a.left - b.left) < 0.3 * a.size and 0.5 < (b.baseline - a.baseline) / a.size < 1.3
        for a, b in pairwise(letters)
    )
    return downwards <= 0.3 * len(letters)


def _blocks(page: pypdfium2.PdfPage, glyphs: list[Glyph], turns: int) -> list[Block]:
    drawings, sheet = read_drawings(page, turns), turned_edges(page.get_bbox(), turns)
    mark_struck(glyphs, drawings.across)
    pieces = pieces_of(glyphs)
    tables = list(find_tables(pieces, drawings))
    table_of = {piece: at for at, table in enumerate(tables) for piece in table.pieces}
    blocks, placed = [], set()
    for at, run in groupby(pieces, table_of.get):
        if at is None:
            blocks += [_paragraph(lines, sheet, turns) for lines in paragraphs_of(list(run))]
        elif at not in placed:
            placed.add(at)
            blocks.append(Block(tables[at].box, turns, rows=tables[at].rows))
    return blocks


def _paragraph(lines: list[Piece], sheet: Box, turns: int) -> Block:
    box = around(line.box for line in lines)
    return Block(
        box=box,
        turns=turns,
        text="\n".join(line.text for line in lines),
        size=lines[0].size,
        font=lines[0].font,
        is_bold=all(line.is_bold for line in lines),
        is_in_margin=min(box.bottom - sheet.top, sheet.bottom - box.top) < _MARGIN * sheet.height,
    )

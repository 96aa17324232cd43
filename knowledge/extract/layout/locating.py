"""Where a figure or a quoted passage stands on a page. Each box comes with the direction of its text."""

from collections.abc import Iterator
from itertools import groupby

import pypdfium2
from rapidfuzz import fuzz

from knowledge.extract.layout.boxes import Box, around, turned_edges
from knowledge.extract.layout.captions import caption_start
from knowledge.extract.layout.drawings import read_drawings
from knowledge.extract.layout.markdown import body_size_of
from knowledge.extract.layout.page import Block, glyphs_on, lay_out
from knowledge.extract.layout.shapes import ShapeCheck
from knowledge.text.folding import fold

_LEAST_LIKENESS = 80
_CAPTION_LETTERS = 30
# In points.
_NEAR, _PADDING = 45, 8


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def passage_boxes(page: pypdfium2.PdfPage, passage: str) -> Iterator[tuple[Box, int]]:
    """One for each of its lines. The page's text has been mended since it was drawn, so the match is loose."""
    owners = [(letter, glyph) for glyph in glyphs_on(page, ShapeCheck()) for letter in _letters(glyph.text)]
    drawn, wanted = "".join(letter for letter, _ in owners), _letters(passage)
    if wanted and (found := fuzz.partial_ratio_alignment(wanted, drawn, score_cutoff=_LEAST_LIKENESS)):
        glyphs = (glyph for _, glyph in owners[found.dest_start : found.dest_end])
        for (turns, _), line in groupby(glyphs, lambda glyph: (glyph.style.turns, round(glyph.baseline))):
            yield around(glyph.box for glyph in line).grown(1), turns


def figure_box(page: pypdfium2.PdfPage, caption: str) -> tuple[Box, int] | None:
    """The caption with what it describes: all that touches it, directly or through other drawings and labels."""
    layout, opening = lay_out(page, ShapeCheck()), _letters(caption)[:_CAPTION_LETTERS]
    found = next((one for one in layout.blocks if one.text and _letters(one.text).startswith(opening)), None)
    if not found:
        return None
    blocks = [one for one in layout.blocks if one is not found and one.turns == found.turns]
    start = caption_start(found.text)
    if start and start["table"]:
        tables = [one.box for one in blocks if one.rows and one.box.shared_width(found.box) > 0]
        nearest = max(tables, key=found.box.shared_height, default=None)
        return (around([found.box, nearest]).grown(_PADDING), found.turns) if nearest else None
    drawings, sheet = read_drawings(page, found.turns), turned_edges(page.get_bbox(), found.turns)
    body_size = body_size_of([layout])
    fences = [one.box for one in blocks if _is_running_text(one, body_size)]
    drawn = [
        box
        for box in (*drawings.artwork, *drawings.frames, *drawings.across, *drawings.down)
        if box.height < 0.9 * sheet.height
    ]
    parts = [*drawn, *(one.box for one in blocks if one.box not in fences)]
    # Most journals put the caption below, so what lies further down is tried only if nothing is above or beside.
    for side in ([box for box in parts if box.top < found.box.bottom], parts):
        if (
            whole := _grown(found.box, side, fences)
        ).height > found.box.height + _NEAR or whole.width > 1.5 * found.box.width:
            return whole.grown(_PADDING), found.turns
    return None


def _is_running_text(block: Block, body_size: float) -> bool:
    is_paragraph = "\n" in block.text and block.box.width > 15 * block.size and block.size > 0.85 * body_size
    return is_paragraph or bool(caption_start(block.text)) or (block.is_in_margin and block.box.width > 12 * block.size)


def _grown(whole: Box, parts: list[Box], fences: list[Box]) -> Box:
    for _ in range(50):
        before, rest = whole, []
        for part in parts:
            if min(part.shared_width(whole), part.shared_height(whole)) < -_NEAR:
                rest.append(part)
            elif not any(around([whole, part]).holds(*fence.centre) for fence in fences):
                whole = around([whole, part])
        if whole == before:
            break
        parts = rest
    return whole

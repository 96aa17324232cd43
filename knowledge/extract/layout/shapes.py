"""Checking a character against its picture.

Publishers' symbol fonts often say nothing about what their signs mean, or the wrong thing: a minus calls itself "2",
and a μ "m". Such a sign is drawn and compared with the standard fonts that PDFium carries.
"""

import ctypes
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import pypdfium2
from pypdfium2 import raw

from knowledge.extract.layout.boxes import Box, turned_box, turned_edges
from knowledge.extract.layout.glyphs import Glyph
from knowledge.extract.symbol_font import PRIVATE_CODES, SYMBOLS, as_drawn

_UNREADABLE = "\ufffd"
_SIDE = 20
_ROW = _SIDE + 1
"""A spare bit ends each row, so that widening a stroke does not wrap around to the next."""
_DASHES = frozenset("-‐‑‒–—―−⁻_\xad－ー一─━⎯~∼")
_SIGNS = "+=<>±×≤≥≈°∼′→()[]αβγδεηθλμπρστφχωΔΣΦΩ"
_LATIN_FONTS = (b"Times-Roman", b"Times-Italic", b"Times-Bold", b"Helvetica", b"Helvetica-BoldOblique", b"Courier")
_SLANT = 0.22
_LIKE, _UNLIKE, _CLEARLY_BETTER = 0.8, 0.45, 0.15
_SHORTEST_WORD, _ENOUGH_TRUE = 4, 3
_MOST_DRAWN_ON_A_PAGE = 100


@dataclass(frozen=True)
class _Shape:
    ink: int
    """One bit for each cell of a grid that is stretched over the character."""
    extent: Box
    """In ems from the character's origin."""

    def likeness(self, other: "_Shape") -> float:
        """From 1 down: how much of each one's ink lies near the other's, less what their extents differ by."""
        near = min(
            (one & _widened(two)).bit_count() / (one.bit_count() or 1)
            for one, two in ((self.ink, other.ink), (other.ink, self.ink))
        )
        mine, theirs = self.extent, other.extent
        apart = (mine.top - theirs.top, mine.bottom - theirs.bottom, (mine.width - theirs.width) / 2)
        return near - 1.5 * sum(max(0.0, abs(distance) - 0.08) for distance in apart)


def _widened(ink: int) -> int:
    ink |= ink << 1 | ink >> 1
    return ink | ink << _ROW | ink >> _ROW


class ShapeCheck:
    """One for each document, since a font's signs need to be looked at only once."""

    def __init__(self) -> None:
        self._text_fonts: set[str] = set()
        self._meanings: dict[tuple[str, float, str], str] = {}
        self._true_characters: dict[str, set[str]] = defaultdict(set)

    def correct(self, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, glyphs: list[Glyph]) -> None:
        self._text_fonts.update(_fonts_that_spell_words(glyphs, self._text_fonts))
        # The letters of a ligature share one place, and none looks like the whole.
        places = Counter((glyph.left, glyph.baseline) for glyph in glyphs if glyph.text == "f")
        drawn = 0
        for glyph in glyphs:
            font, text = glyph.style.font, glyph.text
            if " " < text <= "~" and font in self._text_fonts:
                continue
            if (
                places[glyph.left, glyph.baseline] > (text == "f")
                or glyph.style.is_invisible
                or not self._is_in_doubt(glyph)
            ):
                glyph.text = _by_code(glyph)
                continue
            # Subsets of one font share its name, and each may use a code for another sign.
            key = (font, round((glyph.right - glyph.left) / glyph.size, 1), text)
            if key not in self._meanings and (drawn := drawn + 1) <= _MOST_DRAWN_ON_A_PAGE:
                self._meanings[key] = _meaning(glyph, _shape_of(page, text_page, glyph), font in self._text_fonts)
                if text.isalnum() and self._meanings[key] == text:
                    self._true_characters[font].add(text)
            glyph.text = self._meanings.get(key) or _by_code(glyph)
            # In a font whose other letters and digits are what they claim, an odd one is only oddly drawn.
            if glyph.text == _UNREADABLE and text.isalnum() and len(self._true_characters[font]) >= _ENOUGH_TRUE:
                glyph.text = text

    def _is_in_doubt(self, glyph: Glyph) -> bool:
        if _by_code(glyph) == _UNREADABLE:
            return True
        is_plain = len(glyph.text) == 1 and glyph.text <= "ÿ" and glyph.text not in _DASHES
        return is_plain and glyph.style.font not in self._text_fonts


def _fonts_that_spell_words(glyphs: list[Glyph], known: set[str]) -> Iterator[str]:
    for font, run in groupby(glyphs, lambda glyph: glyph.style.font):
        if font not in known:
            letters = 0
            for glyph in run:
                letters = (0 if glyph.follows_space else letters) + 1 if "a" <= glyph.text <= "z" else 0
                if letters >= _SHORTEST_WORD:
                    yield font
                    break


def _by_code(glyph: Glyph) -> str:
    if ord(glyph.text[0]) in PRIVATE_CODES and "symbol" in glyph.style.font.lower():
        return as_drawn(glyph.text)
    return _UNREADABLE if unicodedata.category(glyph.text[0]) in ("Cc", "Cn", "Co", "Cs") else glyph.text


def _meaning(glyph: Glyph, shape: _Shape | None, is_in_text_font: bool) -> str:
    claimed = _by_code(glyph)
    if shape is None:
        return claimed
    extent = shape.extent
    if extent.height < 0.12 and 0.25 < extent.width < 1 and -0.45 < extent.centre[1] < -0.15:
        return "−" if extent.width > 0.4 else "-"
    if max(extent.width, extent.height) < 0.15 and -0.4 < extent.centre[1] < -0.15:
        return "·"
    if is_in_text_font:
        # It is more likely an accented letter, which we have no picture of, than the Greek one that it resembles.
        return claimed
    own = 0.0 if claimed == _UNREADABLE else max(map(shape.likeness, _latin_shapes(claimed)), default=1.0)
    if own >= _LIKE:
        return claimed
    (best, sign), (second, _) = sorted(
        ((max(map(shape.likeness, _sign_shapes(sign))), sign) for sign in _SIGNS), reverse=True
    )[:2]
    if best >= _LIKE and best - own >= _CLEARLY_BETTER:
        # Greek fonts follow the Symbol font's codes, which tells apart letters that look alike.
        is_sure = best - second >= 0.05 and not (sign.isalpha() and claimed.isalpha())
        return sign if is_sure or as_drawn(claimed) == sign else _UNREADABLE
    is_suspect = glyph.style.is_symbolic and (claimed.isalnum() or not claimed.isascii())
    return _UNREADABLE if is_suspect and (own < _UNLIKE or best - own >= _CLEARLY_BETTER) else claimed


def _shape_of(page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, glyph: Glyph) -> _Shape | None:
    box = turned_edges(text_page.get_charbox(glyph.index), glyph.style.turns)
    if min(box.width, box.height) < 0.01 * glyph.size:
        return None
    origin = (glyph.left, glyph.baseline) * 2
    extent = Box(*((edge - start) / glyph.size for edge, start in zip(box, origin, strict=True)))
    ink = _ink(page, box, glyph.style.turns)
    return _Shape(ink, extent) if ink or extent.height < 0.12 else None


def _ink(page: pypdfium2.PdfPage, box: Box, turns: int) -> int:
    """The page is drawn as large as it takes for the box to fill the grid."""
    sheet = turned_edges(page.get_bbox(), turns)
    across, down = _SIDE / box.width, _SIDE / box.height
    place = ((sheet.left - box.left) * across, (sheet.top - box.top) * down, sheet.width * across, sheet.height * down)
    if max(map(abs, place)) > 1e7:
        return 0
    with closing(pypdfium2.PdfBitmap.new_native(_SIDE, _SIDE, raw.FPDFBitmap_Gray)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, _SIDE, _SIDE)
        raw.FPDF_RenderPageBitmap(bitmap, page, *map(round, place), (turns - page.get_rotation() // 90) % 4, 0)
        greys = bytes(bitmap.buffer)
    darkest, lightest = min(greys), max(greys)
    if lightest - darkest < 60:
        return 0
    middle = (darkest + lightest) / 2
    # Light letters on a dark ground, as in a table's head, leave nothing black.
    is_inverted = darkest > 20 and lightest > 245 and sum(grey < middle for grey in greys) > 0.6 * len(greys)
    return sum(1 << (at + at // _SIDE) for at, grey in enumerate(greys) if (grey < middle) != is_inverted)


@cache
def _latin_shapes(character: str) -> list[_Shape]:
    return [shape for font in _LATIN_FONTS if (shape := _standard_shape(font, ord(character), 0))]


@cache
def _sign_shapes(sign: str) -> list[_Shape]:
    code = next(code for code, symbol in SYMBOLS.items() if symbol == sign)
    slants = (0, _SLANT) if sign.isalpha() else (0,)
    return [shape for slant in slants if (shape := _standard_shape(b"Symbol", code, slant))] or [
        _Shape(0, Box(0, 0, 0, 0))
    ]


def _standard_shape(font: bytes, code: int, slant: float) -> _Shape | None:
    size = 20
    with closing(pypdfium2.PdfDocument.new()) as document, closing(document.new_page(3 * size, 3 * size)) as page:
        text = raw.FPDFPageObj_NewTextObj(document, font, size)
        raw.FPDFText_SetCharcodes(text, (ctypes.c_uint * 1)(code), 1)
        raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, size, size)
        raw.FPDFPage_InsertObject(page, text)
        left, bottom, right, top = next(page.get_objects()).get_bounds()
        if slant:
            raw.FPDFPageObj_Transform(text, 1, 0, slant, 1, -slant * size, 0)
            left, right = _inked_span(page, 3 * size)
        box = turned_box(left, bottom, right, top, 0)
        if min(box.width, box.height) <= 0:
            return None
        extent = Box(box.left / size - 1, box.top / size + 1, box.right / size - 1, box.bottom / size + 1)
        return _Shape(_ink(page, box, 0), extent)


def _inked_span(page: pypdfium2.PdfPage, side: int) -> tuple[float, float]:
    """PDFium's bounds of a slanted letter are those of its slanted box, which is wider than the letter."""
    scale = 4
    with closing(page.render(scale=scale, grayscale=True)) as bitmap:
        greys, stride = bytes(bitmap.buffer), bitmap.stride
    inked = [x for x in range(side * scale) if min(greys[x::stride]) < 128] or [0]
    return inked[0] / scale, (inked[-1] + 1) / scale

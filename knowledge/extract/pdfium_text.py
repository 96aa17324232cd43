"""The text of a page as PDFium reads it, corrected by where the glyphs stand."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import pypdfium2
from pypdfium2 import raw

from knowledge.extract.exponents import EXPONENT_CHARACTERS, raised
from knowledge.extract.mending import CJK_LETTER


@dataclass(frozen=True)
class PdfiumText:
    text: str
    has_exponents: bool
    may_lack_lines: bool = False
    """PDFium skips text that has no width, as a vertical line has when this machine lacks its font."""


@dataclass(frozen=True)
class _Glyph:
    x: float
    y: float
    size: float


@dataclass(frozen=True)
class _VerticalLine:
    x: float
    top: float
    bottom: float


def pdfium_text(page: pypdfium2.PdfPage) -> PdfiumText:
    with closing(page.get_textpage()) as text_page:
        # One entry for each of PDFium's characters, so that an index also finds the glyph's position.
        characters = [_character(text_page, index) for index in range(text_page.count_chars())]
        has_exponents = _raise_exponents(text_page, characters)
        text = "\n".join(_line_texts(text_page, characters))
    # Characters beyond the basic plane arrive as two surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return PdfiumText(text, has_exponents, bool(CJK_LETTER.search(text)) and has_text_without_width(page))


def has_text_without_width(page: pypdfium2.PdfPage) -> bool:
    bounds = (text.get_bounds() for text in page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT]))
    return any(right - left < 0.01 for left, _, right, _ in bounds)


def _character(text_page: pypdfium2.PdfTextPage, index: int) -> str:
    """PDFium's own whole-page text drops glyphs that it cannot name, which would join the digits around them."""
    code = raw.FPDFText_GetUnicode(text_page, index)
    if code == 2 and raw.FPDFText_IsHyphen(text_page, index):
        return "-\n"
    if code == ord("\r"):
        return ""
    return chr(code) if 0 < code <= 0x10FFFF else "\ufffd"


def _glyph(text_page: pypdfium2.PdfTextPage, index: int) -> _Glyph:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(text_page, index, x, y)
    raw.FPDFText_GetMatrix(text_page, index, matrix)
    return _Glyph(x.value, y.value, raw.FPDFText_GetFontSize(text_page, index) * math.hypot(matrix.c, matrix.d))


def _raise_exponents(text_page: pypdfium2.PdfTextPage, characters: list[str]) -> bool:
    """Rewrite small raised digits that follow a digit, and say whether there were any."""
    found = False
    base: _Glyph | None = None
    previous_index, previous_x = 0, 0.0
    for index, character in enumerate(characters):
        if not character.strip():
            continue
        if character not in EXPONENT_CHARACTERS:
            base = None
            continue
        glyph = _glyph(text_page, index)
        if base and _is_exponent(glyph, base) and 0 < glyph.x - previous_x < 0.75 * base.size:
            # PDFium often takes the step up for a new line.
            characters[previous_index + 1 : index + 1] = [""] * (index - previous_index - 1) + [raised(character)]
            found = True
        else:
            base = glyph if character.isdigit() else None
        previous_index, previous_x = index, glyph.x
    return found


def _is_exponent(glyph: _Glyph, base: _Glyph) -> bool:
    return glyph.size < 0.9 * base.size and 0.2 * base.size < glyph.y - base.y < 0.7 * base.size


def _line_texts(text_page: pypdfium2.PdfTextPage, characters: list[str]) -> Iterator[str]:
    """A blank line marks a change of type size between Japanese lines, so that a title is not joined to the text."""
    size_above = 0.0
    for line in _in_reading_order(text_page, characters):
        letters = _cjk_letters(characters, line)
        if letters and size_above and not math.isclose(_glyph(text_page, letters[0]).size, size_above, rel_tol=0.12):
            yield ""
        size_above = _glyph(text_page, letters[-1]).size if letters else 0.0
        yield "".join(characters[line.start : line.stop])


def _cjk_letters(characters: list[str], line: range) -> list[int]:
    return [index for index in line if CJK_LETTER.match(characters[index])]


def _in_reading_order(text_page: pypdfium2.PdfTextPage, characters: list[str]) -> list[range]:
    """PDFium sorts vertical lines that stand side by side from left to right. They are read from the right."""
    runs: list[list[range]] = []
    previous: _VerticalLine | None = None
    for line in _lines(characters):
        current = _as_vertical(text_page, _cjk_letters(characters, line))
        if previous and current and _stands_right_of(current, previous):
            runs[-1].append(line)
        else:
            runs.append([line])
        previous = current
    return [line for run in runs for line in reversed(run)]


def _lines(characters: list[str]) -> Iterator[range]:
    start = 0
    for index, character in enumerate(characters):
        if character == "\n":
            yield range(start, index)
            start = index + 1
    yield range(start, len(characters))


def _as_vertical(text_page: pypdfium2.PdfTextPage, letters: list[int]) -> _VerticalLine | None:
    if len(letters) < 2:
        return None
    first, last = _glyph(text_page, letters[0]), _glyph(text_page, letters[-1])
    # A horizontal line on a page turned sideways also runs downwards, but its glyphs lie on their sides.
    is_upright = abs(math.sin(raw.FPDFText_GetCharAngle(text_page, letters[0]))) < 0.1
    if is_upright and abs(first.x - last.x) < first.size / 2 < first.y - last.y:
        return _VerticalLine(first.x, first.y, last.y)
    return None


def _stands_right_of(line: _VerticalLine, other: _VerticalLine) -> bool:
    return line.x > other.x and line.bottom <= other.top and other.bottom <= line.top

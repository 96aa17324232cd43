"""The characters of a page in the order that they are drawn, each with its place."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

import pypdfium2
from pypdfium2 import raw

from knowledge.extract.layout.boxes import Box, turned, turned_box

_BOLD_NAME = re.compile(r"bold|black|heavy|demi|medi(?!um)|cmbx|sfbx|[-.]s?bd?(?:i|it)?(?:\+\d+)?$", re.IGNORECASE)
_SYMBOLIC_FLAG = 4
_LONGEST_LINE = 200
_ACCENTS = dict(
    zip(
        "¨´`ˆ^˜~¸˚ˇ˘¯ˉ˙˝˛",
        "\u0308\u0301\u0300\u0302\u0302\u0303\u0303\u0327\u030a\u030c\u0306\u0304\u0304\u0307\u030b\u0328",
        strict=True,
    )
)
_MATHEMATICAL_LETTERS = range(0x1D400, 0x1D800)


@dataclass(frozen=True, slots=True)
class Style:
    font: str
    size: float
    turns: int
    is_bold: bool
    is_symbolic: bool
    is_invisible: bool
    """As the text is that a scanner's OCR lays over a picture."""


@dataclass(slots=True)
class Glyph:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    style: Style
    index: int
    """Among PDFium's characters of the page."""
    follows_space: bool
    is_struck: bool = False

    @property
    def box(self) -> Box:
        return Box(self.left, self.baseline - 0.8 * self.size, self.right, self.baseline + 0.2 * self.size)


def read_glyphs(text_page: pypdfium2.PdfTextPage) -> list[Glyph]:
    """This loop is most of a page's cost, so what a whole run of text shares is asked for once."""
    handle, glyphs, follows_space = text_page.raw, list[Glyph](), False
    styles: dict[bytes, Style] = {}
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    x_pointer, y_pointer, box_pointer = ctypes.pointer(x), ctypes.pointer(y), ctypes.pointer(box)
    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        if (
            code in (0x20, 0xA0, 0x3000)
            or 0x2000 <= code <= 0x200B
            or (code in (9, 10, 13) and _is_blank(handle, index))
        ):
            follows_space = True
            continue
        if 0xDC00 <= code <= 0xDFFF and glyphs and "\ud800" <= glyphs[-1].text <= "\udbff":
            glyphs[-1].text = _plain(0x10000 + (ord(glyphs[-1].text) - 0xD800) * 0x400 + code - 0xDC00)
            continue
        run = raw.FPDFText_GetTextObject(handle, index)
        style = styles.get(key := bytes(run)) or styles.setdefault(key, _style(handle, index, run))
        raw.FPDFText_GetLooseCharBox(handle, index, box_pointer)
        raw.FPDFText_GetCharOrigin(handle, index, x_pointer, y_pointer)
        left, baseline, right = x.value, -y.value, box.right
        if style.turns:
            left, baseline = turned(x.value, y.value, style.turns)
            right = turned_box(box.left, box.top, box.right, box.bottom, style.turns).right
        text = chr(code) if 2 < code < 0x10000 else "-" if raw.FPDFText_IsHyphen(handle, index) else _plain(code)
        glyphs.append(
            Glyph(text, left, right if right > left else left, baseline, style.size, style, index, follows_space)
        )
        follows_space = False
    _size_bitmap_fonts(glyphs)
    return glyphs


def _is_blank(handle: object, index: int) -> bool:
    """A font without a Unicode map may keep a real sign at the code of a tab or a line end."""
    return not raw.FPDFText_HasUnicodeMapError(handle, index)


def _plain(code: int) -> str:
    if code in _MATHEMATICAL_LETTERS:
        return unicodedata.normalize("NFKC", chr(code))
    return chr(code) if code <= 0x10FFFF else "\ufffd"


def _style(handle: object, index: int, run: object) -> Style:
    matrix, name, flags = raw.FS_MATRIX(), ctypes.create_string_buffer(128), ctypes.c_int()
    raw.FPDFText_GetMatrix(handle, index, matrix)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), flags)
    font, size = name.value.decode("latin-1"), raw.FPDFText_GetFontSize(handle, index)
    # Slanting a font lengthens its vertical axis without making it any taller.
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    return Style(
        font=font,
        size=max(0.1, abs(size) * scale),
        turns=(round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) + 2 * (size < 0)) % 4,
        is_bold=bool(_BOLD_NAME.search(font)),
        is_symbolic=bool(flags.value & _SYMBOLIC_FLAG),
        is_invisible=raw.FPDFTextObj_GetTextRenderMode(run) == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
    )


def _size_bitmap_fonts(glyphs: list[Glyph]) -> None:
    """A Type 3 font has no name and may have any scale, so its size is taken from how wide its letters are."""
    nameless: dict[float, list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        if not glyph.style.font:
            nameless[glyph.size].append(glyph)
    for size, group in nameless.items():
        width = median(glyph.right - glyph.left for glyph in group)
        if width and not 0.2 * size < width < 1.3 * size:
            for glyph in group:
                glyph.size = 2 * width


def with_accents_joined(glyphs: list[Glyph]) -> list[Glyph]:
    """TeX draws an accent as a character of its own, which PDFium may put anywhere in its letter's line."""
    joined = set()
    for at, accent in enumerate(glyphs):
        if accent.text not in _ACCENTS:
            continue
        x = (accent.left + accent.right) / 2
        for letter in (*glyphs[at + 1 : at + 2], *reversed(glyphs[max(0, at - _LONGEST_LINE) : at])):
            is_under = letter.left < x < letter.right and abs(letter.baseline - accent.baseline) < 0.6 * letter.size
            if is_under and letter.text.isalnum() and letter.text not in _ACCENTS:
                letter.text = unicodedata.normalize("NFC", letter.text.replace("ı", "i") + _ACCENTS[accent.text])
                letter.follows_space = accent.follows_space if letter.index > accent.index else letter.follows_space
                joined.add(at)
                break
    return [glyph for at, glyph in enumerate(glyphs) if at not in joined] if joined else glyphs

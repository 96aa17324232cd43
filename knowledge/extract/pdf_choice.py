"""Which of two readings of a PDF page to keep."""

import re
import unicodedata
from itertools import pairwise

from knowledge.extract.mending import CJK_LETTER
from knowledge.extract.pdfium_text import PdfiumText

_UNREADABLE_CATEGORIES = frozenset({"Cc", "Cn", "Co", "Cs"})
_LETTER_RUN = re.compile(r"[^\W_]+")


def needs_pdfium(reading: PdfiumText) -> bool:
    """Whether pypdf need not be asked.

    It gives glyph numbers for Japanese fonts without a Unicode map, spaces out justified Japanese lines, repeats text
    that is overprinted to look bold, and flattens exponents into the number before them.
    """
    return reading.has_exponents or bool(CJK_LETTER.search(reading.text))


def pdfium_lost_letters(by_pypdf: str, by_pdfium: str) -> bool:
    return set(CJK_LETTER.findall(by_pdfium)) < set(CJK_LETTER.findall(by_pypdf)) and not _unreadable(by_pypdf)


def pypdf_lost_text(by_pypdf: str, by_pdfium: str) -> bool:
    if _unreadable(by_pypdf) != _unreadable(by_pdfium):
        return _unreadable(by_pypdf) > _unreadable(by_pdfium)
    # PDFium gives right-to-left words in the order that they are drawn, backwards.
    if any(unicodedata.bidirectional(character) in ("R", "AL") for character in set(by_pypdf)):
        return False
    words, other_words = _words(by_pypdf), _words(by_pdfium)
    return sum(map(len, words)) < 0.9 * sum(map(len, other_words)) or _runs_words_together(words, other_words)


def _unreadable(text: str) -> int:
    return sum(
        text.count(character)
        for character in set(text) - set("\t\n\r")
        if character == "\ufffd" or unicodedata.category(character) in _UNREADABLE_CATEGORIES
    )


def _words(text: str) -> list[str]:
    return _LETTER_RUN.findall(unicodedata.normalize("NFKC", text))


def _runs_words_together(words: list[str], other_words: list[str]) -> bool:
    """Whether the gap between two columns, cells or lines went missing.

    Only a gap before a real word counts, because PDFium also sets subscripts apart, as in `H 2 O`.
    """
    only_here = set(words) - set(other_words)
    return any(
        first + second in only_here for first, second in pairwise(other_words) if len(second) > 3 and second.isalpha()
    )

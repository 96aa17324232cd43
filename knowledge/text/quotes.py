"""Finding a quotation in its source, word for word.

Candidates are found in a loose form of both texts, with no case, spacing or dashes. That form alone would take
`20 30` for `2030`, so the figures of each candidate are then compared as they are written.
"""

import re
import unicodedata
from array import array
from bisect import bisect_right
from functools import partial
from itertools import accumulate

from knowledge.text.folding import one_line
from knowledge.text.patterns import compile_later
from knowledge.text.plain import readable
from knowledge.text.sentences import CITATION
from knowledge.text.source_cache import SourceCache
from knowledge.text.tokens import CJK

_BLANK = "\0"
_STRIDE = 256
# A source that repeats one near miss endlessly must not cost its length times the quote's.
_MOST_CANDIDATES = 20_000
_CONTEXT = 16
_FARTHEST_MOVE, _LEAST_LIKENESS = 50_000, 50
_DASHES = "-‐‑‒–—―−﹣－"
_IGNORED = frozenset(f"{_DASHES}{_BLANK}\"'`‘’‚‛“”„‟«»‹›′″「」『』*_[]{{}}\\$#|^:")
_END_PUNCTUATION = ".,;!?"

_REFERENCE = r"\[[1-9]\d{0,2}(?:[ ]?[,–-][ ]?\d{1,3}){0,30}\]"
_INLINE_MARKUP = (
    rf"{CITATION}|!?\[\[[^\[\]|\n]{{1,300}}+\|(?=[^\[\]\n]{{1,300}}+\]\])"
    r"|\]\((?:https?://|[^()\s]{0,300}[./#])[^()\s]{0,500}+\)|\[\^[\w-]{1,30}\]"
    r"|<(?P<address>https?://[^<>\s]{1,500}+)>|!(?=\[[^\d^])|#(?<=\w#)[^\[\]|#\n]{1,200}+(?=\]\])"
    r"|(?P<exponent>(?<=\d)<sup>)|</?(?:su[bp]|[biu]|em|strong|mark|br ?/?)>|~~|=="
    r"|\^(?<=[ \t]\^)[A-Za-z0-9-]{1,64}(?=[ \t]*\r?$)"
    rf"|(?P<reference>{_REFERENCE}(?:,? ?{_REFERENCE})*+)(?![\](])"
    r"|\[(?P<key>[^\[\]:：\n]{1,64}+)[:：]{2}"
)
_LINE_MARKER = r"\n[ \t]*+(?:>(?![ ]?\d)[ \t]*+)*+(?:(?:[-+•]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\])?)?"
_ROUND_FIELD = r"\([^\[\]():\n]{1,64}+::[ \t](?P<value>[^()\n]{1,200}+)\)"
_MARKUP = compile_later(
    rf"(?=[\[\]!<~=^#\n(])(?:{_INLINE_MARKUP}|{_ROUND_FIELD}|(?P<line>{_LINE_MARKER}))", re.MULTILINE
)
_RUN_IN_LIST_NUMBER = compile_later(r"(?<!\S)\d{1,3}[.)][ \t]")
_REFERENCES = compile_later(_REFERENCE)

_SUPERSCRIPT = compile_later(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁺⁻])")
_UNSEEN = compile_later(r"(?<=\d)(\0+)(?=\d)|\0+|\*\*|[\[\]{}\\$`\u00ad\u200b-\u200d\u2060\ufeff]")
_PLAIN_DASHES = str.maketrans(dict.fromkeys(_DASHES, "-"))
# Case is all that tells mK from MK, and mm from mM.
_CASED_UNIT = r"(?:[nμ]?[mM]{1,2}(?![A-Za-z])|[mM](?=(?i:[kwvjasntgω]|pa|hz|ev|wh)(?![A-Za-z])))"
_FIGURE = compile_later(
    r"((?<=\d)\^)?(?:(-)\s{0,4})?((?:(?<![\w.)])\.)?\d+(?:[.,:]\d+)*)"
    rf"(?:\s{{0,4}}(?=[nμmM][A-Za-zΩ]{{0,2}}(?![A-Za-z]))({_CASED_UNIT}))?"
)
_LETTER = rf"[^\W\d_{CJK}]"
_CUT_AT_START = compile_later(
    rf"(?:[\d^-]|\d[.,:]|(?<![\w.)])\.|{_LETTER})\|\d|\d\|(?:[.,]\d|\^)|(?:{_LETTER}|\d)\|{_LETTER}"
)
_CUT_AT_END = compile_later(
    rf"\d\|(?:[.,:^-]?-?\d|[eE]-?\d|\s?[×x]\s?10\^|[万億千])|{_LETTER}\|(?:{_LETTER}|\d)|[万億千]\|\d"
)
_KANJI_NUMERALS = frozenset("〇一二三四五六七八九十百千万億")


class _LooseForms(dict[int, str]):
    """A table for `str.translate`, filled as characters are met. Each is read alone, so offsets can be recovered."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).casefold())
        form = "".join(
            {"、": ",", "。": ".", "〜": "~"}.get(part, part)
            for part in parts
            if not (part in _IGNORED or part.isspace() or unicodedata.category(part) in ("Cf", "Cc"))
        )
        self[code] = form
        return form


_LOOSE = _LooseForms()


def _blank_markup(text: str, *, numbers: bool, names: bool) -> str:
    """Markup blanked out in place. It can keep list `numbers`, and the field `names` that search snippets show."""

    def blanked(found: re.Match[str]) -> str:
        if (numbers and found["line"]) or (names and found["key"] and readable(f"[{found['key']}:: x]") != "x"):
            return found[0]
        if enclosed := found["value"] or found["address"]:
            return (enclosed + _BLANK).rjust(len(found[0]), _BLANK)
        kept = "^" if found["exponent"] else " " if found["line"] or found["reference"] else ""
        return kept.ljust(len(found[0]), _BLANK)

    # PDFs give the ring of Å as a character of its own.
    return _MARKUP.sub(blanked, text.replace("˚A", f"Å{_BLANK}"))


class _Source:
    def __init__(self, text: str, *, numbers: bool, names: bool) -> None:
        self.blanked = _blank_markup(text, numbers=numbers, names=names)
        strides = [self.blanked[at : at + _STRIDE].translate(_LOOSE) for at in range(0, len(text), _STRIDE)]
        self.loose = "".join(strides)
        self.stride_starts = array("q", accumulate(map(len, strides), initial=0))

    def offset_of(self, loose_offset: int) -> int:
        stride = bisect_right(self.stride_starts, loose_offset) - 1
        first = stride * _STRIDE
        forms = map(_LOOSE.__getitem__, map(ord, self.blanked[first : first + _STRIDE]))
        return first + bisect_right(list(accumulate(map(len, forms))), loose_offset - self.stride_starts[stride])


_READINGS = {
    (numbers, names): SourceCache(partial(_Source, numbers=numbers, names=names))
    for numbers, names in ((False, False), (True, True), (True, False))
}


def locate_quote(source: str, quote: str, *, least: int = 6) -> tuple[int, int] | None:
    """The offsets in `source` of the first place that says what `quote` says, with the same figures."""
    for (numbers, names), prepared in _READINGS.items():
        # Each reading costs a pass over the source, and this one helps only a quote that runs across a list number.
        if numbers and not names and not _RUN_IN_LIST_NUMBER.search(quote):
            continue
        blanked = _blank_markup(quote, numbers=numbers, names=names)
        if len(one_line(_spelled(blanked))) < least:
            return None
        if span := _search(source, prepared(source), quote, blanked):
            return span
    return None


def carried_over(former: str, span: tuple[int, int], text: str) -> tuple[int, int] | None:
    """Where a stretch of one reading of a file stands in another reading of it."""
    from rapidfuzz import fuzz

    middle = span[0] * len(text) // len(former)
    start = max(0, middle - _FARTHEST_MOVE)
    near, wanted = text[start : middle + _FARTHEST_MOVE].replace("\n", " "), one_line(former[span[0] : span[1]])
    found = fuzz.partial_ratio_alignment(wanted, near, score_cutoff=_LEAST_LIKENESS)
    return (start + found.dest_start, start + found.dest_end) if found else None


def _search(source: str, prepared: _Source, quote: str, blanked: str) -> tuple[int, int] | None:
    figures = _FIGURE.findall(_spelled(blanked))
    wanted = blanked.translate(_LOOSE).rstrip(_END_PUNCTUATION)
    if not _spelled(blanked).lstrip(" -").startswith(tuple(f".{digit}" for digit in range(10))):
        wanted = wanted.lstrip(_END_PUNCTUATION)
    at = -1
    for _ in range(_MOST_CANDIDATES):
        if not wanted or (at := prepared.loose.find(wanted, at + 1)) < 0:
            break
        start, end = prepared.offset_of(at), prepared.offset_of(at + len(wanted) - 1) + 1
        if figures and figures[0][1] and wanted[0] in f".{figures[0][2][0]}":
            start = _with_sign(prepared.blanked, start)
        if (
            _is_whole(prepared.blanked, start, end)
            and _FIGURE.findall(_spelled(prepared.blanked[start:end])) == figures
            and _references_agree(source[start:end], quote)
        ):
            return start, end
    return None


def _with_sign(text: str, start: int) -> int:
    """The loose form has no dashes, so a match that opens with a negative number starts after its sign."""
    before = text[max(0, start - 4) : start]
    signed = before.rstrip(f" *{_BLANK}")
    return start - len(before) + len(signed) - 1 if signed and signed[-1] in _DASHES else start


def _spelled(blanked: str) -> str:
    """The text with its figures in one spelling: `10⁻³`, `10<sup>−3</sup>` and `10^{-3}` all become `10^-3`."""
    seen = _UNSEEN.sub(lambda found: " " if found[1] else "", blanked)
    return unicodedata.normalize("NFKC", _SUPERSCRIPT.sub("^", seen)).translate(_PLAIN_DASHES)


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether the stretch cuts through no word or figure at either end."""
    if any(at and len(pair := text[at - 1 : at + 1]) == 2 and set(pair) <= _KANJI_NUMERALS for at in (start, end)):
        return False
    return not _CUT_AT_START.search(_around(text, start)) and not _CUT_AT_END.search(_around(text, end))


def _around(text: str, offset: int) -> str:
    """The text on both sides of an offset, with a bar at the offset."""
    before, after = text[max(0, offset - _CONTEXT) : offset], text[offset : offset + _CONTEXT]
    # A raised number after a word is a footnote mark. After a digit it is an exponent.
    if after[:1] in "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻":
        after = ("^" if before[-1:].isdigit() else " ") + after
    return "|".join(_spelled(side).replace("|", " ") for side in (before, after))


def _references_agree(passage: str, quote: str) -> bool:
    """Bracketed numbers may be left out but not changed, since `[110]` may be a crystal direction."""
    written, quoted = (set(re.findall(r"\d+", " ".join(_REFERENCES.findall(text)))) for text in (passage, quote))
    return not written or not quoted or quoted <= written or written <= quoted

"""Undoing what typesetting did to words: ligatures, line-break hyphens and wrapped Japanese."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

_CJK_LETTERS = "々-〇ぁ-ヿ㐀-䶿一-鿿豈-\ufaffｦ-ﾟ\U00020000-\U0003134f"
CJK_LETTER = re.compile(f"[{_CJK_LETTERS}]")

# Only these are expanded: NFKC as a whole would also turn 10⁵ into 105. Kangxi radicals are what some fonts report
# for the kanji that look like them.
_PLAIN_FORMS = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in (*range(0xFB00, 0xFB07), *range(0x2F00, 0x2FD6))
}
_CONTROL = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_LETTERS = f"[^\\W_{_CJK_LETTERS}]"
_WORD = re.compile(f"{_LETTERS}+(?:-{_LETTERS}+)*")
# The start is anchored and the repeats possessive, to stay linear on a page that is one endless word.
_BROKEN_WORD = re.compile(
    rf"(?<!{_LETTERS})(?<!{_LETTERS}-)((?:{_LETTERS}++-(?={_LETTERS}))*+{_LETTERS}++)[-‐]\n(?=({_WORD.pattern}))"
)
_BROKEN_RANGE = re.compile(r"(?<=\d–)\n(?=\d)")
_AFTER_SUSPENDED_HYPHEN = frozenset({"and", "or", "und", "oder"})
_COMPOUND_STARTS = frozenset(
    {"cross", "first", "full", "half", "high", "ill", "large", "long", "low", "non", "one", "second", "self", "short"}
    | {"single", "small", "solid", "thin", "third", "three", "two", "well"}
)
_COMPOUND_ENDS = frozenset(
    {"based", "dependent", "derived", "dimensional", "doped", "driven", "free", "induced", "known", "level"}
    | {"mediated", "related", "rich", "scale", "specific", "state", "type"}
)
_SUFFIXES = frozenset({"ary", "ed", "er", "ers", "est", "ing", "ish", "ity", "ly", "ness", "ning", "ner", "ified"})

_WRAPPED_END = re.compile(f"[{_CJK_LETTERS}、，「」『』（）]")
_WRAPPED_START = re.compile(f"(?!・)[{_CJK_LETTERS}、。，．「」『』（）]")
# In columns, of which a Japanese character takes two.
_SHORTEST_WRAPPED_LINE = 12
_SURELY_WRAPPED_LINE = 40


def mend_pages(pages: Sequence[str]) -> list[str]:
    """All pages go in together, because how a word is spelt elsewhere shows whether its hyphen is real."""
    tidied = [_tidied(page) for page in pages]
    vocabulary = {word.lower() for page in tidied for word in _WORD.findall(_without_broken_words(page))}
    return [_unwrap_japanese(_mend_hyphens(page, vocabulary)) for page in tidied]


def _tidied(page: str) -> str:
    lines = _CONTROL.sub("\ufffd", page).translate(_PLAIN_FORMS).splitlines()
    text = "\n".join(line.rstrip() for line in lines).strip("\n")
    # Some fonts report every hyphen as a soft one. On a page it was drawn, so it is as real as any other.
    return text.replace("\xad", "-")


def _without_broken_words(page: str) -> str:
    """The halves of a broken word are no evidence that they are words."""
    return re.sub(f"\x00+{_WORD.pattern}", " ", _BROKEN_WORD.sub("\x00", page))


def _mend_hyphens(page: str, vocabulary: set[str]) -> str:
    mended = _BROKEN_WORD.sub(lambda broken: broken[1] + _joint(broken[1], broken[2], vocabulary), page)
    return _BROKEN_RANGE.sub("", mended)


def _joint(before: str, after: str, vocabulary: set[str]) -> str:
    """What belongs between the halves of a word broken at a hyphen."""
    left, right = before.rpartition("-")[2], after.partition("-")[0]
    if not (left.isalpha() and right.isalpha()):
        return "-"
    if f"{before}-{after}".lower() in vocabulary:
        return "-"
    if f"{before}{after}".lower() in vocabulary or f"{left}{right}".lower() in vocabulary:
        return ""
    if right in _AFTER_SUSPENDED_HYPHEN:
        return "- "
    if right in _SUFFIXES:
        return ""
    # Typesetters do not break a word that already has a hyphen anywhere but there.
    return "-" if "-" in before + after or _is_compound(left, right, vocabulary) else ""


def _is_compound(left: str, right: str, vocabulary: set[str]) -> bool:
    if len(left) == 1 or len(right) == 1:
        return True
    if left.isupper() and right.isupper():
        return False
    if not right.islower() or not left[1:].islower():
        return True
    left = left.lower()
    if left in _COMPOUND_STARTS or right in _COMPOUND_ENDS:
        return True
    return min(len(left), len(right)) >= 3 and left in vocabulary and right in vocabulary


def _unwrap_japanese(page: str) -> str:
    """Japanese wraps in the middle of words, with no mark to show it."""
    lines = page.split("\n")
    return lines[0] + "".join(line if _wraps(above, line) else f"\n{line}" for above, line in pairwise(lines))


def _wraps(line: str, following: str) -> bool:
    if not (_WRAPPED_END.match(line[-1:]) and _WRAPPED_START.match(following)):
        return False
    # Vertical text often arrives as one character to a line.
    if max(sum(map(str.isalnum, text)) for text in (line, following)) <= 1:
        return True
    # A heading or the end of a paragraph is clearly shorter than the line that follows it.
    width = _width(line)
    return width >= _SURELY_WRAPPED_LINE or width >= max(_SHORTEST_WRAPPED_LINE, 0.75 * _width(following))


def _width(line: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)

"""Where sentences begin and end, in English and Japanese, in Markdown or in text taken from a PDF."""

import re
from collections.abc import Iterator
from string import ascii_letters

from knowledge.text.patterns import compile_later
from knowledge.text.tokens import CJK

KEY_CITATION = r"(?<!\[)\[(?:[^\[\]@\n]{1,40} )?-?@\w[^\[\]\n]{0,500}+\](?![(\]:])"
"""Pandoc's `[@key]`, `[see @one, p. 3; @two]` and `[-@key]`."""
CITATION = rf"(?:\[\[source:(?:[^\[\]]|\[[^\[\]]*+\]){{1,4000}}+\]\]|{KEY_CITATION})"
CODE_SPAN = r"(?<!`)(?P<ticks>`{1,8}+)(?!`)(?s:.){1,1000}?(?<!`)(?P=ticks)(?!`)"
WIKILINK = r"\[\[(?:[^\[\]\n]|\[[^\[\]\n]*+\]){1,2000}+\]\]"

# Stops count only outside these, so they are matched in order to be stepped over.
_UNBROKEN = (
    rf"\\[!-/:-@\[-`{{-~]|{CODE_SPAN}|{CITATION}|{WIKILINK}"
    r"|\[[^\[\]:\n]{1,64}+::(?:[^\[\]\n]|\[[^\[\]\n]*+\]){1,500}+\]"
    r"|\[[^\[\]\n]{0,300}+\]\([^()\n]{1,500}+\)"
    r"|\$(?=\S)[^$\n]{1,200}+(?<=\S)\$(?!\d)"
)
_STOP = compile_later(rf"(?=[\\`\[$.!?。｡．！？])(?:{_UNBROKEN}|(?P<stop>[.!?。｡．！？]++))")
_CLOSERS = r"[\"'”’»)\]」』）】*_~]*+"
_REFERENCE_MARK = (
    r" ?\[(?:\d[\d,–\- ]{0,30}|\^[\w-]{1,30})\](?![(:])"
    r"|[⁰¹²³⁴-⁹]+|(?<=[a-z]{3}\.)\d{1,3}(?:[,–-]\d{1,3})*(?= [A-Z])"
)
_TAIL = compile_later(
    rf"{_CLOSERS}(?:{_REFERENCE_MARK})*+"
    rf"(?P<cited>(?:[\s>]*+[,、]?[ ]?{CITATION}|\s*+[(（](?:[ ,、]*+{CITATION})++[)）])++[.。]?{_CLOSERS})?"
)
_NEXT_WORD = compile_later(r"\s*+(?:>\s*+)*+[*_\"“‘]*+(\S{0,30})")
_IS_CJK = re.compile(f"[{CJK}]").match
_IS_INITIAL = re.compile(r"(?:[A-Z]\.-?)*[A-Z]\.?,?").fullmatch
_CONTINUES_QUOTATION = re.compile("と(?!ころ|き|ても|くに)|って|[をがはのにで、]").match
_LINE = compile_later(r"[^\r\n\f]*+(?:\r\n?|[\n\f]|$)")
_LINE_OPENING = compile_later(
    r"[ \t>]*+(?:(?P<alone>#{1,6}[ \t]+|(?=\||```|~~~|[-=*_]{3,}\s*$))"
    r"|(?P<bullet>[-*+][ \t]+|[•・●■][ \t]*)|(?P<number>\d{1,3})[.)][ \t]+)?"
)
_HAS_WORDING = re.compile(r"[^\W_]").search

# fmt: off
_NEVER_LAST = frozenset({"e.g", "i.e", "cf", "vs", "viz", "dr", "prof", "mr", "mrs", "approx"})
_SELDOM_LAST = frozenset({
    "al", "etc", "fig", "figs", "eq", "eqs", "eqn", "ref", "refs", "suppl", "ca", "resp", "inc", "ltd", "co", "corp",
    "st", "jr", "sp", "spp", "conc", "aq", "sat", "anhyd", "u.s", "u.k", "ph.d", "i.v", "i.p", "a.u", "dept", "univ",
})
_BEFORE_NUMBERS = frozenset({
    "no", "nos", "vol", "p", "pp", "ch", "sec", "sect", "tab", "wt", "at", "mol", "max", "exp", "cat", "temp", "ver",
    "jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec",
})
_OPENING_WORDS = frozenset({
    "The", "This", "These", "That", "Those", "We", "It", "They", "Our", "However", "Then", "After", "There", "Here",
    "Thus", "Finally", "When",
})
_BEFORE_NAMES = frozenset({"", "by", "and", "with", "from", "to", "dr.", "prof."})
# fmt: on


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """A line break alone ends no sentence. A blank line, heading, list item or table row does."""
    return [
        span
        for start, end in _paragraphs(text)
        for span in spans_in_paragraph(text, start, end)
        if _HAS_WORDING(text, *span)
    ]


def spans_in_paragraph(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The sentences of `text[start:end]`, each with the citations that follow its full stop."""
    position = start
    while found := _STOP.search(text, position, end):
        position = found.end()
        if found["stop"] and (tail := _TAIL.match(text, position, end)):
            position = tail.end()
            if _ends_sentence(text, start, found, tail):
                yield from _trimmed(text, start, position)
                start = position
    yield from _trimmed(text, start, end)


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    stretch = text[start:end]
    if wording := stretch.strip():
        start += len(stretch) - len(stretch.lstrip())
        yield start, start + len(wording)


def _ends_sentence(text: str, start: int, stop: re.Match[str], tail: re.Match[str]) -> bool:
    before = text[max(start, stop.start() - 30) : stop.start()]
    after = text[tail.end() : tail.end() + 1]
    if stop[0] == "．" and before[-1:].isdigit() and after.isdigit() and not tail[0]:
        return False
    if not stop[0].isascii() or _IS_CJK(before[-1:]):
        return not (tail[0].endswith(("」", "』", "）")) and _CONTINUES_QUOTATION(text, tail.end()))
    if not (after.isspace() or tail["cited"]):
        return False
    upcoming = _NEXT_WORD.match(text, tail.end(), tail.endpos)
    following = upcoming[1] if upcoming else ""
    if stop[0] != ".":
        return bool(tail["cited"]) or not following[:1].islower()
    return _is_full_stop(before, following, cited=bool(tail["cited"]))


def _is_full_stop(before: str, following: str, *, cited: bool) -> bool:
    words = before.split()
    last = words[-1].lstrip('(["“*_') if words else ""
    earlier = words[-2] if len(words) > 1 else ""
    letters = last[len(last.rstrip(ascii_letters + ".")) :]
    # Co and Ca are elements far more often than abbreviations.
    word = "" if letters in ("Co", "Ca", "Al") and following != "Ltd." else letters.lower()
    # pH, mRNA, p53 and n-type open sentences with a small letter.
    runs_on = following[:1] in (",", ";", ":", "%") or (
        following.rstrip(".,;:)").isalpha() and following.islower() and following.isascii()
    )
    if word in _NEVER_LAST:
        return False
    if cited:
        return not (runs_on and word in _SELDOM_LAST)
    if word in _SELDOM_LAST or _is_initial(earlier, last, following):
        return following.rstrip(",") in _OPENING_WORDS
    if word in _BEFORE_NUMBERS and following[:1].isdigit():
        return False
    return not runs_on or len(word) > 5


def _is_initial(earlier: str, last: str, following: str) -> bool:
    """J. Smith, but not 873 K or vitamin D."""
    if not _IS_INITIAL(last) or earlier[-1:].isdigit():
        return False
    is_before_initial = "." in following and bool(_IS_INITIAL(following))
    return "." in last or is_before_initial or earlier.lower() in _BEFORE_NAMES or earlier.endswith((".", ","))


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    start, in_list, previous = 0, False, ""
    for line in _LINE.finditer(text):
        opening = _LINE_OPENING.match(text, line.start(), line.end())
        assert opening
        wording = text[opening.end() : line.end()].strip()
        # Hard wrapping can put the number that ends a sentence at the start of a line.
        is_item = bool(opening["bullet"]) or bool(
            opening["number"] and (in_list or opening["number"] == "1" or previous[-1:] in ".:。：")
        )
        stands_alone = not wording or opening["alone"] is not None
        if is_item or stands_alone or not previous:
            yield start, line.start()
            start, in_list = opening.end(), is_item
        previous = "" if stands_alone else wording
    yield start, len(text)

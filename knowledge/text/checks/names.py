"""Formulas, sample ids and common reagents that a sentence names and its sources do not."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from knowledge.text.checks.reading import Doubt, reading_of
from knowledge.text.checks.substances import ELEMENTS, REAGENTS
from knowledge.text.checks.words import words_of
from knowledge.text.patterns import compile_later
from knowledge.text.source_cache import SourceCache

_LABELLED = "sample|specimen|run|batch|pellet|device|lot|strain|patient|mouse|plate|well|cell|group|experiment|film"
_NAME = compile_later(
    rf"(?<![A-Za-z\d])(?:(?i:{_LABELLED})s? (?:#|No\. ?)?(?P<label>[A-Z]{{1,2}}|\d{{1,4}}[a-z]?)"
    r"(?![A-Za-z\d%°]|[.,-]\d)"
    r"|(?P<name>[A-Z][A-Za-z]*+(?:[-_]?\d++(?:\.\d++)?+[A-Za-z]*+|\([A-Z][A-Za-z\d]*+\)\d*+[A-Za-z]*+)*+))"
    r"|(?:試料|サンプル|検体)\s?(?P<japanese>[A-Z]{1,2}|\d{1,4})(?![A-Za-z\d])"
)
_FURTHER_LABEL = compile_later(r"(?:,? and |, )([A-Z]{1,2}|\d{1,4}[a-z]?)(?![\w%°]|\.\d)")
_ELEMENT = compile_later(r"([A-Z][a-z]?)[\d.xyδ()]*")
_SPACING = compile_later(r"</?su[bp]>|[\s_{}$*~\\·.-]")
_DIGITS = compile_later(r"[\d.]+")
_COMMON_ELEMENTS = frozenset("HCNO")
# These name a place in a document, or a method.
_NO_SAMPLE = compile_later(r"(?:Fig|Table|Eq|Ref|S|R|Q|D|F|L|P|T)\d$")


class Name(NamedTuple):
    start: int
    written: str
    key: str
    family: str
    """What is left without its number or letter: `sample` for `Sample 3`, `cd` for `CD4`."""
    elements: frozenset[str]
    """Empty unless it is a formula."""


def names_in(text: str, start: int, end: int) -> Iterator[Name]:
    for found in _NAME.finditer(text, start, end):
        if label := found["label"] or found["japanese"]:
            noun = found[0].split()[0].lower().removesuffix("s") if found["label"] else "試料"
            yield Name(found.start(), found[0], f"{noun} {label}", noun, frozenset())
            # As in `samples A, B and C`.
            at = found.end()
            while found[0].split()[0].endswith("s") and (further := _FURTHER_LABEL.match(text, at, end)):
                yield Name(further.start(1), f"{noun} {further[1]}", f"{noun} {further[1]}", noun, frozenset())
                at = further.end()
        elif (elements := _elements(name := found["name"])) or _DIGITS.search(name):
            yield Name(found.start(), name, _key(name), _DIGITS.sub("", _key(name)), elements)


def _elements(name: str) -> frozenset[str]:
    """An abbreviation such as HIV can be spelled in elements too, so a formula needs a digit or a small letter."""
    symbols = _ELEMENT.findall(name)
    is_formula = len(symbols) > 1 and not _ELEMENT.sub("", name) and all(symbol in ELEMENTS for symbol in symbols)
    is_plural = name[:-1].isupper() and name.endswith("s") and name[:-1].isalpha()
    return frozenset(symbols if is_formula and not (name.isupper() and name.isalpha()) and not is_plural else ())


def _key(text: str) -> str:
    return _SPACING.sub("", unicodedata.normalize("NFKC", text)).lower()


class _Names:
    def __init__(self, text: str) -> None:
        self.text = unicodedata.normalize("NFKC", text)
        self.squeezed = _key(text)

    @cached_property
    def names(self) -> list[Name]:
        plain = re.sub(r"</?sub>|(?<=[A-Za-z)])_\{?(?=\d)|(?<=\d)\}", "", self.text)
        return list(names_in(plain, 0, len(plain)))

    def has(self, name: Name) -> bool:
        if " " in name.key:
            return bool(
                re.search(rf"(?<![A-Za-z\d.]){name.key.split()[1]}(?![A-Za-z\d])", self._after_nouns(name.family))
            )
        ending = r"(?!\d)" if name.key[-1].isdigit() and not name.elements else ""
        return any(one.key == name.key for one in self.names) or bool(
            re.search(re.escape(name.key) + ending, self.squeezed)
        )

    def _after_nouns(self, noun: str) -> str:
        """`samples 1, 2 and 5` names three, and the first column of a table may name more."""
        lists = re.findall(rf"(?i:{noun}|サンプル|検体)s?(?=(.{{0,40}}))|^ *\|([^|]*)", self.text, re.MULTILINE)
        return " ".join(part for pair in lists for part in pair)

    def has_element(self, symbol: str) -> bool:
        is_written = re.search(rf"{symbol}(?![a-z]{{2}})", self.text) and (
            any(symbol in name.elements for name in self.names) or re.search(rf"\b{symbol}\b", self.text)
        )
        return bool(is_written) or self.spells(symbol)

    def spells(self, symbol: str) -> bool:
        return any(stem in self.squeezed for stem in ELEMENTS[symbol])


_names_of = SourceCache(_Names)


def unknown_names(sentence: str, sources: Sequence[str]) -> list[Doubt]:
    """Each doubt quotes the likeliest place where a source names something else of the kind, if there is one."""
    said = _Names(sentence)
    doubts = [_doubt_name(name, sentence, sources) for name in said.names if not _NO_SAMPLE.match(name.written)]
    doubts += _doubt_reagents(said, sources)
    return list({doubt.subject: doubt for doubt in doubts if doubt}.values())


def _doubt_name(name: Name, sentence: str, sources: Sequence[str]) -> Doubt | None:
    known = [_names_of(source) for source in sources]
    if any(one.has(name) for one in known) or any(name.written in spellings for spellings in _all_reagents()):
        return None
    rare = name.elements - _COMMON_ELEMENTS
    if rare and all(any(one.spells(symbol) for one in known) for symbol in rare):
        return None
    siblings = {
        other.written
        for one in known
        for other in one.names
        if other.family == name.family
        or (rare and len(other.elements & name.elements) >= max(2, len(name.elements) - 1))
    }
    lacks_an_element = (
        len(rare)
        and not name.written.isupper()
        and any(not any(one.has_element(symbol) for one in known) for symbol in rare)
    )
    if not siblings and not lacks_an_element:
        return None
    return _at_best(name.written, "|".join(map(re.escape, siblings)), sentence, sources)


def _all_reagents() -> Iterator[list[str]]:
    return (spellings for kind in REAGENTS for spellings in kind)


def _pattern(spellings: Sequence[str]) -> str:
    words = (f"(?i:{re.escape(one)})" if one.islower() else re.escape(one) for one in spellings)
    return rf"(?<![A-Za-zァ-ヶ])(?:{'|'.join(words)})(?![A-Za-z])"


def _doubt_reagents(said: _Names, sources: Sequence[str]) -> Iterator[Doubt]:
    """Only where the sources name another of the same kind in much the same words."""
    for kind in REAGENTS:
        for spellings in kind if re.search(_pattern([one for all_ in kind for one in all_]), said.text) else ():
            if not (found := re.search(_pattern(spellings), said.text)):
                continue
            if any(
                _key(one) in _names_of(source).squeezed
                for source in sources
                for one in spellings
                if len(one) > 3 or not one.isascii()
            ):
                continue
            if not any(re.search(_pattern(spellings), _names_of(source).text) for source in sources):
                others = _pattern([one for other in kind for one in other])
                if (doubt := _at_best(found[0], others, said.text, sources, least=2)).quote:
                    yield doubt


def _at_best(subject: str, pattern: str, sentence: str, sources: Sequence[str], *, least: int = 0) -> Doubt:
    """The match of `pattern` whose sentence shares most words with this one."""
    words, best = words_of(sentence), Doubt(subject, "")
    for position, source in enumerate(sources if pattern else ()):
        reading = reading_of(source)
        for found in list(re.finditer(pattern, reading.text))[:200]:
            if (shared := len(words & words_of(source[slice(*reading.sentence_at(found.start()))]))) >= least:
                best, least = Doubt(subject, reading.quote(found.start()), position, found.start()), shared + 1
    return best

"""How alike two names are: the one scorer behind every warning about duplicates."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar

from rapidfuzz.distance import OSA

from knowledge.text.folding import fold, fold_name
from knowledge.text.patterns import compile_later
from knowledge.text.tokens import CJK, KANJI

NEAR_DUPLICATE = 0.85
"""Reached despite a typo, or one added word in a name of six or more."""

Key = TypeVar("Key", bound=Hashable)

_TYPO_CREDIT = 0.9
_SHORTEST_STEM = 4
_MOST_FOR_A_STEM = 0.8
_LONGEST_WORD = 40
_LETTER = rf"[^\W\d_{CJK}]"
_WORD = compile_later(
    # A ratio, range or date is one word, because the order of its numbers matters.
    rf"(?:(?<![^\s(])-|[<>≤≥])?\d+(?:[.,:/^-]+\d+)*|%"
    rf"|{_LETTER}(?:{_LETTER}|[\d\u0900-\u0dff\u0e31-\u0e4e]|(?<=\d)\.(?=\d))*(?:[+#]+(?!\w))?"
    rf"|[{KANJI}]+|[ァ-ヺー]+|[ぁ-ゖ]+|[{CJK}]+"
)
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_THOUSANDS = compile_later(r"(?<=\d),(?=\d{3}(?!\d))")
_POSSESSIVE = compile_later(r"(?<=\w)['’]s\b")
_FORMULA = compile_later(r"(?<![A-Za-z])(?:[A-Z][a-z]?){2,}+(?![A-Za-z])")
_FIRM = re.compile(
    r".*[\d%+#].*|[a-zα-ω]{1,2}|[ivx]{3,4}|not|non|without|.*[一二三四五六七八九十百千非不無].*|.*ない"
).fullmatch
_PLURAL = compile_later(r"(?<=..[^siu])s$|(?<=ss|ch|sh)es$|(?<=x)es$|(?<=...)ー$")
_ENDING = compile_later(r"(?:ate|ite|ide|ane|ene|yne|ine|one|ol|al)$")
_OPPOSED_BEGINNINGS = (("ab", "ad"), ("mic", "mac"), ("hyper", "hypo"), ("inter", "intra"), ("endo", "exo"))
# fmt: off
_FILLERS = frozenset({
    "a", "an", "the", "of", "and", "for", "on", "in", "at", "to", "by", "with",
    "の", "と", "を", "に", "は", "が", "で", "や", "への", "での", "について", "における", "による",
})
_IRREGULAR_PLURALS = {
    "analyses": "analysis", "syntheses": "synthesis", "hypotheses": "hypothesis", "spectra": "spectrum",
    "gases": "gas", "matrices": "matrix", "indices": "index", "viruses": "virus", "nuclei": "nucleus",
    "phenomena": "phenomenon", "criteria": "criterion", "mice": "mouse", "lenses": "lens",
}
# fmt: on


@dataclass(frozen=True)
class _Name:
    """`firm` words, such as numbers and formulas, have no near misses. `joined` is the name without its spacing."""

    words: frozenset[str]
    firm: frozenset[str]
    joined: str


def name_similarity(a: str, b: str) -> float:
    """The share of their words that two names have in common, halved if a number or formula differs.

    A name that only runs on from the other, as PostgreSQL does from Postgres, is similar but no duplicate.
    """
    return _score(_read(a), _read(b))


def is_same_name(a: str, b: str) -> bool:
    """Equal but for case and spacing. In a word of two letters case counts: Co is not CO, nor mW MW."""
    symbols = [set(re.findall(r"\b[A-Za-z][A-Z]\b", name)) for name in (a, b)]
    return fold_name(a) == fold_name(b) and symbols[0] == symbols[1]


def differ_in_figures(a: str, b: str) -> bool:
    """Whether each name has a number or formula that the other lacks, which makes them two things however alike."""
    first, second = _read(a), _read(b)
    return bool(first.firm - second.words and second.firm - first.words)


def near_duplicates(names: Sequence[str]) -> list[tuple[int, int, float]]:
    """Every pair of positions, the lower first, whose names score `NEAR_DUPLICATE` or more."""
    read = [_read(name) for name in names]
    typos = _typos_among({word for name in read for word in name.words})
    # A name is filed under its words and their near misses, and looks only among those filed before it.
    holders: dict[str, set[int]] = defaultdict(set)
    spelled_alike: dict[str, set[int]] = defaultdict(set)
    pairs = []
    for position, name in enumerate(read):
        for earlier in _candidates(name, holders) | spelled_alike[name.joined]:
            if (score := _score(read[earlier], name)) >= NEAR_DUPLICATE:
                pairs.append((earlier, position, score))
        spelled_alike[name.joined].add(position)
        for word in name.words:
            for spelling in (word, *typos.get(word, ())):
                holders[spelling].add(position)
    return sorted(pairs)


class NameIndex(Generic[Key]):
    """`name_similarity` against many names, without comparing most of them."""

    def __init__(self) -> None:
        self._names: dict[Key, _Name] = {}
        self._by_word: dict[str, set[Key]] = defaultdict(set)
        self._by_opening: dict[str, set[Key]] = defaultdict(set)
        self._by_shortening: dict[str, set[str]] = defaultdict(set)

    def add(self, key: Key, name: str) -> None:
        read = self._names[key] = _read(name)
        self._by_opening[read.joined[:_SHORTEST_STEM]].add(key)
        for word in read.words:
            if word not in self._by_word:
                for shortening in _shortenings(word):
                    self._by_shortening[shortening].add(word)
            self._by_word[word].add(key)

    def discard(self, key: Key) -> None:
        if read := self._names.pop(key, None):
            self._by_opening[read.joined[:_SHORTEST_STEM]].discard(key)
            for word in read.words:
                self._by_word[word].discard(key)

    def like(self, name: str, least: float) -> dict[Key, float]:
        """The score of each name that reaches `least`. A name with nothing in common never does."""
        read = _read(name)
        shared: Counter[Key] = Counter()
        for word in read.words:
            spellings = {word}.union(*(self._by_shortening.get(short, ()) for short in _shortenings(word)))
            shared.update({key for spelling in spellings for key in self._by_word.get(spelling, ())})
        candidates = {key for key, count in shared.items() if count >= least * len(read.words) - 1e-9}
        for key in self._by_opening.get(read.joined[:_SHORTEST_STEM], ()):
            if (joined := self._names[key].joined).startswith(read.joined) or read.joined.startswith(joined):
                candidates.add(key)
        return {key: score for key in candidates if (score := _score(read, self._names[key])) >= least and score}


@lru_cache(maxsize=4096)
def _read(name: str) -> _Name:
    written = _WORD.findall(_THOUSANDS.sub("", _POSSESSIVE.sub("", fold(name).translate(_DASHES))))
    words = [_singular(word) for word in _without_fillers(written)] or written or [fold_name(name)]
    formulas = {
        _singular(formula.lower())
        for formula in _FORMULA.findall(unicodedata.normalize("NFKC", name))
        # In a name written all in capitals, a long word is just a word.
        if not formula.isupper() or len(formula) <= 4
    }
    firm = frozenset(word for word in words if word in formulas or _FIRM(word))
    return _Name(frozenset(words), firm, "".join(f" {word} " if _has_digit(word) else word for word in words))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _without_fillers(words: list[str]) -> Iterator[str]:
    for position, word in enumerate(words):
        is_letter = word == "a" and position > 0 and words[position - 1] not in _FILLERS
        is_indium = word == "in" and position == 0
        if word not in _FILLERS or is_letter or is_indium:
            yield word


def _singular(word: str) -> str:
    if word in _IRREGULAR_PLURALS:
        word = _IRREGULAR_PLURALS[word]
    elif len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word if _has_digit(word) else _PLURAL.sub("", word)


def _score(a: _Name, b: _Name) -> float:
    if a.joined == b.joined:
        return 1.0
    only_a, only_b = a.words - b.words, b.words - a.words
    shared = len(a.words) - len(only_a)
    firm = a.firm | b.firm
    misspelt = _count_typos(only_a - firm, only_b - firm)
    score = (shared + _TYPO_CREDIT * misspelt) / (len(a.words) + len(b.words) - shared - misspelt)
    return score / 2 if firm & (only_a | only_b) else max(score, _stem_share(a.joined, b.joined))


def _stem_share(a: str, b: str) -> float:
    stem, whole = sorted((a, b), key=len)
    is_stem = len(stem) >= _SHORTEST_STEM and whole.startswith(stem)
    return min(len(stem) / len(whole), _MOST_FOR_A_STEM) if is_stem else 0.0


def _shortenings(word: str) -> list[str]:
    can_be_misspelt = 4 <= len(word) <= _LONGEST_WORD and not _FIRM(word)
    return [word[:at] + word[at + 1 :] for at in range(len(word) + 1)] if can_be_misspelt else []


def _count_typos(first: frozenset[str], second: frozenset[str]) -> int:
    if not first or not second:
        return 0
    typos = _typos_among(first | second)
    return min(
        sum(not typos[word].isdisjoint(others) for word in words if word in typos)
        for words, others in ((first, second), (second, first))
    )


def _typos_among(words: Iterable[str]) -> dict[str, set[str]]:
    """Words one slip apart are equal once each has lost at most one letter, so no others need comparing."""
    shortened: dict[str, set[str]] = defaultdict(set)
    for word in words:
        for shortening in _shortenings(word):
            shortened[shortening].add(word)
    typos: dict[str, set[str]] = defaultdict(set)
    for group in shortened.values():
        for word in group:
            typos[word].update(other for other in group if other != word and _is_typo(word, other))
    return typos


def _is_typo(a: str, b: str) -> bool:
    """One slip of the hand, unless it is how chemistry tells things apart: (m)ethanol, sulfate and sulfite."""
    if a[0] != b[0] or OSA.distance(a, b, score_cutoff=1) > 1 or re.match(f"[{KANJI}]", a):
        return False
    if sorted(a) == sorted(b):
        return True
    endings = [_ENDING.search(word) for word in (a, b)]
    if endings[0] and endings[1] and endings[0][0] != endings[1][0]:
        return False
    first, second = sorted((a, b))
    opposed = any(first.startswith(one) and second.startswith(other) for one, other in map(sorted, _OPPOSED_BEGINNINGS))
    return max(len(a), len(b)) > 5 and not opposed


def _candidates(name: _Name, holders: dict[str, set[int]]) -> set[int]:
    """The names that have all of this one's firm words, and lack few enough of its others to reach the threshold."""
    spare = int(len(name.words) * (1 - NEAR_DUPLICATE) + 1e-9)
    required = sorted((holders[word] for word in name.firm), key=len)
    others = sorted((holders[word] for word in name.words - name.firm), key=len)
    found = set.intersection(*required) if len(required) > 1 else required[0] if required else None
    if len(others) <= spare:
        return set(found or ())
    candidates: set[int] = set()
    # Such a name holds at least one of the `spare + 1` rarest words.
    for lacked, rarest in enumerate(others[: spare + 1]):
        candidates |= _lacking_at_most(
            spare - lacked, rarest if found is None else rarest & found, others[lacked + 1 :]
        )
    return candidates


def _lacking_at_most(spare: int, names: set[int], holders_of_words: list[set[int]]) -> set[int]:
    within = [names] * (spare + 1)
    for holders in holders_of_words:
        if not within[-1]:
            break
        within = [
            (level & holders) | within[lacked - 1] if lacked else level & holders for lacked, level in enumerate(within)
        ]
    return within[-1]

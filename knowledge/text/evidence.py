"""Choosing, by words alone, the passages of the sources that bear on one sentence."""

import heapq
import math
import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.text import tokens
from knowledge.text.plain import searchable
from knowledge.text.sentences import sentence_spans
from knowledge.text.source_cache import SourceCache

_LONGEST_SENTENCE = 600
_CANDIDATES = 200
# A finding often says "it" or uses an abbreviation, and leaves naming its subject to the sentences around it.
_CONTEXT_SENTENCES = 4
_CONTEXT_WEIGHT = 0.5
_LENGTH_PENALTY = 0.3
_IS_LIST_NUMBER = re.compile(r"\d{1,3}[.)]").fullmatch
_STOP_TERMS = frozenset(tokens.terms(" ".join(tokens.STOP_WORDS)))


@dataclass(frozen=True)
class Passage:
    """`source` is a position in the sources given, and `start` and `end` are offsets into that text."""

    source: int
    start: int
    end: int


class _Index:
    """A source's sentences, and for each term the positions of those that hold it."""

    def __init__(self, text: str) -> None:
        sentences = (span for span in sentence_spans(text) if not _IS_LIST_NUMBER(text, *span))
        self.spans = [piece for span in sentences for piece in _pieces(text, *span)]
        self.holders: dict[str, array[int]] = {}
        sizes = []
        for position, (start, end) in enumerate(self.spans):
            terms = content_terms(text[start:end])
            sizes.append(len(terms))
            for term in terms:
                if term not in self.holders:
                    self.holders[term] = array("I")
                self.holders[term].append(position)
        usual = max(1, sum(sizes)) / max(1, len(sizes))
        self.dampers = array("f", (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * size / usual for size in sizes))

    def scores(self, weights: dict[str, float]) -> dict[int, float]:
        """The scores of the sentences that share most with the query, and of their neighbours."""
        present = [(self.holders[term], weight) for term, weight in weights.items() if term in self.holders]
        own: dict[int, float] = defaultdict(float)
        for holders, weight in present:
            for position in holders:
                own[position] += weight / self.dampers[position]
        best = heapq.nlargest(_CANDIDATES, own, key=own.__getitem__)
        positions = {near for position in best for near in (position - 1, position, position + 1)}
        return {
            position: own[position]
            + _CONTEXT_WEIGHT * sum(weight for holders, weight in present if _is_near(holders, position))
            for position in positions
            if 0 <= position < len(self.spans)
        }


def content_terms(text: str) -> set[str]:
    return set(tokens.terms(searchable(text))) - _STOP_TERMS


def _is_near(holders: Sequence[int], position: int) -> bool:
    at = bisect_left(holders, position - _CONTEXT_SENTENCES)
    return at < len(holders) and holders[at] <= position + _CONTEXT_SENTENCES


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Text without stops, such as a table from a PDF, is cut so that no one piece uses up the allowance."""
    while end - start > _LONGEST_SENTENCE:
        earliest, latest = start + _LONGEST_SENTENCE // 2, start + _LONGEST_SENTENCE
        breaks = (text.rfind(gap, earliest, latest) + 1 for gap in ("; ", "\n", ", ", "、", " "))
        cut = next((position for position in breaks if position), latest)
        yield start, cut
        start = cut
    yield start, end


_index_of = SourceCache(_Index)


def best_passages(sentence: str, sources: Sequence[str], *, most: int = 5, characters: int = 2000) -> list[Passage]:
    """At most `most` passages of `characters` in all, best first. Sources that share no word give none."""
    indexes = [_index_of(source) for source in sources]
    weights = _weights(content_terms(sentence), indexes)
    scored = [
        (-score, source, position)
        for source, index in enumerate(indexes)
        for position, score in index.scores(weights).items()
    ]
    ranked = [(source, position) for _, source, position in sorted(scored)]
    if not ranked or most < 1 or characters < 1:
        return []
    start, end = indexes[ranked[0][0]].spans[ranked[0][1]]
    if end - start > characters:
        return [Passage(ranked[0][0], start, start + characters)]
    # The best of each source goes first: one that is cited but never shown could not contradict the sentence.
    leaders: dict[int, tuple[int, int]] = {}
    for place in ranked:
        leaders.setdefault(place[0], place)
    selection = _Selection(indexes, most, characters)
    for source, position in dict.fromkeys([*leaders.values(), *ranked]):
        selection.offer(source, position)
    return selection.passages()


def best_sentences(words: str, text: str, most: int) -> list[tuple[int, int]]:
    """The sentences that have any of the words, best first."""
    index = _index_of(text)
    weights = _weights(content_terms(words), [index])
    own = {position for term in weights for position in index.holders[term]}
    scores = {position: score for position, score in index.scores(weights).items() if position in own}
    return [index.spans[position] for position in sorted(scores, key=lambda one: (-scores[one], one))[:most]]


def _weights(terms: set[str], indexes: list[_Index]) -> dict[str, float]:
    sentences = sum(len(index.spans) for index in indexes)
    counts = {term: sum(len(index.holders.get(term, ())) for index in indexes) for term in sorted(terms)}
    return {term: math.log(1 + (sentences - count + 0.5) / (count + 0.5)) for term, count in counts.items() if count}


class _Selection:
    """Runs of adjacent sentences as (source, first, last), in the order in which they were begun."""

    def __init__(self, indexes: list[_Index], most: int, characters: int) -> None:
        self.indexes = indexes
        self.most = most
        self.characters = characters
        self.runs: list[tuple[int, int, int]] = []

    def offer(self, source: int, position: int) -> None:
        """Take the sentence if it fits. One that adjoins a run joins it, and so costs no further passage."""
        touching = [run for run in self.runs if run[0] == source and run[1] - 1 <= position <= run[2] + 1]
        ends = [position, *(end for run in touching for end in run[1:])]
        runs = [run for run in self.runs if run not in touching]
        runs.insert(self.runs.index(touching[0]) if touching else len(runs), (source, min(ends), max(ends)))
        if len(runs) <= self.most and sum(one.end - one.start for one in map(self._passage, runs)) <= self.characters:
            self.runs = runs

    def passages(self) -> list[Passage]:
        return [self._passage(run) for run in self.runs]

    def _passage(self, run: tuple[int, int, int]) -> Passage:
        source, first, last = run
        spans = self.indexes[source].spans
        return Passage(source, spans[first][0], spans[last][1])

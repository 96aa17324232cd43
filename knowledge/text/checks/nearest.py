"""The sentence of a source that comes nearest to a given one."""

from collections.abc import Mapping
from typing import NamedTuple

from knowledge.text.checks.reading import LONGEST_SOURCE, Reading, reading_of
from knowledge.text.checks.ties import action_tie, material_tie
from knowledge.text.checks.words import VAGUE, words_of
from knowledge.text.evidence import best_passages
from knowledge.text.figures import says_the_same


class Nearest(NamedTuple):
    """The shares are of the sentence's words, by weight, leaving out its figures."""

    start: int
    quote: str
    share_here: float
    share_anywhere: float
    has_figure: bool
    is_tied: bool
    """The figure stands beside a material or action that the sentence names, or beside its others."""
    has_all_figures: bool
    """The sentence has several, and all are here."""

    @property
    def closeness(self) -> tuple[bool, bool, float]:
        return self.is_tied, self.has_figure, self.share_here + self.share_anywhere


def nearest_sentence(said: Reading, title: str, source: str, weights: Mapping[str, float]) -> Nearest | None:
    """One that has a figure of the sentence goes before any that only has its words."""
    if len(source) > LONGEST_SOURCE:
        for passage in best_passages(said.written, [source], most=1):
            within = nearest_sentence(said, title, source[passage.start : passage.end], weights)
            return within and within._replace(start=passage.start + within.start)
        return None
    reading, text = reading_of(source), said.text
    for figure in said.figures:
        text = text[: figure.start] + " " * (figure.end - figure.start) + text[figure.end :]
    words = words_of(text) - VAGUE or said.words
    usual = max(weights.values(), default=1.0) / 2

    def share(found: frozenset[str]) -> float:
        return sum(weights.get(word, usual) for word in words & found) / sum(weights.get(word, usual) for word in words)

    shared = [(span, words & theirs) for span, theirs in zip(reading.sentences, reading.sentence_words, strict=True)]
    options = []
    has_several = len({figure.start for figure in said.figures if figure.unit}) > 1
    for span, found in filter(lambda pair: pair[1] or has_several, shared):
        same = [one for one in reading.figures_in(span) if any(says_the_same(figure, one) for figure in said.figures)]
        tied = [one for one in same if words & (material_tie(reading, one).own | action_tie(reading, one).own)]
        start = next((one.start for one in (*tied, *same)), span[0])
        has_all = has_several and all(any(says_the_same(figure, one) for one in same) for figure in said.figures)
        if found or has_all:
            options.append((has_all, bool(tied), bool(same), share(found), -start))
    if not options:
        return None
    has_all, is_tied, has_figure, here, start = max(options)
    anywhere = share(words_of(title).union(*(found for _, found in shared)))
    return Nearest(-start, reading.quote(-start), here, anywhere, has_figure, is_tied or has_all, has_all)

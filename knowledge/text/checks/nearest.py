"""The sentence of a source that comes nearest to a given one."""

from collections.abc import Mapping
from typing import NamedTuple

from knowledge.text.checks.reading import Reading, reading_of
from knowledge.text.checks.words import VAGUE, words_of
from knowledge.text.figures import says_the_same


class Nearest(NamedTuple):
    """The shares are of the sentence's words, by weight, leaving out its figures."""

    start: int
    quote: str
    share_here: float
    share_anywhere: float
    has_figure: bool


def nearest_sentence(said: Reading, title: str, source: str, weights: Mapping[str, float]) -> Nearest | None:
    """One that has a figure of the sentence goes before any that only has its words."""
    reading, text = reading_of(source), said.text
    for figure in said.figures:
        text = text[: figure.start] + " " * (figure.end - figure.start) + text[figure.end :]
    words = words_of(text) - VAGUE or said.words
    usual = max(weights.values(), default=1.0) / 2

    def share(found: frozenset[str]) -> float:
        return sum(weights.get(word, usual) for word in words & found) / sum(weights.get(word, usual) for word in words)

    shared = [(span, words & theirs) for span, theirs in zip(reading.sentences, reading.sentence_words, strict=True)]
    options = []
    for span, found in filter(lambda pair: pair[1], shared):
        same = (one.start for one in reading.figures_in(span) for figure in said.figures if says_the_same(figure, one))
        start = next(same, None)
        options.append((start is not None, share(found), -(span[0] if start is None else start)))
    if not options:
        return None
    has_figure, here, start = max(options)
    anywhere = share(words_of(title).union(*(found for _, found in shared)))
    return Nearest(-start, reading.quote(-start), here, anywhere, has_figure)

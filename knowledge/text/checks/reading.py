"""A source or a sentence, cut into its sentences and figures once for all the checks."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from knowledge.text.checks.words import words_of
from knowledge.text.folding import one_line
from knowledge.text.plain import searchable
from knowledge.text.quantities import Quantity, narrowed, quantities_in_words, read_quantities
from knowledge.text.sentences import sentence_spans
from knowledge.text.source_cache import SourceCache

Span = tuple[int, int]
LONGEST_SOURCE = 300_000
"""Reading a longer one closely would take seconds, so only its figures and quotations are looked up."""
_QUOTED = 220
# Extracted tables and lists can run on for pages without a full stop.
_REACH = 500


@dataclass(frozen=True)
class Doubt:
    """`subject` is the part of the sentence that is doubted, and `quote` what the source says at `start`."""

    subject: str
    quote: str
    source: int = 0
    """Its position among the sources that were given."""
    start: int = 0


class Reading:
    def __init__(self, text: str) -> None:
        self.written = text
        self.text = narrowed(text)

    @cached_property
    def sentences(self) -> list[Span]:
        return sentence_spans(self.written) or [(0, len(self.text))]

    @cached_property
    def figures(self) -> list[Quantity]:
        in_words = (figure for figure in quantities_in_words(self.written) if figure.unit)
        return sorted([*read_quantities(self.written), *in_words], key=lambda figure: figure.start)

    @cached_property
    def sentence_words(self) -> list[frozenset[str]]:
        return [words_of(self.written[start:end]) for start, end in self.sentences]

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.written)

    def sentence_at(self, offset: int) -> Span:
        start, end = self.sentences[max(0, bisect_right(self.sentences, (offset, len(self.text))) - 1)]
        return max(min(start, offset), offset - _REACH), min(max(end, offset), offset + _REACH)

    def figures_in(self, span: Span) -> Iterator[Quantity]:
        at = bisect_right(self.figures, span[0] - 1, key=lambda figure: figure.start)
        while at < len(self.figures) and self.figures[at].start < span[1]:
            yield self.figures[at]
            at += 1

    def quote(self, offset: int, span: Span | None = None) -> str:
        """The sentence at an offset, or the part of a long one around it."""
        start, end = span or self.sentence_at(offset)
        first = max(start, min(offset - _QUOTED * 2 // 3, end - _QUOTED))
        last = min(end, first + _QUOTED)
        words = one_line(searchable(self.written[first:last]))
        words = "…" + words.partition(" ")[2 if " " in words[:30] else 0] if first > start else words
        return words + "…" if last < end else words


reading_of = SourceCache(Reading)

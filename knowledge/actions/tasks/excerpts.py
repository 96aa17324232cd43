"""The passages of a source-check task: each stretch once, under the block or page in which it stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from knowledge.queries.knowledge import CitedText
from knowledge.text.folding import clip


@dataclass(frozen=True)
class Excerpt:
    cited: CitedText
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.cited.whole[self.start : self.end]

    def overlaps(self, other: "Excerpt") -> bool:
        return self.cited is other.cited and self.start < other.end and other.start < self.end

    def __str__(self) -> str:
        """Its lines stay apart, as lists and tables need. They are indented so that none passes for the task's own."""
        source = self.cited.source
        where = f'In "{clip(source.title, 60)}" (id: {source.source_id}, {self.cited.text.describe(self.start)}):'
        return "\n  ".join([where, *(line.rstrip() for line in self.text.splitlines() if line.strip())])


def distinct(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """The same text in the sources' order, joined where it overlaps and cut where a block or page begins."""
    joined: list[Excerpt] = []
    for excerpt in sorted(excerpts, key=lambda one: (one.cited.source.title, one.cited.source.source_id, one.start)):
        if joined and joined[-1].overlaps(excerpt):
            joined[-1] = Excerpt(excerpt.cited, joined[-1].start, max(joined[-1].end, excerpt.end))
        else:
            joined.append(excerpt)
    return [part for excerpt in joined for part in _by_place(excerpt) if part.text.strip()]


def _by_place(excerpt: Excerpt) -> Iterator[Excerpt]:
    borders = [place.start for place in excerpt.cited.text.places_in(excerpt.start, excerpt.end)[1:]]
    return (Excerpt(excerpt.cited, start, end) for start, end in pairwise([excerpt.start, *borders, excerpt.end]))

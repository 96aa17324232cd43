"""Finding which of many sentences a text shows, whatever its markup, escapes and cuts."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from knowledge.text.patterns import compile_later
from knowledge.text.tokens import CJK, pieces

Owner = TypeVar("Owner", bound=Hashable)

_RUN = 4
_CHARACTER = compile_later(f"[{CJK}]")


class Sentences(Generic[Owner]):
    def __init__(self, sentences: Iterable[tuple[Owner, str]]) -> None:
        self.owners: set[Owner] = set()
        self._by_run: dict[tuple[str, ...], list[tuple[Owner, str]]] = defaultdict(list)
        self._wordings: dict[str, str] = {}
        for owner, sentence in dict.fromkeys(sentences):
            self.owners.add(owner)
            self._wordings[sentence] = _spaced(words := _words(sentence))
            for run in set(_runs(words, min(_RUN, len(words)))):
                self._by_run[run].append((owner, sentence))
        self._lengths = {len(run) for run in self._by_run}

    def shown_in(self, text: str, *, or_part_of: Collection[Owner]) -> set[tuple[Owner, str]]:
        """Whole, or by a run of its words if its owner is among `or_part_of`."""
        words = _words(text)
        met = {one for length in self._lengths for run in _runs(words, length) for one in self._by_run.get(run, ())}
        whole = _spaced(words)
        return {(owner, sentence) for owner, sentence in met if owner in or_part_of or self._is_within(sentence, whole)}

    def _is_within(self, sentence: str, whole: str) -> bool:
        """A very short one could be anybody's."""
        return self._wordings[sentence].count(" ") > _RUN and self._wordings[sentence] in whole


def _words(text: str) -> list[str]:
    return pieces(_CHARACTER.sub(r" \g<0> ", re.sub(r"\\[nrt]|\*", " ", text)))


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[at:] for at in range(length)), strict=False)

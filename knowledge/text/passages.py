"""Choosing the block and the snippet that best answer a query."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from knowledge.text import tokens
from knowledge.text.block_ids import BlockSpan
from knowledge.text.folding import clip, fold, one_line
from knowledge.text.plain import readable, searchable

SNIPPET_LENGTH = 240
# A long run of letters, such as a sequence or a hash, has a short term's beginning at every turn.
_MOST_LOOKS = 2000
_THOUSANDS = re.compile(r",(?=\d{3})(?<=\d,)")
_WORD = re.compile(r"(?<![a-z])(?!(?<=[\d.])\d)\S[\w.()]{0,200}")
_SEGMENT = re.compile(r".{40,160}?(?:[.!?](?=\s)|[。！？]|$)|.{1,160}(?=\s|$)|.{1,160}", re.DOTALL)


class Passages:
    """One page's blocks as answers to one query. Asking a second time costs next to nothing."""

    def __init__(self, body: str, spans: Sequence[BlockSpan], weights: Mapping[str, float]) -> None:
        self._spans, self._weights = spans, weights
        self._texts = [body[span.start : span.end] for span in spans]
        # A heading or the front matter names the subject; the answer is more likely in the text below it.
        self._factors = [0.5 if text.startswith(("#", "---")) else 1.0 for text in self._texts]
        self._scores = _scores(self._texts, weights) if len(spans) > 1 else [1.0]
        self._snippets: dict[int, str] = {}

    def best(self, near: int | None = None) -> tuple[str, str]:
        """A block id and a snippet. Without a word in the body, those of the first prose from offset `near` on."""
        spans, factors = self._spans, self._factors
        if not spans:
            return "", ""
        best = max(
            range(len(spans)),
            key=lambda at: (self._scores[at] * factors[at], spans[at].end > (near or 0), factors[at], -at),
        )
        if best not in self._snippets:
            self._snippets[best] = snippet(readable(self._texts[best]), self._weights)
        return spans[best].id, self._snippets[best]


def best_block(
    body: str, spans: Sequence[BlockSpan], weights: Mapping[str, float], near: int | None = None
) -> tuple[str, str]:
    return Passages(body, spans, weights).best(near)


def snippet(text: str, weights: Mapping[str, float], length: int = SNIPPET_LENGTH) -> str:
    line = one_line(text)
    if len(line) <= length:
        return line
    segments = list(_SEGMENT.finditer(line))
    scores = _scores([segment[0] for segment in segments], weights)
    start = segments[max(range(len(segments)), key=lambda at: (scores[at], -at))].start()
    return clip(("…" if start else "") + line[start : start + length + 1].lstrip(), length)


def _scores(texts: Sequence[str], weights: Mapping[str, float]) -> list[float]:
    """Each text's sum of term weights. A term that fills the whole note says little about where to look."""
    find = _term_finder(tuple(weights))
    found = [find(text) for text in texts]
    spread = Counter(term for terms in found for term in terms)
    return [sum(weights[term] / spread[term] ** 0.25 for term in sorted(terms)) for terms in found]


@lru_cache(maxsize=16)
def _term_finder(terms: tuple[str, ...]) -> Callable[[str], set[str]]:
    """Only words that begin like a term are stemmed, which is several times quicker than stemming all.

    A term with spaces in it is a phrase.
    """
    phrases, terms = [one for one in terms if " " in one], tuple(one for one in terms if " " not in one)
    characters = [term for term in terms if tokens.is_cjk(term)]
    # A stem, less its last letter, begins the word it came from.
    beginnings = [(term, term[:-1] if len(term) > 3 else term) for term in terms if term not in characters]

    def find(text: str) -> set[str]:
        folded = fold(searchable(text))
        joined = _THOUSANDS.sub("", folded) if "," in folded else folded
        found = {term for term, beginning in beginnings if beginning in joined and _occurs(term, beginning, joined)}
        found.update(term for term in characters if term in folded)
        if possible := [phrase for phrase in phrases if found.issuperset(phrase.split())]:
            in_order = f" {' '.join(tokens.terms(folded))} "
            found.update(phrase for phrase in possible if f" {phrase} " in in_order)
        return found

    return find


def _occurs(term: str, beginning: str, folded: str) -> bool:
    at = -1
    for _ in range(_MOST_LOOKS):
        if (at := folded.find(beginning, at + 1)) < 0:
            break
        if (word := _WORD.match(folded, at)) and term in _terms_of(word[0]):
            return True
    return False


_terms_of = lru_cache(maxsize=20_000)(tokens.terms)

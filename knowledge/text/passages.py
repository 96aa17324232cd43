"""Choosing the block and the snippet that best answer a query."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from knowledge.text import tokens
from knowledge.text.block_ids import BlockSpan
from knowledge.text.drawings import without_drawing_data
from knowledge.text.folding import clip, one_line
from knowledge.text.plain import readable, searchable, without_addresses
from knowledge.text.sections import heading_above

SNIPPET_LENGTH = 240
# A long run of letters, such as a sequence or a hash, has a short term's beginning at every turn.
_MOST_LOOKS = 2000
_FRONT_MATTER = re.compile(r"\ufeff?\s*---[ \t]*[\r\n]")
_THOUSANDS = re.compile(r",(?=\d{3})(?<=\d,)")
_WORD = re.compile(r"(?<![a-z])(?!(?<=[\d.])\d)\S[\w.()]{0,200}")
_SEGMENT = re.compile(r".{40,160}?(?:[.!?](?=\s)|[。！？]|$)|.{1,160}(?=\s|$)|.{1,160}", re.DOTALL)


class Passages:
    """One page's blocks as answers to one query. Asking a second time costs next to nothing."""

    def __init__(self, body: str, spans: Sequence[BlockSpan], weights: Mapping[str, float]) -> None:
        self._body, self._weights = without_drawing_data(body), weights
        # The front matter and the title name the subject. A reply shows the title anyway.
        opening = 1 if spans and _FRONT_MATTER.match(body) else 0
        opening += len(spans) > opening and body.startswith("# ", spans[opening].start)
        self._spans = spans[opening:] or spans[-1:]
        self._best: dict[tuple[int, int], tuple[str, str]] = {}
        self._scored: dict[tuple[int, int], list[tuple[float, float, str]]] = {}

    def best(self, near: int | None = None, section: tuple[int, int] | None = None) -> tuple[str, str]:
        """A block id and a snippet. Without a word in the body, those of the first prose from offset `near` on.

        `section` is the stretch of a long page in which to look.
        """
        if not self._spans:
            return "", ""
        start, end = section or (0, len(self._body))
        spans = [span for span in self._spans if span.end > start and span.start < end] or self._spans[:1]
        if (start, end) not in self._scored:
            texts = [self._body[max(start, span.start) : min(end, span.end)] for span in spans]
            scores = _scores(texts, self._weights) if len(spans) > 1 else [1.0]
            # The answer is more likely in the text below a heading than in the heading.
            factors = [0.0 if not text.strip() else 0.5 if text.startswith("#") else 1.0 for text in texts]
            self._scored[start, end] = [(a * b, b, text) for a, b, text in zip(scores, factors, texts, strict=True)]
        scored = self._scored[start, end]
        best = max(range(len(spans)), key=lambda at: (scored[at][0], spans[at].end > (near or 0), scored[at][1], -at))
        # A heading alone answers nothing, so the text below it is shown and cited.
        if scored[best][1] == 0.5 and best + 1 < len(spans) and scored[best + 1][1] == 1:
            best += 1
        if (start, best) not in self._best:
            self._best[start, best] = (
                spans[best].id,
                snippet(without_addresses(readable(scored[best][2])), self._weights),
            )
        return self._best[start, best]

    def heading_above(self, block_id: str) -> str:
        at = next((at for at, span in enumerate(self._spans) if span.id == block_id), -1)
        return heading_above(self._body, self._spans[: at + 1])


def best_block(
    body: str, spans: Sequence[BlockSpan], weights: Mapping[str, float], near: int | None = None
) -> tuple[str, str]:
    return Passages(body, spans, weights).best(near)


def snippet(text: str, weights: Mapping[str, float], length: int = SNIPPET_LENGTH) -> str:
    line = one_line(tokens.COLOUR_CODE.sub("", text) if "[" in text else text)
    if len(line) <= length:
        return line
    segments = list(_SEGMENT.finditer(line))
    scores = _scores([segment[0] for segment in segments], weights)
    start = segments[max(range(len(segments)), key=lambda at: (scores[at], -at))].start()
    return clip(("…" if start else "") + line[start : start + length + 1].lstrip(), length)


def table_snippet(text: str, weights: Mapping[str, float]) -> str:
    """If a table's row answers best, that row under its head, without which its figures say nothing."""
    if "|---" not in text:
        return ""
    lines = text.split("\n")
    heads, head = [], ""
    for at, line in enumerate(lines):
        head = lines[at - 1] if line.startswith("|---") else head if line.startswith("|") else ""
        heads.append(head)
    own = _scores(lines, weights)
    scores = _scores([f"{head} {line}" for head, line in zip(heads, lines, strict=True)], weights)
    best = max(range(len(lines)), key=lambda at: (scores[at] * bool(own[at]), own[at], bool(heads[at])))
    return f"{clip(heads[best], 300)} … {clip(lines[best], 300)}" if heads[best] and own[best] else ""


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
        others = (other for _, other in tokens.other_readings(text))
        folded = tokens.normalise(" ".join([searchable(text), *others]))
        joined = _THOUSANDS.sub("", folded) if "," in folded else folded
        found = {term for term, beginning in beginnings if beginning in joined and _occurs(term, beginning, joined)}
        found.update(term for term in characters if term in folded)
        if possible := [
            phrase
            for phrase in phrases
            if phrase.partition(" ")[0] in found and all(term in found or term not in terms for term in phrase.split())
        ]:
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

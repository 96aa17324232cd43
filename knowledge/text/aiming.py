"""Which passage of a text a citation or a search means."""

import re
from itertools import pairwise

from knowledge.text.evidence import best_sentences
from knowledge.text.folding import one_line
from knowledge.text.quotes import locate_quote
from knowledge.text.tokens import terms

Span = tuple[int, int]

MOST_PLACES = 20
_CONTEXT = 400
# Each further place costs a pass over the rest of the text.
_SEARCHED_FOR_REPEATS = 500_000
_HEADING = re.compile(r"(?m)^(?:#{1,6} |\*\*[^\n]*\*\*:?\r?$).*")


def places_meant(text: str, *, quote: str = "", about: str = "") -> list[Span]:
    """Each place of the quotation, or without one the passages that have the words. The likeliest is first."""
    if quote:
        places = _places_of(text, quote)
        wanted = _features(about)
        return sorted(places, key=lambda span: -len(wanted & _features(_surroundings(text, span))))
    whole = _places_of(text, about) if " " in one_line(about) or not about.isascii() else []
    sentences = best_sentences(about, text, MOST_PLACES) if about else []
    apart = (one for one in sentences if not any(start < one[1] and one[0] < end for start, end in whole))
    # A heading names the subject, and says nothing of it.
    return [*whole, *sorted(apart, key=lambda span: text.startswith("#", text.rfind("\n", 0, span[0]) + 1))][
        :MOST_PLACES
    ]


def _places_of(text: str, quote: str) -> list[Span]:
    places: list[Span] = []
    start, end = 0, len(text)
    while len(places) < MOST_PLACES and (found := locate_quote(text[start:end], quote, least=1)):
        places.append((start + found[0], start + found[1]))
        start, end = places[-1][1], places[0][1] + _SEARCHED_FOR_REPEATS
    return places


def _surroundings(text: str, span: Span) -> str:
    """Its paragraph, under its heading."""
    before, after = text[max(0, span[0] - _CONTEXT) : span[0]], text[span[1] : span[1] + _CONTEXT]
    heading = "".join(_HEADING.findall(text, 0, span[0])[-1:])
    return " ".join([heading, re.split(r"\n\s*\n", before)[-1], re.split(r"\n\s*\n|\n#", after)[0]])


def _features(text: str) -> set[object]:
    """Pairs of words too, since `Sample A` and `Sample B` differ by a letter that stands everywhere."""
    words = terms(text)
    return {*words, *pairwise(words)}

"""The line of a reply that tells which id belongs to which block of the text below it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from knowledge.text.block_ids import BlockSpan
from knowledge.text.folding import clip, one_line
from knowledge.text.plain import readable

_ITEM = re.compile(r"[ \t>]*(?:(\d{1,9}[.)])|[-*+])[ \t]+(?:\[.\][ \t]+)?")
# These would be mistaken for the index's own punctuation, or say nothing about a block.
_LEFT_OUT = re.compile(r'[=\[\]"*]')
# Text without spaces, such as Japanese, is cut after a few characters instead.
_REST_OF_WORD = re.compile(r"[!-~À-ԯ]{0,12}")
_SHORTEST_CUE = 2
_LONGEST_PLAIN_CUE = 16
_LONGEST_CUE = 28
_MOST_ITEMS_WITH_MARKERS = 8
_HEADING = "Blocks: "
_HEADING_WITH_KEY = "Blocks (opening words=blockId): "

SPARE_BYTES = len(_HEADING_WITH_KEY) + (_MOST_ITEMS_WITH_MARKERS + 1) * len('"" [blockId: ]')
"""The most by which an index can be longer than its entries, each with a space."""


class IndexEntry(NamedTuple):
    block_id: str
    cue: str
    is_item: bool

    def written(self, *, with_marker: bool = False) -> str:
        if with_marker or not self.is_item:
            return f'"{self.cue}" [blockId: {self.block_id}]'
        return f"{self.cue}={self.block_id}"


def index_entries(body: str, spans: Sequence[BlockSpan]) -> list[IndexEntry]:
    """Each block with the fewest opening words that tell it from the others."""
    texts = [body[span.start : min(span.end, span.start + 200)] for span in spans]
    cues = _cues([_opening(text) for text in texts])
    return [
        IndexEntry(span.id, cue, bool(_ITEM.match(text))) for span, cue, text in zip(spans, cues, texts, strict=True)
    ]


def block_index(entries: Sequence[IndexEntry]) -> str:
    """The items of long lists go without the `blockId:` marker, which would be longer than the id and cue together."""
    if sum(entry.is_item for entry in entries) <= _MOST_ITEMS_WITH_MARKERS:
        return _HEADING + " ".join(entry.written(with_marker=True) for entry in entries)
    return _HEADING_WITH_KEY + " ".join(entry.written(with_marker=not at) for at, entry in enumerate(entries))


def _opening(text: str) -> str:
    item = _ITEM.match(text)
    words = f"{item[1] or ''} {readable(text[item.end() :])}" if item else readable(text)
    return one_line(_LEFT_OUT.sub(" ", words)) or "…"


def _cues(openings: list[str]) -> list[str]:
    # The opening that has most in common with another is its neighbour in sorted order.
    shared = dict.fromkeys(openings, 0)
    for pair in pairwise(sorted(shared)):
        length = Prefix.similarity(*pair)
        for opening in pair:
            shared[opening] = max(shared[opening], length)
    cues = {opening: _cue(opening, length) for opening, length in shared.items()}
    uses = Counter(cues.values())
    return [cues[opening] if uses[cues[opening]] == 1 else clip(opening, _LONGEST_CUE) for opening in openings]


def _cue(opening: str, shared: int) -> str:
    """Up to the first word that no other block has there. A long start that others share is elided."""
    end = _word_end(opening, max(_SHORTEST_CUE, shared + 1))
    first_end = _word_end(opening, _SHORTEST_CUE)
    last_start = max(opening.rfind(" ", 0, shared) + 1, shared - 8)
    if end <= _LONGEST_PLAIN_CUE or last_start <= first_end + 1:
        return opening[:end].rstrip()
    return f"{opening[:first_end]}…{opening[last_start:end].strip()}"


def _word_end(text: str, least: int) -> int:
    rest = _REST_OF_WORD.match(text, least)
    return rest.end() if rest else least

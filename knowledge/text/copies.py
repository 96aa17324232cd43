"""Telling whether one text is in substance a copy of another."""

import zlib

from knowledge.text import tokens
from knowledge.text.front_matter import read_front_matter
from knowledge.text.plain import searchable

_RUN = 4
_SHARED = 0.8
_SAMPLED_FROM = 20_000
_SAMPLING = 16

Sketch = frozenset[int]


def sketch_of(text: str) -> Sketch:
    """Hashes of the text's runs of a few terms, front matter aside. A long text keeps a fixed share of them."""
    terms = tokens.terms(searchable(text[read_front_matter(text).end :]))
    runs = (" ".join(terms[start : start + _RUN]) for start in range(max(1, len(terms) - _RUN + 1)))
    hashes = frozenset(zlib.crc32(run.encode()) for run in runs)
    return _sampled(hashes) if len(hashes) > _SAMPLED_FROM else hashes


def is_copy(first: Sketch, second: Sketch) -> bool:
    """Whether most of the shorter text stands in the longer one."""
    if _sampled(first) == first or _sampled(second) == second:
        first, second = _sampled(first) or first, _sampled(second) or second
    return len(first & second) >= _SHARED * min(len(first), len(second))


def _sampled(hashes: Sketch) -> Sketch:
    return frozenset(value for value in hashes if value % _SAMPLING == 0)

"""One version of a value, written as what to copy from another version and what to add."""

import struct
from collections.abc import Iterator
from itertools import pairwise

_STEP = struct.Struct("<III")
"""Where to copy from, how much, and how many new bytes follow."""
_ANCHOR = 32
_NEARBY = 4096
_MOST_SEARCHED = 200_000_000
_MOST_STEPS = 20_000


def make_delta(old: bytes, new: bytes) -> bytes:
    """It holds no byte that `new` lacks. The search is bounded, and what it does not reach is written out."""
    parts: list[bytes] = []
    copies = [(0, 0, 0), *_copies(old, new), (len(new), 0, 0)]
    for (start, source, length), (following, _, _) in pairwise(copies):
        if following > start:
            parts += [_STEP.pack(source, length, following - start - length), new[start + length : following]]
    return b"".join(parts)


def apply_delta(value: bytearray, delta: bytes) -> None:
    """In place, so that an append costs only its own bytes."""
    parts: list[bytes | memoryview] = []
    kept = position = 0
    with memoryview(value) as old:
        while position < len(delta):
            source, length, added = _STEP.unpack_from(delta, position)
            if position == source == 0:
                kept = length
            else:
                parts.append(old[source : source + length])
            position += _STEP.size + added
            parts.append(delta[position - added : position])
        rest = b"".join(parts)
        parts.clear()
    value[kept:] = rest


def unchanged_start(delta: bytes) -> int:
    """How many bytes `apply_delta` leaves where they are."""
    source, length, _ = _STEP.unpack_from(delta) if delta else (0, 0, 0)
    return 0 if source else length


def _copies(old: bytes, new: bytes) -> Iterator[tuple[int, int, int]]:
    """The start in `new`, the start in `old` and the length of the stretches that both have."""
    done = source_end = _shared(old, 0, new, 0, min(len(old), len(new)), 1)
    ending = _shared(old, len(old), new, len(new), min(len(old), len(new)) - done, -1)
    if done:
        yield 0, 0, done
    end, skip, searched = len(new) - ending, 0, 0
    for _ in range(_MOST_STEPS):
        if (start := done + skip) + _ANCHOR > end:
            break
        anchor = new[start : start + _ANCHOR]
        source = old.find(anchor, source_end, source_end + 2 * skip + _NEARBY)
        # Only after a few misses nearby is it likely that text was moved, or that much was removed.
        if source < 0 and skip > 4 * _ANCHOR and searched < _MOST_SEARCHED:
            source, searched = old.find(anchor), searched + len(old)
        if source < 0:
            skip += _ANCHOR + skip // 2
            continue
        back = _shared(old, source, new, start, min(source, skip), -1)
        onward = _shared(old, source, new, start, min(len(old) - source, end - start), 1)
        yield start - back, source - back, back + onward
        done, source_end, skip = start + onward, source + onward, 0
    if ending:
        yield end, len(old) - ending, ending


def _shared(old: bytes, in_old: int, new: bytes, in_new: int, most: int, direction: int) -> int:
    """How many bytes agree from these places on, forwards or backwards. Whole slices compare far faster than bytes."""
    length, size = 0, 64
    while size := min(size, most - length):
        offset = length if direction > 0 else -length - size
        if old[in_old + offset : in_old + offset + size] == new[in_new + offset : in_new + offset + size]:
            length, size = length + size, min(2 * size, 65536)
        else:
            most, size = length + size - 1, size // 2
    return length

"""Where to cut a long text or list into replies, so that none of them is a tiny remainder.

Each reply is filled, until what is left would make less than one and a half. That rest is shared between two.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable

_SHARED_BELOW = 1.5
_BREAKS = (re.compile(r"\n"), re.compile(r"\. |。"), re.compile(r" "))


def part_length(fitting: str, remaining: int, block_starts: Iterable[int] = ()) -> int:
    """How many characters to show now. `fitting` is the most that a reply can hold of the `remaining` ones.

    The part ends before a block if it can, and otherwise after a line, a sentence or a word.
    """
    most = len(fitting)
    if most >= remaining:
        return remaining
    target = max(1, remaining // 2) if remaining < most * _SHARED_BELOW else most
    shortest = max(1, most // 3)
    longest = min(most, remaining - shortest)
    for breaks in (block_starts, *((found.end() for found in kind.finditer(fitting)) for kind in _BREAKS)):
        if allowed := [at for at in breaks if shortest <= at <= longest]:
            return min(allowed, key=lambda at: abs(at - target))
    return target


def item_count(fullness: Iterable[float], remaining: int) -> int:
    """How many of the `remaining` items to show now, given how full a reply is after each of the next ones (1 is full).

    The first item is always shown, or paging would never get past it. `fullness` is read only as far as is needed.
    """
    totals: list[float] = []
    for total in fullness:
        totals.append(total)
        if total >= _SHARED_BELOW:
            break
    most = max(1, bisect_right(totals, 1))
    if most >= len(totals):
        return len(totals)
    estimate = totals[-1] / len(totals) * remaining
    if estimate >= _SHARED_BELOW:
        return most
    return min(range(1, most + 1), key=lambda count: abs(totals[count - 1] - estimate / 2))


def first_lines(text: str, count: int) -> str:
    """`text` up to and including its line break of that number, or all of it if it has no more than that."""
    lines = text.split("\n", count)
    return text[: len(text) - len(lines[-1])] if len(lines) > count and "\n" in lines[-1] else text

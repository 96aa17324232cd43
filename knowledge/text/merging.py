"""A three-way merge of two texts that grew from one, line by line."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

# Aligning takes quadratic time. Past this many differing lines, all of them count as one change.
_MOST_ALIGNED = 20_000


class Merged(NamedTuple):
    """Where the sides clash, `text` follows theirs."""

    text: str
    is_clean: bool


class _Change(NamedTuple):
    """The base's lines from `start` to `end` give way to `lines`."""

    start: int
    end: int
    lines: tuple[str, ...]
    is_theirs: bool


def merge(base: str, ours: str, theirs: str, *, keeps_both_additions: bool = False) -> Merged:
    """With `keeps_both_additions`, lines that both sides added at one place, such as a table's rows, all stay."""
    old = base.split("\n")
    changes = _changes(old, ours.split("\n"), is_theirs=False) + _changes(old, theirs.split("\n"), is_theirs=True)
    lines: list[str] = []
    done, is_clean = 0, True
    for group in _entangled(sorted(changes), keeps_both_additions):
        start, end = group[0].start, max(change.end for change in group)
        our_changes, their_changes = ([one for one in group if one.is_theirs is side] for side in (False, True))
        taken = _applied(old, start, end, their_changes or our_changes)
        is_clean &= not our_changes or taken == _applied(old, start, end, our_changes)
        lines += old[done:start] + taken
        done = end
    return Merged("\n".join(lines + old[done:]), is_clean)


def _changes(old: list[str], new: list[str], *, is_theirs: bool) -> list[_Change]:
    changes = []
    old_at = new_at = 0
    for old_start, new_start, size in shared_runs(old, new):
        if (old_start, new_start) != (old_at, new_at):
            changes.append(_Change(old_at, old_start, tuple(new[new_at:new_start]), is_theirs))
        old_at, new_at = old_start + size, new_start + size
    return changes


def shared_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int, int]]:
    """Where each run of shared items starts in both, and its size. The first and the last may be empty."""
    shortest = min(len(old), len(new))
    head = next((count for count in range(shortest) if old[count] != new[count]), shortest)
    tail = next((count for count in range(shortest - head) if old[-1 - count] != new[-1 - count]), shortest - head)
    numbers: dict[Hashable, int] = {}
    left, right = ([numbers.setdefault(line, len(numbers)) for line in s[head : len(s) - tail]] for s in (old, new))
    runs = LCSseq.editops(left, right).as_matching_blocks() if max(len(left), len(right)) <= _MOST_ALIGNED else []
    middle = [(head + run.a, head + run.b, run.size) for run in runs if run.size]
    return [(0, 0, head), *middle, (len(old) - tail, len(new) - tail, tail)]


def _entangled(changes: list[_Change], keeps_both_additions: bool) -> list[list[_Change]]:
    """Changes that cannot be made one after the other, in groups."""
    groups: list[list[_Change]] = []
    furthest = None
    for change in changes:
        if furthest and _clash(furthest, change, keeps_both_additions):
            groups[-1].append(change)
        else:
            groups.append([change])
        if not furthest or change.end >= furthest.end:
            furthest = change
    return groups


def _clash(first: _Change, second: _Change, keeps_both_additions: bool) -> bool:
    if first.end != second.start:
        return first.end > second.start
    # Two insertions at one place have no order, and a line that both sides added would come out twice.
    are_additions = first.start == second.end
    return (are_additions and not keeps_both_additions) or any(
        line.strip() for line in set(first.lines) & set(second.lines)
    )


def _applied(old: list[str], start: int, end: int, changes: list[_Change]) -> list[str]:
    lines: list[str] = []
    for change in changes:
        lines += [*old[start : change.start], *change.lines]
        start = change.end
    return lines + old[start:end]

"""Lining up the steps of several procedures, each kept in its own order."""

from collections.abc import Sequence, Set

Row = list[int | None]
"""For each procedure the position of its step in this row, or None where it has none."""

_LEAST_LIKENESS = 0.2


def align(procedures: Sequence[Sequence[Set[str]]]) -> list[Row]:
    """A step is given as its words. Each procedure in turn is matched against the rows of those before it."""
    rows: list[Row] = []
    for done, steps in enumerate(procedures):
        members = [[procedures[run][at] for run, at in enumerate(row) if at is not None] for row in rows]
        likeness = [[max(_likeness(one, step) for one in row) for step in steps] for row in members]
        empty: Row = [None] * done
        rows = [[*(empty if row is None else rows[row]), step] for row, step in _pairs(likeness, len(steps))]
    return rows


def _likeness(one: Set[str], other: Set[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0


def _pairs(likeness: list[list[float]], steps: int) -> list[tuple[int | None, int | None]]:
    pairs: list[tuple[int | None, int | None]] = []
    next_row = next_step = 0
    for row, step in [*_best_matches(likeness, steps), (len(likeness), steps)]:
        rows_between, steps_between = range(next_row, row), range(next_step, step)
        # As many unlike steps in the same place are the same steps in other words, or in another language.
        if len(rows_between) == len(steps_between):
            pairs += zip(rows_between, steps_between, strict=True)
        else:
            pairs += [(one, None) for one in rows_between]
            pairs += [(None, one) for one in steps_between]
        pairs.append((row, step))
        next_row, next_step = row + 1, step + 1
    return pairs[:-1]


def _best_matches(likeness: list[list[float]], steps: int) -> list[tuple[int, int]]:
    """The matches in order whose likeness sums highest."""
    rows = len(likeness)
    best = [[0.0] * (steps + 1) for _ in range(rows + 1)]

    def matched(row: int, step: int) -> float:
        return best[row + 1][step + 1] + likeness[row][step] if likeness[row][step] >= _LEAST_LIKENESS else -1.0

    for row in reversed(range(rows)):
        for step in reversed(range(steps)):
            best[row][step] = max(matched(row, step), best[row + 1][step], best[row][step + 1])
    matches = []
    row = step = 0
    while row < rows and step < steps:
        if best[row][step] == matched(row, step):
            matches.append((row, step))
            row, step = row + 1, step + 1
        elif best[row][step] == best[row + 1][step]:
            row += 1
        else:
            step += 1
    return matches

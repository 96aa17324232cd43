"""The rows and columns of a table, from the places of its cells and the rules between them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from knowledge.extract.layout.boxes import Box, around
from knowledge.extract.layout.drawings import Drawings
from knowledge.extract.layout.pieces import Piece

_NUMBER = re.compile(r"[-−–+<>≤≥~≈$€(*\[ ]*\.?\d[^A-Za-z]*(?:<sup>.*)?|[-−–—+]|N\.?[AD]\.?|n\.?[ad]\.?")
_CONTINUATION = re.compile(r"[a-z]{2}|[(\[±]")
_UNFINISHED = ("-", ",", "/", "±", " of", " and", " or", " for", " with", " in", " to", " the")
_MOST_LINES_IN_A_HEAD = 6
_LEADER = re.compile(r"(?: ?\.){4,}$")


@dataclass
class Table:
    rows: list[list[str]]
    """A cell's lines are parted by line breaks. A cell that spans columns stands in the first of them."""
    pieces: list[Piece]
    box: Box


@dataclass
class _Cell:
    lines: list[Piece]
    column: int

    @property
    def box(self) -> Box:
        return around(piece.box for piece in self.lines)

    @property
    def text(self) -> str:
        return _LEADER.sub(
            "",
            "\n".join(piece.text for piece in sorted(self.lines, key=lambda one: (round(one.baseline / 3), one.left))),
        )


@dataclass
class _Row:
    box: Box
    cells: dict[int, _Cell] = field(default_factory=dict)

    def take(self, cell: _Cell) -> None:
        if self.cells.setdefault(cell.column, cell) is not cell:
            self.cells[cell.column].lines += cell.lines


def lines_of(pieces: list[Piece]) -> list[list[Piece]]:
    """From the top, and each from the left."""
    lines: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.baseline):
        if lines and lines[-1][0].is_level_with(piece):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return [sorted(line, key=lambda piece: piece.left) for line in lines]


def table_from(drawn: list[Piece], drawings: Drawings, *, has_caption: bool) -> Table | None:
    """None if the pieces do not stand in rows and columns."""
    box, size = around(piece.box for piece in drawn), median(piece.size for piece in drawn)
    near = box.grown(1.5 * size)
    across, down, frames = (
        [one for one in found if min(one.shared_width(near), one.shared_height(near)) >= 0]
        for found in (drawings.across, drawings.down, drawings.frames)
    )
    across += [
        Box(one.left, y, one.right, y) for one in frames for y in (one.top, one.bottom) if near.top < y < near.bottom
    ]
    pieces = [
        part
        for piece in drawn
        for part in piece.cut_at(
            [rule.centre[0] for rule in down if rule.top < piece.box.centre[1] < rule.bottom], gap=0.15
        )
    ]
    gutters = [(a.right + b.left) / 2 for a, b in pairwise(_columns(pieces))]
    pieces = [part for piece in pieces for part in piece.cut_at(gutters, gap=0.4)]
    columns = _columns(pieces)
    if len(columns) < 2:
        return None
    rows = _with_wrapped_lines_joined(_rows(_cells(pieces, columns, across)), across, size)
    if not _is_table(rows, columns, box, drawings, has_caption=has_caption, is_ruled=_is_ruled(across, box)):
        return None
    texts = [[row.cells[at].text if at in row.cells else "" for at in range(len(columns))] for row in rows]
    return Table(texts, drawn, box)


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def _columns(pieces: list[Piece]) -> list[Box]:
    """The fullest lines set the columns. A piece that reaches into two of them spans, and widens neither."""
    lines = lines_of(pieces)
    columns: list[Box] = []
    for line in sorted(lines, key=lambda line: (-len(line), sum(piece.box.width for piece in line))):
        for piece in line:
            met = _columns_met(piece, columns)
            if not met:
                columns.append(piece.box)
            elif len(met) == 1 and len(line) > 1:
                columns[met[0]] = around([columns[met[0]], piece.box])
    columns.sort()
    used: list[set[int]] = [set() for _ in columns]
    for number, line in enumerate(lines):
        for piece in line:
            if len(met := _columns_met(piece, columns)) == 1:
                used[met[0]].add(number)
    # A head that is aligned otherwise than its values would be a column of its own, which shares no line with them.
    while pairs := [
        (b.left - a.right, at)
        for at, (a, b) in enumerate(pairwise(columns))
        if not used[at] & used[at + 1] and _is_stray(used, at) and not _stand_abreast(pieces, a, b)
    ]:
        at = min(pairs)[1]
        columns[at : at + 2], used[at : at + 2] = [around(columns[at : at + 2])], [used[at] | used[at + 1]]
    return columns


def _stand_abreast(pieces: list[Piece], one: Box, other: Box) -> bool:
    """A value may be centred beside a cell of two lines, and so share neither's baseline."""
    left, right = (
        [piece.box for piece in pieces if column.left < piece.box.centre[0] < column.right] for column in (one, other)
    )
    return sum(any(a.shared_height(b) > 0 for b in right) for a in left) > 1


def _is_stray(used: list[set[int]], at: int) -> bool:
    """Two columns of values that fill each other's blanks are still two."""
    one, other = used[at : at + 2]
    return not at or not one or not other or max(one) < min(other) or max(other) < min(one)


def _columns_met(piece: Piece, columns: list[Box]) -> list[int]:
    return [at for at, column in enumerate(columns) if column.left < piece.right and piece.left < column.right]


def _column_of(piece: Piece, columns: list[Box], across: list[Box]) -> int:
    """A head over several columns is often centred, with a rule under it that shows where they begin."""
    met = _columns_met(piece, columns) or [max(range(len(columns)), key=lambda at: columns[at].shared_width(piece.box))]
    if met[0] and not (len(met) == 1 and _is_number(piece.text)):
        for rule in across:
            if 0 < rule.top - piece.baseline < piece.size and abs(rule.centre[0] - piece.box.centre[0]) < piece.size:
                under = [at for at, column in enumerate(columns) if rule.left < column.centre[0] < rule.right]
                if under and under[0]:
                    return under[0]
    return met[0]


def _is_ruled_between(upper: Box, lower: Box, across: list[Box]) -> bool:
    x = lower.centre[0]
    return any(
        upper.bottom - 1 < rule.centre[1] < lower.top + 1.5
        and rule.left < x < rule.right
        and rule.width > lower.width + 1
        for rule in across
    )


def _cells(pieces: list[Piece], columns: list[Box], across: list[Box]) -> list[_Cell]:
    """The lines of one cell are drawn in a row, but so are those of a table that is drawn column by column."""
    stacks: list[_Cell] = []
    for piece in pieces:
        column = _column_of(piece, columns, across)
        last = stacks[-1].lines[-1] if stacks else None
        is_next_line = last and last.is_above(piece, 1.7) and not _is_ruled_between(last.box, piece.box, across)
        if last and stacks[-1].column == column and (is_next_line or last.is_level_with(piece)):
            stacks[-1].lines.append(piece)
        else:
            stacks.append(_Cell([piece], column))
    line_of = {piece: at for at, line in enumerate(lines_of(pieces)) for piece in line}
    # A line on which a value stands, or a cell begins, is likely to be a row.
    starts = Counter(
        line_of[piece] for stack in stacks for piece in stack.lines if piece is stack.lines[0] or _is_number(piece.text)
    )
    cells = []
    for stack in stacks:
        others = [starts[line_of[one]] - (one is stack.lines[0] or _is_number(one.text)) for one in stack.lines]
        cells.append(_Cell(stack.lines[:1], stack.column))
        has_row = others[0] > 0
        for at, (above, piece) in enumerate(pairwise(stack.lines), 1):
            goes_on = above.text.endswith(_UNFINISHED) or _CONTINUATION.match(piece.text)
            is_under_subheading = (
                not stack.column and at == len(stack.lines) - 1 and not goes_on and line_of[stack.lines[0]] > 0
            )
            are_values = _is_number(above.text) and _is_number(piece.text) and not goes_on
            if not above.is_level_with(piece) and (are_values or (others[at] > 0 and (has_row or is_under_subheading))):
                cells.append(_Cell([piece], stack.column))
            else:
                cells[-1].lines.append(piece)
            has_row = has_row or others[at] > 0
    return cells


def _rows(cells: list[_Cell]) -> list[_Row]:
    """Cells of one line set the rows. A taller one joins the first row that it stands beside."""
    rows: list[_Row] = []
    crowd = Counter(round(cell.box.bottom) for cell in cells)
    for cell in sorted(cells, key=lambda cell: (len(cell.lines), -crowd[round(cell.box.bottom)], cell.box.top)):
        box = cell.box
        beside = [
            row
            for row in rows
            if row.box.shared_height(box) > 0.2 * cell.lines[0].size and cell.column not in row.cells
        ]
        beside = beside or [row for row in rows if row.box.shared_height(box) > 0.6 * cell.lines[0].size]
        if not beside:
            rows.append(_Row(box))
        min(beside or rows[-1:], key=lambda row: row.box.top).take(cell)
    for row in rows:
        row.box = around(cell.box for cell in row.cells.values())
    return sorted(rows, key=lambda row: min(cell.box.bottom for cell in row.cells.values()))


def _with_wrapped_lines_joined(rows: list[_Row], across: list[Box], size: float) -> list[_Row]:
    """For a table that is drawn line by line across its cells."""
    ruled = [any(_is_ruled_between(a.box, cell.box, across) for cell in b.cells.values()) for a, b in pairwise(rows)]
    usual_gap = median(b.box.top - a.box.bottom for a, b in pairwise(rows)) if ruled else 0
    has_rule_under_each_row = sum(ruled) >= max(3, len(ruled) / 2)
    kept = rows[:1]
    head_lines = ruled.index(True) + 1 if True in ruled[: min(_MOST_LINES_IN_A_HEAD, len(rows) // 2)] else 0
    for number, (row, is_ruled_off) in enumerate(zip(rows[1:], ruled, strict=True), 1):
        above = kept[-1]
        is_in_head = number < head_lines and all(
            sum(cell.box.shared_width(one.box) > 0 for one in row.cells.values()) == 1 for cell in above.cells.values()
        )
        gap = row.box.top - above.box.bottom
        pairs = [(above.cells[at].text, cell.text) for at, cell in row.cells.items() if at in above.cells]
        has_new_values = any(
            _is_number(lower) and not _CONTINUATION.match(lower) and any(map(str.isdigit, upper))
            for upper, lower in pairs
        )
        goes_on = [bool(upper.endswith(_UNFINISHED) or _CONTINUATION.match(lower)) for upper, lower in pairs]
        is_partial = len(pairs) == len(row.cells) and (len(row.cells) < len(above.cells) or len(kept) == 1)
        is_wrapped = (
            has_rule_under_each_row
            or is_in_head
            or (is_partial and gap < usual_gap - 0.15 * size)
            or (is_partial and all(goes_on) and (0 not in row.cells or len(kept) == 1))
        )
        if is_wrapped and not is_ruled_off and not has_new_values and gap < 0.6 * size:
            for cell in row.cells.values():
                above.take(cell)
            above.box = around([above.box, row.box])
        else:
            kept.append(row)
    return kept


def _is_ruled(across: list[Box], box: Box) -> bool:
    lengths: Counter[int] = Counter()
    for rule in across:
        lengths[round(rule.centre[1] / 2)] += round(max(0, rule.shared_width(box)))
    return sum(length > 0.8 * box.width for length in lengths.values()) >= 2


def _is_table(
    rows: list[_Row], columns: list[Box], box: Box, drawings: Drawings, *, has_caption: bool, is_ruled: bool
) -> bool:
    full = [row for row in rows if len(row.cells) > 1]
    if len(full) < 2:
        return False
    if has_caption:
        return True
    cells = [cell for row in full for cell in row.cells.values()]
    if any(
        box.holds(*one.centre)
        and one.width * one.height > 0.02 * box.width * box.height
        and not one.holds(box.left, box.top)
        for one in drawings.artwork
    ):
        return False
    spanning = sum(len(_columns_met(cell.lines[0], columns)) > 1 for cell in cells)
    is_regular = (
        len(full) > 0.6 * len(rows) and len(cells) > 0.45 * len(full) * len(columns) and spanning < 0.15 * len(cells)
    )
    has_words = any(sum(map(str.isalpha, cell.text)) > 2 for cell in cells)
    numbers = sum(_is_number(cell.text) for cell in cells)
    has_signs = sum("=" in cell.text or "\ufffd" in cell.text for cell in cells) > 0.1 * len(cells)
    is_convincing = is_ruled or (len(full) > 2 and (numbers > 0.2 * len(cells) or min(len(columns), len(full) - 1) > 2))
    return is_regular and has_words and is_convincing and not has_signs

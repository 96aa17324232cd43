"""Which pieces of a page are the cells of a table.

A table's cells are drawn one after another, and are not running text. So are a chart's labels and the parts of an
equation, which is why `table_grid` still has to find rows and columns in each candidate.
"""

from collections.abc import Iterator
from itertools import pairwise

from knowledge.extract.layout.boxes import Box, around
from knowledge.extract.layout.captions import caption_start
from knowledge.extract.layout.drawings import Drawings
from knowledge.extract.layout.pieces import Piece
from knowledge.extract.layout.table_grid import Table, lines_of, table_from

# In ems.
_WIDEST_ROW_GAP, _FARTHEST_CAPTION = 3.5, 6
_MOST_LINES_IN_A_CELL = 15
_MOST_PIECES = 5000

Stack = list[Piece]
"""Pieces that are drawn one below the other: a paragraph, or the lines of a cell."""


def find_tables(pieces: list[Piece], drawings: Drawings) -> Iterator[Table]:
    if len(pieces) > _MOST_PIECES:
        return
    stacks = _stacks(pieces)
    captions = [stack for stack in stacks if caption_start(stack[0].text)]
    taken = {piece for stack in captions for piece in stack}
    for box in _merged(list(_candidates(stacks)), [_box(stack) for stack in captions], pieces):
        inside = [piece for piece in pieces if piece not in taken and box.holds(*piece.box.centre)]
        cells = _trimmed(inside, drawings)
        if cells and (table := table_from(cells, drawings, has_caption=_has_caption(cells, captions))):
            taken.update(cells)
            yield table


def _box(pieces: Stack) -> Box:
    return around(piece.box for piece in pieces)


def _stacks(pieces: list[Piece]) -> list[Stack]:
    stacks: list[Stack] = []
    for at, piece in enumerate(pieces):
        if stacks and _continues(stacks[-1], piece, pieces[at + 1 : at + 2]):
            stacks[-1].append(piece)
        else:
            stacks.append([piece])
    return stacks


def _continues(stack: Stack, piece: Piece, following: list[Piece]) -> bool:
    last = stack[-1]
    if not last.is_above(piece, 1.75) or abs(last.size - piece.size) > 0.08 * last.size:
        return False
    if caption_start(piece.text) and not last.is_long:
        return False
    # The first cell under a paragraph or caption has its neighbour below that text too.
    if any(one.right > piece.right < one.left < last.right and one.baseline > last.baseline + 1 for one in following):
        return (
            not any(one.is_long or caption_start(one.text) for one in stack)
            or following[0].baseline > piece.baseline + piece.size
        )
    # A note under the last cell starts far to its left.
    return not (piece.is_long and piece.left < last.left - 4 * piece.size)


def _candidates(stacks: list[Stack]) -> Iterator[Box]:
    is_text = [any(piece.is_long for piece in stack) for stack in stacks]
    is_cell = [not one for one in is_text]
    for at, (left, right) in enumerate(pairwise(stacks)):
        if _stand_side_by_side(left, right) and not (is_text[at] and is_text[at + 1] and not is_cell[at]):
            is_cell[at] = is_cell[at + 1] = True
    box = None
    for stack, wanted in zip(stacks, is_cell, strict=True):
        own = _box(stack)
        wanted = wanted and not caption_start(stack[0].text)
        if box and not (wanted and -box.shared_height(own) < _WIDEST_ROW_GAP * stack[0].size):
            yield box
            box = None
        if wanted:
            box = around([box, own]) if box else own
    if box:
        yield box


def _stand_side_by_side(left: Stack, right: Stack) -> bool:
    one, other = _box(left), _box(right)
    is_aligned = (
        min(abs(one.top - other.top), abs(one.centre[1] - other.centre[1]), abs(one.bottom - other.bottom))
        < left[0].size
    )
    return other.left > one.right and is_aligned and max(len(left), len(right)) <= _MOST_LINES_IN_A_CELL


def _merged(boxes: list[Box], captions: list[Box], pieces: list[Piece]) -> list[Box]:
    """A table's head may be drawn apart from its body, and a long subheading parts its rows."""
    merged: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.top):
        for at, other in enumerate(merged):
            both = around([box, other])
            if (
                box.shared_width(other) < 0.6 * both.width
                and min(box.shared_width(other), box.shared_height(other)) <= 0
            ):
                continue
            between = Box(both.left, other.bottom, both.right, box.top)
            crossing = [piece for piece in pieces if between.holds(*piece.box.centre)]
            is_parted = len(crossing) > 1 or any(between.holds(*caption.centre) for caption in captions)
            if between.height < (_WIDEST_ROW_GAP * crossing[0].size if crossing else 12) and not is_parted:
                merged[at] = both
                break
        else:
            merged.append(box)
    return merged


def _trimmed(pieces: list[Piece], drawings: Drawings) -> list[Piece]:
    """Without the titles and notes at either end. A line that lies within the table's rules is none of them."""
    lines = lines_of(pieces)
    full = [at for at, line in enumerate(lines) if len(line) > 1]
    if not full:
        return []
    body = _box([piece for at in full for piece in lines[at]])
    edges = [rule.centre[1] for rule in drawings.across if rule.shared_width(body) > 0]
    edges += [y for frame in drawings.frames if frame.shared_width(body) > 0 for y in (frame.top, frame.bottom)]

    def belongs(piece: Piece, neighbour: Piece) -> bool:
        if piece.is_long and piece.left < body.left + 2 * piece.size and piece.box.width > body.width / 2:
            return False
        outward = piece.baseline - neighbour.baseline
        is_within_rules = any(
            0 < (y - piece.box.centre[1]) * (1 if outward > 0 else -1) < 2.5 * piece.size for y in edges
        )
        is_ruled_off = any(
            min(piece.baseline, neighbour.baseline) < y < max(piece.box.top, neighbour.box.top) + 1 for y in edges
        )
        is_close = abs(outward) < (1.3 if outward > 0 else 0.9) * piece.size
        return (is_within_rules and abs(outward) < 2.5 * piece.size) or (is_close and not is_ruled_off)

    first, last = full[0], full[-1]
    while first and belongs(lines[first - 1][0], lines[first][0]):
        first -= 1
    while last + 1 < len(lines) and belongs(lines[last + 1][0], lines[last][0]):
        last += 1
    kept = {piece for line in lines[first : last + 1] for piece in line}
    return [piece for piece in pieces if piece in kept]


def _has_caption(cells: list[Piece], captions: list[Stack]) -> bool:
    box = _box(cells)
    return any(
        (found := caption_start(stack[0].text)) and found["table"]
        for stack in captions
        if _box(stack).shared_width(box) > -4 * stack[0].size
        and -_box(stack).shared_height(box) < _FARTHEST_CAPTION * stack[0].size
    )

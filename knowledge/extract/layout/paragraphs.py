"""The lines outside tables, joined into paragraphs."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from knowledge.extract.layout.captions import caption_start
from knowledge.extract.layout.pieces import Piece, joined

SENTENCE_END = re.compile(r"[.!?:。．！？][)\]”’\"」]?(?:[⁰¹²³⁴-⁹]+|<sup>[^<]*</sup>|\[[\d,– -]+\])?$")


def paragraphs_of(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Each as its lines."""
    lines = _lines(pieces)
    drops = Counter(
        round((b.baseline - a.baseline) / a.size, 1) for a, b in pairwise(lines) if a.is_long and a.is_above(b, 3.2)
    )
    usual_drop = max(1.3, drops.most_common(1)[0][0]) if drops.total() > 3 else 1.5
    columns: list[list[Piece]] = []
    for line in lines:
        if columns and _is_next_line(columns[-1][-1], line, usual_drop):
            columns[-1].append(line)
        else:
            columns.append([line])
    paragraphs: list[list[Piece]] = []
    for column in columns:
        paragraphs.append(column[:1])
        for at in range(1, len(column)):
            if _begins_paragraph(column, at):
                paragraphs.append([])
            paragraphs[-1].append(column[at])
    return paragraphs


def _lines(pieces: Sequence[Piece]) -> list[Piece]:
    lines: list[list[Piece]] = []
    for piece in pieces:
        last = lines[-1][-1] if lines else None
        if (
            last
            and last.is_level_with(piece)
            and piece.left > last.right - piece.size
            and not (last.is_long and piece.is_long and piece.left > last.right + piece.size)
        ):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return [joined(line) for line in lines]


def _is_next_line(above: Piece, line: Piece, usual_drop: float) -> bool:
    return above.is_above(line, usual_drop + 0.3) and abs(above.size - line.size) < 0.08 * above.size


def _begins_paragraph(column: list[Piece], at: int) -> bool:
    above, line = column[at - 1], column[at]
    if above.text.endswith(("-", "\xad")) and line.text[:1].islower():
        return False
    near = column[max(0, at - 3) : at + 3]
    room = max(one.right for one in near) - above.right
    first_word = line.text.partition(" ")[0]
    needed = (
        line.size
        if not first_word.isascii() and " " not in line.text
        else line.box.width * len(first_word) / len(line.text)
    )
    is_centred = (
        abs(above.box.centre[0] - line.box.centre[0]) < 0.3 * line.size
        and abs(above.left - line.left) > 0.3 * line.size
    )
    is_short = room > needed + 2 * line.size and not is_centred
    if not SENTENCE_END.search(above.text):
        if line.text[:1].islower():
            return False
        is_item = line.starts_list_item and (not any(map(str.isalnum, first_word)) or column[0].starts_list_item)
        is_restyled = (above.is_bold != line.is_bold and (room > line.size or line.is_bold)) or (
            at == 1 and above.font not in ("", *line.fonts)
        )
        return is_short or is_item or (is_restyled and not caption_start(column[0].text))
    is_indented = 0.7 * line.size < line.left - above.left and not is_centred and not above.starts_list_item
    return (
        is_short
        or is_indented
        or line.starts_list_item
        or bool(caption_start(line.text))
        or (line.is_bold and not above.is_bold)
    )

"""Word-level differences between two texts, for people to read."""

import re
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from knowledge.text.tokens import CJK

_WORD = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:\.\d+)*|\s+|.", re.DOTALL)
_LINE = re.compile(r".*\n|.+")
_CONTEXT = 200
_MOST_COMPARED = 20_000


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added", "skipped"]
    text: str


def word_diff(old: str, new: str) -> list[Piece]:
    """Lines first, then the words within changed lines, which keeps long notes quick."""
    pieces = []
    for is_same, old_lines, new_lines in _runs(_LINE.findall(old), _LINE.findall(new)):
        if is_same:
            pieces += _shortened(old_lines)
            continue
        for is_same_words, removed, added in _runs(_WORD.findall(old_lines), _WORD.findall(new_lines)):
            pieces += [Piece("same", added)] if is_same_words else [Piece("removed", removed), Piece("added", added)]
    return [piece for piece in pieces if piece.text]


def _runs(old: list[str], new: list[str]) -> list[tuple[bool, str, str]]:
    if min(len(old), len(new)) > _MOST_COMPARED:
        return [(old == new, "".join(old), "".join(new))]
    runs: list[tuple[bool, str, str]] = []
    for step in Indel.opcodes(old, new):
        run = (
            step.tag == "equal",
            "".join(old[step.src_start : step.src_end]),
            "".join(new[step.dest_start : step.dest_end]),
        )
        if runs and not run[0] and not runs[-1][0]:
            _, removed, added = runs.pop()
            run = (False, removed + run[1], added + run[2])
        runs.append(run)
    return runs


def _shortened(text: str) -> list[Piece]:
    if len(text) <= 3 * _CONTEXT:
        return [Piece("same", text)]
    return [Piece("same", text[:_CONTEXT]), Piece("skipped", "…"), Piece("same", text[-_CONTEXT:])]

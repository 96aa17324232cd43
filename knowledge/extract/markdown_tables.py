"""A table as every reader writes it."""

from collections.abc import Sequence

from knowledge.text.folding import one_line

MOST_SPANNED = 100
"""Columns or rows of one cell. A file can claim millions."""


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the head. Short rows are filled with blank cells."""
    width = max(map(len, rows), default=0)
    cells = [[*(one_line(cell).replace("|", "\\|") for cell in row), *[""] * (width - len(row))] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([*lines[:1], "|" + "---|" * width, *lines[1:]]) if width else ""

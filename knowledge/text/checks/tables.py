"""The figures in a source's Markdown tables, each with its row and column."""

from collections.abc import Iterator
from dataclasses import dataclass

from knowledge.text.checks.reading import Reading, Span, reading_of
from knowledge.text.checks.words import words_of
from knowledge.text.patterns import compile_later
from knowledge.text.quantities import Quantity
from knowledge.text.source_cache import SourceCache

_TABLE = compile_later(r"(?m)^[^|\n]*+\|.*+\n[ \t>|:]*+-[ \t|:-]*+\r?\n(?:[^|\n]*+\|.*+(?:\n|$))++")
_LINE = compile_later(r"[^\r\n]+")
_CELL = compile_later(r"(?:\\.|[^|\\])+|(?<=\|)(?=\|)")
_LETTERS = compile_later(r"[^\W\d_]")


@dataclass(frozen=True)
class Cell:
    figure: Quantity
    table: int
    names: tuple[frozenset[str], ...]
    """Of its row. Any one of them may be used alone."""
    column: frozenset[str]
    wording: str
    """Its row's name, its column's name and its text."""
    is_label: bool
    """It stands in a header, or in the cell that names its row."""

    @property
    def row(self) -> frozenset[str]:
        return frozenset().union(*self.names)

    def row_in(self, words: frozenset[str]) -> frozenset[str]:
        """Its row's name, as a sentence with these words would have it."""
        return frozenset().union(*(name for name in self.names if name <= words)) or self.row


def _cells(text: str) -> dict[int, list[Cell]]:
    reading = reading_of(text)
    cells: dict[int, list[Cell]] = {}
    for table in _TABLE.finditer(text) if "|" in text else ():
        for cell in _cells_of(reading, table.span()):
            cells.setdefault(cell.figure.start, []).append(cell)
    return cells


def _cells_of(reading: Reading, table: Span) -> Iterator[Cell]:
    text = reading.written
    lines = [line.span() for line in _LINE.finditer(text, *table)]
    rows = [_spans(text, line) for line in lines]
    header, names = [text[slice(*span)].strip() for span in rows[0]], [""]
    for position, row in enumerate(rows):
        texts = [text[slice(*span)].strip() for span in row]
        if position > 1 and texts:
            # A row is named by its first cell and the words beside that. An empty first cell repeats the one above.
            worded = next((at for at, one in enumerate(texts) if at and not _LETTERS.match(one.lstrip("*"))), 1)
            names = [texts[0] or names[0], *texts[1:worded]]
        for at, span in enumerate(row):
            column = header[at] if at < len(header) else ""
            for figure in reading.figures_in(span):
                wording = f"{' '.join(names)}, {column}: {texts[at]}"
                is_label = not position or at < len(names)
                yield Cell(figure, table[0], tuple(map(words_of, names)), words_of(column), wording, is_label)


def _spans(text: str, line: Span) -> list[Span]:
    start = line[0] + len(text[slice(*line)]) - len(text[slice(*line)].lstrip(" >"))
    return [cell.span() for cell in _CELL.finditer(text, start, line[0] + len(text[slice(*line)].rstrip()))]


cells_of = SourceCache(_cells)
"""By the offsets of their figures."""

"""The tables of a sheet, of a delimited text and of a Markdown text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, zip_longest

import numpy as np

from knowledge.messages import first_of, say
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, one_line
from knowledge.text.tables import cells as cell
from knowledge.text.tables.columns import ColumnReader, decimal_marks, name_and_unit
from knowledge.text.tables.finding import Block, cut, find_blocks, without_summaries
from knowledge.text.tables.table import Column, Layout, Table, known_unit

MOST_CELLS = 20_000_000
MOST_COLUMNS = 5000
MOST_TABLES = 500
SPACES, WIDE_SPACES, NO_SEPARATOR = " ", "  ", "\n"
SECTION = "section"

_SAMPLE_CHARACTERS = 200_000
_ROWS_AT_ONCE = 20_000
_RANGE = re.compile(
    r"(?:'?(?P<sheet>.+?)'?!)?(?P<left>[A-Z]{1,3})(?P<top>[1-9]\d{0,7}):(?P<right>[A-Z]{1,3})(?P<end>\d{0,8})"
)
_WORD_AND_UNIT = re.compile(r'"[^"]*"|\S+(?: [(\[][^()\[\]]{1,24}[)\]](?!\S))?')
_SENTENCE = re.compile(r"(?m)(?:[^\W\d]+,? ){6,}\w+[.!?](?: |$)|[ぁ-ん]。|^(?:#{1,6} \w.*\n\n|[-*] \w|\|.*\|$)")


def numbered(tables: Iterable[Table]) -> list[Table]:
    found: list[Table] = []
    for table in tables:
        found.append(replace(table, number=len(found) + 1))
        if len(found) > MOST_TABLES or sum(len(one.rows) * len(one.columns) for one in found) > MOST_CELLS:
            raise too_large()
    return found


def too_large() -> Refusal:
    return Refusal(
        "TOO_LARGE",
        say(
            "A file's tables are read up to {cells:,} cells, {columns:,} columns and {tables} tables. Split it.",
            cells=MOST_CELLS,
            columns=MOST_COLUMNS,
            tables=MOST_TABLES,
        ),
    )


def tables_in_sheet(rows: Sequence[str], sheet: str, layout: Layout, *, is_declared: bool = True) -> Iterator[Table]:
    widths = [row.count(cell.BETWEEN_CELLS) + 1 for row in rows]
    if sum(widths) > MOST_CELLS or max(widths, default=0) > MOST_COLUMNS:
        raise too_large()
    blocks = _given_blocks(rows, sheet, layout) if layout.ranges else find_blocks(rows, is_declared=is_declared)
    for block in blocks:
        own = rows if block.right is None else cut(rows, block.left, block.right)
        yield replace(_table(own, block, layout), sheet=sheet and f"sheet {sheet}")


def read_range(written: str) -> re.Match[str]:
    sheet, mark, cells = written.strip().rpartition("!")
    if not (found := _RANGE.fullmatch(sheet + mark + cells.upper().replace("$", ""))):
        raise Refusal(
            "INVALID_ARGUMENT",
            say("{text} is no range. Write A12:F90, A12:F or Sheet 2!A12:F90.", text=repr(clip(written, 60))),
        )
    return found


def _given_blocks(rows: Sequence[str], sheet: str, layout: Layout) -> Iterator[Block]:
    for found in map(read_range, layout.ranges):
        left, right = (
            int(sum((ord(one) - 64) * 26**at for at, one in enumerate(found[side][::-1]))) for side in ("left", "right")
        )
        span = range(int(found["top"]) - 1, min(int(found["end"] or len(rows)), len(rows)))
        own = cut([rows[at] for at in span], left - 1, right) if found["sheet"] in (None, sheet) else []
        if below := [at for at, row in list(zip(span, own, strict=False))[layout.head_rows :] if row]:
            yield Block(list(span[: layout.head_rows]), below, left=left - 1, right=right)


def _table(rows: Sequence[str], block: Block, layout: Layout, first_number: int = 1) -> Table:
    texts, heads = _columns(rows, block.rows), _heads([cell.cells_of(rows[at]) for at in block.head])
    numbers = np.array(block.rows, dtype=np.int64) + first_number
    reader = ColumnReader(numbers, set().union(*map(decimal_marks, texts)), layout)
    blank = cell.BETWEEN_CELLS * (len(numbers) - 1)
    pairs = enumerate(zip_longest(heads, texts, fillvalue=""))
    used = {at: (head, text or blank) for at, (head, text) in pairs if head or text.strip(cell.BETWEEN_CELLS)}
    named = [(head or f"column {cell.column_letters(block.left + at)}", text) for at, (head, text) in used.items()]
    if block.sections:
        starts = sorted({block.rows[0], *block.sections})
        names = [block.sections.get(start) or f"part {at + 1}" for at, start in enumerate(starts)]
        parts = np.searchsorted(starts, block.rows, side="right") - 1
        named.append((SECTION, cell.BETWEEN_CELLS.join(names[part] for part in parts)))
    columns = _distinct([reader.read(head, text) for head, text in _with_clock_joined(named)])
    top, (first, *_, last) = min(block.head + block.rows[:1]), [block.left + at for at in [*used, max(used)]]
    above = next((rows[at] for at in range(top - 1, max(top - 3, -1), -1) if rows[at]), "").strip(cell.BETWEEN_CELLS)
    return Table(
        columns,
        numbers,
        caption="" if cell.BETWEEN_CELLS in above else clip(one_line(above), 200),
        cells=f"{cell.column_letters(first)}{top + 1}:{cell.column_letters(last)}{numbers[-1]}",
        remarks=[*_layout_remarks(block, [head for head, _ in used.values()], first_number), *reader.remarks],
    )


def _layout_remarks(block: Block, heads: list[str], first_number: int) -> Iterator[str]:
    if not block.head:
        yield say("No row of column names was found.")
    elif block.is_head_guessed:
        yield say("Row {row} holds numbers, and was taken for the column names.", row=block.head[0] + 1)
    elif not all(heads[1:]):
        yield say("Some columns have no name. Check that the names stand above the right values.")
    if block.skipped:
        skipped = first_of([str(at + first_number) for at in sorted(block.skipped)], 8)
        yield say("These rows are totals or do not fit, and were left out: {rows}.", rows=skipped)
    if doubted := first_of([str(at + first_number) for at in block.doubted if at not in block.skipped], 8):
        yield say(
            "Check whether these rows belong to it: {rows}. It ends at row {last}.",
            rows=doubted,
            last=block.rows[-1] + first_number,
        )


def _columns(rows: Sequence[str], positions: Sequence[int]) -> list[str]:
    """Each column's cells, joined. A few rows at a time, since a string for every cell would take gigabytes."""
    width = max(rows[at].count(cell.BETWEEN_CELLS) for at in positions) + 1
    if width * len(positions) > MOST_CELLS:
        raise too_large()
    parts: list[list[str]] = [[] for _ in range(width)]
    for start in range(0, len(positions), _ROWS_AT_ONCE):
        split = [[""] * width, *(cell.cells_of(rows[at]) for at in positions[start : start + _ROWS_AT_ONCE])]
        for part, texts in zip(parts, zip_longest(*split, fillvalue=""), strict=True):
            part.append(cell.BETWEEN_CELLS.join(texts[1:]))
    return [cell.BETWEEN_CELLS.join(part) for part in parts]


def _heads(rows: list[list[str]]) -> list[str]:
    width = max(map(len, rows), default=0)
    rows = [[*row, *[""] * (width - len(row))] for row in rows]
    names = [name for name in rows[1] if name] if rows[1:] else []
    if len(set(names)) < len(names) and not all(map(known_unit, names)):
        # A name over a group of columns is written once, in a merged cell.
        spread = list(accumulate(rows[0], _unless_blank))
        rows[0] = [
            own or (name if names.count(below) > 1 else "")
            for own, name, below in zip(rows[0], spread, rows[1], strict=True)
        ]
    heads = []
    for first, *rest in zip(*rows, strict=True):
        parts = [
            f"({part})" if first and known_unit(part) else part for part in rest if cell.kind_of(part) != cell.MISSING
        ]
        heads.append(one_line(" ".join([first, *(part for part in parts if not first.endswith(part))])))
    return [re.sub(r"^# ?(?=\w)", "", heads[0]), *heads[1:]] if heads else []


def _unless_blank(before: str, name: str) -> str:
    return name or before


def _with_clock_joined(named: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A column of dates takes in the times of day beside it."""
    for (head, text), (_, beside) in zip_longest(named, named[1:], fillvalue=("", "")):
        date, clock = (one[:80].partition(cell.BETWEEN_CELLS)[0] for one in (text, beside))
        if (found := cell.date_parts(date)) and not found["h"] and cell.is_clock(clock):
            pairs = zip(cell.cells_of(text), cell.cells_of(beside), strict=True)
            text = cell.BETWEEN_CELLS.join(f"{day} {time}" if cell.is_clock(time) else day for day, time in pairs)
        yield head, text


def _distinct(columns: list[Column]) -> list[Column]:
    names = [column.name for column in columns]
    taken: dict[str, Column] = {}
    for column in columns:
        name = base = column.title if names.count(column.name) > 1 else column.name
        count = 1
        while name in taken:
            name = f"{base} {(count := count + 1)}"
        taken[name] = replace(column, name=name)
    return list(taken.values())


def tables_in_text(text: str, layout: Layout, *, is_declared: bool) -> list[Table]:
    if declared := re.match(r'"?sep=(.)"?\n', text):
        layout, text = replace(layout, separator=layout.separator or declared[1]), text[declared.end() - 1 :]
    if not (separator := layout.separator or _separator(text, is_declared)):
        return []
    layout = replace(layout, separator=separator)
    return numbered(tables_in_sheet(_rows(text, separator), "", layout, is_declared=is_declared))


def _rows(text: str, separator: str) -> list[str]:
    if separator == NO_SEPARATOR:
        return [cell.as_row([line.strip('"')]) for line in text.split("\n")]
    if separator in (SPACES, WIDE_SPACES):
        lines = (line.strip().removeprefix("#").strip() for line in text.split("\n"))
        split = _WORD_AND_UNIT.findall if separator == SPACES else re.compile(r"\s{2,}|\t").split
        return [cell.as_row(word.strip('"') for word in split(line)) for line in lines]
    lines = (line[0] for line in re.finditer(r"[^\n]*\n?", text))
    try:
        return [cell.as_row(row) for row in csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)]
    except csv.Error:
        # A stray quotation mark would swallow the lines below it.
        return [cell.as_row(_fields(line, separator)) for line in text.split("\n")]


def _fields(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader(io.StringIO(line), delimiter=separator, strict=True), [])
    except csv.Error:
        return line.split(separator)


def _separator(text: str, is_declared: bool) -> str:
    sample = text if len(text) <= _SAMPLE_CHARACTERS else text[:_SAMPLE_CHARACTERS].rpartition("\n")[0]
    scores = {one: _score(sample, one, is_declared) for one in "\t;,|" if one in sample}
    if max(scores.values(), default=0) < len(sample) / 3:
        others = [WIDE_SPACES, SPACES, *[NO_SEPARATOR] * is_declared]
        scores |= {one: _score(sample, one, is_declared and one == NO_SEPARATOR) * 0.7 for one in others}
    elif is_declared:
        scores[NO_SEPARATOR] = _score(sample, NO_SEPARATOR, is_declared) * 0.7
    return max(scores, key=lambda one: scores[one]) if any(scores.values()) else ""


def _score(sample: str, separator: str, is_declared: bool) -> float:
    """The characters that it turns into values under a name. Words count for little, and only in several columns."""
    rows, score = _rows(sample, separator), 0.0
    if max(row.count(cell.BETWEEN_CELLS) for row in rows or [""]) > MOST_COLUMNS:
        raise too_large()
    for block in find_blocks(rows, is_declared=is_declared):
        named = max((len(cell.kinds_of(rows[at])) for at in block.head), default=0)
        if (named == 1 and separator != NO_SEPARATOR) or (not is_declared and len(block.rows) < 2):
            continue
        for at in block.rows:
            texts = cell.cells_of(rows[at])[block.left : block.right]
            for column, (text, kind) in enumerate(zip(texts, cell.kinds_of(rows[at])[block.left :], strict=False)):
                weight = len(text) + 1 if kind in cell.VALUES else 0.5 if named > 1 else 0.01
                score += weight * (1 if column + block.left < named else 0.5)
    return score


def is_plainly_data(text: str) -> bool:
    """Whether a `.txt` is an instrument's file, and no note that happens to hold a table."""
    sample = text[:_SAMPLE_CHARACTERS]
    if 8 * len(re.findall(r"\d", sample)) < len(sample) - sample.count(" ") or sample.startswith("---\n"):
        return False
    try:
        tables = tables_in_text(sample, Layout(), is_declared=False)
    except Refusal:
        return True
    lines = sample.split("\n")
    measured = [one for one in tables if len(one.rows) > 2 and sum(column.type != "text" for column in one.columns) > 1]
    share = sum(len(lines[row - 1]) + 1 for table in measured for row in table.rows) / max(1, len(sample))
    return share > (0.9 if _SENTENCE.search(sample) else 0.25)


def table_of_cells(rows: Sequence[Sequence[str]]) -> Table:
    """For a table whose head is known to be its first row."""
    texts = [cell.as_row(row) for row in rows]
    has_units = len(rows) > 2 and any(rows[1]) and all(not one or name_and_unit(f"x {one}")[1] for one in rows[1])
    head = [0, 1] if has_units else [0]
    table = _table(texts, without_summaries(texts, Block(head, list(range(len(head), len(rows))))), Layout(), 0)
    return replace(table, cells="", caption="")

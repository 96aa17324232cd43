"""Excel and OpenDocument workbooks, and the tables of text files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError

from knowledge.extract.formats import OLE_SIGNATURE
from knowledge.extract.result import Cause, Extracted, ExtractionError, PageText, unpaged
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.number_styles import has_both_readings
from knowledge.text.tables.cells import BETWEEN_CELLS, NUMBER, as_row, cells_of, kind_of, kinds_of
from knowledge.text.tables.reading import MOST_CELLS, numbered, tables_in_sheet, tables_in_text, too_large
from knowledge.text.tables.table import Layout, Table, pack

SEARCHED_CHARACTERS = 5_000_000
"""Of a file that is mostly a table. Indexing more numbers would take minutes, and find nothing."""


def read_workbook(path: Path, layout: Layout) -> Extracted:
    try:
        sheets = dict(_sheets(path))
    except Refusal as refusal:
        raise ExtractionError(Cause.TOO_LARGE, refusal.message) from refusal
    except PasswordError as error:
        raise ExtractionError(
            Cause.LOCKED, "The file is locked with a password; add a copy saved without one."
        ) from error
    texts = (
        "\n".join([f"## {name}", "", *rows]).replace(BETWEEN_CELLS, "\t").rstrip() for name, rows in sheets.items()
    )
    return _with_tables(
        unpaged("\n\n".join(texts), "calamine"),
        lambda: numbered(table for name, rows in sheets.items() for table in tables_in_sheet(rows, name, layout)),
    )


def with_text_tables(extracted: Extracted, layout: Layout, *, is_declared: bool) -> Extracted:
    return _with_tables(extracted, lambda: tables_in_text(extracted.pages[0].text, layout, is_declared=is_declared))


def _with_tables(extracted: Extracted, read: Callable[[], list[Table]]) -> Extracted:
    try:
        tables = read()
    except Refusal as refusal:
        return replace(extracted, remarks=(*extracted.remarks, refusal.message))
    text = extracted.pages[0].text
    if len(text) > SEARCHED_CHARACTERS and 2 * sum(len(table.rows) for table in tables) > text.count("\n"):
        text = text[:SEARCHED_CHARACTERS].rpartition("\n")[0]
        remark = say(
            "Its first {count:,} lines are kept as text. Its tables have every row.", count=text.count("\n") + 1
        )
        extracted = replace(
            extracted, pages=(PageText(None, "", text),), remarks=(*extracted.remarks, remark), is_cut=True
        )
    return replace(extracted, tables=pack(tables) if tables else b"")


def _sheets(path: Path) -> Iterator[tuple[str, list[str]]]:
    with path.open("rb") as file:
        if file.read(len(OLE_SIGNATURE)) != OLE_SIGNATURE:
            from knowledge.extract.office import open_package

            with open_package(path):
                pass  # It refuses a file that unpacks to too much.
        file.seek(0)
        tells_merges = b"opendocument" not in file.read(100)
        file.seek(0)
        workbook, cells = CalamineWorkbook.from_filelike(file), 0
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=tells_merges)
            if (cells := cells + sheet.height * sheet.width) > MOST_CELLS:
                raise too_large()
            if sheet.start:
                yield (
                    name,
                    _spread_down(_rows(sheet, sheet.start[1]), sheet.merged_cell_ranges or [] if tells_merges else []),
                )


def _rows(sheet: CalamineSheet, left: int) -> list[str]:
    """The library leaves out the empty columns at the left, though not the empty rows at the top."""
    return [as_row([*[""] * left, *map(_text, row)]) for row in sheet.iter_rows(preserve_errors=True)]


def _spread_down(rows: list[str], merged: Sequence[tuple[tuple[int, int], tuple[int, int]]]) -> list[str]:
    """A name that is merged over rows of numbers holds for each. A merged number would then count several times."""
    for (top, left), (bottom, _) in merged:
        name = "".join(cells_of(rows[top])[left : left + 1]) if top < len(rows) else ""
        for at in range(top + 1, min(bottom + 1, len(rows))) if name and kind_of(name) != NUMBER else ():
            if NUMBER in kinds_of(rows[at]):
                cells = [*cells_of(rows[at]), *[""] * left]
                rows[at] = as_row([*cells[:left], name, *cells[left + 1 :]])
    return rows


def _text(value: object) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # A further zero keeps 1.234 from being taken for a thousand and more.
        return f"{text}0" if has_both_readings(text.lstrip("-")) else text
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.12g} s"
    return str(getattr(value, "value", value))

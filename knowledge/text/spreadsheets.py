"""CSV that a spreadsheet opens as it is, with no cell read as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def as_csv(rows: Iterable[Sequence[str | float | None]]) -> str:
    """It begins with a BOM, without which Excel misreads UTF-8. Numbers given as numbers keep their sign."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return f"\ufeff{text.getvalue()}"

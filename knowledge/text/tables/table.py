"""A table with typed columns, and how it is packed for storage."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from knowledge.messages import as_json, first_of, from_json, say
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold
from knowledge.text.quantities import whole_unit
from knowledge.text.units import Unit

Numbers = NDArray[np.float64]
Positions = NDArray[np.int64]
ColumnType = Literal["number", "time", "text"]

ROW = "row"
"""Every table can be asked for this, as if it were a column."""
EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 (instruments seldom say their time zone)


def known_unit(written: str) -> Unit:
    """Sorption instruments write the gas's reference state into the unit."""
    return whole_unit(re.sub(r" ?\(?STP\)?", "", written))


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers, microseconds since 1970, or positions in the sorted `words`. NaN is an empty cell."""

    name: str
    unit: str
    type: ColumnType
    values: Numbers
    words: Sequence[str] = ()
    is_utc: bool = False
    """Its times had an offset. Other times are as the instrument's clock showed them."""

    @classmethod
    def of_words(cls, name: str, texts: Sequence[str]) -> "Column":
        words = sorted(set(texts) - {""})
        codes = {word: float(at) for at, word in enumerate(words)} | {"": np.nan}
        return cls(name, "", "text", np.array([codes[text] for text in texts], float), words)

    @property
    def title(self) -> str:
        return (
            f"{self.name} ({self.unit})"
            if self.unit and self.unit != self.name and f"({self.unit})" not in self.name
            else self.name
        )

    @property
    def is_difference(self) -> bool:
        """One of 5 °C is 5 K."""
        return bool(re.match(r"(?i:std\(|(?:\w+\()?(?:[Δ∆]|delta))|(?:\w+\()?dT\b", self.name))

    def cell(self, value: float) -> str | float | None:
        if np.isnan(value):
            return None
        if self.type == "time":
            moment = (EPOCH + timedelta(microseconds=int(value))).isoformat(" ")
            return f"{moment}Z" if self.is_utc else moment.removesuffix(" 00:00:00")
        return self.words[int(value)] if self.type == "text" else float(value)

    def shown(self, value: float) -> str:
        cell = self.cell(value)
        return f"{cell:.{15 if cell.is_integer() else 12}g}" if isinstance(cell, float) else cell or ""

    def at(self, positions: Positions) -> "Column":
        return replace(self, values=self.values[positions])


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` are numbered as a spreadsheet shows the file, and from 1 in a note or paper."""

    columns: Sequence[Column]
    rows: Positions
    sheet: str = ""
    caption: str = ""
    cells: str = ""
    """Its range with the head, such as A12:F90."""
    remarks: Sequence[str] = field(default_factory=tuple)
    number: int = 1
    dropped: Sequence[str] = ()
    """Names that must not be taken for the start of another column's."""

    @property
    def place(self) -> str:
        return ", ".join(filter(None, [f"table {self.number}", self.sheet]))

    def find(self, name: str) -> Column | None:
        """By its name, its name and unit, or `#3` for the third."""
        name = name.strip()
        for key in (str, fold):
            for column in self.columns:
                if key(name) in map(key, (column.name, column.title, f"{column.name}/{column.unit}")):
                    return column
        if re.fullmatch(r"#\d{1,4}", name) and 0 < int(name[1:]) <= len(self.columns):
            return self.columns[int(name[1:]) - 1]
        return Column(ROW, "", "number", self.rows.astype(float)) if name.lower() == ROW else None

    def column(self, name: str) -> Column:
        """The start of a name will do, if only one column has it."""
        begun = [one for one in self.columns if name.strip() and fold(one.name).startswith(fold(name.strip()))]
        begun = [] if fold(name.strip()) in map(fold, self.dropped) else begun
        if found := self.find(name) or (begun[0] if len(begun) == 1 else None):
            return found
        names = first_of([clip(one.name, 60) for one in self.columns], 40)
        raise Refusal(
            "INVALID_ARGUMENT",
            say("There is no column {name}. There are: {names}.", name=repr(clip(name, 60)), names=names),
        )


@dataclass(frozen=True)
class Layout:
    """What a person has said of a file. What is left empty is worked out."""

    separator: str = ""
    decimal_mark: str = ""
    date_order: str = ""
    """`day`, `month` or `year`: which comes first."""
    ranges: Sequence[str] = ()
    """Such as `A12:F90` or `Sheet 2!B3:D`."""
    head_rows: int = 1
    """Of each range."""
    units: dict[str, str] = field(default_factory=dict)
    """By column name."""


def pack(tables: Sequence[Table]) -> bytes:
    arrays: dict[str, Any] = {}
    described = []
    for table in tables:
        arrays[f"rows{table.number}"] = table.rows
        arrays[f"values{table.number}"] = np.array([column.values for column in table.columns])
        columns = [vars(column) | {"values": None} for column in table.columns]
        described.append(vars(table) | {"rows": None, "columns": columns, "remarks": [*map(as_json, table.remarks)]})
    np.savez(packed := io.BytesIO(), described=np.frombuffer(json.dumps(described).encode(), np.uint8), **arrays)
    return packed.getvalue()


def unpack(packed: bytes) -> list[Table]:
    if not packed:
        return []
    arrays, tables = np.load(io.BytesIO(packed), allow_pickle=False), []
    for table in json.loads(arrays["described"].tobytes()):
        pairs = zip(table["columns"], arrays[f"values{table['number']}"], strict=True)
        table["columns"] = [Column(**column | {"values": values}) for column, values in pairs]
        table["rows"], table["remarks"] = arrays[f"rows{table['number']}"], [*map(from_json, table["remarks"])]
        tables.append(Table(**table))
    return tables

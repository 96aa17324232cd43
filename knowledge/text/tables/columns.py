"""From a column's head and cells to its name, unit, type and values."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from knowledge.messages import say
from knowledge.text.folding import clip, one_line
from knowledge.text.number_styles import has_both_readings
from knowledge.text.tables import cells as cell
from knowledge.text.tables.table import Column, Layout, Numbers, Positions, known_unit
from knowledge.text.units import scale_of

_BRACKETED = re.compile(r"(.+?) ?(?:\(((?:[^()]|\([^()]*\)){1,24})\)|\[([^\[\]]{1,24})\])")
_UNIT_AFTER = re.compile(r" ?/ ?|, | in ")
_COUNTED_PER = re.compile(r"(?i)\b(?:cells|counts|cfu|copies|particles|events|spots|I?U) ?/")
_NARROW_BRACKETS = str.maketrans("（）［］", "()[]")
_NAMES_THINGS = re.compile(r"(?i)(?:\w+[ _])?(?:id|code|name)|sample|well|lot|batch|試料名?")
_SUFFIX = re.compile(r".+_([^_]{2,8}|[sKCgVh%])")
_NUMBERS = rf"(?:^|{cell.BETWEEN_CELLS})[-+−]?"
# A mark is a decimal one after a lone zero, before other than three digits, or after the other mark.
_SHOWS = {
    mark: re.compile(
        rf"{_NUMBERS}(?:0?[{mark}]\d|\d+[{mark}](?:\d\d?(?![\d.,])|\d{{4}}|\d+[eE])|\d{{4,}}[{mark}]\d"
        rf"|\d{{1,3}}[{other}]\d{{3}}(?:[{mark}]\d|[{other}]\d{{3}}(?!\d)))"
    )
    for mark, other in (".,", ",.")
}
_IS_A_NAME = re.compile(rf"(?:^|{cell.BETWEEN_CELLS})(?:0\d+|\d{{16,}})(?={cell.BETWEEN_CELLS}|$)")
_PLAIN = re.compile(rf"[-+\d.eE{cell.BETWEEN_CELLS}]*", re.ASCII)


def name_and_unit(head: str) -> tuple[str, str]:
    head = one_line(head).translate(_NARROW_BRACKETS)
    if known_unit(head) and "/" in head[1:] and len(head.partition("/")[0]) > 1:
        return head, head
    if bracketed := _BRACKETED.fullmatch(head):
        unit = bracketed[2] or bracketed[3]
        # Without a space before it, a bracket is as often part of a formula.
        if known_unit(unit) or head[bracketed.end(1)] == " " or (unit.isalpha() and bracketed[1][-1] != "/"):
            return bracketed[1].rstrip(" ,/"), unit
    if _COUNTED_PER.search(head):
        return head, ""
    for mark in _UNIT_AFTER.finditer(head, 1):
        if known_unit(head[mark.end() :]):
            return head[: mark.start()], head[mark.end() :]
    suffix = _SUFFIX.fullmatch(head)
    return head, suffix[1] if suffix and known_unit(suffix[1]) else ""


def decimal_marks(joined: str) -> set[str]:
    """Those that these cells show to be decimal marks."""
    return {mark for mark, shows in _SHOWS.items() if mark in joined and shows.search(joined)}


class ColumnReader:
    """For the columns of one table. `marks` are the decimal marks that the table shows."""

    def __init__(self, rows: Positions, marks: set[str], layout: Layout) -> None:
        self.rows, self.marks, self.layout = rows, marks, layout
        self.remarks: list[str] = []

    def read(self, head: str, joined: str) -> Column:
        texts, (name, unit) = cell.cells_of(joined), name_and_unit(head)
        shapes = Counter(cell.cells_of(cell.shape_of(joined)))
        kinds: Counter[str] = Counter()
        for shape, count in shapes.items():
            kinds[cell.TEXT if cell.is_clock(shape) else cell.kind_of(shape)] += count
        numbers, others = kinds[cell.NUMBER] + kinds[cell.AMOUNT], kinds[cell.TEXT]
        column, unit = None, self.layout.units.get(name, self.layout.units.get(f"{name} ({unit})", unit))
        # As numbers, the samples 1.1 and 1.10 would be one.
        if _NAMES_THINGS.fullmatch(name) and not unit and re.search("[.eE]", joined):
            numbers, others = 0, numbers + others
        if kinds[cell.TIME] > numbers + others:
            column = self._times(name, unit, texts)
        elif (numbers or not others) and numbers >= others + kinds[cell.TIME] and not _IS_A_NAME.search(joined):
            column = self._numbers(name, unit, joined, texts)
        if column is None:
            return Column.of_words(one_line(head), texts)
        self._note_unread(column, texts)
        if (
            column.unit == "%"
            and not self.layout.separator
            and "%" not in joined
            and 0 < np.nanmax(np.abs([0, *column.values[:1000]])) <= 1
        ):
            self.remarks.append(
                say("In {column}, no value is over 1. A cell that is shown as 12 percent holds 0.12.", column=name)
            )
        return column

    def _numbers(self, name: str, unit: str, joined: str, texts: list[str]) -> Column:
        marks = {self.layout.decimal_mark} if self.layout.decimal_mark else decimal_marks(joined)
        is_doubted = not marks and "." in joined and self.marks != {"."} and self.layout.separator == ";"
        if marks != {","} and (marks or self.marks != {","}) and not is_doubted and _PLAIN.fullmatch(joined):
            try:
                return Column(name, unit, "number", _finite(np.array([text or "nan" for text in texts], float)))
            except ValueError:
                pass  # A dash stands for a missing value.
        mark = self._decimal_mark(name, marks, texts)
        # Only the commonest unit is kept, so the cells are gone through twice and none is held.
        units = Counter(number[1] for text in texts[:10_000] if (number := cell.split_number(text)) and number[1])
        unit = unit or next(iter(units.most_common(1)), ("",))[0]
        return Column(name, unit, "number", _finite(np.array([_value(text, mark, unit) for text in texts])))

    def _decimal_mark(self, name: str, marks: set[str], texts: list[str]) -> str:
        if len(marks) == 1:
            return next(iter(marks))
        numbers = filter(None, map(cell.split_number, texts[:10_000]))
        unclear = next((digits for digits, _ in numbers if has_both_readings(digits.lstrip("+-"))), "")
        if not unclear or (self.marks != {","} and "." in unclear and self.layout.separator != ";"):
            return "."
        is_comma = self.marks == {","} or (self.marks != {"."} and self.layout.separator in (";", "\t"))
        mark = "," if is_comma else "."
        if self.marks != {mark} or mark not in unclear:
            self.remarks.append(
                say(
                    "In {column}, {written} could be read in two ways. It was read as {value:g}.",
                    column=clip(name, 60),
                    written=unclear,
                    value=_value(unclear, mark, ""),
                )
            )
        return mark

    def _times(self, name: str, unit: str, texts: list[str]) -> Column | None:
        order = self.layout.date_order or _date_order(texts)
        if not order:
            self.remarks.append(
                say("In {column}, nothing shows whether the day or the month is first, so it is text.", column=name)
            )
            return None
        first = next(filter(None, map(cell.date_parts, texts)))
        values = (cell.microseconds(found, order) if found else np.nan for found in map(cell.date_parts, texts))
        return Column(name, "", "time", np.fromiter(values, float), is_utc=bool(first["zone"]) or unit == "UTC")

    def _note_unread(self, column: Column, texts: list[str]) -> None:
        empty = np.flatnonzero(np.isnan(column.values))
        if unread := [at for at in empty if cell.kind_of(texts[at]) not in (cell.EMPTY, cell.MISSING)]:
            self.remarks.append(
                say(
                    'In {column}, cells such as "{text}" in row {row} hold no value and count as empty ({count:,} in'
                    " all).",
                    column=clip(column.name, 60),
                    text=clip(texts[unread[0]], 40),
                    row=int(self.rows[unread[0]]),
                    count=len(unread),
                )
            )


def _finite(values: Numbers) -> Numbers:
    return np.where(np.isfinite(values), values, np.nan)


def _value(text: str, mark: str, unit: str) -> float:
    if not (number := cell.split_number(text)):
        return np.nan
    digits, own_unit = number[0].replace(" ", "").replace("'", ""), number[1]
    written = re.findall("[.,]", digits)
    is_grouped = written[1:] and written[-1] == written[0]
    if is_grouped or (written and written[0] != mark and has_both_readings(digits.lstrip("+-"))):
        digits = digits.replace(written[0], "")
    elif written:
        digits = digits.replace("." if written[-1] == "," else ",", "").replace(",", ".")
    return float(converted(float(digits), own_unit, unit)) if own_unit else float(digits)


def converted(values: float | Numbers, unit: str, wanted: str, *, is_difference: bool = False) -> float | Numbers:
    """NaN if the one unit cannot be turned into the other."""
    if unit == wanted:
        return values
    units = [known_unit(unit), known_unit(wanted)]
    if not all(units) or (old := scale_of(units[0])).dimension != (new := scale_of(units[1])).dimension:
        return values * np.nan
    return (
        values if old == new else (values * old.factor + (0 if is_difference else old.offset - new.offset)) / new.factor
    )


def _date_order(texts: Sequence[str]) -> str:
    """Empty if the dates could be read in several ways."""
    dates = filter(None, map(cell.date_parts, {text[:10].split(" ")[0] for text in texts}))
    unclear = [one for one in dates if one["a"] and len(one["a"]) < 4 and one["b"].isdigit() and one["mark"] != "."]
    firsts, seconds, lasts = ({int(one[part]) for one in unclear} for part in "abc")
    if not unclear or max(seconds) > 12:
        return "month" if unclear else "day"
    # Of two ends with two digits each, the year is the one that changes less.
    if max(lasts) <= 31 and min(firsts) > 12 and len(firsts) <= len(lasts):
        return "year" if len(firsts) < len(lasts) else ""
    return "day" if max(firsts) > 12 or all(int(one["a"]) == int(one["b"]) for one in unclear) else ""

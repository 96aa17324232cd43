"""What a single cell holds."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from knowledge.text.quantities import narrowed, whole_unit
from knowledge.text.tables.table import EPOCH

BETWEEN_CELLS = "\x1f"
"""A row is kept as one string, which takes a fifth of the memory of a list."""
EMPTY, MISSING, NUMBER, AMOUNT, TIME, TEXT = " ", "-", "n", "a", "d", "t"
VALUES = NUMBER + AMOUNT + TIME

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DIGITS = r"(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?|\d+[.,]?\d*|[.,]\d+)"  # noqa: E501
_NUMBER = re.compile(rf"([-+]?{_DIGITS}(?:[eE][-+]?\d{{1,3}})?)(?![\d.,:])(?:\(\d\d?\)| ?(?:±|\+/-) ?[\d.,]+)? ?(.*)")
_MISSING = re.compile(r"[-–—.?*_]{1,12}|#-?\d|#[A-Z/\d]+[!?]?|n/?a|n\.[ad]\.?|nan|null|none|nd", re.IGNORECASE)
_CLOCK = r"(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?"
_MOMENT = re.compile(
    r"(?:(?P<a>\d{4}|\d\d?)(?P<mark>[-./ 年])(?P<b>\d\d?|[a-z]{3,9})(?:(?P=mark)|月)(?P<c>\d{4}|\d\d?)日?"
    r"|(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4}))"
    rf"(?:(?:T|,? +){_CLOCK} ?(?P<zone>Z|UTC|[-+]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)
is_clock = re.compile(_CLOCK, re.IGNORECASE).fullmatch
_SAME_SHAPE = str.maketrans("023456789", "111111111")
_LONGEST_VALUE = 60


def as_row(cells: Iterable[str]) -> str:
    return BETWEEN_CELLS.join([cell.strip().replace(BETWEEN_CELLS, " ") for cell in cells]).rstrip(BETWEEN_CELLS)


def cells_of(row: str) -> list[str]:
    return row.split(BETWEEN_CELLS)


def shape_of(text: str) -> str:
    """With all digits alike. A million cells have a few dozen shapes, so each is looked at once."""
    return text.translate(_SAME_SHAPE)


def kinds_of(row: str) -> str:
    """A letter for each cell."""
    return _kinds(shape_of(row))


@lru_cache(maxsize=4096)
def _kinds(shape: str) -> str:
    return "".join(map(kind_of, cells_of(shape))).rstrip(EMPTY)


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> str:
    # Reports rule their columns with bars.
    if cell in ("", "|") or len(cell) > _LONGEST_VALUE:
        return TEXT if cell[1:] else EMPTY
    if _MISSING.fullmatch(cell):
        return MISSING
    if is_clock(cell) or date_parts(cell):
        return TIME
    number = split_number(cell)
    return TEXT if not number else AMOUNT if number[1] else NUMBER


def split_number(cell: str) -> tuple[str, str] | None:
    """Its digits and its unit. An uncertainty is passed over."""
    found = _NUMBER.fullmatch(narrowed(cell))
    # `1A` and `2d` are more often names than amounts.
    if not found or (found[2] and (not whole_unit(found[2]) or re.fullmatch(r"\d+[A-JL-UX-Zd]", cell))):
        return None
    return found[1], found[2]


def date_parts(cell: str) -> re.Match[str] | None:
    found = _MOMENT.fullmatch(cell)
    if not found:
        return None
    month = found["month"] or found["b"]
    if not month.isdigit():
        return found if month[:3].lower() in _MONTHS else None
    # Neither `1.2.3` nor `12 5 30` is a date.
    has_year = len(found["a"]) == 4 or len(found["c"]) == 4 or (len(found["c"]) == 2 and found["mark"] in "/.")
    return found if has_year and found["mark"] != " " else None


def microseconds(found: re.Match[str], order: str) -> float:
    """NaN for a day that no calendar has. `order` says whether the day or the month is written first."""
    if found["month"]:
        year, month, day = found["year"], found["month"], found["day"]
    elif len(found["a"]) == 4 or (order == "year" and len(found["c"]) < 4):
        year, month, day = found.group("a", "b", "c")
    else:
        year, month, day = found.group("c", *("ab" if order == "month" and found["b"].isdigit() else "ba"))
    try:
        whole_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        seconds = (datetime(whole_year, number, int(day)) - EPOCH).total_seconds()  # noqa: DTZ001
    except ValueError:
        return float("nan")
    hour = int(found["h"] or 0)
    hour = hour % 12 + 12 * (found["half"].lower() == "p") if found["half"] else hour
    seconds += 3600 * hour + 60 * int(found["m"] or 0)
    if (zone := found["zone"]) and zone[0] in "+-":
        seconds -= int(zone[0] + "1") * (3600 * int(zone[1:3]) + 60 * int(zone[-2:]))
    return seconds * 1e6 + round(float((found["s"] or "0").replace(",", ".")) * 1e6)


def column_letters(position: int) -> str:
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(65 + position % 26)

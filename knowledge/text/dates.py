"""Dates as people write them in front matter and file names."""

import re
import unicodedata
from datetime import datetime, tzinfo

from knowledge.text.patterns import compile_later

DATE_KEYS = (
    *("date", "created", "date created", "date_created", "date-created", "datecreated", "created_at", "created-at"),
    *("created at", "createdat", "created on", "created time", "created date", "creation date", "creation_date"),
    *("日付", "実験日", "作成日", "作成日時"),
)
"""The fields that date a note, in order of preference."""

_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:[-_./年 ](\d\d?)[-_./月 ](\d\d?)(?!\d)|(\d\d)(\d\d)(?:\d{4}|\d{6})?(?![\da-zA-SU-Z]))"
)
_CLOCK = re.compile(
    r"日?(?: ?\(.\))?(?:,| at)?[ T]+(\d\d?):(\d\d)(?::[\d.]+)? ?([AP]M)? ?(Z\b|UTC|[+-](?:0\d|1[0-4]):?[0-5]\d)?",
    re.IGNORECASE,
)
_DAY_FIRST_OR_SECOND = re.compile(r"(?<![\d.])(\d\d?)([-./_])(\d\d?)\2(\d{4})(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_SPELLED_OUT = compile_later(
    rf"(?<![a-z\d])(?:{_DAY}\.?[ _-]?(?:of )?({_MONTH})\.?|({_MONTH})\.?[ _-]?{_DAY}(?!\d)),?[ _-]?(\d{{4}})(?!\d)",
    re.IGNORECASE,
)
_YEAR_THEN_MONTH = compile_later(rf"(?<!\d)(\d{{4}})[ _-]({_MONTH})[ _-](\d\d?)(?!\d)", re.IGNORECASE)
_SINCE_1970 = re.compile(r"(1\d{9})(?:\d{3})?")
_FOLDERS_BY_DATE = re.compile(r"(?:^|/)(\d{4})/(\d\d)(?:[ -][^/]*)?/(\d\d)(?:/[^/]*|\.\w+)$")
_YEARS = range(1000, 9000)


def read_date(text: str, zone: tzinfo) -> datetime | None:
    """The moment that `text` names; one without an offset is in `zone`. `01/02/2026` is ambiguous and gives None."""
    text = unicodedata.normalize("NFKC", text).strip().strip("[]")
    if seconds := _SINCE_1970.fullmatch(text):
        return datetime.fromtimestamp(int(seconds[1]), zone)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return date_in_name(text, zone)
    if moment.year not in _YEARS:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def date_within(text: str, zone: tzinfo) -> datetime | None:
    """The first year-month-day in a longer text, such as a file name."""
    text = unicodedata.normalize("NFKC", text)
    for match in _YEAR_FIRST.finditer(text):
        day = [int(number) for number in match.groups() if number is not None]
        hour, minute, own_zone = _time_of_day(_CLOCK.match(text, match.end()))
        if moment := _moment([*day, hour, minute], own_zone or zone):
            return moment
    return None


def date_in_name(text: str, zone: tzinfo) -> datetime | None:
    """The same, or failing that a date in any other order that can be read in only one way."""
    text = unicodedata.normalize("NFKC", text)
    return date_within(text, zone) or _year_last(text, zone)


def date_in_path(path: str, zone: tzinfo) -> datetime | None:
    """As in `2026/03/18.md` or `2026-03-18/notes.md`."""
    if folders := _FOLDERS_BY_DATE.search(path):
        return _moment([*map(int, folders.groups()), 0, 0], zone)
    return date_within(path.rpartition("/")[0].rpartition("/")[2], zone)


def logseq_day(day: datetime) -> str:
    """`Feb 9th, 2026`, by which Logseq links to a journal."""
    ending = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(day.day, "th")
    return f"{_MONTHS[day.month - 1].title()} {day.day}{ending}, {day.year}"


def _time_of_day(clock: re.Match[str] | None) -> tuple[int, int, tzinfo | None]:
    if not clock:
        return 0, 0, None
    hour = int(clock[1]) % 12 + 12 * (clock[3].upper() == "PM") if clock[3] else int(clock[1])
    offset = clock[4] and (clock[4] if clock[4][0] in "+-" else "Z")
    return hour, int(clock[2]), datetime.strptime(offset, "%z").tzinfo if offset else None


def _year_last(text: str, zone: tzinfo) -> datetime | None:
    if match := _DAY_FIRST_OR_SECOND.search(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        days = {(year, first, second), (year, second, first)}
    elif match := _SPELLED_OUT.search(text):
        days = {(int(match[5]), _month(match[2] or match[3]), int(match[1] or match[4]))}
    elif match := _YEAR_THEN_MONTH.search(text):
        days = {(int(match[1]), _month(match[2]), int(match[3]))}
    else:
        return None
    hour, minute, own_zone = _time_of_day(_CLOCK.match(text, match.end()))
    readings = {_moment([*day, hour, minute], own_zone or zone) for day in days} - {None}
    return readings.pop() if len(readings) == 1 else None


def _month(name: str) -> int:
    return _MONTHS.index(name[:3].lower()) + 1


def _moment(numbers: list[int], zone: tzinfo) -> datetime | None:
    year, month, day, hour, minute = numbers
    try:
        return datetime(year, month, day, hour, minute, tzinfo=zone) if year in _YEARS else None
    except ValueError:
        return None

"""Dates as people write them in front matter and file names."""

import re
import unicodedata
from datetime import datetime, tzinfo

_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:[-_./年 ](\d\d?)[-_./月 ](\d\d?)(?!\d)|(\d\d)(\d\d)(?:\d{4}|\d{6})?(?![\da-zA-SU-Z]))"
)
_CLOCK = re.compile(
    r"日?[ T]+(\d\d?):(\d\d)(?::[\d.]+)? ?([AP]M)? ?(Z\b|UTC|[+-](?:0\d|1[0-4]):?[0-5]\d)?", re.IGNORECASE
)
_DAY_FIRST_OR_SECOND = re.compile(r"(\d\d?)[-./](\d\d?)[-./](\d{4})")
_SPELLED_OUT = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")
_YEARS = range(1000, 9000)


def read_date(text: str, zone: tzinfo) -> datetime | None:
    """The moment that `text` names; one without an offset is in `zone`. `01/02/2026` is ambiguous and gives None."""
    text = unicodedata.normalize("NFKC", text).strip().strip("[]")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return date_within(text, zone) or _year_last(text, zone)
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


def _time_of_day(clock: re.Match[str] | None) -> tuple[int, int, tzinfo | None]:
    if not clock:
        return 0, 0, None
    hour = int(clock[1]) % 12 + 12 * (clock[3].upper() == "PM") if clock[3] else int(clock[1])
    offset = clock[4] and (clock[4] if clock[4][0] in "+-" else "Z")
    return hour, int(clock[2]), datetime.strptime(offset, "%z").tzinfo if offset else None


def _year_last(text: str, zone: tzinfo) -> datetime | None:
    if match := _DAY_FIRST_OR_SECOND.fullmatch(text):
        first, second, year = map(int, match.groups())
        readings = {_moment([year, first, second, 0, 0], zone), _moment([year, second, first, 0, 0], zone)} - {None}
        return readings.pop() if len(readings) == 1 else None
    words = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|[,.]", "", text)
    for layout in _SPELLED_OUT:
        try:
            moment = datetime.strptime(words, layout).replace(tzinfo=zone)
        except ValueError:
            continue
        return moment if moment.year in _YEARS else None
    return None


def _moment(numbers: list[int], zone: tzinfo) -> datetime | None:
    year, month, day, hour, minute = numbers
    try:
        return datetime(year, month, day, hour, minute, tzinfo=zone) if year in _YEARS else None
    except ValueError:
        return None

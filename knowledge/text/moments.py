"""Past moments as people name them: "yesterday", "2 days ago", "last week" or a date."""

import calendar
import re
import unicodedata
from datetime import UTC, datetime, timedelta

from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.dates import read_date
from knowledge.text.folding import clip, one_line
from knowledge.text.number_words import numbers_in_words

_UNIT = r"(sec|second|min|minute|hr|hour|day|week|month|year)s?"
_AGO = re.compile(rf"(?:(\d{{1,9}})|an?) ?{_UNIT} ago|last {_UNIT}")
_NAMED_DAY = re.compile(r"(today|yesterday)(?: (?:at )?([01]?\d|2[0-3]):([0-5]\d))?")
_SECONDS = {"sec": 1, "second": 1, "min": 60, "minute": 60, "hr": 3600, "hour": 3600, "day": 86400, "week": 604800}
_MONTHS = {"month": 1, "year": 12}
_EARLIEST = datetime(1000, 1, 1, tzinfo=UTC)


def read_moment(text: str, now: datetime) -> datetime:
    """Days and bare dates are those of `now`'s zone, and begin at midnight."""
    words = one_line(unicodedata.normalize("NFKC", text)).lower()
    if words == "now":
        return now
    if day := _NAMED_DAY.fullmatch(words):
        moment = now.replace(hour=int(day[2] or 0), minute=int(day[3] or 0), second=0, microsecond=0)
        return moment - timedelta(days=day[1] == "yesterday")
    if ago := _AGO.fullmatch(_with_digits(words)):
        return _before(now, int(ago[1] or 1), ago[2] or ago[3])
    if date := read_date(text, now.tzinfo or UTC):
        return date
    raise Refusal(
        "INVALID_ARGUMENT",
        say(
            '{text} is not a time that I can be sure of. Write it like "2026-03-01", "2026-03-01T14:30+09:00",'
            ' "yesterday", "last week", "2 days ago" or "now".',
            text=repr(clip(text, 80)),
        ),
    )


def _with_digits(words: str) -> str:
    for number, start, end in numbers_in_words(words):
        return f"{words[:start]}{number:g}{words[end:]}"
    return words


def _before(now: datetime, count: int, unit: str) -> datetime:
    if unit in _SECONDS:
        # In UTC, because local arithmetic would count the hour that a change of the clocks skips.
        seconds = min(count * _SECONDS[unit], (now - _EARLIEST).total_seconds())
        return (now.astimezone(UTC) - timedelta(seconds=seconds)).astimezone(now.tzinfo)
    year, month = divmod(now.year * 12 + now.month - 1 - count * _MONTHS[unit], 12)
    if year < _EARLIEST.year:
        return _EARLIEST
    return now.replace(year=year, month=month + 1, day=min(now.day, calendar.monthrange(year, month + 1)[1]))

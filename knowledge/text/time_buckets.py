"""Points gathered into the calendar's years, quarters, months, weeks, days or hours."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count, islice, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.tables.asking import AGGREGATES
from knowledge.text.tables.table import Numbers, Positions

MOST_BUCKETS = 10_000
EARLIEST, LATEST = -30_610_224_000 * 10**6, 221_845_392_000 * 10**6
"""The years 1000 and 9000."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_QUARTER_HOUR = 900 * 10**6


class Bucket(NamedTuple):
    start: int
    value: float | None
    points: int


def zone_named(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal(
            "INVALID_ARGUMENT",
            say("There is no time zone {name}. Give one such as UTC or Asia/Tokyo.", name=repr(clip(name, 60))),
        ) from None


def moment_of(microseconds: int, zone: tzinfo = UTC) -> datetime:
    return (_EPOCH + microseconds * _MICROSECOND).astimezone(zone)


def microseconds_of(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def in_utc(clock_times: Positions, zone: tzinfo) -> Positions:
    """From times as a clock in this zone showed them. In the hour that is repeated, the order of the rows decides."""
    quarters, which = np.unique(clock_times // _QUARTER_HOUR, return_inverse=True)
    shown = [moment_of(int(one) * _QUARTER_HOUR).replace(tzinfo=zone) for one in quarters]
    first, second = (
        np.array([(one.replace(fold=fold).utcoffset() or timedelta()) // _MICROSECOND for one in shown], np.int64)[
            which
        ]
        for fold in (0, 1)
    )
    is_repeated = first > second
    for run in np.split(at := np.flatnonzero(is_repeated), np.flatnonzero(np.diff(at) > 1) + 1):
        if len(back := np.flatnonzero(np.diff(clock_times[run]) <= 0)):
            first[run[back[0] + 1 :]] = second[run[back[0] + 1 :]]
    return np.asarray(clock_times - first)


def _starts(moment: datetime, bucket: str, year_end: int) -> Iterator[int]:
    """From that of the bucket which holds `moment`. Weeks begin on Monday."""
    if bucket == "hour":
        return count(microseconds_of(moment.replace(minute=0, second=0, microsecond=0)), 3600 * 10**6)
    if step := _MONTHS.get(bucket):
        months = 12 * moment.year + moment.month - 1
        days = (date(one // 12, one % 12 + 1, 1) for one in count(months - (months - year_end) % step, step))
    else:
        first = moment.date() - timedelta(moment.weekday() if bucket == "week" else 0)
        days = (first + timedelta(one) for one in count(0, 7 if bucket == "week" else 1))
    return (microseconds_of(datetime.combine(day, time(), moment.tzinfo)) for day in days)


def bucket_starts(start: int, end: int, bucket: str, zone: tzinfo, year_end: int = 12) -> list[int]:
    before_end = takewhile(lambda one: one < end, _starts(moment_of(start, zone), bucket, year_end))
    if len(starts := list(islice(before_end, MOST_BUCKETS + 1))) > MOST_BUCKETS:
        raise Refusal("TOO_LARGE", say("That is more than {most:,} buckets. Take longer ones.", most=MOST_BUCKETS))
    return starts


def aggregated(times: Positions, values: Numbers, starts: list[int], name: str, fill: str) -> list[Bucket]:
    """`fill` is for a bucket without points: `none` leaves it out, `null` keeps it, `prev` repeats the last value."""
    aggregate, buckets = AGGREGATES[{"std_dev": "std"}.get(name, name)], list[Bucket]()
    for start, inside in zip(starts, np.split(values, np.searchsorted(times, starts[1:])), strict=True):
        if len(inside):
            buckets.append(Bucket(start, None if np.isnan(value := aggregate(inside)) else float(value), len(inside)))
        elif fill != "none":
            before = buckets[-1].value if fill == "prev" and buckets else None
            buckets.append(Bucket(start, 0 if name == "count" and fill == "prev" else before, 0))
    return buckets

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from knowledge.refusals import Refusal
from knowledge.text.moments import read_moment

NOW = datetime(2026, 3, 31, 0, 20, tzinfo=ZoneInfo("Europe/Berlin"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Now", "2026-03-31T00:20+02:00"),
        ("today", "2026-03-31T00:00+02:00"),
        ("yesterday at 14:30", "2026-03-30T14:30+02:00"),
        ("an hour ago", "2026-03-30T23:20+02:00"),
        (" 2  DAYS ago", "2026-03-28T23:20+01:00"),
        ("two days ago", "2026-03-28T23:20+01:00"),
        ("one minute ago", "2026-03-31T00:19+02:00"),
        ("last month", "2026-02-28T00:20+01:00"),
        ("3 years ago", "2023-03-31T00:20+02:00"),
        ("2026-01-05", "2026-01-05T00:00+01:00"),
        ("2026-01-05T10:00Z", "2026-01-05T10:00+00:00"),
        ("999999999 years ago", "1000-01-01T00:00+00:00"),
    ],
)
def test_moments(text, expected):
    assert read_moment(text, NOW).isoformat(timespec="minutes") == expected


@pytest.mark.parametrize("text", ["soon", "in 2 days", "01/02/2026", "2026-13-45", "-1 days ago", "half a year ago"])
def test_what_is_unclear_is_refused(text):
    with pytest.raises(Refusal, match="2 days ago"):
        read_moment(text, NOW)

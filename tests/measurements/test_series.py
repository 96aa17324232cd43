"""Series: batches, windows and the calendar."""

import json
import random
import statistics
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.exporting.folder import export_vault
from knowledge.actions.time_series import add_column, add_points, create_series
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.models import Change
from knowledge.queries.tables import get_table
from knowledge.queries.time_series import points_of
from knowledge.refusals import Refusal
from knowledge.text.time_buckets import aggregated, bucket_starts, microseconds_of, moment_of
from tests.measurements.test_asking_tables import stored

HOUR = 3600 * 10**6
KEYS = {
    "year": lambda at: at.year,
    "quarter": lambda at: (at.year, (at.month - 1) // 3),
    "month": lambda at: (at.year, at.month),
    "week": lambda at: at.isocalendar()[:2],
    "day": lambda at: at.date(),
    "hour": lambda at: (at.date(), at.hour, at.utcoffset()),
}
PLAINLY = {
    "sum": sum, "mean": statistics.fmean, "min": min, "max": max, "count": len, "last": lambda values: values[-1],
    "std_dev": lambda values: statistics.stdev(values) if values[1:] else None,
}  # fmt: skip


def query(lab, action, series, **arguments):
    lab.use("mindgraph")
    return json.loads(lab("mindgraph_series_query", action=action, series_uid=str(series.id), **arguments))


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/Sao_Paulo", "Asia/Kathmandu"])
@pytest.mark.parametrize("bucket", KEYS)
def test_aggregates_agree_with_grouping_each_point_by_its_local_date(zone, bucket):
    rng, zone = random.Random(f"{zone} {bucket}"), ZoneInfo(zone)
    # Both ends of summer time, which Brazil began at midnight, and the ends of a leap February and of a year.
    centres = [
        datetime(*day, tzinfo=UTC)
        for day in [(2015, 10, 18), (2015, 10, 25), (2016, 1, 1), (2016, 3, 1), (2016, 2, 21), (2016, 3, 27)]
    ]
    moments = sorted(
        {centre + timedelta(minutes=15 * rng.randrange(-200, 200)) for centre in centres for _ in range(120)}
    )
    values, groups = [rng.uniform(-5, 5) for _ in moments], defaultdict(list)
    for moment, value in zip(moments, values, strict=True):
        groups[KEYS[bucket](moment.astimezone(zone))].append(value)
    times = np.array([*map(microseconds_of, moments)])
    starts = bucket_starts(int(times[0]), int(times[-1]) + 1, bucket, zone)
    for name, plainly in PLAINLY.items():
        found = {
            KEYS[bucket](moment_of(one.start, zone)): one.value
            for one in aggregated(times, np.array(values), starts, name, "none")
        }
        assert found == pytest.approx({key: plainly(inside) for key, inside in groups.items()})


def test_gaps_are_filled_as_asked_and_years_end_when_the_series_says(lab):
    series = create_series(lab.person, "Furnace", "T", "K", fiscal_year_end=3).series
    add_points(lab.person, str(series.id), [0, 2 * HOUR], [26.85, 126.85], "°C")

    def buckets(**arguments):
        return query(lab, "aggregate", series, agg="mean", **{"bucket": "hour"} | arguments)["buckets"]

    values = {
        fill: [one["value"] and round(one["value"]) for one in buckets(fill=fill)] for fill in ("none", "null", "prev")
    }
    assert values == {"none": [300, 400], "null": [300, None, 400], "prev": [300, 300, 400]}
    assert len(buckets(**{"from": "1970-01-01", "to": 2 * HOUR})) == 1
    assert buckets(bucket="year")[0]["start"] == "1969-04-01T00:00:00+00:00"


def test_a_batch_is_one_change_and_a_later_one_counts_until_it_is_undone(lab, tmp_path):
    series = create_series(lab.person, "Furnace", "T").series
    add_points(lab.person, str(series.id), range(10_000), [1.0] * 10_000)
    later = add_points(lab.person, str(series.id), [20_000, 5000], [3.0, 2.0]).outcome.operation
    assert Change.objects.count() == 4
    points, cursor = [], ""
    while cursor is not None:
        reply = query(lab, "window", series, **{"from": 4000, "to": 20_000, "cursor": cursor, "limit": 10_000})
        points, cursor = points + reply["points"], reply["next_cursor"]
    assert points == [{"t": t, "value": 1 + (t == 5000)} for t in range(4000, 10_000)]
    assert (query(lab, "latest", series)["n_points"], query(lab, "latest", series)["latest_value"]) == (10_001, 3)
    export_vault(lab.person, tmp_path / "out")
    assert "[20000, 3.0]" in (tmp_path / "out/Tables/point_batch.jsonl").read_text()
    undo_operation(lab.person, later.id)
    assert set(points_of(lab.person, series).values) == {1}


def test_an_assistant_adds_points_and_replaces_none_of_a_persons(lab):
    series = create_series(lab.assistant, "Furnace", "T")
    theirs = add_points(lab.person, str(series.series.id), [1, 3], [1, 1]).outcome.operation
    add_points(lab.assistant, str(series.series.id), [2], [5])
    with pytest.raises(Refusal, match="FORBIDDEN"):
        add_points(lab.assistant, str(series.series.id), [3], [5])
    for operation in (theirs, series.outcome.operation):
        assert "NOT APPLIED" in lab("undo_operation", operationId=str(operation.id), confirm=True)
    assert list(points_of(lab.person, series.series).values) == [1, 5, 1]


def test_a_column_keeps_both_of_a_repeated_hour_names_its_rows_and_hides_with_its_file(lab):
    rows = "".join(f"25.10.2026;{clock};{at}\n" for at, clock in enumerate(["01:30", "02:30", "02:30", "03:30"]))
    file = stored(lab, f"Datum;Zeit;T [°C]\n{rows}", "Logs/log.csv")
    series = add_column(
        lab.person, file, get_table(lab.person, file), ("Datum", "T"), "Lab", zone=ZoneInfo("Europe/Berlin")
    ).series
    assert set(np.diff(points_of(lab.person, series).times)) == {HOUR}
    assert query(lab, "latest", series)["sources"][0]["place"] == "table 1, T, rows 2-5"
    set_switches(lab.person, {"hidden_folders": "Logs"})
    with pytest.raises(ToolRefused, match="NOT_FOUND"):
        query(lab, "latest", series)

"""A table of a million rows, and windows over a short and a long series, over stdio."""

import argparse
import csv
import json
import random
import re
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.scratch import scratch_installation
from benchmarks.stdio_client import MANAGE, connect, manage

_ADD_SERIES = """
from knowledge.actions.time_series import add_points, create_series
from knowledge.management.base import person_at_terminal
from knowledge.queries.vaults import find_vault
person = person_at_terminal(find_vault("default"), "benchmark")
series = create_series(person, "Furnace", "T {0}").series
add_points(person, str(series.id), range(0, {0} * 10**6, 10**6), [0.5] * {0})
print("series", series.id)
"""


def _seconds(work: Callable[[], object], times: int = 1) -> float:
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return statistics.median(taken)


def _write_table(file: Path, rows: int) -> None:
    rng = random.Random(1)
    with file.open("w", encoding="utf-8") as lines:
        lines.write("Time,Sample,T (K),p (kPa),Uptake (mmol/g),Cycle\n")
        for at in range(rows):
            moment = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1.7e9 + at))
            values = f"{rng.uniform(70, 900):.2f},{rng.uniform(0, 101):.4f},{rng.random():.5f}"
            lines.write(f"{moment},S{rng.randrange(20)},{values},{at // 1000}\n")


def _read_with_csv(file: Path) -> None:
    with file.open(encoding="utf-8", newline="") as lines:
        for _ in csv.reader(lines):
            pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--postgres", default="", metavar="URL")
    options = parser.parse_args()
    with scratch_installation(options.postgres) as env, tempfile.TemporaryDirectory() as folder:
        env["GRAPHIUM_EMBEDDING_MODEL"] = "off"
        _write_table(file := Path(folder) / "log.csv", options.rows)
        taken = _seconds(lambda: manage(env, "import_notes", folder))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"Importing {file.stat().st_size / 1e6:.0f} MB: {taken:.1f} s; the largest process took {peak:.0f} MB")
        print(f"The csv module reads it in {_seconds(lambda: _read_with_csv(file), 3):.3f} s")
        series = {
            count: manage(env, "shell", "-c", _ADD_SERIES.format(count)).split()[-1] for count in (10_000, options.rows)
        }
        with connect([*MANAGE, "mcp_serve", "--tools", "graphium,mindgraph"], env) as call:
            [source_id] = set(re.findall(r"data:[\w-]+", call("search_media", query="log")))
            question = {
                "sourceId": source_id,
                "where": ["T > 25 °C"],
                "groupBy": ["Sample"],
                "aggregate": ["mean(Uptake)"],
            }
            first, later = (_seconds(lambda: call("query_table", **question), times) for times in (1, 9))
            print(f"A filtered mean by group: {first:.3f} s at first, then {later:.3f} s")
            for count, uid in series.items():
                window = {
                    "action": "window",
                    "series_uid": uid,
                    "from": count * 10**6 // 2,
                    "to": count * 10**6,
                    "limit": 200,
                }
                assert len(json.loads(call("mindgraph_series_query", **window))["points"]) == 200
                taken = _seconds(partial(call, "mindgraph_series_query", **window), 31)
                print(f"A window of 200 among {count:,} points: {taken * 1000:.1f} ms")


if __name__ == "__main__":
    main()

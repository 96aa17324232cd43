"""Time the server over real MCP stdio: beside the peers that are installed, and as a vault grows."""

import argparse
import shutil
import sys
from pathlib import Path

from benchmarks.speed.growth import measure_growth
from benchmarks.speed.peers import compare_with_peers
from benchmarks.speed.report import Report
from benchmarks.speed.workload import Workload

PARTS = ("peers", "growth")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds scifact/ in BEIR's layout")
    parser.add_argument("--postgres", default="", metavar="URL", help="a server on which to make scratch databases")
    parser.add_argument("--no-sqlite", action="store_true", help="with --postgres, measure on that alone")
    parser.add_argument("--notes", type=int, default=1400, help="notes to compare on, and to grow from")
    parser.add_argument("--grow-to", type=int, default=100_000, metavar="NOTES")
    parser.add_argument("--only", default=",".join(PARTS), metavar=",".join(PARTS), help="the parts to run")
    parser.add_argument("--basic-memory", default="", metavar="PATH", help="its executable, if it is not on PATH")
    parser.add_argument(
        "--peer-minutes", type=float, default=30, metavar="MINUTES", help="when to stop Basic Memory's import"
    )
    return parser


def main() -> None:
    parser = build_parser()
    options = parser.parse_args()
    parts = options.only.split(",")
    if not set(parts) <= set(PARTS):
        parser.error(f"--only takes {' and '.join(PARTS)}")
    if not (options.data / "scifact" / "corpus.jsonl").is_file():
        parser.error(f"{options.data} holds no scifact/corpus.jsonl")
    if options.basic_memory and not shutil.which(options.basic_memory):
        parser.error(f"{options.basic_memory} is not an executable")
    workload = Workload.read(options.data / "scifact")
    if not 0 < options.notes <= len(workload.documents):
        parser.error(f"--notes takes 1 to {len(workload.documents)}")
    if "growth" in parts and options.grow_to <= options.notes:
        parser.error("--grow-to must be more than --notes")

    databases = {"SQLite": ""} | ({"Postgres": options.postgres} if options.postgres else {})
    if options.postgres and options.no_sqlite:
        del databases["SQLite"]
    report = Report()
    report.machine()
    if "peers" in parts:
        basic_memory = shutil.which(options.basic_memory or "basic-memory")
        compare_with_peers(report, workload, options.notes, databases, basic_memory, options.peer_minutes * 60)
    if "growth" in parts:
        measure_growth(report, workload, (options.notes, options.grow_to), databases)
    if report.failures:
        sys.exit(f"Not measured to the end: {'; '.join(report.failures)}")


if __name__ == "__main__":
    main()

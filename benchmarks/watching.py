"""How long a change saved in a watched folder takes to show in a search over stdio."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.scratch import read_lines, scratch_installation
from benchmarks.speed.workload import write_lab_notes
from benchmarks.stdio_client import MANAGE, Connection, connect, manage

_ROUNDS = 10
_SECONDS_BETWEEN_SEARCHES = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="holds scifact/corpus.jsonl")
    parser.add_argument("--notes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--postgres", default="", metavar="URL")
    options = parser.parse_args()
    documents = read_lines(options.data / "scifact" / "corpus.jsonl")
    print("| Notes | Change | Median | Slowest |\n|---|---|---|---|")
    for count in options.notes:
        with scratch_installation(options.postgres) as env, tempfile.TemporaryDirectory() as folder:
            env["GRAPHIUM_EMBEDDING_MODEL"] = "off"
            write_lab_notes(Path(folder), documents, count)
            manage(env, "import_notes", folder, "--watch", "--no-wait")
            with connect([*MANAGE, "mcp_serve"], env) as call:
                # The server's first look reads every file, which is not what is measured.
                _round(call, Path(folder), "warm")
                rounds = [_round(call, Path(folder), str(number)) for number in range(_ROUNDS)]
        for change in rounds[0]:
            seconds = [one[change] for one in rounds]
            print(f"| {count:,} | {change} | {statistics.median(seconds):.2f} s | {max(seconds):.2f} s |", flush=True)


def _round(call: Connection, folder: Path, name: str) -> dict[str, float]:
    file, first, second = folder / f"new-{name}.md", f"firstword{name}", f"secondword{name}"

    def seconds_until(change: Callable[[], object], word: str, *, is_found: bool) -> float:
        started = time.monotonic()
        change()
        while (file.name in call("search_notes", query=word)) != is_found:
            time.sleep(_SECONDS_BETWEEN_SEARCHES)
        return time.monotonic() - started

    return {
        "new note": seconds_until(lambda: file.write_text(first), first, is_found=True),
        "edit": seconds_until(lambda: file.write_text(f"{first} {second}"), second, is_found=True),
        "removal": seconds_until(file.unlink, second, is_found=False),
    }


if __name__ == "__main__":
    main()

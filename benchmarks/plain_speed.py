"""Import and search beside another checkout, and a condition over many notes without labels.

python -m benchmarks.plain_speed DATA --against CHECKOUT [--notes 100000]
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter, sleep

from benchmarks.scratch import read_lines, scratch_installation, write_notes
from benchmarks.speed.timing import warm_median
from benchmarks.stdio_client import MANAGE, connect, environment_with, manage

_ROUNDS = 3
_WORDS_ONLY = {"GRAPHIUM_EMBEDDING_MODEL": "off"}
_CONDITIONS = (
    {"condition": "temperature > 800 K"},
    {"condition": "temperature = 37 °C"},
    {"condition": "temperature > 5000 K"},
    {"condition": "temperature > 500 °C and time > 2 h"},
    {"condition": "temperature > 400 K", "text": "autoclave"},
)


def write_plain_notes(folder: Path, data: Path, count: int) -> None:
    """The protocols and syntheses in turn, again and again, in folders of a thousand."""
    files = [file for name in ("protocols", "syntheses") for file in sorted(data.glob(f"plain-{name}/vault/*.md"))]
    texts = [file.read_text(encoding="utf-8") for file in files]
    random.Random(0).shuffle(texts)
    for number, text in enumerate(islice(cycle(texts), count)):
        (folder / str(number // 1000)).mkdir(exist_ok=True)
        (folder / f"{number // 1000}/{number}.md").write_text(f"{text}\nCopy n{number}.\n", encoding="utf-8")


def compare(folder: Path, queries: list[str], other: list[str], model: str) -> Iterator[str]:
    """The two checkouts take turns, so that a busy moment of the machine costs both."""
    seconds: dict[int, list[float]] = defaultdict(list)
    milliseconds: dict[int, list[float]] = defaultdict(list)
    with ExitStack() as stack:
        filled = {}
        for _ in range(_ROUNDS):
            for side, command in enumerate((other, MANAGE)):
                # A release without the switch would fetch, but these notes name no source to fetch.
                env = filled[side] = stack.enter_context(scratch_installation()) | _WORDS_ONLY
                run = partial(subprocess.run, env=environment_with(env), check=True, capture_output=True)
                run([*command, "migrate"])
                began = perf_counter()
                run([*command, "import_notes", str(folder)])
                seconds[side].append(perf_counter() - began)
        searching = {"GRAPHIUM_EMBEDDING_MODEL": model}
        calls = [
            stack.enter_context(connect([*command, "mcp_serve"], environment_with(filled[side] | searching)))
            for side, command in enumerate((other, MANAGE))
        ]
        for call in calls:
            while "Search by meaning" in call("search_notes", query="ready", limit=1):
                sleep(2)
        for query in queries:
            for side, call in enumerate(calls):
                began = perf_counter()
                call("search_notes", query=query)
                milliseconds[side].append((perf_counter() - began) * 1000)
    for name, unit, times in (("import", "s", seconds), ("search", "ms", milliseconds)):
        theirs, ours = (statistics.median(times[side]) for side in (0, 1))
        yield f"{name} {ours:.2f} {unit} against {theirs:.2f} {unit}: {ours / theirs:.2f} times"


def conditions(data: Path, count: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, scratch_installation() as variables:
        write_plain_notes(Path(folder), data, count)
        manage(variables | _WORDS_ONLY, "import_notes", folder)
        with connect([*MANAGE, "mcp_serve"], variables | _WORDS_ONLY) as call:
            notes = re.findall(r"noteId: (\S+)", call("search_notes", query="solution", limit=30))
            read = warm_median(lambda note: call("get_note", noteId=note), notes, 100)
            yield f"a read takes {read:.1f} ms among {count:,} notes"
            for arguments in _CONDITIONS:
                took = warm_median(lambda given: call("find_notes_using", **given), [arguments], 15)
                yield f"{arguments}: {took:.1f} ms, {took / read:.1f} reads"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--against", type=Path, help="another checkout, which runs with this Python")
    parser.add_argument("--model", default="off", help="as GRAPHIUM_EMBEDDING_MODEL, for the searches")
    parser.add_argument("--notes", type=int, default=0, help="how many notes to ask conditions of")
    options = parser.parse_args()
    if options.against:
        other = [sys.executable, str(options.against / "manage.py")]
        questions = [one["text"] for one in read_lines(options.data / "scifact/queries.jsonl")][:300]
        with tempfile.TemporaryDirectory() as abstracts, tempfile.TemporaryDirectory() as plain:
            write_notes(Path(abstracts), read_lines(options.data / "scifact/corpus.jsonl"))
            write_plain_notes(Path(plain), options.data, 3000)
            titles = [
                file.read_text(encoding="utf-8").split("\n")[0][2:] for file in sorted(Path(plain, "0").iterdir())
            ]
            for name, folder, queries in (("SciFact", abstracts, questions), ("Plain notes", plain, titles[:300])):
                print(name, *compare(Path(folder), queries, other, options.model), sep="\n  ", flush=True)
    if options.notes:
        print(*conditions(options.data, options.notes), sep="\n")


if __name__ == "__main__":
    main()

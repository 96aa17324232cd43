"""`memory-basic` beside the official memory server, on the same graph and the same calls.

python -m benchmarks.memory PATH_TO_mcp-server-memory [--entities 10000] [--postgres URL]
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.scratch import scratch_installation
from benchmarks.speed.memory_server import package_version
from benchmarks.speed.report import Report, show
from benchmarks.speed.timing import BenchmarkFailed, started, time_each, warm_median
from benchmarks.stdio_client import MANAGE, Connection, manage

Arguments = dict[str, Any]

_OBSERVATIONS = 5
_RELATIONS = 2
_WORDS_PER_OBSERVATION = 15
_ROUNDS = 10
_CALLS_PER_ROUND = 10
_TIMES_FASTER = {"open_nodes": 10, "search_nodes": 3, "add_observations": 10}


class Corpus:
    """Made-up words, as many as there are observations, so that a search for one finds about fifteen entities."""

    def __init__(self, size: int) -> None:
        self.rng = random.Random(0)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        self.words = [
            "".join(self.rng.choices(syllables, k=self.rng.randint(3, 4))) for _ in range(size * _OBSERVATIONS)
        ]
        self.names = [f"{self.sentence(2)} {number}" for number in range(size)]

    def sentence(self, length: int = _WORDS_PER_OBSERVATION) -> str:
        return " ".join(self.rng.choices(self.words, k=length))

    def file(self) -> str:
        lines: list[Arguments] = [
            {
                "type": "entity",
                "name": name,
                "entityType": self.rng.choice(["concept", "project", "decision"]),
                "observations": [self.sentence() for _ in range(_OBSERVATIONS)],
            }
            for name in self.names
        ]
        lines += [
            {"type": "relation", "from": name, "to": other, "relationType": "uses"}
            for name in self.names
            for other in self.rng.sample(self.names, _RELATIONS)
        ]
        return "\n".join(map(json.dumps, lines))

    def arguments(self, tool: str) -> Arguments:
        name = self.rng.choice(self.names)
        by_tool: dict[str, Arguments] = {
            "open_nodes": {"names": [name]},
            "search_nodes": {"query": self.sentence(1)},
            "add_observations": {"observations": [{"entityName": name, "contents": [self.sentence()]}]},
            "recall": {"query": self.sentence(2)},
            "remember": {"name": self.sentence(3), "entity_type": "concept", "observations": [self.sentence()]},
        }
        return by_tool[tool]


def calling(call: Connection, tool: str) -> Callable[[Arguments], str]:
    return lambda arguments: call(tool, **arguments)


def compare(tool: str, corpus: Corpus, ours: Connection, theirs: Connection) -> bool:
    """The servers take turns, so that a busy spell of the machine falls on both. The first round only warms up."""
    times: tuple[list[float], list[float]] = ([], [])
    for round_number in range(_ROUNDS + 1):
        calls = [corpus.arguments(tool) for _ in range(_CALLS_PER_ROUND)]
        timed = [list(time_each(calling(call, tool), calls)) for call in (ours, theirs)]
        if [reply for _, reply in timed[0]] != [reply for _, reply in timed[1]]:
            raise BenchmarkFailed(f"The two servers answered {tool} differently.")
        for kept, of_server in zip(times, timed, strict=True):
            kept += [milliseconds for milliseconds, _ in of_server] if round_number else []
    our_time, their_time = map(statistics.median, times)
    is_met = (ratio := their_time / our_time) >= _TIMES_FASTER[tool]
    verdict = f"target {_TIMES_FASTER[tool]}×: {'met' if is_met else 'MISSED'}"
    show(f"{tool} p50", f"{our_time:.1f} ms against {their_time:.1f} ms, {ratio:.1f}× faster, {verdict}")
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="the official server's executable")
    parser.add_argument("--entities", type=int, default=10_000)
    parser.add_argument("--postgres", default="", metavar="URL", help="a server on which a database may be made")
    options = parser.parse_args()
    corpus = Corpus(options.entities)
    Report().machine()
    with tempfile.TemporaryDirectory() as home, scratch_installation(options.postgres) as env:
        # The official server has no vectors, and making ours in the background would slow both.
        env["GRAPHIUM_EMBEDDING_MODEL"] = "off"
        file = Path(home) / "memory.jsonl"
        file.write_text(corpus.file(), encoding="utf-8")
        megabytes, version = file.stat().st_size / 1e6, package_version(options.server)
        print(f"{options.entities:,} entities, {megabytes:.1f} MB, against version {version}")
        began = perf_counter()
        manage(env, "import_memory", file)
        show("import_memory", f"{perf_counter() - began:.1f} s")
        with (
            started([*MANAGE, "mcp_serve", "--tools", "memory-basic,memory"], env) as ours,
            started([options.server], {"HOME": home, "MEMORY_FILE_PATH": str(file)}) as theirs,
        ):
            first, _ = next(time_each(calling(ours.call, "search_nodes"), [corpus.arguments("search_nodes")]))
            show("our first search_nodes", f"{first:,.0f} ms")
            are_met = [compare(tool, corpus, ours.call, theirs.call) for tool in _TIMES_FASTER]
            for tool in ("recall", "remember"):
                calls = [corpus.arguments(tool) for _ in range(40)]
                show(f"our {tool} p50", f"{warm_median(calling(ours.call, tool), calls, 30):.1f} ms")
            show("memory", f"{ours.megabytes():.0f} MB against {theirs.megabytes():.0f} MB")
    sys.exit(not all(are_met))


if __name__ == "__main__":
    main()

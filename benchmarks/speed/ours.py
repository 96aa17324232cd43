"""Driving our own server."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, sleep

from benchmarks.scratch import scratch_installation
from benchmarks.speed.report import Figure, Results, remark
from benchmarks.speed.timing import (
    BenchmarkFailed,
    NoteTools,
    Round,
    started,
    time_reads,
    time_searches,
    time_writes,
)
from benchmarks.speed.workload import Workload
from benchmarks.stdio_client import MANAGE, manage

SERVE = [*MANAGE, "mcp_serve"]

# The SDK gives a server almost none of our environment, and it needs these to find or fetch the model.
_MODEL_VARIABLES = re.compile(r"HF_.*|SSL_.*|REQUESTS_CA_BUNDLE|HOME|XDG_CACHE_HOME|(?i:(https?|no)_proxy)")
_NOT_READY = re.compile(r"^Search by meaning.*", re.MULTILINE)
_POLL_SECONDS = 0.5
_PROGRESS_SECONDS = 20
_PATIENCE_SECONDS = 900


class OurTools(NoteTools):
    def search(self, query: str) -> str:
        return self.call("search_notes", query=query, limit=10)

    def hits(self, search_reply: str) -> list[str]:
        if not_ready := _NOT_READY.search(search_reply):
            raise BenchmarkFailed(f"A timed search went by words alone: {not_ready[0]}")
        return re.findall(r"noteId: ([\w-]+)", search_reply)

    def read(self, note: str) -> str:
        return self.call("get_note", noteId=note)

    def write(self, title: str, body: str) -> str:
        return self.call("create_note", title=title, body=body)

    def wait_for_vectors(self) -> None:
        began = last_shown = perf_counter()
        while not_ready := _NOT_READY.search(self.search("ready")):
            if perf_counter() - began > _PATIENCE_SECONDS:
                raise BenchmarkFailed(f"After {_PATIENCE_SECONDS} s: {not_ready[0]}")
            if perf_counter() - last_shown > _PROGRESS_SECONDS:
                remark(not_ready[0])
                last_shown = perf_counter()
            sleep(_POLL_SECONDS)


@contextmanager
def installation(postgres_url: str) -> Iterator[dict[str, str]]:
    if postgres_url:
        remark("memory leaves out the database server")
    with scratch_installation(postgres_url) as env:
        yield {name: value for name, value in os.environ.items() if _MODEL_VARIABLES.fullmatch(name)} | env


def import_seconds(env: dict[str, str], folder: Path) -> float:
    began = perf_counter()
    manage(env, "import_notes", folder)
    return perf_counter() - began


@contextmanager
def imported_by_us(folder: Path, postgres_url: str, workload: Workload, results: Results) -> Iterator[Round]:
    def time_round(number: int, results: Results) -> None:
        with started(SERVE, env) as session:
            results.record(Figure.START, session.start_seconds)
            tools = OurTools(session.call)
            tools.wait_for_vectors()
            time_reads(tools, time_searches(session, tools, workload, results), results)
            time_writes(tools, workload, results, number)

    with installation(postgres_url) as env:
        began = perf_counter()
        results.record(Figure.WORDS_IMPORTED, import_seconds(env, folder))
        with started(SERVE, env) as session:
            OurTools(session.call).wait_for_vectors()
            results.record(Figure.EMBEDDED, perf_counter() - began)
        yield time_round

"""The one routine by which every server's start, searches, reads and writes are timed."""

import statistics
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from time import perf_counter, sleep
from typing import TypeVar

import psutil

from benchmarks.speed.report import Figure, Results, remark
from benchmarks.speed.workload import Document, Workload
from benchmarks.stdio_client import Connection, connect

Argument = TypeVar("Argument")

Round = Callable[[int, Results], None]
"""Starts a server on notes that it has imported, and times it. It takes the round's number."""

_STARTS = 3
_WARM_UPS = 3
_SEARCHES = 100
_READS = 100
_WRITES = 25
_IDLE_SAMPLE_SECONDS = 0.25
_IDLE_SHARE_OF_A_CORE = 0.15
_IDLE_PATIENCE_SECONDS = 45


class BenchmarkFailed(Exception):
    """A server did not do the work that was to be timed."""


@dataclass(frozen=True)
class Session:
    call: Connection
    process: psutil.Process
    start_seconds: float

    def megabytes(self) -> float:
        return self._sum_over_tree(lambda process: process.memory_info().rss) / 1e6

    def wait_until_idle(self) -> None:
        """Work left over from start-up, such as a scan of the notes, must not be charged to the calls."""
        deadline = perf_counter() + _IDLE_PATIENCE_SECONDS
        while perf_counter() < deadline:
            before = self._cpu_seconds()
            sleep(_IDLE_SAMPLE_SECONDS)
            if self._cpu_seconds() - before < _IDLE_SAMPLE_SECONDS * _IDLE_SHARE_OF_A_CORE:
                return
        remark(f"still busy after {_IDLE_PATIENCE_SECONDS} s, so the calls below compete with background work")

    def _cpu_seconds(self) -> float:
        return self._sum_over_tree(lambda process: process.cpu_times().user + process.cpu_times().system)

    def _sum_over_tree(self, read: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in [self.process, *self.process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += read(process)
        return total


@contextmanager
def started(command: Sequence[str], env: Mapping[str, str]) -> Iterator[Session]:
    # The SDK keeps the server's process to itself, so it is found as the child that was not there before.
    earlier_children = set(psutil.Process().children())
    began = perf_counter()
    # Every server speaks the older handshake; probing for the newer protocol would cost only some a round trip.
    with connect(command, env, name="benchmark", mode="legacy") as call:
        call.tools()
        start_seconds = perf_counter() - began
        (process,) = set(psutil.Process().children()) - earlier_children
        yield Session(call, process, start_seconds)


@contextmanager
def timed_start(command: Sequence[str], env: Mapping[str, str], results: Results) -> Iterator[Session]:
    """Start a server several times, record the median, and keep the last one running."""
    seconds = []
    for _ in range(_STARTS - 1):
        with started(command, env) as session:
            seconds.append(session.start_seconds)
    with started(command, env) as session:
        results.record(Figure.START, statistics.median([*seconds, session.start_seconds]))
        yield session


def time_each(action: Callable[[Argument], str], arguments: Iterable[Argument]) -> Iterator[tuple[float, str]]:
    """The milliseconds and the reply of each call."""
    for argument in arguments:
        began = perf_counter()
        reply = action(argument)
        yield (perf_counter() - began) * 1000, reply


def warm_median(action: Callable[[Argument], str], arguments: Iterable[Argument], count: int) -> float:
    timed = time_each(action, islice(cycle(arguments), _WARM_UPS + count))
    return statistics.median(milliseconds for milliseconds, _ in islice(timed, _WARM_UPS, None))


class NoteTools(ABC):
    """How one server is asked to search, read and write."""

    def __init__(self, call: Connection) -> None:
        self.call = call

    @abstractmethod
    def search(self, query: str) -> str: ...

    @abstractmethod
    def hits(self, search_reply: str) -> list[str]:
        """The hits, named as `read` takes them."""

    @abstractmethod
    def read(self, note: str) -> str: ...

    @abstractmethod
    def write(self, title: str, body: str) -> str: ...


def time_searches(session: Session, tools: NoteTools, workload: Workload, results: Results) -> list[str]:
    """Returns the notes found. No query is sent twice, so no cache can answer one."""
    for query in workload.queries[-_WARM_UPS:]:
        tools.search(query)
    session.wait_until_idle()
    milliseconds, replies = zip(*time_each(tools.search, workload.queries[:_SEARCHES]), strict=True)
    results.record(Figure.SEARCH, statistics.median(milliseconds))
    results.record(Figure.SEARCH_P95, statistics.quantiles(milliseconds, n=20)[-1])
    hits = [tools.hits(reply) for reply in replies]
    remark(f"{sum(map(bool, hits))} of {len(hits)} searches found something")
    results.record(Figure.MEMORY, session.megabytes())
    return list(dict.fromkeys(note for found in hits for note in found))


def time_reads(tools: NoteTools, notes: Sequence[str], results: Results) -> None:
    if not notes:
        raise BenchmarkFailed("There is no note to read.")
    results.record(Figure.READ, warm_median(tools.read, notes, _READS))


def time_writes(tools: NoteTools, workload: Workload, results: Results, round_number: int = 1) -> None:
    """Comes last, since a write may leave work in the background."""

    def write(document: Document) -> str:
        return tools.write(f"New note {round_number}-{document['_id']}", f"Noted for later. {document['text']}")

    results.record(Figure.WRITE, warm_median(write, reversed(workload.documents), _WRITES))

"""Us, the bare SDK and the installed peers on the same notes, and the targets against Basic Memory."""

import shutil
import statistics
import sys
import tempfile
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from benchmarks.scratch import write_notes
from benchmarks.speed import no_op_server
from benchmarks.speed.basic_memory import fetch_model, imported_by_basic_memory
from benchmarks.speed.memory_server import measure_memory_server, package_version
from benchmarks.speed.ours import imported_by_us
from benchmarks.speed.report import Figure, Report, Results, remark, show
from benchmarks.speed.timing import Round, timed_start, warm_median
from benchmarks.speed.workload import Document, Workload

# How many times ours Basic Memory's figure is to be.
_TARGETS = {
    Figure.SEARCH: 15,
    Figure.READ: 10,
    Figure.WRITE: 30,
    Figure.START: 4,
    Figure.WORDS_IMPORTED: 30,
    Figure.EMBEDDED: 5,
    Figure.MEMORY: 2,
}
_NO_OP_CALLS = 200
_ROUNDS = 5
_PEER = "Basic Memory"


def compare_with_peers(
    report: Report,
    workload: Workload,
    note_count: int,
    databases: dict[str, str],
    basic_memory: str | None,
    deadline_seconds: float,
) -> None:
    notes = workload.documents[:note_count]
    with report.section("Fetching the embedding model, so that no import is charged for it"):
        fetch_model()
    with report.section("A no-op tool on the bare SDK") as results:
        _measure_no_op(results)
    _measure_memory_server(report, notes, workload)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_notes(folder, notes)
        servers: dict[str, tuple[Round, Results]] = {}
        for database, url in databases.items():
            with report.section(f"Import of {note_count:,} notes: {database}") as results:
                servers[database] = stack.enter_context(imported_by_us(folder, url, workload, results)), results
        with report.section(f"Import of {note_count:,} notes: {_PEER}") as results:
            if basic_memory:
                imported = imported_by_basic_memory(basic_memory, notes, workload, deadline_seconds, results)
                servers[_PEER] = stack.enter_context(imported), results
            else:
                remark("skipped, and the targets with it: basic-memory is not on PATH")
        _alternate(report, servers)
    for database in databases.keys() & servers.keys() if _PEER in servers else ():
        with report.section(f"Targets: {_PEER}'s figure over ours on {database}"):
            for figure, target in _TARGETS.items():
                show(figure.label, _verdict(figure, target, servers[database][1], servers[_PEER][1]))


def _alternate(report: Report, servers: dict[str, tuple[Round, Results]]) -> None:
    """The servers take turns, so that a machine that slows down for a while slows them all."""
    rounds: dict[str, list[Results]] = {name: [] for name in servers}
    for number, (name, (time_round, _)) in product(range(1, _ROUNDS + 1), servers.items()):
        with report.section(f"Round {number}: {name}") as results:
            time_round(number, results)
            rounds[name].append(results)
    for name, (_, medians) in servers.items():
        with report.section(f"Medians of {len(rounds[name])} rounds: {name}"):
            for figure in Figure:
                if values := [one.values[figure] for one in rounds[name] if figure in one.values]:
                    medians.record(figure, statistics.median(values))


def _measure_no_op(results: Results) -> None:
    with timed_start([sys.executable, no_op_server.__file__], {}, results) as session:
        results.record(Figure.NO_OP, warm_median(session.call, ["no_op"], _NO_OP_CALLS))
        results.record(Figure.MEMORY, session.megabytes())


def _measure_memory_server(report: Report, notes: list[Document], workload: Workload) -> None:
    with report.section(f"@modelcontextprotocol/server-memory, {len(notes):,} notes") as results:
        if executable := shutil.which("mcp-server-memory"):
            remark(f"version {package_version(executable) or 'unknown'}")
            measure_memory_server(executable, notes, workload, results)
        else:
            remark("skipped: mcp-server-memory is not on PATH")


def _verdict(figure: Figure, target: float, ours: Results, theirs: Results) -> str:
    if figure not in ours.values or figure not in theirs.values:
        return "not measured"
    ratio = theirs.values[figure] / ours.values[figure]
    if figure in theirs.lower_bounds:
        outcome = "met" if ratio >= target else "undecided; raise --peer-minutes"
        return f"more than {ratio:,.2f}×, target {target}×: {outcome}"
    return f"{ratio:,.2f}×, target {target}×: {'met' if ratio >= target else 'MISSED'}"

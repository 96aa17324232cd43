"""Us, the bare SDK and the installed peers on the same notes, and the targets against Basic Memory."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.scratch import write_notes
from benchmarks.speed import no_op_server
from benchmarks.speed.basic_memory import fetch_model, measure_basic_memory
from benchmarks.speed.memory_server import measure_memory_server, package_version
from benchmarks.speed.ours import measure_ours
from benchmarks.speed.report import Figure, Report, Results, remark, show
from benchmarks.speed.timing import timed_start, warm_median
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
    ours = {}
    with tempfile.TemporaryDirectory() as folder:
        write_notes(Path(folder), notes)
        for database, url in databases.items():
            with report.section(f"graphium on {database}, {note_count:,} notes") as ours[database]:
                measure_ours(Path(folder), url, workload, ours[database])
    _measure_memory_server(report, notes, workload)
    with report.section(f"Basic Memory, {note_count:,} notes") as theirs:
        if not basic_memory:
            remark("skipped, and the targets with it: basic-memory is not on PATH")
            return
        measure_basic_memory(basic_memory, notes, workload, deadline_seconds, theirs)
    for database, results in ours.items():
        with report.section(f"Targets: Basic Memory's figure over ours on {database}"):
            for figure, target in _TARGETS.items():
                show(figure.label, _verdict(figure, target, results, theirs))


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

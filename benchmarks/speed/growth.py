"""Us alone at two sizes, and the targets for how little may change between them."""

import json
import statistics
import tempfile
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from time import perf_counter

from benchmarks.speed.ours import SERVE, OurTools, import_seconds, installation
from benchmarks.speed.report import Figure, Report, Results, remark, show, show_at_most
from benchmarks.speed.timing import BenchmarkFailed, time_each, time_reads, time_searches, time_writes, timed_start
from benchmarks.speed.workload import MATERIALS, Workload, write_lab_notes
from benchmarks.stdio_client import run_module

# How many times the small vault's figure the large one's may be. A linear import costs the same for each note, give
# or take what is allowed to a write.
_GROWTH_LIMITS = {
    Figure.SEARCH: 3,
    Figure.READ: 1.5,
    Figure.WRITE: 1.5,
    Figure.START: 1.5,
    Figure.IMPORT_OF_A_NOTE: 1.5,
}
_MEMORY_LIMIT_MEGABYTES = 1000
_PAGE_LIMIT_IN_READS = 10
_SCREEN_LIMIT = 2
_PAGE_CALLS = 15
_PAGE_PATIENCE_SECONDS = 5


def measure_growth(report: Report, workload: Workload, sizes: tuple[int, int], databases: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory(prefix="lab-notes-") as scratch:
        folders = {size: Path(scratch) / str(size) for size in sizes}
        for database, url in databases.items():
            results: dict[int, Results] = {}
            pages: dict[int, dict[str, float]] = {}
            screens: dict[int, dict[str, float]] = {}
            for size, folder in folders.items():
                with report.section(f"Growth: {size:,} notes on {database}") as results[size]:
                    if not folder.exists():
                        write_lab_notes(folder, workload.documents, size)
                    pages[size], screens[size] = _measure_size(folder, size, url, workload, results[size])
            small, large = sizes
            with report.section(f"Targets: growth from {small:,} to {large:,} notes on {database}"):
                _show_targets(results[small].values, results[large].values, pages.get(large, {}))
                for name, milliseconds in screens.get(large, {}).items():
                    show_at_most(f"admin: {name}", milliseconds / screens[small][name], _SCREEN_LIMIT)


def _measure_size(
    folder: Path, size: int, postgres_url: str, workload: Workload, results: Results
) -> tuple[dict[str, float], dict[str, float]]:
    """Returns what a page of each listing tool costs, in reads, and what each screen of the admin does, in ms."""
    with installation(postgres_url) as env:
        _time_import(env, folder, size, results)
        remark(run_module("benchmarks.synthetic_vectors", env))
        with timed_start(SERVE, env, results) as session:
            tools = OurTools(session.call)
            tools.wait_for_vectors()
            found = time_searches(session, tools, workload, results)
            time_reads(tools, found, results)
            pages = _time_pages(tools, found, results.values[Figure.READ])
            time_writes(tools, workload, results)
        screens: dict[str, float] = json.loads(run_module("benchmarks.admin_times", env))
        remark(f"the admin's screens take {min(screens.values()):,.0f} to {max(screens.values()):,.0f} ms")
    return pages, screens


def _time_import(env: dict[str, str], folder: Path, size: int, results: Results) -> None:
    # Making the tables and starting Python would inflate the small vault's cost per note, and so hide growth.
    with tempfile.TemporaryDirectory() as empty:
        import_seconds(env, Path(empty))
        fixed_seconds = import_seconds(env, Path(empty))
    seconds = import_seconds(env, folder)
    results.record(Figure.WORDS_IMPORTED, seconds)
    if seconds > fixed_seconds:
        results.record(Figure.IMPORT_OF_A_NOTE, (seconds - fixed_seconds) / size * 1000)
        remark(f"without the {fixed_seconds:.1f} s that importing nothing takes")


def _time_pages(tools: OurTools, notes: list[str], read_milliseconds: float) -> dict[str, float]:
    derived = list(islice((note for note in notes if "derived_from" in tools.read(note)), _PAGE_CALLS))
    if not derived:
        raise BenchmarkFailed("No note that was found has a lineage to trace.")
    commonest, *others = MATERIALS.names[: _PAGE_CALLS + 1]
    listings: dict[str, tuple[str, list[Mapping[str, str]]]] = {
        "list_entities": ("list_entities", [{}] * _PAGE_CALLS),
        "find_notes_using, commonest material": ("find_notes_using", [{"text": commonest}] * _PAGE_CALLS),
        "find_notes_using, the next commonest": ("find_notes_using", [{"text": name} for name in others]),
        "find_notes_using, a condition": ("find_notes_using", [{"condition": "temperature > 800 K"}] * _PAGE_CALLS),
        "list_todos": ("list_todos", [{}] * _PAGE_CALLS),
        "trace_lineage": ("trace_lineage", [{"noteId": note} for note in derived]),
    }
    pages = {}
    for label, (tool, calls) in listings.items():
        milliseconds, reply = _page_median(tools, tool, calls)
        pages[label] = milliseconds / read_milliseconds
        show(label, f"{milliseconds:,.2f} ms, {pages[label]:,.1f}× a read, {len(reply.splitlines())} lines")
    return pages


def _page_median(tools: OurTools, tool: str, calls: list[Mapping[str, str]]) -> tuple[float, str]:
    """The median time and the last reply. A slow tool gets fewer calls, since its verdict is clear already."""
    deadline = perf_counter() + _PAGE_PATIENCE_SECONDS
    timed = []
    for call in time_each(lambda arguments: tools.call(tool, **arguments), calls):
        timed.append(call)
        if perf_counter() > deadline:
            break
    return statistics.median(milliseconds for milliseconds, _ in timed), timed[-1][1]


def _show_targets(small: dict[Figure, float], large: dict[Figure, float], pages: dict[str, float]) -> None:
    for figure, limit in _GROWTH_LIMITS.items():
        if figure in small and figure in large:
            show_at_most(figure.label, large[figure] / small[figure], limit)
        else:
            show(figure.label, "not measured")
    if Figure.MEMORY in large:
        show_at_most(Figure.MEMORY.label, large[Figure.MEMORY], _MEMORY_LIMIT_MEGABYTES, " MB")
    for label, reads in pages.items():
        show_at_most(label, reads, _PAGE_LIMIT_IN_READS, "× a read")

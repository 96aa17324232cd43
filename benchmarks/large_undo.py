"""Undoing and purging a large import while others read and write.

python -m benchmarks.large_undo [--notes 10000] [--postgres URL]
"""

import argparse
import re
import statistics
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from time import perf_counter, sleep

from benchmarks.scratch import scratch_installation
from benchmarks.stdio_client import MANAGE, ToolRefused, connect, manage

_PAUSE_SECONDS = 0.1
_AS_A_CURATOR = """
import time
from contextlib import contextmanager
from knowledge.actions import operation, purging, undo
from knowledge.models import Operation, Page, Vault
from knowledge.management.base import person_at_terminal

held, lock = [], operation.vault_lock

@contextmanager
def timed(vault_id):
    with lock(vault_id) as number:
        began = time.perf_counter()
        yield number
    held.append(time.perf_counter() - began)

operation.vault_lock = purging.vault_lock = timed
curator = person_at_terminal(Vault.objects.get(), "benchmark")
{deed}
print(f"the lock was taken {{len(held)}} times, for at most {{max(held):.2f}} s")
"""
_DEEDS = {
    "undo": 'undo.undo_operation(curator, Operation.objects.filter(action="import").first().group)',
    "purge": 'purging.purge(curator, Page.objects.filter(state="trashed").values_list("id", flat=True))',
}


def repeated(call: Callable[[], object], stop: Event) -> tuple[list[float], int]:
    """The milliseconds of each call, and how many were refused."""
    times, refusals = [], 0
    while not stop.wait(_PAUSE_SECONDS):
        began = perf_counter()
        try:
            call()
        except ToolRefused:
            refusals += 1
        times.append((perf_counter() - began) * 1000)
    return times, refusals


def beside(work: Callable[[], str], read: Callable[[], object], write: Callable[[], object]) -> str:
    stop, began = Event(), perf_counter()
    with ThreadPoolExecutor() as pool:
        reading, writing = (pool.submit(repeated, call, stop) for call in (read, write))
        try:
            remark = work()
        finally:
            stop.set()
    (reads, failed), (writes, refused) = reading.result(), writing.result()
    return (
        f"{perf_counter() - began:.0f} s; read p95 {statistics.quantiles(reads, n=20)[-1]:.1f} ms; slowest of"
        f" {len(writes)} writes {max(writes):.0f} ms; {failed + refused} calls refused; {remark}"
    )


def measure(count: int, postgres: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, scratch_installation(postgres) as variables:
        env = variables | {"GRAPHIUM_EMBEDDING_MODEL": "off"}
        for number in range(count):
            text = (
                f"# Run {number}\n\n1. Mill for {number % 9 + 1} h.\n2. Press at 823 K.\n\nSee [[Run {number + 1}]].\n"
            )
            Path(folder, f"Run {number}.md").write_text(text, encoding="utf-8")
        manage(env, "migrate")
        manage(env, "import_notes", folder)
        with connect([*MANAGE, "mcp_serve"], env) as reader, connect([*MANAGE, "mcp_serve"], env) as writer:
            note = re.findall(r"noteId: ([\w-]+)", writer("create_note", title="Kept", body="Milled for 3 h."))[0]
            calls = (lambda: reader("get_note", noteId=note), lambda: writer("create_note", title="New", body="Text."))

            def rest() -> str:
                sleep(15)
                return "nothing else at work"

            yield f"idle: {beside(rest, *calls)}"
            for name, deed in _DEEDS.items():
                script = _AS_A_CURATOR.format(deed=deed)
                work = lambda script=script: manage(env, "shell", "--no-imports", "-c", script).strip()  # noqa: E731
                yield f"{name} of {count:,} notes: {beside(work, *calls)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--postgres", default="", help="the URL of a server on which a database may be made")
    options = parser.parse_args()
    for line in measure(options.notes, options.postgres):
        print(line, flush=True)


if __name__ == "__main__":
    main()

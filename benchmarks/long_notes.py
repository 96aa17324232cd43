"""What long notes cost: the time, lock and memory of each kind of write, and the growth of history.

python -m benchmarks.long_notes [--megabytes 1] [--shapes prose,table] [--checkout PATH] [--postgres URL]
python -m benchmarks.long_notes --history 50,500,5000 [--checkout PATH] [--postgres URL]
"""

import argparse
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

_HERE = Path(__file__).resolve().parent.parent
_WORDS = "the sample was heated slowly until a dark film formed on its surface and then left to cool in air".split()  # noqa: SIM905
_APPENDS = 5


def _words(rng: random.Random, how_many: int) -> str:
    return " ".join(rng.choices(_WORDS, k=how_many))


def _row(rng: random.Random, number: int) -> str:
    return f"| S{number} | {rng.randint(300, 1200)} | {rng.random():.3f} | {_words(rng, 1)} |\n"


_HEADER = "| Run | Temperature (K) | Yield | Remark |\n|---|---|---|---|\n"
SHAPES: dict[str, tuple[str, Callable[[random.Random, int], str]]] = {
    "prose": ("", lambda rng, number: f"Entry {number}: {_words(rng, 80)} at {rng.randint(300, 1200)} K.\n\n"),
    "lines": ("", lambda rng, number: f"- {_words(rng, 4)} {number}\n"),
    "links": ("", lambda rng, number: f"- see [[Run {number}]] and [[Batch {number // 50}]]\n"),
    "table": (_HEADER, _row),
    # Under a step, every cell is a label, which makes the most rows that a note of this size is likely to have.
    "labels": (f"## Step 1: Anneal\n\n{_HEADER}", _row),
}


def lines_of(shape: str) -> Iterator[str]:
    opening, line = SHAPES[shape]
    yield f"# Log\n\n{opening}"
    yield from map(partial(line, random.Random(0)), count())


def take(lines: Iterator[str], size: float) -> str:
    taken = []
    while size > 0:
        taken.append(line := next(lines))
        size -= len(line)
    return "".join(taken)


def start_django() -> Any:
    """Returns a curator. Only names that the first release has are used, so that it can be measured too."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "graphium_site.settings"
    django.setup()
    from knowledge.actor import Actor, ActorKind
    from knowledge.installation.schema import OnPostgres, prepare_database
    from knowledge.models import Vault

    prepare_database(OnPostgres.IF_EMPTY)
    return Actor(kind=ActorKind.PERSON, vault_id=Vault.objects.get().id, user="owner", client="admin")


def measured(work: Callable[[], object]) -> tuple[float, float, float]:
    """CPU seconds, and the longest hold of the vault's lock until its commit: in CPU seconds, and by the clock."""
    from django.db import connection, transaction

    holds = [(0.0, 0.0)]

    def watch(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if sql.startswith('UPDATE "knowledge_vault" SET "sequence"'):
            cpu, clock = process_time(), perf_counter()
            transaction.on_commit(lambda: holds.append((process_time() - cpu, perf_counter() - clock)))
        return execute(sql, *rest)

    began = process_time()
    with connection.execute_wrapper(watch):
        work()
    return process_time() - began, max(cpu for cpu, _ in holds), max(clock for _, clock in holds)


def writes(shape: str, megabytes: float) -> Iterator[tuple[str, list[Callable[[], object]]]]:
    """The life of one note. Each write is made before the next is worked out."""
    person = start_django()
    from knowledge.actions.importing.folder import import_folder
    from knowledge.actions.notes import edit_note, set_state
    from knowledge.actions.path_notes import append_to_note, write_note
    from knowledge.actions.proposals import accept_proposal
    from knowledge.actions.purging import purge
    from knowledge.actions.reindex import rederive
    from knowledge.actions.undo import undo_operation
    from knowledge.actor import ActorKind
    from knowledge.models import Operation, Page, Proposal, State

    assistant, lines = replace(person, kind=ActorKind.ASSISTANT, client="benchmark"), lines_of(shape)
    yield "save", [partial(write_note, assistant, "Log.md", take(lines, megabytes * 1e6))]
    yield "append", [partial(append_to_note, assistant, "Log.md", next(lines)) for _ in range(_APPENDS)]
    note_id, body = Page.objects.values_list("id", "body").get()
    middle = body.index("\n", len(body) // 2) + 1
    yield "edit", [partial(edit_note, person, note_id, body=body[:middle] + next(lines) + body[middle:])]
    yield "undo", [partial(undo_operation, person, Operation.objects.latest("number").id)]
    yield "propose", [partial(append_to_note, assistant, "Log.md", next(lines))]
    yield "accept", [partial(accept_proposal, person, Proposal.objects.get().id)]
    yield "move", [partial(edit_note, person, note_id, folder="Old")]
    yield "reindex", [partial(rederive, person.vault_id)]
    yield "trash", [partial(set_state, person, [note_id], State.TRASHED)]
    yield "purge", [partial(purge, person, [note_id])]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("import", body), ("import again", body + next(lines))):
            Path(folder, "Log.md").write_text(text, encoding="utf-8")
            yield name, [partial(import_folder, person, Path(folder))]


def report_writes(shape: str, megabytes: float, last: str) -> None:
    for name, repeats in writes(shape, megabytes):
        seconds, *holds = zip(*map(measured, repeats), strict=True)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        longest = " | ".join(f"{max(hold):.2f}" for hold in holds)
        print(f"| {shape} | {name} | {statistics.median(seconds):.3f} | {longest} | {peak:,.0f} |", flush=True)
        if name == last:
            return


def report_history(sizes: list[int]) -> None:
    person = start_django()
    from django.db import connection

    from knowledge.actions.path_notes import append_to_note, write_note
    from knowledge.models import Blob, Change, Operation

    def stored_bytes(model: Any) -> int:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {model._meta.db_table}")
            values = (value for row in cursor for value in row if value is not None)
            return sum(len(value if isinstance(value, bytes | memoryview) else str(value)) for value in values)

    rng = random.Random(0)
    write_note(person, "Log.md", "# Log\n")
    for number in range(1, max(sizes) + 1):
        append_to_note(person, "Log.md", f"\n{number}: {_words(rng, 100)}"[:199] + "\n")
        if number in sizes:
            blobs, rest = stored_bytes(Blob), stored_bytes(Change) + stored_bytes(Operation)
            print(f"| {number:,} | {blobs / 1e6:.3f} | {(blobs + rest) / 1e6:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1)
    parser.add_argument("--shapes", default=",".join(SHAPES))
    parser.add_argument("--until", default="", metavar="WRITE", help="stop after this kind of write, such as append")
    parser.add_argument("--history", metavar="COUNTS", help="measure history after each of these numbers of appends")
    parser.add_argument("--checkout", type=Path, default=_HERE, help="another checkout, which runs with this Python")
    parser.add_argument("--postgres", default="", metavar="URL")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        if options.history:
            report_history([int(size) for size in options.history.split(",")])
        else:
            report_writes(options.child, options.megabytes, options.until)
        return
    from benchmarks.scratch import scratch_installation
    from benchmarks.stdio_client import environment_with

    if options.history:
        print("| Appends | Blobs, MB | With operations and changes, MB |\n|---|---|---|", flush=True)
    else:
        print("| Note | Write | CPU, s | Lock, CPU s | Lock, clock s | Peak memory so far, MB |")
        print("|---|---|---|---|---|---|", flush=True)
    # A process for each, so that its peak memory is its own and it can import another checkout.
    for child in ["history"] if options.history else options.shapes.split(","):
        with scratch_installation(options.postgres) as variables:
            variables |= {"PYTHONPATH": str(options.checkout.resolve()), "GRAPHIUM_EMBEDDING_MODEL": "off"}
            command = [sys.executable, "-B", "-P", __file__, *sys.argv[1:], "--child", child]
            subprocess.run(command, env=environment_with(variables), check=True)


if __name__ == "__main__":
    main()

import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from knowledge import limits
from knowledge.actions.memory.importing import Imported, import_memory
from knowledge.actions.vaults import ensure_vault
from knowledge.management.base import GraphiumCommand, add_vault_argument, counted, person_at_terminal, progress_bar
from knowledge.models import Entity, Observation, Relation
from knowledge.models.graph import MAIN
from knowledge.queries.graph.branches import on_branch
from knowledge.queries.graph.view import Scope
from knowledge.search import index
from knowledge.search.entities import ENTITIES
from knowledge.text.decoding import storable
from knowledge.text.memory_files import read_memory_file

_PROBLEMS_SHOWN = 50


class Command(GraphiumCommand):
    help = (
        "Import the official memory server's file, or Mnemograph's export. Run it again to add what is new."
        " The file is only read."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="memory.jsonl or an export; - is standard input")
        parser.add_argument("--branch", default=MAIN, help="an existing branch to import onto (default: %(default)s)")
        add_vault_argument(parser, "the vault to import into, made if it is new")

    def handle(self, *args: Any, **options: Any) -> None:
        path: Path = options["file"].expanduser()
        file = read_memory_file(_read(path))
        vault = ensure_vault(options["vault"])
        scope = on_branch(Scope(person_at_terminal(vault, "import_memory")), options["branch"])
        with progress_bar("Importing") as progress:
            imported = import_memory(scope, file, storable(path.name), progress)
            index.catch_up(vault.id, ENTITIES)
        for line in (*(f"skipped {problem}" for problem in file.problems[:_PROBLEMS_SHOWN]), *file.remarks):
            self.stdout.write(line)
        self.summarise(imported, vault.slug)
        if file.problems:
            raise CommandError(f"{counted(len(file.problems), 'record')} could not be read. The rest are in.")

    def summarise(self, imported: Imported, vault: str) -> None:
        self.stdout.write(f"Imported into vault {vault} (data folder: {settings.GRAPHIUM_ROOT}).")
        for model in (Entity, Observation, Relation):
            added, known = imported.added[model.TABLE], imported.known[model.TABLE]
            heading = str(model._meta.verbose_name_plural).capitalize()
            self.stdout.write(f"{heading}: {added:,} added, {known:,} there already.")
        if imported.loose:
            self.stdout.write(f"Kept with an end that names no entity: {counted(imported.loose, 'relation')}.")
        if imported.operation_id:
            self.stdout.write(f"`memory revert` can undo it. operationId: {imported.operation_id}")


def _read(path: Path) -> bytes:
    if str(path) == "-":
        data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
    elif not path.exists() or path.is_dir():
        raise CommandError(f"There is no file at {path}. Give memory.jsonl, or the output of `mnemograph export`.")
    else:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise CommandError(f"The file is over {limits.FILE_BYTES // 2**20} MB. Split it between lines.")
    return data

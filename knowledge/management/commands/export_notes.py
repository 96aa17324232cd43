from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.actions.exporting.archives import SUFFIXES, export_archive
from knowledge.actions.exporting.folder import ExportReport, export_vault
from knowledge.actor import Actor
from knowledge.management.base import GraphiumCommand, add_vault_argument, counted, person_at_terminal, progress_bar
from knowledge.queries.vaults import find_vault

_OTHER_FILES = {
    "mind map": "mind maps, in the folder Maps",
    "memory file": "memory, in the folder Memory",
    "file of typed nodes": "typed nodes, objects and tasks, in the folder Graph",
}


def _into_archive(actor: Actor, file: Path, progress: Callable[[int, int], None]) -> ExportReport:
    if file.exists():
        raise CommandError(f"{file} is there already, and an export replaces nothing. Give a new name.")
    with file.open("xb") as stream:
        try:
            return replace(export_archive(actor, stream, file.name, progress), root=file.resolve())
        except BaseException:
            stream.close()
            file.unlink()
            raise


class Command(GraphiumCommand):
    help = "Write everything into a new folder that Obsidian opens, or into a .zip, or the notes into an .eln."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "folder", type=Path, metavar="DIR", help="a folder that is new or empty, or a new .zip or .eln file"
        )
        parser.add_argument(
            "--portable", action="store_true", help="also change imported names that another system would refuse"
        )
        add_vault_argument(parser, "the vault to export")

    def handle(self, *args: Any, **options: Any) -> None:
        vault = find_vault(options["vault"])
        actor = person_at_terminal(vault, "export_notes")
        with progress_bar("Exporting") as progress:
            target = options["folder"].expanduser()
            if target.suffix.lower() in SUFFIXES and not target.is_dir():
                report = _into_archive(actor, target, progress)
            else:
                report = export_vault(actor, target, portable=options["portable"], progress=progress)
        for line in (*report.remarks, *(f"failed: {failure}" for failure in report.failures)):
            self.stdout.write(line)
        notes, pages, materials = (
            counted(report.counts[kind], kind) for kind in ("note", "knowledge page", "material")
        )
        self.stdout.write(f"Exported vault {vault.slug} to {report.root}.")
        self.stdout.write(f"{notes} ({report.verbatim:,} exactly as imported), {pages}, {materials}.")
        if report.counts["table"]:
            self.stdout.write(f"{counted(report.counts['table'], 'other table')}, in the folder Tables.")
        for what, folder in _OTHER_FILES.items():
            if report.counts[what]:
                self.stdout.write(f"{counted(report.counts[what], 'file')} of {folder}.")
        self.stdout.write(f"Left out, and in a backup: {'; '.join(report.left_out)}.")
        if report.failures:
            raise CommandError(f"{counted(len(report.failures), 'file')} could not be written, as listed above.")

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.actions.exporting.folder import export_vault
from knowledge.management.base import GraphiumCommand, add_vault_argument, counted, person_at_terminal, progress_bar
from knowledge.queries.vaults import find_vault


class Command(GraphiumCommand):
    help = "Write the notes, knowledge pages and materials into a new folder that Obsidian opens."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that is new or empty")
        parser.add_argument(
            "--portable", action="store_true", help="also change imported names that another system would refuse"
        )
        add_vault_argument(parser, "the vault to export")

    def handle(self, *args: Any, **options: Any) -> None:
        vault = find_vault(options["vault"])
        actor = person_at_terminal(vault, "export_notes")
        with progress_bar("Exporting") as progress:
            report = export_vault(actor, options["folder"], portable=options["portable"], progress=progress)
        for line in (*report.remarks, *(f"failed: {failure}" for failure in report.failures)):
            self.stdout.write(line)
        notes, pages, materials = (
            counted(report.counts[kind], kind) for kind in ("note", "knowledge page", "material")
        )
        self.stdout.write(f"Exported vault {vault.slug} to {report.root}.")
        self.stdout.write(f"{notes} ({report.verbatim:,} exactly as imported), {pages}, {materials}.")
        if report.counts["table"]:
            self.stdout.write(f"{counted(report.counts['table'], 'other table')}, in the folder Tables.")
        if report.failures:
            raise CommandError(f"{counted(len(report.failures), 'file')} could not be written, as listed above.")

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.installation.backing_up import write_backup
from knowledge.installation.schema import OnPostgres, applied_migrations, prepare_database
from knowledge.management.base import GraphiumCommand, counted, progress_bar


class Command(GraphiumCommand):
    help = "Write all vaults, with their history, files and accounts, to one archive. Servers may keep running."
    migrates_postgres = None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="such as backup.zip")
        parser.add_argument("--replace", action="store_true", help="replace the file if it exists")

    def handle(self, *args: Any, **options: Any) -> None:
        target: Path = options["file"].expanduser()
        if target.is_dir() or not target.parent.is_dir():
            raise CommandError(f"Give a file's name in a folder that exists, not {target}.")
        if target.exists() and not options["replace"]:
            raise CommandError(f"{target} exists. Choose another name, or add --replace.")
        # A mistyped data folder must not replace a good archive with an empty one.
        if not applied_migrations():
            raise CommandError("The database has no tables. Check GRAPHIUM_ROOT and GRAPHIUM_DATABASE_URL.")
        prepare_database(OnPostgres.NEVER)
        with progress_bar("Backing up") as progress:
            backup = write_backup(target, progress)
        self.stdout.write(
            "\n".join(
                [
                    *backup.problems,
                    f"Wrote {counted(backup.rows, 'row')} and {counted(backup.files, 'file')} to {target}.",
                ]
            )
        )
        if backup.problems:
            raise CommandError(
                f"The archive is usable, but lacks a sound copy of {counted(len(backup.problems), 'file')}."
            )

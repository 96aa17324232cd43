from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.installation.restoring import restore_backup
from knowledge.management.base import GraphiumCommand, progress_bar
from knowledge.models import Vault


class Command(GraphiumCommand):
    help = "Fill an empty installation, on SQLite or Postgres, from an archive that `backup` wrote."
    migrates_postgres = None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        source: Path = options["file"].expanduser()
        if not source.is_file():
            raise CommandError(f"There is no file at {source}.")
        with progress_bar("Restoring") as progress:
            manifest = restore_backup(source, progress)
        vaults = ", ".join(Vault.objects.order_by("slug").values_list("slug", flat=True))
        self.stdout.write(
            f"Restored the backup of {manifest['created_at'][:16].replace('T', ' ')} UTC. Its vaults: {vaults}."
        )

from typing import Any

from django.core.management.base import CommandError

from knowledge.installation.doctor import Level, examine
from knowledge.management.base import GraphiumCommand, counted, progress_bar


class Command(GraphiumCommand):
    help = "Report where the data is and whether it is sound. It changes no data."
    migrates_postgres = None

    def handle(self, *args: Any, **options: Any) -> None:
        errors = 0
        with progress_bar("Checking") as progress:
            for line in examine(progress):
                self.stdout.write(f"{line.level:<8}{line.subject}: {line.text}")
                errors += line.level is Level.ERROR
        if errors:
            raise CommandError(f"{counted(errors, 'check')} failed, as listed above.")

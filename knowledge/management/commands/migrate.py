from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.core.management.commands import migrate
from django.db import Error as DatabaseError

from knowledge.disk import disk_full, is_disk_full
from knowledge.installation.schema import copy_before_migrating
from knowledge.text.folding import one_line


class Command(migrate.Command):
    help = "Set up or upgrade the database. A SQLite database is copied first."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if not (options["plan"] or options["check_unapplied"]):
                copy_before_migrating(always=bool(options["migration_name"]))
            super().handle(*args, **options)
        except (DatabaseError, OSError) as error:
            if is_disk_full(error, folder=settings.GRAPHIUM_ROOT):
                raise CommandError(str(disk_full())) from error
            raise CommandError(f"The database could not be migrated: {one_line(str(error))}") from error

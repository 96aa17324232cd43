"""What our commands share: a ready database, one-line errors and a progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import Error as DatabaseError

from graphium_site import __version__
from knowledge.actor import Actor, ActorKind
from knowledge.disk import disk_full, is_disk_full
from knowledge.installation.schema import OnPostgres, prepare_database
from knowledge.models import DEFAULT_VAULT, Vault
from knowledge.refusals import Refusal
from knowledge.text.folding import one_line


class GraphiumCommand(BaseCommand):
    # The checks would load the whole admin, which most commands never use.
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--settings",
        "--pythonpath",
        "--force-color",
        "--no-color",
        "--verbosity",
        "--version",
    }
    migrates_postgres: OnPostgres | None = OnPostgres.IF_EMPTY
    """None for a command that needs no database."""

    def get_version(self) -> str:
        return __version__

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.migrates_postgres:
                prepare_database(self.migrates_postgres)
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
        except (DatabaseError, OSError) as error:
            if is_disk_full(error, folder=settings.GRAPHIUM_ROOT):
                raise CommandError(str(disk_full())) from error
            if isinstance(error, OSError):
                raise CommandError(one_line(str(error))) from error
            where = settings.DATABASES["default"]["NAME"]
            raise CommandError(f"The database {where} cannot be used: {one_line(str(error))}") from error


def add_vault_argument(parser: CommandParser, help_text: str = "the vault to use") -> None:
    parser.add_argument("--vault", default=DEFAULT_VAULT, metavar="SLUG", help=f"{help_text} (default: %(default)s)")


def person_at_terminal(vault: Vault, command: str) -> Actor:
    return Actor(kind=ActorKind.PERSON, vault_id=vault.id, user=settings.GRAPHIUM_USER, client=command)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). The bar goes to stderr, and only to a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)

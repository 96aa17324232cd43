from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.actions.objects.refreshing import refresh_objects
from knowledge.actions.objects.types import load_types
from knowledge.management.base import GraphiumCommand, add_vault_argument, person_at_terminal
from knowledge.queries.objects.types import types_of
from knowledge.queries.vaults import find_vault
from knowledge.text.decoding import NotText, decode_text


class Command(GraphiumCommand):
    help = "Define object types from a YAML file, if one is given, and bring objects up to date with their sources."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, metavar="FILE")
        add_vault_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        actor = person_at_terminal(find_vault(options["vault"]), "objects")
        if options["file"]:
            try:
                text = decode_text(options["file"].read_bytes()).text
            except (OSError, NotText) as error:
                raise CommandError(f"{options['file']} cannot be read: {error}") from error
            self.stdout.write(f"Defined: {', '.join(kind.name for kind in load_types(actor, text))}.")
        types_of(actor)
        self.stdout.write(refresh_objects(actor).summary)

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.extract.isolated import extract_file
from knowledge.extract.result import ExtractionError
from knowledge.management.base import GraphiumCommand, add_vault_argument, counted, person_at_terminal
from knowledge.queries.text_check import check_text
from knowledge.queries.vaults import find_vault


class Command(GraphiumCommand):
    help = "Read each sentence of a Markdown or Word file against the notes and files. It fails if any is flagged."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="the draft")
        add_vault_argument(parser, "the vault to check it against")

    def handle(self, *args: Any, **options: Any) -> None:
        actor, file = person_at_terminal(find_vault(options["vault"]), "check_text"), options["file"]
        if not file.is_file():
            raise CommandError(f"{file} is no file.")
        try:
            text = "\n\n".join(page.text for page in extract_file(file.resolve(), file.name).pages)
        except ExtractionError as error:
            raise CommandError(f"{file}: {error}") from error
        checked = check_text(actor, text).items
        for one in checked:
            self.stdout.write(f"{'FLAGGED' if one.flags else 'found' if one.passage else 'NO SOURCE'}: {one.text}")
            for flag in one.flags:
                self.stdout.write(f"    {flag.kind}: {flag.reason}")
            if one.passage and not one.flags:
                self.stdout.write(f'    {one.passage.source.title}, {one.passage.place}: "{one.passage.quote}"')
        flagged, lacking = (
            sum(bool(one.flags) for one in checked),
            sum(not (one.flags or one.passage) for one in checked),
        )
        self.stdout.write(f"{counted(len(checked), 'sentence')}: {flagged} flagged, {lacking} with no source.")
        if flagged:
            raise CommandError("Some sentences are flagged, as listed above.")

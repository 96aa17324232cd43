from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.actions.jobs import check_model_is_set, queue_ingest
from knowledge.management.base import person_at_terminal
from knowledge.management.model_jobs import ModelJobCommand
from knowledge.queries.ingestion import named_source, not_yet_ingested
from knowledge.queries.vaults import find_vault


class Command(ModelJobCommand):
    help = "Add notes and materials to knowledge with the configured language model: topics, Q&A pages and claims."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("sources", nargs="*", metavar="SOURCE", help="an id, a path in the vault, or a title")
        parser.add_argument("--all", action="store_true", help="every source that is new or changed since it was added")
        parser.add_argument("--folder", default="", help="the same, within one folder")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        check_model_is_set()
        actor = person_at_terminal(find_vault(options["vault"]), "ingest")
        if not (options["sources"] or options["all"] or options["folder"]):
            raise CommandError("Name a source, or give --folder or --all.")
        sources = [named_source(actor, name) for name in options["sources"]]
        if options["all"] or options["folder"]:
            sources += not_yet_ingested(actor, options["folder"])
        if not sources:
            self.stdout.write("Nothing there is new or changed.")
            return
        self.see_through(queue_ingest(actor, sources), no_wait=options["no_wait"])

from typing import Any

from knowledge.actions.jobs import queue_review
from knowledge.management.base import person_at_terminal
from knowledge.management.model_jobs import ModelJobCommand
from knowledge.queries.vaults import find_vault


class Command(ModelJobCommand):
    help = "Run the scheduled review now: source check, insights, and a look for stale pages, gaps and duplicates."

    def handle(self, *args: Any, **options: Any) -> None:
        actor = person_at_terminal(find_vault(options["vault"]), "review")
        self.see_through(queue_review(actor), no_wait=options["no_wait"])

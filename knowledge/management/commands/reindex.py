from typing import Any

from knowledge.actions.reindex import reindex
from knowledge.management.base import GraphiumCommand, progress_bar
from knowledge.models import Vault


class Command(GraphiumCommand):
    help = "Rebuild everything derived, in every vault, and return when it is done."

    def handle(self, *args: Any, **options: Any) -> None:
        for vault in Vault.objects.order_by("slug"):
            with progress_bar(f"Reindexing {vault.slug}") as progress:
                reindex(vault.id, progress)
            self.stdout.write(f"Reindexed vault {vault.slug}.")

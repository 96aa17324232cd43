from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from knowledge.actions.pruning import prune_history
from knowledge.management.base import GraphiumCommand, counted
from knowledge.models import Vault


class Command(GraphiumCommand):
    help = "Drop the snapshots that are older than GRAPHIUM_HISTORY_DAYS. A running worker does this by itself."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.GRAPHIUM_HISTORY_DAYS:
            raise CommandError("History is kept for good unless GRAPHIUM_HISTORY_DAYS is set.")
        for vault in Vault.objects.order_by("slug"):
            pruned = prune_history(vault.id, settings.GRAPHIUM_HISTORY_DAYS)
            self.stdout.write(f"Vault {vault.slug}: pruned {counted(pruned, 'operation')}.")

from typing import Any

from knowledge.actions.reindex import rebuild_indexes, rederive
from knowledge.jobs.embedding import embed_now
from knowledge.jobs.in_process import read_waiting
from knowledge.management.base import GraphiumCommand, progress_bar
from knowledge.models import JobKind, Vault


class Command(GraphiumCommand):
    help = "Rebuild everything derived, in every vault, and return when it is done."

    def handle(self, *args: Any, **options: Any) -> None:
        for vault in Vault.objects.order_by("slug"):
            with progress_bar(f"Reindexing {vault.slug}") as progress:
                rederive(vault.id, progress)
                read_waiting(vault.id, (JobKind.EXTRACT, JobKind.SNAPSHOT), progress)
                rebuild_indexes(vault.id)
                problem = embed_now(vault.id, progress)
            self.stdout.write(
                f"Reindexed vault {vault.slug}" + (f", but for its vectors: {problem}." if problem else ".")
            )

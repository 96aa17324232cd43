"""Rebuilding everything derived."""

from collections.abc import Callable

from knowledge.actions.derived import refresh_pages
from knowledge.actions.operation import announce, vault_lock
from knowledge.models import Page
from knowledge.models.batching import batches
from knowledge.search import index
from knowledge.search.pages import PAGES


def reindex(vault_id: int, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    """Works in short batches, which let other writers in."""
    ids = list(Page.objects.filter(vault_id=vault_id).values_list("id", flat=True))
    done = 0
    for batch in batches(ids, 100):
        with vault_lock(vault_id) as number:
            pages = list(Page.objects.filter(id__in=batch))
            refresh_pages(pages, replacing=pages)
            announce(vault_id, number, Page.TABLE, batch)
        done += len(batch)
        progress(done, len(ids))
    index.rebuild(vault_id, PAGES)

"""Rebuilding everything derived."""

from collections.abc import Callable

from knowledge.actions.derived import refresh_materials, refresh_pages
from knowledge.actions.entity_counts import recount
from knowledge.actions.jobs import queue_reading
from knowledge.actions.operation import announce, vault_lock
from knowledge.models import Material, MechanicalCheck, Page, State, VectorSet
from knowledge.models.batching import batches
from knowledge.search import index
from knowledge.search.shelves import SHELVES


def rederive(vault_id: int, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    """Read every page again, in short batches that let other writers in, and queue the same for materials."""
    VectorSet.objects.filter(vault_id=vault_id).delete()
    ids = list(Page.objects.filter(vault_id=vault_id).values_list("id", flat=True))
    done = 0
    for batch in batches(ids, 100):
        with vault_lock(vault_id) as number:
            pages = list(Page.objects.filter(id__in=batch))
            refresh_pages(pages, replacing=pages)
            announce(vault_id, number, Page.TABLE, batch)
        done += len(batch)
        progress(done, len(ids))
    with vault_lock(vault_id):
        recount(vault_id)
        MechanicalCheck.objects.filter(vault_id=vault_id).delete()
        materials = list(Material.objects.filter(vault_id=vault_id))
        refresh_materials(materials)
        queue_reading([material for material in materials if material.state != State.TRASHED], again=True)


def rebuild_indexes(vault_id: int) -> None:
    for shelf in SHELVES:
        index.rebuild(vault_id, shelf)

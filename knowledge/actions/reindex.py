"""Rebuilding everything derived."""

from collections.abc import Callable

from django.db.models.functions import Length

from knowledge.actions.derived import refresh_materials, refresh_pages
from knowledge.actions.entity_counts import recount
from knowledge.actions.jobs import queue_reading
from knowledge.actions.operation import announce, vault_lock
from knowledge.actions.references.joining import refresh_references, store_abstracts
from knowledge.actions.series import in_batches
from knowledge.models import Job, JobKind, JobState, Material, MaterialType, MechanicalCheck, Page, State, VectorSet
from knowledge.search import index
from knowledge.search.shelves import SHELVES


def rederive(vault_id: int, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    """Read every page again, in short batches that let other writers in, and queue the same for materials."""
    VectorSet.objects.filter(vault_id=vault_id).delete()
    reread_pages(vault_id, progress=lambda last_id, done, total: progress(done, total))
    Job.objects.filter(vault_id=vault_id, kind=JobKind.REREAD).exclude(state=JobState.DONE).delete()
    with vault_lock(vault_id):
        recount(vault_id)
        materials = list(Material.objects.filter(vault_id=vault_id))
        refresh_materials(materials)
        store_abstracts([material for material in materials if material.type == MaterialType.REFERENCE])
        refresh_references(materials)
        queue_reading([material for material in materials if material.state != State.TRASHED], again=True)


def reread_pages(vault_id: int, *, after: str = "", progress: Callable[[str, int, int], None]) -> None:
    """In the order of their ids, from the one after `after`. `progress` is given the last id of each batch."""
    all_pages = Page.objects.filter(vault_id=vault_id).order_by("id")
    sizes = dict((all_pages.filter(id__gt=after) if after else all_pages).values_list("id", Length("body")))
    done = 0
    for batch in list(in_batches(sizes, sizes.__getitem__, most=100)):
        # Parsing takes most of the time, so it is done before the lock is taken.
        parsed = {page.body: page.parsed.with_values_read() for page in all_pages.filter(id__in=batch)}
        with vault_lock(vault_id) as number:
            pages = list(all_pages.filter(id__in=batch))
            for page in pages:
                page.remember_parse(parsed.get(page.body) or page.parsed)
            refresh_pages(pages, replacing=pages)
            announce(vault_id, number, Page.TABLE, batch)
        done += len(batch)
        progress(str(batch[-1]), done, len(sizes))
    with vault_lock(vault_id):
        MechanicalCheck.objects.filter(vault_id=vault_id).delete()


def rebuild_indexes(vault_id: int) -> None:
    for shelf in SHELVES:
        index.rebuild(vault_id, shelf)

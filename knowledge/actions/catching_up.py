"""Writing a very long page's derived rows after its save has committed, in short turns at the vault's lock.

The save leaves a Job, and its own thread does the work at once. A worker takes over only if that thread dies.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Length
from django.utils import timezone

from knowledge.actions.derived import (
    READERS,
    SOURCE_TYPES,
    VERY_LONG_PAGE,
    edits_for,
    last_refresh,
    refresh_names,
    unfinished_rows,
)
from knowledge.actions.operation import announce, vault_lock
from knowledge.actions.row_edits import ROWS_PER_EDIT, RowEdit, apply_edits, find_edits
from knowledge.actions.series import pause_for_other_writers
from knowledge.messages import say
from knowledge.models import Job, JobKind, Link, Page, PageKind, State
from knowledge.text.folding import clip
from knowledge.text.tails import find_tail


def catch_up_after_commit(page: Page) -> None:
    """Call it under the vault's lock, once the page's names are written."""
    unfinished_rows(page).delete()
    Job.objects.create(
        vault_id=page.vault_id,
        kind=JobKind.CATCH_UP,
        subject_id=page.id,
        summary=say("Read {name}", name=clip(page.title, 200)),
        user=page.editor.get("user", ""),
        due_at=_lease_end(),
    )
    refreshed = last_refresh(page)
    # The save has succeeded by then, so a failure is logged and left to the job.
    transaction.on_commit(lambda: catch_up(page, refreshed), robust=True)


def catch_up(page: Page, refreshed: int | None) -> bool:
    """`page` is as it was when `last_refresh` gave `refreshed`. False if another refresh has taken over since."""
    if not (refreshed := _apply_in_turns(page, refreshed, edits_for(page))):
        return False
    # An undo or an accepted proposal brings a body without its tail, and the next append would read all of it.
    tail = find_tail(page.body, page.parsed) if page.kind == PageKind.NOTE else None
    with vault_lock(page.vault_id) as number:
        if last_refresh(page) != refreshed:
            return False
        if tail and (page.tail or {}).get("body_digest") != tail.body_digest:
            Page.objects.filter(id=page.id).update(tail=tail.as_json())
        unfinished_rows(page).delete()
        announce(page.vault_id, number, Page.TABLE, [page.id])
    return True


def drop_rows_ahead(page_ids: Sequence[UUID]) -> None:
    """Of very long pages in the trash, so that their purge is short. The links that hiding rests on stay."""
    pages = Page.objects.filter(state=State.TRASHED).alias(size=Length("body")).filter(size__gte=VERY_LONG_PAGE)
    for page_id in pages.filter(id__in=page_ids).values_list("id", flat=True):
        refreshed = last_refresh(Page(id=page_id))
        for page in pages.filter(id=page_id):
            stored = [table.objects.filter(page=page) for table in READERS if table is not Link]
            stored.append(Link.objects.filter(page=page).exclude(type__in=SOURCE_TYPES))
            _apply_in_turns(page, refreshed, (edit for rows in stored for edit in find_edits(rows, lambda: iter(()))))


def _apply_in_turns(page: Page, refreshed: int | None, edits: Iterator[RowEdit]) -> int | None:
    """Returns the page's last refresh, or None if another has taken over."""
    for turn in _turns(edits):
        with vault_lock(page.vault_id):
            if last_refresh(page) != refreshed:
                return None
            page.is_hidden = Page.objects.values_list("is_hidden", flat=True).get(id=page.id)
            apply_edits(page, turn)
            refresh_names([page], replacing=[page])
            refreshed = last_refresh(page)
            unfinished_rows(page).update(due_at=_lease_end())
        pause_for_other_writers()
    return refreshed


def _turns(edits: Iterator[RowEdit]) -> Iterator[list[RowEdit]]:
    turn: list[RowEdit] = []
    for edit in edits:
        turn.append(edit)
        if sum(one.size for one in turn) >= ROWS_PER_EDIT:
            yield turn
            turn = []
    if turn:
        yield turn


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.GRAPHIUM_JOB_LEASE_SECONDS)

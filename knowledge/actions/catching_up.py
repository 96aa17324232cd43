"""Writing a very long page's derived rows after its save has committed, in short turns at the vault's lock.

The save leaves a Job, and its own thread does the work at once. A worker takes over only if that thread dies.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from time import sleep

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from knowledge.actions.derived import edits_for, last_refresh, refresh_names, unfinished_rows
from knowledge.actions.operation import announce, vault_lock
from knowledge.actions.row_edits import ROWS_PER_EDIT, RowEdit, apply_edits
from knowledge.messages import say
from knowledge.models import Job, JobKind, Page, PageKind
from knowledge.text.folding import clip
from knowledge.text.tails import find_tail

# Waiting writers poll for SQLite's lock, and would never find it free.
_PAUSE_SECONDS = 0.01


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
    for edits in _turns(edits_for(page)):
        with vault_lock(page.vault_id):
            if last_refresh(page) != refreshed:
                return False
            page.is_hidden = Page.objects.values_list("is_hidden", flat=True).get(id=page.id)
            apply_edits(page, edits)
            refresh_names([page], replacing=[page])
            refreshed = last_refresh(page)
            unfinished_rows(page).update(due_at=_lease_end())
        sleep(_PAUSE_SECONDS)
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

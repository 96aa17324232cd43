"""What has changed in one page since a given time."""

from dataclasses import dataclass
from datetime import datetime

from knowledge.actor import Actor
from knowledge.models import Change, Operation, Page
from knowledge.models.snapshots import hashes_in, load_blobs, row_from
from knowledge.refusals import Refusal


@dataclass(frozen=True)
class PageChanges:
    """`before` is None if the page is newer than that time. It is later than asked if the history was pruned."""

    before: Page | None
    operations: list[Operation]


def changes_since(actor: Actor, page: Page, since: datetime) -> PageChanges:
    """`page` has come through the gate. Of the operations, show only who and when: a summary may name hidden pages."""
    changes = Change.objects.filter(row_id=page.id, table=Page.TABLE, operation__at__gte=since)
    operations = list(Operation.objects.filter(id__in=changes.values("operation")).order_by("number"))
    if not operations:
        return PageChanges(page, [])
    snapshot = changes.filter(operation=operations[0]).order_by("id")[0].before
    before = row_from(Page, snapshot, load_blobs(actor.vault_id, hashes_in(snapshot))) if snapshot else None
    if before and before.is_hidden and not actor.is_person:
        raise Refusal("FORBIDDEN", "It was hidden from assistants at that time. Give a later one.")
    return PageChanges(before, operations)

"""Changing only those of a page's derived rows that differ. Edits are found before the vault's lock is taken."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import chain
from typing import Any

from django.db.models import F, QuerySet

from knowledge.actions.entity_counts import adjust_counts, listed_labels_among
from knowledge.models import Label, Page
from knowledge.models.batching import batches, insert_rows
from knowledge.models.derived import OnPage

Values = dict[str, Any]

ROWS_PER_EDIT = 2000
"""This many labels, with their indexes and their entities' counts, take a fraction of a second."""


@dataclass(frozen=True)
class RowEdit:
    """`deleted` holds ids, `moved` ids by how far their position moves, and `added` rows with their position."""

    table: type[OnPage]
    deleted: list[int] = field(default_factory=list)
    moved: dict[int, list[int]] = field(default_factory=dict)
    added: list[Values] = field(default_factory=list)

    @property
    def size(self) -> int:
        """In rows written. A move takes about a tenth of the time of one, and each distance a query of its own."""
        return len(self.deleted) + len(self.added) + sum(10 + len(ids) // 10 for ids in self.moved.values())


def find_edits(stored: QuerySet[Any], read: Callable[[], Iterator[Values]]) -> Iterator[RowEdit]:
    """Small edits that turn the stored rows, in whatever state, into those that `read` gives. Deletions come first.

    Only a hash of each row is kept, and the rows to add are read a second time, since they may not fit in memory.
    """
    table = stored.model
    if not stored.exists():
        yield from _additions(table, enumerate(read()))
        return
    rows = read()
    first = next(rows, {})
    unmatched: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
    for row_id, position, *values in stored.order_by("-position").values_list("id", "position", *first).iterator(5000):
        unmatched[_fingerprint(values)].append((row_id, position))
    moved: dict[int, list[int]] = defaultdict(list)
    missing: set[int] = set()
    at_hand = []
    for position, row in enumerate(chain([first], rows) if first else ()):
        if alike := unmatched.get(_fingerprint(row.values())):
            row_id, former = alike.pop()
            if position != former:
                moved[position - former].append(row_id)
        else:
            missing.add(position)
            at_hand += [(position, row)] if len(missing) <= ROWS_PER_EDIT else []
    for ids in batches((row_id for alike in unmatched.values() for row_id, _ in alike), ROWS_PER_EDIT):
        yield RowEdit(table, deleted=ids)
    unmatched.clear()
    for distance, all_ids in moved.items():
        yield from (RowEdit(table, moved={distance: ids}) for ids in batches(all_ids, 10 * ROWS_PER_EDIT))
    read_again = (one for one in enumerate(read()) if one[0] in missing) if len(missing) > len(at_hand) else None
    yield from _additions(table, read_again or at_hand)


def splice(page: Page, table: type[OnPage], start: int, stop: int, rows: list[Values]) -> RowEdit:
    """Put `rows` in place of those from position `start` up to `stop`, and move those behind them."""
    distance = len(rows) - (stop - start)
    stored: QuerySet[Any] = table.objects.filter(page=page, position__gte=start)
    affected = list((stored if distance else stored.filter(position__lt=stop)).values_list("pk", "position"))
    behind = [row_id for row_id, position in affected if position >= stop]
    return RowEdit(
        table,
        deleted=[row_id for row_id, position in affected if position < stop],
        moved={distance: behind} if behind else {},
        added=[row | {"position": position} for position, row in enumerate(rows, start)],
    )


def apply_edits(page: Page, edits: Iterable[RowEdit]) -> None:
    """Call it under the vault's lock, with a page whose `is_hidden` is current."""
    for edit in edits:
        stored = edit.table.objects
        removed = listed_labels_among(edit.deleted) if edit.table is Label else []
        for ids in batches(edit.deleted):
            stored.filter(pk__in=ids).delete()
        for distance, all_ids in edit.moved.items():
            for ids in batches(all_ids):
                stored.filter(pk__in=ids).update(position=F("position") + distance)
        rows = [row | {"vault_id": page.vault_id, "page_id": page.id} for row in edit.added]
        insert_rows(edit.table, rows)
        if edit.table is Label:
            listed = [row | {"is_hidden": page.is_hidden} for row in rows if row["is_listed"]]
            adjust_counts(added=listed, removed=removed)


def _additions(table: type[OnPage], rows: Iterable[tuple[int, Values]]) -> Iterator[RowEdit]:
    for batch in batches(rows, ROWS_PER_EDIT):
        yield RowEdit(table, added=[row | {"position": position} for position, row in batch])


def _fingerprint(values: Iterable[object]) -> bytes:
    return blake2b(repr(list(values)).encode(), digest_size=16).digest()

"""The word index of a table that names its `SEARCHED` columns."""

from collections.abc import Collection, Iterator
from functools import cache, partial
from uuid import UUID

from knowledge.models import State, Tracked
from knowledge.models.batching import batches
from knowledge.search.schema import Entry, Shelf


@cache
def shelf_of(model: type[Tracked]) -> Shelf:
    return Shelf(model.TABLE, model.TABLE, partial(_entries, model))


def _entries(model: type[Tracked], vault_id: int, ids: Collection[UUID] | None) -> Iterator[Entry]:
    rows = model.objects.filter(vault_id=vault_id, **({"state": State.LIVE} if model.has_trash() else {}))
    for batch in batches(rows.values_list("id", flat=True) if ids is None else ids):
        for row_id, date, *values in rows.filter(id__in=batch).values_list("id", "created_at", *model.SEARCHED):
            texts = ["" if value is None else str(value) for value in values]
            yield Entry(row_id, texts, texts[0], [], date)

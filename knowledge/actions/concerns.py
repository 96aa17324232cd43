"""Which pages and materials a row tells of, besides itself. Its foreign keys and its table's rules say so."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from uuid import UUID

from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import Write
from knowledge.models import Concern, Material, Operation, Tracked
from knowledge.models.base import Hideable
from knowledge.models.snapshots import row_from
from knowledge.text.folding import digest
from knowledge.text.link_keys import ids_within, url_in


def concerns_of(operation: Operation, writes: Sequence[Write[Any]]) -> list[Concern]:
    rows = [side for write in writes for side in (write.before, write.after) if side]
    rows = [row for row in rows if TABLES[row.TABLE].has_concerns]
    pairs = {(row.id, subject) for row in rows for subject in _named(row)}
    pairs.update(_pointed_at((row.id, one) for row in rows for one in (row, *_carried(row))))
    return [Concern(operation=operation, row_id=row_id, subject_id=subject) for row_id, subject in pairs]


def _pointed_at(rows: Iterable[tuple[UUID, Tracked]]) -> Iterator[tuple[UUID, UUID]]:
    """Each row comes with the id that is to stand for it. Foreign keys are followed through other tables."""
    parents: dict[type[Tracked], set[tuple[UUID, UUID]]] = defaultdict(set)
    for row_id, row in rows:
        for column, target in TABLES[row.TABLE].hides_with(row).items():
            if value := getattr(row, column):
                parents[target].add((row_id, value))
    for target, pairs in parents.items():
        if issubclass(target, Hideable):
            yield from pairs
        else:
            stored = target.objects.in_bulk({value for _, value in pairs})
            yield from _pointed_at((row_id, stored[value]) for row_id, value in pairs if value in stored)


def _carried(row: Tracked) -> Iterator[Tracked]:
    """Without their long values, which no foreign key is."""
    for change in TABLES[row.TABLE].carried_by(row):
        for side in filter(None, (change["before"], change["after"])):
            yield row_from(TABLES[change["table"]].model, side | {"texts": {}, "values": {}}, {})


def _named(row: Tracked) -> Iterator[UUID]:
    if not (named := list(TABLES[row.TABLE].named_by(row))):
        return
    yield from map(UUID, ids_within(json.dumps(named)))
    if hashes := [digest(url) for url in map(url_in, named) if url]:
        yield from Material.objects.filter(vault_id=row.vault_id, sha256__in=hashes).values_list("id", flat=True)

"""Which pages and materials a row tells of, besides itself."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from knowledge.actions.tables.base import Write
from knowledge.models import (
    Advice,
    Concern,
    Entity,
    ImportedFile,
    Material,
    Observation,
    Operation,
    Page,
    Proposal,
    Relation,
    Space,
    Tracked,
    Verdict,
)
from knowledge.text.folding import digest
from knowledge.text.link_keys import ids_within, url_in


def concerns_of(operation: Operation, writes: Sequence[Write[Any]]) -> list[Concern]:
    pairs = {
        (write.row.id, subject)
        for write in writes
        for side in (write.before, write.after)
        # An import changes the page itself in the same operation.
        if side and not isinstance(side, ImportedFile)
        for subject in _subjects(side)
    }
    pairs |= set(_through_origins(writes))
    return [Concern(operation=operation, row_id=row_id, subject_id=subject) for row_id, subject in pairs]


def _through_origins(writes: Sequence[Write[Any]]) -> Iterator[tuple[UUID, UUID]]:
    """An operation that adds to a node names it, and so tells of what the node was taken from."""
    ends = [
        (row.id, end)
        for row in (write.row for write in writes)
        if isinstance(row, Observation | Relation) and row.space == Space.REASONING
        for end in ([row.entity_id] if isinstance(row, Observation) else [row.source_id, row.target_id])
        if end
    ]
    nodes = Entity.objects.only("origin_page", "origin_material").in_bulk({end for _, end in ends})
    for row_id, end in ends:
        if end in nodes and (origin := nodes[end].origin_id):
            yield row_id, origin


def _subjects(row: Tracked) -> Iterator[UUID]:
    yield from filter(None, [getattr(row, "page_id", None)])
    if isinstance(row, Relation):
        yield from filter(None, [row.material_id])
    elif isinstance(row, Entity):
        yield from filter(None, [row.origin_id])
    named: list[str] = []
    if isinstance(row, Page):
        named = row.source_ids
    elif isinstance(row, Verdict):
        named = [row.source_id]
    elif isinstance(row, Advice):
        named = list(row.basis)
    elif isinstance(row, Proposal):
        named = [change["row_id"] for change in row.changes]
        if row.undoes:
            undone = Operation.objects.filter(group=row.undoes)
            yield from filter(None, undone.values_list("changes__row_id", flat=True))
            yield from filter(None, undone.values_list("concerns__subject_id", flat=True))
    yield from map(UUID, ids_within(json.dumps(named)))
    if hashes := [digest(url) for url in map(url_in, named) if url]:
        yield from Material.objects.filter(vault_id=row.vault_id, sha256__in=hashes).values_list("id", flat=True)

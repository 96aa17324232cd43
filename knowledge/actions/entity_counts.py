"""Keeping the counts of entities in step with the listed labels. Call these under the vault's lock."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import F

from knowledge.models import Label, Page
from knowledge.models.batching import batches, execute_for_rows
from knowledge.models.derived import EntityCount, FolderEntityCount, VaultEntityCount

ListedLabel = Mapping[str, Any]

_ENTITY = ("vault_id", "entity_id", "role", "key", "is_hidden")


def listed_labels(pages: Sequence[Page | UUID]) -> list[ListedLabel]:
    return [row for batch in batches(pages) for row in _read(page__in=batch)]


def listed_labels_among(label_ids: Sequence[int]) -> list[ListedLabel]:
    return [row for batch in batches(label_ids) for row in _read(id__in=batch)]


def _read(**test: object) -> Iterator[ListedLabel]:
    labels = Label.objects.filter(is_listed=True, **test).annotate(is_hidden=F("page__is_hidden"))
    return labels.values(*_ENTITY, "folder_key", "uses").iterator(2000)


def adjust_counts(*, added: Iterable[ListedLabel], removed: Iterable[ListedLabel] = ()) -> None:
    in_folders, in_vault = _Changes(), _Changes()
    for sign, labels in ((1, added), (-1, removed)):
        for label in labels:
            entity = tuple(label[name] for name in _ENTITY)
            in_vault.add(entity, sign, label["uses"])
            in_folders.add((*entity, label["folder_key"]), sign, label["uses"])
    _apply(VaultEntityCount, ("vault_id", "entity_id", "is_hidden"), in_vault.rows(_ENTITY))
    _apply(
        FolderEntityCount,
        ("vault_id", "top_folder_digest", "folder_digest", "entity_id", "is_hidden"),
        [row | FolderEntityCount.place_of(row["folder_key"]) for row in in_folders.rows((*_ENTITY, "folder_key"))],
    )


def recount(vault_id: int) -> None:
    for table in (FolderEntityCount, VaultEntityCount):
        table.objects.filter(vault_id=vault_id).delete()
    adjust_counts(added=_read(vault_id=vault_id))


class _Changes:
    def __init__(self) -> None:
        self.notes: Counter[tuple[Any, ...]] = Counter()
        self.uses: Counter[tuple[Any, ...]] = Counter()

    def add(self, identity: tuple[Any, ...], sign: int, uses: int) -> None:
        self.notes[identity] += sign
        self.uses[identity] += sign * uses

    def rows(self, columns: tuple[str, ...]) -> list[dict[str, Any]]:
        return [
            dict(zip(columns, identity, strict=True), notes=notes, uses=self.uses[identity])
            for identity, notes in self.notes.items()
            if notes or self.uses[identity]
        ]


def _apply(model: type[EntityCount], unique: tuple[str, ...], rows: list[dict[str, Any]]) -> None:
    """In SQL, because Django's upsert can only replace a value, not add to it."""
    if not rows:
        return
    # Two spellings can share an entity's id, and one statement must not touch a row twice.
    merged: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row in rows:
        if (first := merged.setdefault(tuple(row[name] for name in unique), row)) is not row:
            first.update(notes=first["notes"] + row["notes"], uses=first["uses"] + row["uses"])
    rows = list(merged.values())
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    placeholders = f"({', '.join(['%s'] * len(rows[0]))})"
    execute_for_rows(
        f"INSERT INTO {table} ({', '.join(map(quote, rows[0]))}) VALUES {placeholders}"
        f" ON CONFLICT ({', '.join(unique)})"
        f" DO UPDATE SET notes = {table}.notes + excluded.notes, uses = {table}.uses + excluded.uses",
        placeholders,
        [list(row.values()) for row in rows],
    )
    if lowered := [[row[name] for name in unique] for row in rows if row["notes"] < 0]:
        same_row = " AND ".join(f"{name} = %s" for name in unique)
        with connection.cursor() as cursor:
            cursor.executemany(f"DELETE FROM {table} WHERE {same_row} AND notes <= 0", lowered)

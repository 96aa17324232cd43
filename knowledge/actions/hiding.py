"""Keeping `is_hidden` true to the vault's hidden folders. Every operation ends here."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from uuid import UUID

from django.db.models import F, Q, QuerySet

from knowledge.actions.entity_counts import adjust_counts, listed_labels
from knowledge.actions.tables.base import Write
from knowledge.actor import Actor
from knowledge.models import Link, LinkType, Material, Name, Page, Switches, Task
from knowledge.models.base import Hideable
from knowledge.models.batching import batches
from knowledge.models.prepared import fetch
from knowledge.refusals import Refusal
from knowledge.text.link_keys import ids_within, link_key

_TABLES: tuple[type[Page | Material], ...] = (Page, Material)
# A name counts only where a person wrote it. Else an assistant could test a guessed title by seeing its page vanish.
_TO_A_SOURCE = Q(type__in=(LinkType.CITES, LinkType.DERIVED_FROM, LinkType.SUPPORTS)) & (
    Q(key__startswith="id:") | Q(key__startswith="url:") | Q(page__touched_by_person=True)
)


def settle_hiding(actor: Actor, writes: Sequence[Write[Any]]) -> dict[str, list[UUID]]:
    """By table, the rows that these writes hid or uncovered."""
    written = [write for write in writes if isinstance(write.row, Hideable)]
    is_switched = any(isinstance(write.row, Switches) and write.alters("hidden_folders") for write in writes)
    if is_switched:
        return settle_vault(actor.vault_id)
    if not written or not (folders := _hidden_keys(actor.vault_id)):
        return {}
    if not actor.is_person and any(write.row.folder_key.startswith(folders) for write in written):
        raise Refusal("FORBIDDEN", "That folder is closed to assistants. Choose another.")
    former_names = {link_key(name) for write in written if write.before for name in _names_of(write.before)}
    return _settle(actor.vault_id, folders, {write.row.id for write in written}, former_names)


def settle_vault(vault_id: int) -> dict[str, list[UUID]]:
    folders = _hidden_keys(vault_id)
    concerned = Q(Q(is_hidden=True), *(Q(folder_key__startswith=key) for key in folders), _connector=Q.OR)
    rows = (model.objects.filter(concerned, vault_id=vault_id).values_list("id", flat=True) for model in _TABLES)
    return _settle(vault_id, folders, {row_id for ids in rows for row_id in ids}, set())


def forget_tasks_about(vault_id: int, row_ids: Collection[UUID]) -> None:
    """A task holds the text of all that it showed its model."""
    wanted = {str(row_id) for row_id in row_ids}
    tasks = Task.objects.filter(vault_id=vault_id)
    telling = [
        task_id
        for task_id, *parts in tasks.values_list("id", "basis", "data", "result", "material").iterator(100)
        if not wanted.isdisjoint(ids_within(json.dumps(parts)))
    ]
    for batch in batches(telling):
        tasks.filter(id__in=batch).delete()


def _hidden_keys(vault_id: int) -> tuple[str, ...]:
    return tuple(key for switches in fetch(_switches, vault_id) for key in switches.hidden_keys)


def _switches(vault_id: int, ids: list[UUID]) -> QuerySet[Switches]:
    return Switches.objects.filter(vault_id=vault_id).only("hidden_folders")


def _names_of(row: Page | Material) -> list[str]:
    if isinstance(row, Material):
        return [row.name, *row.paths, *row.aliases]
    return [row.title, row.path, *row.parsed.aliases, *row.details.get("aliases", ())]


def _settle(vault_id: int, folders: tuple[str, ...], changed: set[UUID], keys: set[str]) -> dict[str, list[UUID]]:
    """Work out anew `changed` and all that rests on it. A link by name counts for everything of that name."""
    region, frontier = set(changed), changed
    dependants: dict[UUID, set[UUID]] = defaultdict(set)
    while frontier:
        owners = _owners_by_key(frontier)
        reached = set()
        for key, page_id in _links(vault_id, "key", keys | owners.keys()):
            reached.add(page_id)
            for owner in owners.get(key, ()):
                dependants[owner].add(page_id)
        frontier, keys = reached - region, set()
        region |= frontier
    rows = [
        (model, *row)
        for model in _TABLES
        for batch in batches(region)
        for row in model.objects.filter(id__in=batch).values_list("id", "folder_key", "is_hidden")
    ]
    hidden = {row_id for _, row_id, folder, _ in rows if folder.startswith(folders)}
    frontier = hidden = hidden | _resting_on_hidden_outside(vault_id, region)
    while frontier := {page_id for row_id in frontier for page_id in dependants[row_id]} - hidden:
        hidden = hidden | frontier
    flipped: dict[str, list[UUID]] = {}
    for model in _TABLES:
        if ids := [row_id for table, row_id, _, was in rows if table is model and was != (row_id in hidden)]:
            flipped[model.TABLE] = ids
            for batch in batches(ids):
                counted = listed_labels(batch)
                model.objects.filter(id__in=batch).update(is_hidden=~F("is_hidden"))
                adjust_counts(added=listed_labels(batch), removed=counted)
    if newly_hidden := [row_id for ids in flipped.values() for row_id in ids if row_id in hidden]:
        forget_tasks_about(vault_id, newly_hidden)
    return flipped


def _owners_by_key(row_ids: Collection[UUID]) -> dict[str, list[UUID]]:
    owners = defaultdict(list)
    for batch in batches(row_ids):
        names = Name.objects.filter(Q(page__in=batch) | Q(material__in=batch))
        for key, page_id, material_id in names.values_list("key", "page", "material"):
            owners[key].append(page_id or material_id)
    return owners


def _links(vault_id: int, field: str, values: Collection[object]) -> Iterator[tuple[str, UUID]]:
    for batch in batches(values):
        yield from Link.objects.filter(_TO_A_SOURCE, vault_id=vault_id, **{f"{field}__in": batch}).values_list(
            "key", "page"
        )


def _resting_on_hidden_outside(vault_id: int, region: set[UUID]) -> set[UUID]:
    links = list(_links(vault_id, "page", region))
    names = Name.objects.filter(Q(page__is_hidden=True) | Q(material__is_hidden=True), vault_id=vault_id)
    hidden_keys = {
        key
        for batch in batches({key for key, _ in links})
        for key, page_id, material_id in names.filter(key__in=batch).values_list("key", "page", "material")
        if (page_id or material_id) not in region
    }
    return {page_id for key, page_id in links if key in hidden_keys}

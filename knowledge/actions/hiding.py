"""Keeping `is_hidden` true to the vault's hidden folders. Every operation ends here."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.utils import timezone

from knowledge.actions.derived import SOURCE_TYPES
from knowledge.actions.entity_counts import adjust_counts, listed_labels
from knowledge.actions.tables.base import Write
from knowledge.actor import Actor
from knowledge.models import Link, Material, Name, Page, Switches, Task
from knowledge.models.base import Hideable
from knowledge.models.batching import batches
from knowledge.models.prepared import fetch
from knowledge.refusals import Refusal
from knowledge.text.link_keys import ids_within, link_key

_TABLES: tuple[type[Page | Material], ...] = (Page, Material)


class _Link(NamedTuple):
    key: str
    page_id: UUID
    is_a_persons: bool
    written_at: datetime

    def counts_for(self, hidden_since: datetime | None) -> bool:
        """A name that an assistant wrote while its bearer was hidden is a guess. Hiding the page would confirm it."""
        is_by_name = not self.key.startswith(("id:", "url:"))
        return self.is_a_persons or not is_by_name or hidden_since is None or self.written_at < hidden_since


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
    return [row.title, row.path, *row.aliases, *row.details.get("aliases", ())]


def _settle(vault_id: int, folders: tuple[str, ...], changed: set[UUID], keys: set[str]) -> dict[str, list[UUID]]:
    """Work out anew `changed` and all that rests on it. A link by name counts for everything of that name."""
    region, frontier = set(changed), changed
    dependants: dict[UUID, set[UUID]] = defaultdict(set)
    while frontier:
        owners = _owners_by_key(
            Name.objects.all(), (Q(page__in=ids) | Q(material__in=ids) for ids in batches(frontier))
        )
        reached = set()
        for link in _links(vault_id, "key", keys | owners.keys()):
            reached.add(link.page_id)
            for owner, since in owners[link.key].items():
                dependants[owner] |= {link.page_id} if link.counts_for(since) else set()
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
                moment = Case(When(is_hidden=False, then=Value(timezone.now())), default=None)
                model.objects.filter(id__in=batch).update(is_hidden=~F("is_hidden"), hidden_since=moment)
                adjust_counts(added=listed_labels(batch), removed=counted)
    if newly_hidden := [row_id for ids in flipped.values() for row_id in ids if row_id in hidden]:
        forget_tasks_about(vault_id, newly_hidden)
    return flipped


def _owners_by_key(names: QuerySet[Name], tests: Iterable[Q]) -> dict[str, dict[UUID, datetime | None]]:
    """Who bears each name, and since when it has been hidden."""
    owners: dict[str, dict[UUID, datetime | None]] = defaultdict(dict)
    for test in tests:
        rows = names.filter(test).values_list("key", "page", "material", "page__hidden_since", "material__hidden_since")
        for key, page_id, material_id, page_since, material_since in rows:
            owners[key][page_id or material_id] = page_since or material_since
    return owners


def _links(vault_id: int, field: str, values: Collection[object]) -> Iterator[_Link]:
    for batch in batches(values):
        links = Link.objects.filter(vault_id=vault_id, type__in=SOURCE_TYPES, **{f"{field}__in": batch})
        yield from map(_Link._make, links.values_list("key", "page", "page__touched_by_person", "page__updated_at"))


def _resting_on_hidden_outside(vault_id: int, region: set[UUID]) -> set[UUID]:
    links = list(_links(vault_id, "page", region))
    tests = (Q(key__in=batch) for batch in batches({link.key for link in links}))
    owners = _owners_by_key(Name.objects.filter(vault_id=vault_id), tests)
    return {
        link.page_id
        for link in links
        for owner, since in owners[link.key].items()
        if since and owner not in region and link.counts_for(since)
    }

"""Knowing the app's vault and its items again, and giving each item its id here."""

import json
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path

from knowledge.actions.importing.scan import name_of
from knowledge.actor import Actor
from knowledge.models import ImportedFile, ImportedFolder, Material, Page
from knowledge.models.batching import batches
from knowledge.models.snapshots import load_blobs
from knowledge.text.decoding import storable
from knowledge.text.folding import digest
from knowledge.text.graphium_app.values import Json, as_json, mapping
from knowledge.text.link_keys import id_in, ids_within

# No path starts so, which keeps the import of an ordinary folder above or below from taking over these records.
_PLACE = "graphium-app:"
_NAMESPACE = uuid.UUID("6d0d7c0e-52b1-4c5e-9f0b-3f6c1d8a7e42")


def recognise(actor: Actor, location: Path, item_paths: Collection[str], name: str) -> tuple[ImportedFolder, str]:
    """The record of this vault, and a remark if that is not obvious. A copy or a bundle of it is known by its ids."""
    folders = ImportedFolder.objects.visible_to(actor)
    place, usual = _PLACE + storable(str(location)), f"{name or name_of(location)[:200]} (Graphium app)"
    earlier = folders.filter(location__startswith=_PLACE).order_by("-id")
    for folder in earlier.filter(name=usual) if name else sorted(earlier, key=lambda one: one.location != place):
        if folder.location == place:
            return folder, ""
        former = folder.location.removeprefix(_PLACE)
        shared = set(folder.files.values_list("path", flat=True)).intersection(item_paths)
        if name or any(map(ids_within, shared)) or (shared and folder.name == usual and not Path(former).exists()):
            folders.filter(id=folder.id).update(location=place)
            return folder, f'This is taken for "{folder.name}", which was last imported from {former}.'
    for number in count(1):
        candidate = usual if number == 1 else f"{usual} {number}"
        folder, _ = folders.get_or_create(vault_id=actor.vault_id, name=candidate, defaults={"location": place})
        if folder.location == place:
            break
    return folder, ""


def free_ids(actor: Actor, folder: ImportedFolder, keys: Mapping[str, str]) -> dict[str, uuid.UUID]:
    """By path, the id for each of these unrecorded pages: the app's own, unless that is no UUID or another row's."""
    own = {path: id_in(key) for path, key in keys.items()}
    taken: set[uuid.UUID | None] = {None}
    for batch in batches(filter(None, own.values())):
        # Not through the read gate: an id is unique across vaults.
        pages = Page.objects.filter(id__in=batch)
        taken.update(pages.exclude(vault_id=actor.vault_id).values_list("id", flat=True))
        others = ImportedFile.objects.filter(page__in=batch)
        taken.update(others.values_list("page", flat=True))
        taken.update(Material.objects.filter(id__in=batch).values_list("id", flat=True))
    ids = {}
    for path, wanted in own.items():
        ids[path] = wanted if wanted and wanted not in taken else derived_id(folder, path)
        taken.add(wanted)
    return ids


def derived_id(folder: ImportedFolder, key: str) -> uuid.UUID:
    return uuid.uuid5(_NAMESPACE, f"{folder.vault_id}/{folder.name}/{key}")


def current_records(folder: ImportedFolder, item_paths: Collection[str]) -> dict[str, ImportedFile]:
    """A writer reads them under the lock, since a second import of the same vault may be running."""
    stored = {one.path: one for one in folder.files.filter(path_hash__in=[digest(path) for path in item_paths])}
    return {
        path: stored.get(path) or ImportedFile(folder=folder, path=path, path_hash=digest(path)) for path in item_paths
    }


def keepsake(original: Json, given: Json) -> bytes:
    """A record's blob: the item as the app had it, and the fields it gave, which the next import merges against."""
    return as_json({"original": original, "given": given}).encode()


def last_given(actor: Actor, folder: ImportedFolder, item_paths: Iterable[str]) -> Iterator[tuple[str, Json]]:
    for batch in batches(item_paths, 200):
        records = current_records(folder, batch)
        given = given_before(actor, (record.sha256 for record in records.values()))
        yield from ((path, given[record.sha256]) for path, record in records.items() if record.sha256 in given)


def given_before(actor: Actor, hashes: Iterable[str]) -> dict[str, Json]:
    blobs = load_blobs(actor.vault_id, list(filter(None, hashes)))
    return {sha256: mapping(json.loads(data)["given"]) for sha256, data in blobs.items()}

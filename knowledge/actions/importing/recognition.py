"""Knowing a folder and its files again after they were moved, copied or renamed.

Likeness alone is weak evidence here: two runs written from one template are alike, and are not the same note. When in
doubt a file is new, which at worst doubles a note and never replaces one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC
from itertools import count
from pathlib import Path
from uuid import UUID

from django.db.models import QuerySet
from rapidfuzz import fuzz

from knowledge.actions.importing.reading import read_bytes, read_note_file
from knowledge.actions.importing.scan import FoundFile, name_of, relative_path
from knowledge.actions.importing.watched import end_watch
from knowledge.actor import Actor
from knowledge.models import ImportedFile, ImportedFolder
from knowledge.models.snapshots import load_blobs
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.dates import date_within
from knowledge.text.decoding import decode_text, storable
from knowledge.text.folding import digest

_LIGHTLY_EDITED = 90
_UNRELATED = 60
_COMPARED_CHARACTERS = 5000
_SAMPLED_FILES = 200


def enclosing_root(actor: Actor, location: Path) -> Path | None:
    """The folder that `location` was imported with, if that is `location` or lies above it."""
    folders = ImportedFolder.objects.visible_to(actor)
    for root in (location, *location.parents):
        inside = relative_path(location, root)
        records = ImportedFile.objects.filter(folder__in=folders.filter(location=storable(str(root))))
        # A new file belongs with its neighbours.
        beside = paths.folder_of(inside) if location.is_file() else inside
        if records.filter(path__startswith=f"{beside}/" if beside else "").exists():
            return root
    return None


def recognise_folder(
    actor: Actor, root: Path, files: Mapping[str, FoundFile], name: str, *, is_own_export: bool
) -> tuple[ImportedFolder, str]:
    """The record of this folder, and a remark if that is not obvious. `name` is the one the person gave, if any."""
    folders = ImportedFolder.objects.visible_to(actor)
    place, usual = storable(str(root)), name or name_of(root) or "notes"
    if not name:
        if here := folders.filter(location=place).order_by("-id").first():
            return here, ""
        # An export is like the folders that its notes came from, and is none of them.
        for folder in () if is_own_export else folders.order_by("id"):
            is_candidate = folder.name == usual or not Path(folder.location).exists()
            if is_candidate and _is_same_folder(actor, folder, files, is_namesake=folder.name == usual):
                remark = f'This is taken for "{folder.name}", which was last imported from {folder.location}.'
                return folder, remark + _move(actor, folder, place)
    for number in count(1):
        candidate = usual if number == 1 else f"{usual}-{number}"
        folder, is_new = folders.get_or_create(vault_id=actor.vault_id, name=candidate, defaults={"location": place})
        if is_new or name or folder.location == place:
            break
    remark = f'Another folder was imported as "{usual}", so this one is "{candidate}". If it is the same, use --name.'
    return folder, (remark if number > 1 and not is_own_export else "") + _move(actor, folder, place)


def recognise_copy(
    actor: Actor, name: str, files: Mapping[str, FoundFile], *, is_newer: bool
) -> tuple[ImportedFolder, str, str]:
    """The record that an uploaded folder belongs to, the folder that it is within that one, and a remark."""
    folders = ImportedFolder.objects.visible_to(actor)
    namesakes = [one for one in folders.order_by("-id") if re.fullmatch(rf"{re.escape(name)}(-\d+)?", one.name)]
    for folder in namesakes:
        if _is_same_folder(actor, folder, files, is_namesake=False):
            return folder, "", ""
    sample = list(files.values())[:: max(1, len(files) // _SAMPLED_FILES)]
    records = ImportedFile.objects.filter(folder__in=folders, is_removed=False)
    twins = records.filter(sha256__in=[file.sha256 for file in sample if file.size]).values_list("folder", "path")
    # A file that is known at Lab/Private/a.md and comes as Private/a.md shows where its folder belongs.
    homes = Counter(
        (folder_id, path.removesuffix(file.path))
        for folder_id, path in twins
        for file in sample
        if f"/{path}".endswith(f"/{name}/{file.path}")
    )
    if homes:
        folder_id, within = homes.most_common(1)[0][0]
        return folders.get(id=folder_id), within, ""
    paths_here = [digest(file.path) for file in sample]
    clashing = [one for one in namesakes if records.filter(folder=one, path_hash__in=paths_here).exists()]
    if clashing and is_newer:
        return clashing[0], "", ""
    free = next(
        one for one in (name if at == 1 else f"{name}-{at}" for at in count(1)) if not folders.filter(name=one).exists()
    )
    remark = "Files of these names came in before, with other text. These are taken as new, and replace nothing."
    return folders.get_or_create(vault_id=actor.vault_id, name=free)[0], "", remark * bool(clashing)


def _move(actor: Actor, folder: ImportedFolder, place: str) -> str:
    """A watch does not move along: the new place may be an old copy, whose missing files it would trash."""
    if folder.location == place:
        return ""
    stored, former = ImportedFolder.objects.visible_to(actor).filter(id=folder.id), folder.location
    was_watched = end_watch(stored)
    stored.update(location=place)
    folder.location = place
    return f" {former} is no longer watched." if was_watched else ""


def _is_same_folder(actor: Actor, folder: ImportedFolder, files: Mapping[str, FoundFile], *, is_namesake: bool) -> bool:
    by_path = {record.path: record for record in folder.files.filter(is_removed=False)}
    if not by_path or not files:
        return is_namesake and not by_path
    hashes = {record.sha256 for record in by_path.values()}
    has_moved = is_namesake and not Path(folder.location).exists()
    least = _UNRELATED if has_moved else 100
    sample = list(files.values())[:: max(1, len(files) // _SAMPLED_FILES)]
    known = sum(
        (file.size > 0 and file.sha256 in hashes)
        or (file.path in by_path and _likeness(actor, by_path[file.path], file) >= least)
        for file in sample
    )
    return known > 0 if has_moved else known * 2 >= min(len(by_path), len(files)) * len(sample) / len(files)


def inner_folders(actor: Actor, root: Path) -> QuerySet[ImportedFolder]:
    folders = ImportedFolder.objects.visible_to(actor)
    return folders.filter(id__in=[folder.id for folder in folders if root in Path(folder.location).parents])


def records_of_inner_folders(actor: Actor, root: Path) -> dict[str, ImportedFile]:
    """Files that were imported with a folder inside `root`, by their path from `root`."""
    return {
        paths.join(relative_path(Path(folder.location), root), record.path): record
        for folder in inner_folders(actor, root)
        for record in folder.files.filter(is_removed=False)
    }


def find_renames(
    actor: Actor, folder: ImportedFolder, records: Mapping[str, ImportedFile], files: Mapping[str, FoundFile]
) -> dict[str, ImportedFile]:
    """For new paths, the record of the file that each continues."""
    new = [file for path, file in files.items() if path not in records]
    if not new or not records:
        return {}
    by_hash: dict[str, list[ImportedFile]] = defaultdict(list)
    for record in records.values():
        by_hash[record.sha256].append(record)
    renames = {}
    for file in new:
        same_bytes = by_hash.get(file.sha256, [])
        twins = [one for one in same_bytes if (file.is_note or not one.page_id) and _has_left(actor, one, files)]
        if twins:
            name = paths.file_name_of(file.path)
            renames[file.path] = twin = next((one for one in twins if paths.file_name_of(one.path) == name), twins[0])
            same_bytes.remove(twin)
    gone = [record for twins in by_hash.values() for record in twins if record.page_id and record.path not in files]
    titles = Counter(folder.files.filter(is_removed=False).values_list("title", flat=True) if gone else ())
    unexplained = [file for file in new if file.path not in renames and file.is_note]
    return renames | (_renamed_and_edited(actor, gone, unexplained, titles) if gone else {})


def find_returns(actor: Actor, folder: ImportedFolder, new: Sequence[FoundFile]) -> dict[str, ImportedFile]:
    """For new files that had been removed, their records: a related file at the same path, or the same bytes."""
    removed = list(folder.files.filter(is_removed=True).order_by("updated_at")) if new else []
    by_path, by_hash = {record.path: record for record in removed}, {record.sha256: record for record in removed}
    returns: dict[UUID, tuple[str, ImportedFile]] = {}
    for file in sorted(new, key=lambda file: file.path not in by_path) if removed else ():
        record = by_path.get(file.path)
        if not record or (
            file.is_note and record.sha256 != file.sha256 and _likeness(actor, record, file) < _UNRELATED
        ):
            record = by_hash.get(file.sha256) if file.size else None
        if record and bool(record.page_id) == file.is_note:
            returns.setdefault(record.id, (file.path, record))
    return dict(returns.values())


def _has_left(actor: Actor, record: ImportedFile, files: Mapping[str, FoundFile]) -> bool:
    """Its path is empty, or has been given to an unrelated note."""
    file = files.get(record.path)
    if file is None:
        return True
    return bool(record.page_id) and file.sha256 != record.sha256 and _likeness(actor, record, file) < _UNRELATED


def _renamed_and_edited(
    actor: Actor, gone: list[ImportedFile], new: list[FoundFile], titles: Counter[str]
) -> dict[str, ImportedFile]:
    """A note counts as the same if its title is its own, its file's date stayed and its text hardly changed."""
    by_title = {record.title: record for record in gone if titles[record.title] == 1}
    renames = {}
    for file in new:
        with suppress(OSError, Refusal):
            record = by_title.get(read_note_file(file, read_bytes(file)).title)
            is_same_day = record and date_within(record.path, UTC) in (None, date_within(file.path, UTC))
            if record and is_same_day and _likeness(actor, record, file) >= _LIGHTLY_EDITED:
                renames[file.path] = by_title.pop(record.title)
    return renames


def _likeness(actor: Actor, record: ImportedFile, file: FoundFile) -> float:
    """From 0 to 100. Only a file that still holds every line that was imported gets 100."""
    original = load_blobs(actor.vault_id, [record.sha256]).get(record.sha256)
    with suppress(OSError, ValueError, Refusal):
        if original:
            old, new = (decode_text(data).text for data in (original, read_bytes(file)))
            if set(old.splitlines()) <= set(new.splitlines()) or old.strip() in new:
                return 100
            return min(99, fuzz.ratio(old[:_COMPARED_CHARACTERS], new[:_COMPARED_CHARACTERS]))
    return 0

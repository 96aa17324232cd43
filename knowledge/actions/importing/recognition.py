"""Knowing a folder and its files again after they were moved, copied or renamed."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from rapidfuzz import fuzz

from knowledge.actions.importing.reading import read_bytes, read_note_file
from knowledge.actions.importing.scan import FoundFile
from knowledge.actor import Actor
from knowledge.models import ImportedFile, ImportedFolder
from knowledge.models.snapshots import load_blobs
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import decode_text, storable

_LEAST_LIKENESS = 60
_COMPARED_CHARACTERS = 5000
_SAMPLED_FILES = 200
_MOST_NAMESAKES = 5


def recognise_folder(
    actor: Actor, location: Path, name: str, files: Mapping[str, FoundFile], *, name_is_given: bool
) -> tuple[ImportedFolder, str]:
    """The record of this folder, and a remark if its usual name belongs to another.

    Many people call their folder `notes`. Taking two of them for one would overwrite each `README.md` with the other.
    """
    folders = ImportedFolder.objects.visible_to(actor)
    place = storable(str(location))
    if not name_is_given and (here := folders.filter(location=place).order_by("-id").first()):
        return here, ""
    for number in count(1):
        candidate = name if number == 1 else f"{name}-{number}"
        folder, is_new = folders.get_or_create(vault_id=actor.vault_id, name=candidate, defaults={"location": place})
        if is_new or name_is_given or _is_same_folder(actor, folder, files):
            break
    folders.filter(id=folder.id).update(location=place)
    if number == 1 or not is_new:
        return folder, ""
    return (
        folder,
        f'Another folder was imported as "{name}", so this one is "{candidate}". If it is the same, use --name.',
    )


def _is_same_folder(actor: Actor, folder: ImportedFolder, files: Mapping[str, FoundFile]) -> bool:
    records = list(folder.files.order_by("path_hash"))
    hashes = {record.sha256 for record in records}
    by_path = {record.path: record for record in records}
    sample = list(files.values())[:: max(1, len(files) // _SAMPLED_FILES)]
    known = sum(
        (file.size > 0 and hash_of(file) in hashes)
        or (file.path in by_path and _is_alike(actor, by_path[file.path], file))
        for file in sample
    )
    expected = min(len(records), len(files)) * len(sample) / max(1, len(files))
    if not Path(folder.location).exists():
        # The folder has left its old place, so any sign of it will do.
        return known > 0 or not records or by_path.keys() == files.keys()
    return known * 2 >= expected


def find_renames(
    actor: Actor, records: Mapping[str, ImportedFile], files: Mapping[str, FoundFile]
) -> dict[str, ImportedFile]:
    """For new paths, the record of the vanished file that each continues.

    Likeness alone is not enough: two runs written from one template are alike, and are not the same note.
    """
    gone = [record for path, record in sorted(records.items()) if path not in files]
    if not gone:
        return {}
    by_hash: dict[str, list[ImportedFile]] = defaultdict(list)
    for record in gone:
        by_hash[record.sha256].append(record)
    renames = {}
    new = [file for path, file in files.items() if path not in records]
    for file in new:
        twins = [record for record in by_hash.get(hash_of(file), ()) if bool(record.page_id) == file.is_note]
        if twins:
            name = paths.file_name_of(file.path)
            renames[file.path] = twin = next((one for one in twins if paths.file_name_of(one.path) == name), twins[0])
            by_hash[twin.sha256].remove(twin)
    left = [record for twins in by_hash.values() for record in twins if record.page_id]
    return renames | _renamed_and_edited(
        actor, left, [file for file in new if file.path not in renames and file.is_note]
    )


def _renamed_and_edited(actor: Actor, gone: list[ImportedFile], new: list[FoundFile]) -> dict[str, ImportedFile]:
    namesakes: dict[str, list[ImportedFile]] = defaultdict(list)
    for record in gone:
        for name in {paths.file_name_of(record.path), record.title}:
            namesakes[name].append(record)
    renames: dict[str, ImportedFile] = {}
    taken = set()
    for file in new if gone else ():
        with suppress(OSError, Refusal):
            title = read_note_file(file, read_bytes(file)).title
            candidates = [*namesakes[paths.file_name_of(file.path)], *namesakes[title]][:_MOST_NAMESAKES]
            if match := next((one for one in candidates if one.id not in taken and _is_alike(actor, one, file)), None):
                renames[file.path] = match
                taken.add(match.id)
    return renames


def hash_of(file: FoundFile) -> str:
    """The file's SHA-256, or nothing if it cannot be read, which importing it will report."""
    with suppress(OSError), file.location.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
    return ""


def _is_alike(actor: Actor, record: ImportedFile, file: FoundFile) -> bool:
    original = load_blobs(actor.vault_id, [record.sha256]).get(record.sha256)
    with suppress(OSError, ValueError, Refusal):
        if original is not None:
            old, new = (decode_text(data).text[:_COMPARED_CHARACTERS] for data in (original, read_bytes(file)))
            return fuzz.ratio(old, new) >= _LEAST_LIKENESS or (bool(old.strip()) and old.strip() in new)
    return False

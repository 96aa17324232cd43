"""Importing a folder of notes."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from knowledge.actions.importing.materials import Attachment, read_attachment, register_source_urls, store_attachments
from knowledge.actions.importing.notes import store_notes
from knowledge.actions.importing.reading import NoteFile, read_bytes, read_note_file
from knowledge.actions.importing.recognition import (
    enclosing_root,
    find_renames,
    hash_of,
    recognise_folder,
    records_of_inner_folders,
)
from knowledge.actions.importing.results import FileResult, Status
from knowledge.actions.importing.scan import FoundFile, relative_path, scan_part
from knowledge.actions.operation import operation
from knowledge.actor import Actor
from knowledge.models import ImportedFile, ImportedFolder, State
from knowledge.models.files import is_stored
from knowledge.refusals import Refusal
from knowledge.search import index
from knowledge.search.pages import PAGES
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, digest

# Storing takes about as long as reading, so these keep the vault's lock to a fraction of a second.
_BATCH_FILES = 200
_BATCH_READING_SECONDS = 0.2


@dataclass
class ImportReport:
    name: str
    remark: str = ""
    results: list[FileResult] = field(default_factory=list)
    operation_id: UUID | None = None
    """Undoing this undoes the whole import."""


def import_folder(
    actor: Actor, location: Path, *, name: str = "", progress: Callable[[int, int], None] = lambda done, total: None
) -> ImportReport:
    """Bring in what is new or changed in a folder, or one file. A file that fails is reported and the rest go on."""
    if not actor.is_person:
        raise Refusal("FORBIDDEN", "Only a person imports a folder.")
    location = location.expanduser().resolve()
    if not location.exists():
        raise Refusal("NOT_FOUND", f"There is no folder or file at {location}.")
    name = clip(storable(name), 200)
    root = (None if name else enclosing_root(actor, location)) or (location if location.is_dir() else location.parent)
    scan = scan_part(root, location)
    folder, remark = recognise_folder(actor, root, scan.files, name)
    report = ImportReport(folder.name, remark, scan.problems)
    within = "" if root == location else f"{relative_path(location, root)}/"
    records = {record.path: record for record in folder.files.all()}
    renames = find_renames(actor, {path: one for path, one in records.items() if path.startswith(within)}, scan.files)
    if not name:
        renames |= {path: one for path, one in records_of_inner_folders(actor, root).items() if path not in records}
    # Renamed files go first, since another file may have taken the path that one of them left.
    files = dict(sorted(scan.files.items(), key=lambda item: item[0] not in renames))
    for batch in _read_in_batches(actor, files, records, report, progress):
        with operation(actor, "import", f'Import "{folder.name}"', group=report.operation_id) as recorder:
            current = _current_records(folder, [file.path for file in batch], renames)
            notes = [file for file in batch if isinstance(file, NoteFile)]
            results = store_notes(recorder, notes, current)
            results += store_attachments(recorder, [file for file in batch if isinstance(file, Attachment)], current)
            register_source_urls(recorder, notes)
        report.results += results
        if recorder.recorded:
            report.operation_id = recorder.operation.group
    kept = folder.files.exclude(page__state=State.TRASHED).exclude(material__state=State.TRASHED)
    for path, page in sorted(kept.values_list("path", "page")):
        if path.startswith(within) and path not in files:
            remark = "No longer in the folder; what was imported from it is kept."
            report.results.append(FileResult(path, Status.MISSING, remark, is_note=bool(page)))
    index.catch_up(actor.vault_id, PAGES)
    return report


def _read_in_batches(
    actor: Actor,
    files: Mapping[str, FoundFile],
    records: Mapping[str, ImportedFile],
    report: ImportReport,
    progress: Callable[[int, int], None],
) -> Iterator[list[NoteFile | Attachment]]:
    batch: list[NoteFile | Attachment] = []
    started = time.monotonic()
    for done, file in enumerate(files.values(), start=1):
        read = _read(actor, file, records.get(file.path))
        if isinstance(read, FileResult):
            report.results.append(read)
        else:
            batch.append(read)
        if batch and (len(batch) >= _BATCH_FILES or time.monotonic() - started > _BATCH_READING_SECONDS):
            yield batch
            batch, started = [], time.monotonic()
        progress(done, len(files))
    if batch:
        yield batch


def _read(actor: Actor, file: FoundFile, record: ImportedFile | None) -> NoteFile | Attachment | FileResult:
    try:
        if not file.is_note:
            if record and record.sha256 == hash_of(file):
                if not is_stored(actor.vault_id, record.sha256):
                    read_attachment(actor, file)
                return FileResult(file.path, Status.UNCHANGED, is_note=False)
            return read_attachment(actor, file)
        data = read_bytes(file)
        if record and record.sha256 == digest(data):
            return FileResult(file.path, Status.UNCHANGED)
        return read_note_file(file, data)
    except OSError as error:
        return FileResult(file.path, Status.FAILED, f"UNREADABLE: {error.strerror}.", file.is_note)
    except Refusal as refusal:
        return FileResult(file.path, Status.FAILED, str(refusal), file.is_note)


def _current_records(
    folder: ImportedFolder, paths: Sequence[str], renames: Mapping[str, ImportedFile]
) -> dict[str, ImportedFile]:
    """Read again under the lock, since a second import of the same folder may be running."""
    moving = ImportedFile.objects.in_bulk([renames[path].id for path in paths if path in renames])
    at_paths = folder.files.filter(path_hash__in=[digest(path) for path in paths])
    stored = {record.path: record for record in at_paths if record.id not in moving}
    records = {}
    for path in paths:
        record = stored.get(path) or (moving.get(renames[path].id) if path in renames else None)
        records[path] = record or ImportedFile(path=path, path_hash=digest(path))
        records[path].folder = folder
    return records

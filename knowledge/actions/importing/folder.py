"""Importing a folder of notes."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from knowledge.actions.importing.notes import store_notes
from knowledge.actions.importing.reading import NoteFile, read_bytes, read_note_file
from knowledge.actions.importing.recognition import find_renames, recognise_folder
from knowledge.actions.importing.results import FileResult, Status
from knowledge.actions.importing.scan import FoundFile, Scan, add_file, name_of, scan_folder
from knowledge.actions.operation import operation
from knowledge.actor import Actor
from knowledge.models import ImportedFile, ImportedFolder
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
    root, scan = _scan(location)
    given = clip(storable(name), 200)
    folder, remark = recognise_folder(
        actor, root, given or name_of(root) or "notes", scan.files, name_is_given=bool(given)
    )
    report = ImportReport(folder.name, remark, scan.problems)
    records = {record.path: record for record in folder.files.all()}
    renames = find_renames(actor, records, scan.files) if root == location else {}
    for batch in _read_in_batches(scan.files, records, report, progress):
        with operation(actor, "import", f'Import "{folder.name}"', group=report.operation_id) as recorder:
            results = store_notes(recorder, batch, _current_records(folder, [note.path for note in batch], renames))
        report.results += results
        if recorder.recorded:
            report.operation_id = recorder.operation.group
    if root == location:
        accounted = scan.files.keys() | {record.path for record in renames.values()}
        gone = folder.files.exclude(page__state="trashed").values_list("path", flat=True)
        remark = "No longer in the folder; what was imported from it is kept."
        report.results += [FileResult(path, Status.MISSING, remark) for path in sorted(set(gone) - accounted)]
    index.catch_up(actor.vault_id, PAGES)
    return report


def _scan(location: Path) -> tuple[Path, Scan]:
    if location.is_dir():
        return location, scan_folder(location)
    if not location.exists():
        raise Refusal("NOT_FOUND", f"There is no folder or file at {location}.")
    scan = Scan()
    add_file(scan, location, name_of(location))
    return location.parent, scan


def _read_in_batches(
    files: Mapping[str, FoundFile],
    records: Mapping[str, ImportedFile],
    report: ImportReport,
    progress: Callable[[int, int], None],
) -> Iterator[list[NoteFile]]:
    batch: list[NoteFile] = []
    started = time.monotonic()
    for done, file in enumerate(files.values(), start=1):
        read = _read(file, records.get(file.path))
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


def _read(file: FoundFile, record: ImportedFile | None) -> NoteFile | FileResult:
    if not file.is_note:
        return FileResult(file.path, Status.SKIPPED, is_note=False)
    try:
        data = read_bytes(file)
        if record and record.sha256 == digest(data):
            return FileResult(file.path, Status.UNCHANGED)
        return read_note_file(file, data)
    except OSError as error:
        return FileResult(file.path, Status.FAILED, f"UNREADABLE: {error.strerror}.")
    except Refusal as refusal:
        return FileResult(file.path, Status.FAILED, str(refusal))


def _current_records(
    folder: ImportedFolder, paths: Sequence[str], renames: Mapping[str, ImportedFile]
) -> dict[str, ImportedFile]:
    """Read again under the lock, since a second import of the same folder may be running."""
    former = {path: renames[path].path for path in paths if path in renames}
    hashes = [digest(path) for path in (*paths, *former.values())]
    stored = {record.path: record for record in folder.files.filter(path_hash__in=hashes)}
    return {
        path: stored.get(path)
        or stored.get(former.get(path, ""))
        or ImportedFile(folder=folder, path=path, path_hash=digest(path))
        for path in paths
    }

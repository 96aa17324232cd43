"""Storing what an import found, in short batches that are undone as one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from knowledge.actions.importing.manifest import Exported
from knowledge.actions.importing.materials import Attachment, read_attachment, register_source_urls, store_attachments
from knowledge.actions.importing.notes import draft_ahead, store_notes
from knowledge.actions.importing.own_export import record_as_exported
from knowledge.actions.importing.read_ahead import LARGEST_FILE, Parsed, parsed_ahead
from knowledge.actions.importing.reading import NoteFile, is_data_file, read_bytes, read_note_file
from knowledge.actions.importing.removal import trash_removed
from knowledge.actions.importing.results import FileResult, ImportReport, Status
from knowledge.actions.importing.scan import FoundFile
from knowledge.actions.importing.web_pages import withhold_new_pages
from knowledge.actions.objects.refreshing import Refreshed, refresh_objects
from knowledge.actions.operation import Recorder
from knowledge.actions.references.libraries import library_in, take_library
from knowledge.actions.series import BATCH_ITEMS, Series, in_batches
from knowledge.actor import Actor
from knowledge.models import ImportedFile, ImportedFolder
from knowledge.models.batching import batches
from knowledge.models.files import is_stored
from knowledge.refusals import Refusal
from knowledge.search import index
from knowledge.search.pages import PAGES
from knowledge.text.decoding import NotText, decode_text
from knowledge.text.folding import digest
from knowledge.text.references.reading import SUFFIXES

Progress = Callable[[int, int], None]
"""Takes how many files are done, and of how many."""


@dataclass
class Intake:
    actor: Actor
    folder: ImportedFolder
    report: ImportReport
    summary: str
    reads_ahead: bool = False
    resumes: bool = False
    """Whether it goes on with an import of the folder that was cut short."""

    @cached_property
    def series(self) -> Series:
        return Series(self.actor, "import", self.summary, task=str(self.folder.id) if self.resumes else "")

    def take_files(
        self,
        files: Mapping[str, FoundFile],
        records: Mapping[str, ImportedFile],
        renames: Mapping[str, ImportedFile],
        progress: Progress,
    ) -> None:
        # Renamed files go first, since another file may have taken the path that one of them left.
        files = dict(sorted(files.items(), key=lambda item: item[0] not in renames))
        for path, record in {**records, **renames}.items():
            if record.material_id and path in files and files[path].is_note:
                files[path] = replace(files[path], stays_material=True)
        for path in files.keys() - records.keys() - renames.keys():
            files[path] = replace(files[path], stays_material=True) if is_data_file(files[path]) else files[path]
        for batch in in_batches(self._read(files, records, progress), _size):
            with self._batch() as recorder:
                current = _current_records(self.folder, [file.path for file in batch], renames)
                notes = [file for file in batch if isinstance(file, NoteFile)]
                results = store_notes(recorder, notes, current)
                results += store_attachments(recorder, [one for one in batch if isinstance(one, Attachment)], current)
                register_source_urls(recorder, notes)
            self.report.results += results
            self.report.undated += [note.path for note in notes if not note.has_own_date]
        self._take_libraries([path for path in files if path.lower().endswith(SUFFIXES)])

    def _take_libraries(self, paths: Sequence[str]) -> None:
        """An unchanged file is read too, since an earlier import may have been cut short or of an earlier release."""
        remarks = {}
        for batch in batches(paths):
            for record in self.folder.files.filter(path_hash__in=map(digest, batch)).select_related("material"):
                try:
                    if (file := record.material) and (library := library_in(file, self.folder.encoding)):
                        remarks[record.path] = take_library(
                            self.actor,
                            library,
                            str(record.id),
                            file.folder,
                            self._batch,
                            f"{self.folder.id} {record.path}",
                        ).summary
                except Refusal as refusal:
                    if refusal.code != "TOO_LARGE":
                        raise
                    remarks[record.path] = str(refusal)
        self.report.results = [replace(one, remark=remarks.get(one.path, one.remark)) for one in self.report.results]

    def take_removals(self, records: Sequence[ImportedFile]) -> None:
        for batch in batches(records, BATCH_ITEMS):
            with self._batch() as recorder:
                results = trash_removed(recorder, batch)
            self.report.results += results

    def adopt(self, exported: Mapping[str, Exported]) -> None:
        """Record exported files as imported from this folder, so that their edits have a base to be merged against."""
        for batch in batches(exported.items(), BATCH_ITEMS):
            found = [record_as_exported(self.actor, self.folder, path, file) for path, file in batch]
            with self._batch() as recorder:
                current = _current_records(self.folder, [path for path, _ in batch], {})
                recorder.blobs |= {digest(data): data for _, data in found}
                recorder.save(*(record for record, _ in found if not current[record.path].version))

    def finish(self) -> ImportReport:
        if self.series.group:
            objects = refresh_objects(self.actor, with_databases=False, batch=self._batch)
            self.report.remark += f" {objects.summary}" if objects != Refreshed() else ""
        self.series.finish()
        self.report.operation_id = self.series.group
        index.catch_up(self.actor.vault_id, PAGES)
        self.report.remark = self.report.remark.strip()
        return self.report

    @contextmanager
    def _batch(self) -> Iterator[Recorder]:
        with self.series.batch() as recorder:
            yield recorder
            withhold_new_pages(recorder, self.folder)
        self.report.operation_id = self.series.group

    def _read(
        self, files: Mapping[str, FoundFile], records: Mapping[str, ImportedFile], progress: Progress
    ) -> Iterator[NoteFile | Attachment | None]:
        new_notes = {
            file.path: file.location
            for file in files.values()
            if self.reads_ahead and file.is_note and file.size <= LARGEST_FILE and file.path not in records
        }
        ahead = parsed_ahead(list(new_notes.values()))
        for done, file in enumerate(files.values(), start=1):
            parsed = next(ahead) if file.path in new_notes else None
            read = _read(self.actor, file, records.get(file.path), parsed, self.folder.encoding)
            if isinstance(read, FileResult):
                self.report.results.append(read)
            yield None if isinstance(read, FileResult) else read
            progress(done, len(files))


def _size(file: NoteFile | Attachment) -> int:
    return len(file.data) if isinstance(file, NoteFile) else 0


def _read(
    actor: Actor, file: FoundFile, record: ImportedFile | None, ahead: Parsed, encoding: str
) -> NoteFile | Attachment | FileResult:
    try:
        if not file.is_note:
            if record and record.sha256 == file.sha256:
                if not is_stored(actor.vault_id, record.sha256):
                    read_attachment(actor, file)
                return FileResult(file.path, Status.UNCHANGED, is_note=False)
            return read_attachment(actor, file)
        data = read_bytes(file)
        if record and record.sha256 == digest(data) and not (encoding and _reads_otherwise(data, encoding, record)):
            return FileResult(file.path, Status.UNCHANGED)
        note = read_note_file(file, data, ahead, encoding)
        draft_ahead(actor, note, record)
        return note
    except OSError as error:
        return FileResult(file.path, Status.FAILED, f"UNREADABLE: {error.strerror}.", file.is_note)
    except Refusal as refusal:
        return FileResult(file.path, Status.FAILED, str(refusal), file.is_note)


def _reads_otherwise(data: bytes, encoding: str, record: ImportedFile) -> bool:
    try:
        decoded = decode_text(data, encoding)
    except NotText:
        return False
    return decoded.encoding == encoding and digest(decoded.text) != record.text_hash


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

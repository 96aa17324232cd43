"""Importing a folder of notes, when a person asks for it and when a watched one has changed."""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.db.models import QuerySet

from knowledge.actions.importing.encodings import known_encoding, remember_encoding
from knowledge.actions.importing.exclusions import Exclusions, remember_patterns
from knowledge.actions.importing.graphium_app.vault import comes_from_app, import_from_app
from knowledge.actions.importing.intake import Intake, Progress
from knowledge.actions.importing.manifest import is_zipped_export
from knowledge.actions.importing.own_export import OwnExport, find_own_export
from knowledge.actions.importing.recognition import (
    enclosing_root,
    find_renames,
    find_returns,
    inner_folders,
    recognise_copy,
    recognise_folder,
    records_of_inner_folders,
)
from knowledge.actions.importing.results import FileResult, ImportReport, Status
from knowledge.actions.importing.scan import FoundFile, Scan, is_scratch_file, name_of, relative_path, scan_part
from knowledge.actions.importing.watched import end_watch, start_watching, undone_paths, watched_here
from knowledge.actions.importing.web_pages import remember_fetching, settle_web_pages
from knowledge.actor import Actor
from knowledge.extract.archives import unpack
from knowledge.messages import first_of, say
from knowledge.models import ImportedFile, ImportedFolder, State
from knowledge.models.batching import batches
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, digest


def import_folder(
    actor: Actor,
    location: Path,
    *,
    name: str = "",
    watch: bool = False,
    progress: Progress = lambda done, total: None,
    fetch: bool | None = None,
    exclude: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    read_ahead: bool = False,
    encoding: str | None = None,
) -> ImportReport:
    """Bring in what is new or changed in a folder, or one file. A file that fails is reported and the rest go on.

    `fetch` says whether the web pages that its notes name are fetched. `exclude` names files to leave out, and
    `include` files to take all the same. `encoding` is that of the files that are not in Unicode. The four are
    remembered for later imports. `read_ahead` starts other processes for a large folder, so the calling script needs
    its `if __name__ == "__main__"`.
    """
    if not actor.is_person:
        raise Refusal("FORBIDDEN", "Only a person imports a folder.")
    location = location.expanduser().resolve()
    if not location.exists():
        raise Refusal("NOT_FOUND", say("There is no folder or file at {location}.", location=location))
    name, encoding = clip(storable(name), 200), encoding and known_encoding(encoding)
    if is_export(location):
        if watch or exclude or include or encoding:
            raise Refusal("INVALID_ARGUMENT", "An export is imported whole, and is not watched. Give only its path.")
        with _names_spelled():
            return _import_export(actor, location, name, progress, fetch)
    if comes_from_app(location):
        if exclude or include:
            raise Refusal("INVALID_ARGUMENT", "A vault of the Graphium app is imported whole. Leave out --exclude.")
        return import_from_app(actor, location, name=name, watch=watch, progress=progress, fetch=fetch)
    export = find_own_export(actor, location)
    root = export.root if export else None if name else enclosing_root(actor, location)
    root = root or (location if location.is_dir() else location.parent)
    if watch and root != location:
        raise Refusal(
            "INVALID_ARGUMENT", say("Only a whole folder is watched. Give {root}, to which this belongs.", root=root)
        )
    scan = scan_part(root, location)
    folder, remark = recognise_folder(actor, root, scan.files, name, is_own_export=bool(export))
    remember_fetching(folder, fetch)
    remember_patterns(folder, exclude, include)
    remember_encoding(folder, encoding)
    exclusions, on_disk = Exclusions(root, folder), scan.files
    scan, left_out = exclusions.apply(scan)
    remark = " ".join([remark, *exclusions.troubles])
    is_watched = watch or watched_here().filter(id=folder.id).exists()
    intake = Intake(
        actor, folder, ImportReport(folder.name, remark, list(scan.problems)), say('Import "{name}"', name=folder.name)
    )
    intake.report.left_out, intake.reads_ahead, intake.resumes = left_out, read_ahead, True
    within = "" if root == location else f"{relative_path(location, root)}/"
    files = _apart_from_export(intake, export, scan.files, within, record_all=is_watched) if export else scan.files
    # What came in before it was excluded stays as it is: neither updated, nor taken for renamed or removed.
    frozen = on_disk.keys() - scan.files.keys()
    records = {record.path: record for record in _present(folder) if record.path not in frozen}
    files = _without_scratch_files(files, records) if is_watched else files
    renames = _renames(actor, folder, {path: one for path, one in records.items() if path.startswith(within)}, files)
    if not name:
        renames |= {path: one for path, one in records_of_inner_folders(actor, root).items() if path not in records}
        # Left watching, an inner folder would bring in again the files that this one takes over.
        if end_watch(inner_folders(actor, root)) and not is_watched:
            intake.report.remark += " A watched folder inside it is now a part of it. Add --watch to go on watching."
    intake.take_files(files, records, renames, progress)
    gone = [record for record in _gone(scan, records, renames) if record.path.startswith(within)]
    gone = [record for record in gone if not exclusions.reason_for(record.path)]
    if is_watched and not _has_vanished(scan, len(records), gone):
        intake.take_removals(_still_absent(root, gone))
    else:
        intake.report.results += _missing(folder, gone)
    if watch:
        start_watching(actor, folder)
    settle_web_pages(actor, folder, intake.report)
    intake.report.results = [
        replace(one, remark="It is stored as a file. To read its entries as notes, import it by itself.")
        if one.status is Status.ADDED and not one.is_note and is_export(scan.files[one.path].location)
        else one
        for one in intake.report.results
    ]
    return intake.finish()


def is_export(location: Path) -> bool:
    """Whether it is one file that holds a notebook's entries: another app's, or our own."""
    if location.suffix.lower() != ".zip":
        return location.suffix.lower() in (".eln", ".enex") and location.is_file()
    from knowledge.extract.other_apps.notion import is_notion_export

    return is_notion_export(location) or is_zipped_export(location)


@contextmanager
def _names_spelled() -> Iterator[None]:
    """Unpacking writes the export's names to disk, which fails where the locale lacks one of their characters."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise Refusal("UNREADABLE", "This locale cannot spell a name in the export. Set PYTHONUTF8=1.") from error


def _import_export(actor: Actor, file: Path, name: str, progress: Progress, fetch: bool | None) -> ImportReport:
    from knowledge.actions.importing.other_apps import import_export
    from knowledge.extract.other_apps.eln import METADATA, OUR_NAME, Crate

    with tempfile.TemporaryDirectory() as scratch:
        if file.suffix.lower() == ".zip" and is_zipped_export(file):
            return import_copy(actor, unpack(file, Path(scratch, "export")), progress=progress, fetch=fetch)
        root = unpack(file, Path(scratch, "crate")) if file.suffix.lower() == ".eln" else None
        crate = Crate(root) if root else None
        if not (root and crate and crate.publisher == OUR_NAME):
            return import_export(actor, file, crate, name=name, progress=progress)
        # Our own archive holds the notes as they are, beside its description of them.
        (root / METADATA).unlink()
        return import_copy(actor, root, progress=progress, fetch=fetch)


def import_copy(
    actor: Actor,
    copy: Path,
    *,
    progress: Progress,
    fetch: bool | None,
    is_newer: bool = False,
    is_whole: bool = True,
) -> ImportReport:
    """A folder that is there only for now, as an upload is, so that its place says nothing of what it is.

    `is_newer` is a person's word that it continues its namesake. Unless it `is_whole`, no file has left it.
    """
    if comes_from_app(copy) or find_own_export(actor, copy):
        return import_folder(actor, copy, progress=progress, fetch=fetch)
    scan = scan_part(copy, copy)
    folder, within, remark = recognise_copy(actor, name_of(copy), scan.files, is_newer=is_newer)
    remember_fetching(folder, fetch)
    scan, left_out = Exclusions(copy, folder).apply(scan)
    files = {within + path: replace(file, path=within + path) for path, file in scan.files.items()}
    records = {record.path: record for record in _present(folder) if record.path.startswith(within)}
    report = ImportReport(folder.name, remark, list(scan.problems), left_out=left_out)
    intake = Intake(actor, folder, report, say('Import "{name}"', name=name_of(copy)), resumes=True)
    renames = _renames(actor, folder, records, files) if is_whole else {}
    intake.take_files(files, records, renames, progress)
    report.results += _missing(folder, _gone(Scan(files), records, renames)) if is_whole else []
    settle_web_pages(actor, folder, report)
    return intake.finish()


def follow_folder(actor: Actor, folder: ImportedFolder, scan: Scan, progress: Progress) -> ImportReport:
    """Take in the changes that a fresh listing of a watched folder shows."""
    # An import in another process may have changed the folder's options since the watch began.
    folder.refresh_from_db(fields=["fetches_web_pages", "patterns", "encoding"])
    root, hashes = Path(folder.location), dict(_present(folder).values_list("path", "sha256"))
    exclusions, on_disk = Exclusions(root, folder), scan.files
    scan, _ = exclusions.apply(scan)
    hashes = {path: sha256 for path, sha256 in hashes.items() if path in scan.files or path not in on_disk}
    files = _without_scratch_files(scan.files, hashes)
    changed = {path: file for path, file in files.items() if path not in hashes or hashes[path] != file.sha256}
    # Loading the record of every file would take most of the time that one save takes to show.
    records = {
        record.path: record
        for batch in batches(changed.keys() | (hashes.keys() - files.keys()))
        for record in _present(folder).filter(path_hash__in=map(digest, batch))
    }
    intake = Intake(actor, folder, ImportReport(folder.name, results=list(scan.problems)), "")
    if changed.keys() - records.keys() and (export := find_own_export(actor, root)):
        changed = _without(changed, export.untouched(changed) - export.originals)
    undone = undone_paths(actor, changed, _gone(scan, records, {}))
    changed = _without(changed, undone)
    candidates = {path: one for path, one in files.items() if path in records or path in changed}
    renames = _renames(actor, folder, records, candidates)
    gone = [record for record in _gone(scan, records, renames) if record.path not in undone]
    gone = [record for record in gone if not exclusions.reason_for(record.path)]
    if _has_vanished(scan, len(hashes), gone):
        intake.report.remark = f"None of the files of {root} is there, so nothing is removed or taken in."
        return intake.report
    names = [*changed, *(record.path for record in gone)]
    intake.summary = say(
        'Follow "{name}": {names}', name=folder.name, names=first_of([clip(one, 200) for one in names], 1)
    )
    intake.take_files(changed, records, renames, progress)
    intake.take_removals(_still_absent(root, gone))
    return intake.finish()


def _apart_from_export(
    intake: Intake, export: OwnExport, files: Mapping[str, FoundFile], within: str, *, record_all: bool
) -> dict[str, FoundFile]:
    """The files that are left to import. Only a watch needs a record of those that are as they were exported."""
    untouched = export.untouched(files)
    wanted = [path for path in export.unrecorded(intake.folder) if path.startswith(within)]
    intake.adopt({path: export.files[path] for path in wanted if record_all or path not in untouched})
    recorded = set(intake.folder.files.values_list("path", flat=True))
    settled = (untouched - recorded) - (export.originals - set(wanted))
    intake.report.results += [
        FileResult(path, Status.UNCHANGED, is_note=files[path].is_note) for path in sorted(settled)
    ]
    return _without(files, settled)


def _present(folder: ImportedFolder) -> QuerySet[ImportedFile]:
    return folder.files.filter(is_removed=False)


def _renames(
    actor: Actor, folder: ImportedFolder, records: Mapping[str, ImportedFile], files: Mapping[str, FoundFile]
) -> dict[str, ImportedFile]:
    renames = find_renames(actor, folder, records, files)
    new = [file for path, file in files.items() if path not in records and path not in renames]
    return renames | find_returns(actor, folder, new)


def _without(files: Mapping[str, FoundFile], left_out: set[str]) -> dict[str, FoundFile]:
    return {path: file for path, file in files.items() if path not in left_out}


def _without_scratch_files(files: Mapping[str, FoundFile], known: Collection[str]) -> dict[str, FoundFile]:
    return _without(files, {path for path in files if path not in known and is_scratch_file(path)})


def _gone(scan: Scan, records: Mapping[str, ImportedFile], renames: Mapping[str, ImportedFile]) -> list[ImportedFile]:
    """A file that could not be looked at, or whose folder could not, is not known to be gone."""
    moved, unseen = {record.id for record in renames.values()}, {problem.path for problem in scan.problems}
    absent = (records[path] for path in sorted(records.keys() - scan.files.keys()))
    return [one for one in absent if one.id not in moved and not unseen & {".", *paths.folder_and_parents(one.path)}]


def _has_vanished(scan: Scan, known: int, gone: list[ImportedFile]) -> bool:
    """An unmounted drive leaves an empty folder behind, or one with other files."""
    return bool(gone) and (not scan.files or len(gone) == known > 1)


def _still_absent(root: Path, gone: list[ImportedFile]) -> list[ImportedFile]:
    """Another process may have imported a file that is newer than our listing."""
    return [record for record in gone if not os.path.isfile(root / record.path)]  # noqa: PTH113 (Path's may raise)


def _missing(folder: ImportedFolder, gone: list[ImportedFile]) -> list[FileResult]:
    kept = folder.files.exclude(page__state=State.TRASHED).exclude(material__state=State.TRASHED)
    ids = set(kept.values_list("id", flat=True)) if gone else set()
    remark = "No longer in the folder; what was imported from it is kept."
    return [FileResult(one.path, Status.MISSING, remark, is_note=bool(one.page_id)) for one in gone if one.id in ids]

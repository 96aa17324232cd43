"""Importing another notebook's export. All exports of one app share a record, in which entries are known by id."""

import tempfile
from dataclasses import replace
from pathlib import Path

from knowledge.actions.importing.intake import Intake, Progress
from knowledge.actions.importing.results import ImportReport, Status
from knowledge.actions.importing.scan import Scan, add_file
from knowledge.actions.operation import check_may_write
from knowledge.actor import Actor
from knowledge.extract.other_apps.conversion import Conversion, export_id_in
from knowledge.extract.other_apps.eln import Crate, convert_eln
from knowledge.extract.other_apps.evernote import convert_enex
from knowledge.extract.other_apps.notion import convert_notion
from knowledge.messages import say
from knowledge.models import ImportedFolder
from knowledge.models.batching import batches
from knowledge.models.snapshots import load_blobs


def import_export(actor: Actor, file: Path, crate: Crate | None, *, name: str, progress: Progress) -> ImportReport:
    """An export may hold only a part of a notebook, so nothing counts as missing or as renamed."""
    check_may_write(actor)
    is_enex = file.suffix.lower() == ".enex"
    name = name or ("Lab notebook exports" if crate else "Evernote exports" if is_enex else "Notion exports")
    folder = ImportedFolder.objects.visible_to(actor).filter(name=name).first()
    with tempfile.TemporaryDirectory() as scratch:
        out = Conversion(Path(scratch, "notes"), _earlier_paths(actor, folder) if folder else {})
        if crate:
            convert_eln(crate, out)
        elif is_enex:
            convert_enex(file, out)
        else:
            convert_notion(file, Path(scratch, "unpacked"), out)
        folder = ImportedFolder.objects.get_or_create(vault_id=actor.vault_id, name=name)[0]
        scan = Scan()
        for path in (*out.notes, *out.copies.values()):
            add_file(scan, out.root / path, path)
        files = {path: replace(one, stays_material=path not in out.notes) for path, one in scan.files.items()}
        report = ImportReport(file.name, results=scan.problems)
        intake = Intake(actor, folder, report, say('Import "{name}"', name=file.name), resumes=True)
        intake.take_files(files, {one.path: one for one in folder.files.filter(is_removed=False)}, {}, progress)
    report.results = [
        one
        if one.status is Status.UNCHANGED
        else replace(one, remark=" ".join([one.remark, *out.remarks.get(one.path, ())]).strip())
        for one in report.results
    ]
    return intake.finish()


def _earlier_paths(actor: Actor, folder: ImportedFolder) -> dict[str, str]:
    """Read from the files as they were imported, since a person may have edited the id away."""
    paths: dict[str, str] = {}
    for batch in batches(folder.files.filter(page__isnull=False).values_list("sha256", "path"), 200):
        originals = load_blobs(actor.vault_id, [sha256 for sha256, _ in batch])
        paths |= {export_id_in(originals.get(sha256, b"")) or path: path for sha256, path in batch}
    return paths

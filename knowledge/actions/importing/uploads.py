"""Importing files that came through a browser. They wait in the file store as one zip, which any worker can reach."""

import tempfile
import time
import uuid
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from knowledge import limits
from knowledge.actions.importing.folder import import_copy, import_folder, is_export
from knowledge.actions.importing.intake import Progress
from knowledge.actions.importing.results import ImportReport
from knowledge.actions.jobs import start_jobs
from knowledge.actions.operation import check_may_write
from knowledge.actor import Actor
from knowledge.extract.archives import too_large, unpack
from knowledge.messages import say
from knowledge.models import Job, JobKind
from knowledge.models.files import open_file, store_file
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

_ZIP_YEARS = (315_700_000, 4_300_000_000)


@dataclass(frozen=True)
class Upload:
    path: str
    size: int
    modified: float
    chunks: Iterable[bytes]


def queue_import(actor: Actor, uploads: Sequence[Upload], *, fetch: bool, is_newer: bool = False) -> Job:
    check_may_write(actor)
    if len(uploads) > limits.ARCHIVE_FILES or sum(one.size for one in uploads) > limits.ARCHIVE_BYTES:
        raise too_large()
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            # The store names a file by its bytes, and this one must not pass for a material's or another job's.
            archive.comment = uuid.uuid4().hex.encode()
            for upload in uploads:
                changed = time.localtime(min(max(upload.modified, _ZIP_YEARS[0]), _ZIP_YEARS[1]))
                with archive.open(zipfile.ZipInfo(storable(upload.path), changed[:6]), "w", force_zip64=True) as entry:
                    for chunk in upload.chunks:
                        entry.write(chunk)
        sha256 = store_file(actor.vault_id, packed)[0]
    name = clip(storable(uploads[0].path.partition("/")[0]), 200)
    options = {"sha256": sha256, "fetch": fetch, "is_newer": is_newer}
    summary = say('Import "{name}"', name=name)
    start_jobs(
        [job := Job(vault_id=actor.vault_id, kind=JobKind.IMPORT, summary=summary, user=actor.user, options=options)]
    )
    return job


def import_upload(actor: Actor, job: Job, progress: Progress) -> ImportReport:
    """Each archive among loose files is an import of its own, and the report covers them all."""
    take = partial(import_copy, actor, progress=progress, fetch=job.options["fetch"], is_newer=job.options["is_newer"])
    with tempfile.TemporaryDirectory() as scratch, open_file(job.vault_id, job.options["sha256"]) as packed:
        loose = Path(scratch, "Uploads")
        if (location := unpack(packed, loose)) != loose:
            return take(location)
        reports = []
        for number, file in enumerate(sorted(loose.iterdir())):
            if is_export(file):
                reports.append(import_folder(actor, file, progress=progress, fetch=job.options["fetch"]))
            elif file.suffix.lower() == ".zip":
                name = paths.without_note_suffix(paths.file_name_for(file.stem))
                reports.append(take(unpack(file, Path(scratch, str(number), name))))
            else:
                continue
            file.unlink()
        first, *others = [*reports, *([take(loose, is_whole=False)] if any(loose.iterdir()) else [])]
    for other in others:
        first.results += other.results
        first.undated += other.undated
        first.left_out |= other.left_out
        first.remark, first.operation_id = f"{first.remark} {other.remark}".strip(), None
    return first

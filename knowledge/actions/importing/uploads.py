"""Importing files that came through a browser. They wait in the file store as one zip, which any worker can reach."""

import tempfile
import time
import uuid
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from knowledge import limits
from knowledge.actions.importing.folder import import_folder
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


def queue_import(actor: Actor, uploads: Sequence[Upload], *, fetch: bool) -> Job:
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
    options = {"sha256": sha256, "fetch": fetch}
    summary = say('Import "{name}"', name=name)
    start_jobs(
        [job := Job(vault_id=actor.vault_id, kind=JobKind.IMPORT, summary=summary, user=actor.user, options=options)]
    )
    return job


def import_upload(actor: Actor, job: Job, progress: Progress) -> ImportReport:
    """A folder that was uploaded before is known again, as one that has moved would be."""
    with tempfile.TemporaryDirectory() as scratch, open_file(job.vault_id, job.options["sha256"]) as packed:
        location = unpack(packed, Path(scratch, "Uploads"))
        inside = list(location.iterdir())
        if len(inside) == 1 and inside[0].suffix.lower() == ".zip":
            location = unpack(
                inside[0], Path(scratch, "unpacked", paths.without_note_suffix(paths.file_name_for(inside[0].stem)))
            )
        return import_folder(actor, location, progress=progress, fetch=job.options["fetch"])

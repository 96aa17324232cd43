"""The checks behind `doctor`. They only read."""

import platform
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from pathlib import Path

import django
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from graphium_site import __version__
from knowledge.embed.loading import has_onnx_runtime
from knowledge.installation.schema import applied_migrations, known_migrations
from knowledge.models import UNFINISHED, Blob, Change, Job, JobState, Vault
from knowledge.models.blobs import read_blobs
from knowledge.models.files import hash_of, open_file
from knowledge.models.snapshots import hashes_in
from knowledge.queries.stored_files import files_in_use
from knowledge.refusals import Refusal
from knowledge.search import index
from knowledge.search.shelves import SHELVES
from knowledge.text.folding import digest, one_line

_SYNCED = re.compile(
    r"dropbox( \(.*\))?|onedrive( ?-.*)?|google ?drive(-.*)?|my drive|icloud ?drive|mobile documents|cloudstorage"
    r"|nextcloud|owncloud|box( sync)?|pclouddrive|megasync",
    re.IGNORECASE,
)
_SYNC_MARKERS = (".dropbox.cache", ".stfolder", ".sync")
_STUCK_AFTER = timedelta(minutes=10)
_MOST_NAMED = 10


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True)
class Line:
    level: Level
    subject: str
    text: str


def examine(progress: Callable[[int, int], None] = lambda done, total: None) -> Iterator[Line]:
    yield from _location()
    if not has_onnx_runtime():
        slower = "onnxruntime is not installed, so search by meaning runs in numpy, which is several times slower."
        yield Line(Level.WARNING, "Model", slower)
    try:
        yield from _database(progress)
    except DatabaseError as error:
        advice = "Restore a backup." if connection.vendor == "sqlite" else "Check the server, or restore a backup."
        yield Line(Level.ERROR, "Integrity", f"The database cannot be read: {one_line(str(error))}. {advice}")


def _database(progress: Callable[[int, int], None]) -> Iterator[Line]:
    versions = f"graphium-server {__version__}, Python {platform.python_version()}, Django {django.__version__}"
    database = f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}"
    yield Line(Level.OK, "Versions", f"{versions}, {database}")
    applied, known = applied_migrations(), known_migrations()
    if any(app == "knowledge" for app, _ in applied - known):
        yield Line(Level.ERROR, "Schema", "A newer version wrote this database. Upgrade this installation.")
    elif not applied:
        yield Line(Level.ERROR, "Schema", "The database has no tables. Is this the data folder that you meant?")
    elif not known <= applied:
        yield Line(Level.WARNING, "Schema", "The database is of an older version. Run `graphium migrate` first.")
    else:
        yield from (*_integrity(), *_files(progress), *_indexes(), *_jobs())


def _location() -> Iterator[Line]:
    root: Path = settings.GRAPHIUM_ROOT
    database = connection.settings_dict
    yield Line(Level.OK, "Data folder", str(root))
    yield Line(
        Level.OK, "Database", f"{database['NAME']} on {database['HOST']}" if database["HOST"] else database["NAME"]
    )
    bucket, folder = getattr(default_storage, "bucket_name", ""), getattr(default_storage, "location", "")
    yield Line(Level.OK, "Storage", f"s3://{bucket}/{folder}" if bucket else str(folder))
    for parent in (root, *root.parents):
        if _SYNCED.fullmatch(parent.name) or any((parent / marker).is_dir() for marker in _SYNC_MARKERS):
            advice = "Syncing damages SQLite and the index. Move the data folder, and sync backups instead."
            yield Line(Level.WARNING, "Data folder", f"It lies inside {parent}, which looks synced. {advice}")
            return


def _integrity() -> Iterator[Line]:
    faults = []
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            faults += [text for (text,) in cursor.execute("PRAGMA integrity_check").fetchall() if text != "ok"]
            faults += [
                f"a row of {row[0]} points at nothing" for row in cursor.execute("PRAGMA foreign_key_check").fetchall()
            ]
    needed = {
        (vault_id, sha256)
        for vault_id, *sides in Change.objects.values_list("operation__vault_id", "before", "after").iterator(2000)
        for side in sides
        for sha256 in hashes_in(side)
    }
    for vault_id in Vault.objects.values_list("id", flat=True):
        stored = set(Blob.objects.filter(vault_id=vault_id).values_list("sha256", flat=True))
        needed -= {(vault_id, sha256) for sha256 in stored}
        sound = {sha256 for sha256, data in read_blobs(vault_id, stored) if digest(data) == sha256}
        faults += [f"the text {sha256[:12]} in the history is altered" for sha256 in sorted(stored - sound)]
    faults += [f"the text {sha256[:12]} is missing from the history" for _, sha256 in sorted(needed)]
    yield _verdict("Integrity", faults, "The database and its history are sound.", "Restore a backup.")


def _files(progress: Callable[[int, int], None]) -> Iterator[Line]:
    files, faults = files_in_use(), []
    for done, ((vault_id, sha256), name) in enumerate(files.items()):
        progress(done, len(files))
        try:
            with open_file(vault_id, sha256) as stored:
                faults += [f"{name} is altered"] if hash_of(stored) != sha256 else []
        except Refusal:
            faults.append(f"{name} is missing")
    yield _verdict("Files", faults, f"All {len(files):,} match their checksums.", "Add the originals again.")


def _indexes() -> Iterator[Line]:
    lags = [
        f"{vault.slug}/{shelf.name} lacks {lag:,} write(s)"
        for vault in Vault.objects.order_by("slug")
        for shelf in SHELVES
        if (lag := index.lag_of(vault.id, shelf))
    ]
    yield Line(Level.OK, "Index", f"{'; '.join(lags)}. The next search catches up." if lags else "It is up to date.")


def _jobs() -> Iterator[Line]:
    stuck = Job.objects.filter(state__in=UNFINISHED, due_at__lt=timezone.now() - _STUCK_AFTER).order_by("due_at")
    if first := stuck.first():
        advice = "Is a worker running? `serve` or `qcluster` starts one."
        since = f"{timezone.localtime(first.due_at):%Y-%m-%d %H:%M}"
        yield Line(Level.WARNING, "Jobs", f"{stuck.count():,} stuck, the oldest since {since}: {first}. {advice}")
    else:
        yield Line(Level.OK, "Jobs", f"None is stuck; {Job.objects.filter(state=JobState.FAILED).count():,} failed.")


def _verdict(subject: str, faults: list[str], if_none: str, remedy: str) -> Line:
    more = f"; and {len(faults) - _MOST_NAMED:,} more" if faults[_MOST_NAMED:] else ""
    return (
        Line(Level.ERROR, subject, f"{'; '.join(faults[:_MOST_NAMED])}{more}. {remedy}")
        if faults
        else Line(Level.OK, subject, if_none)
    )

"""Taking a backup, while the installation goes on working."""

import base64
import glob
import hashlib
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils import timezone

from graphium_site import __version__
from knowledge.disk import remove_abandoned, whole_file
from knowledge.installation.archive import FORMAT, KEPT, MANIFEST, file_entry, models_by_table, table_entry
from knowledge.models.batching import batches
from knowledge.models.files import open_file, stored_name
from knowledge.queries.stored_files import files_in_use
from knowledge.refusals import Refusal


@dataclass
class Backup:
    rows: int = 0
    files: int = 0
    problems: list[str] = field(default_factory=list)


def write_backup(target: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> Backup:
    """The archive gets its name only when it is whole, and only its owner may read it."""
    # Earlier versions left these when they were killed.
    for name in ("*.zip", glob.escape(target.name)):
        remove_abandoned(target.parent, f".{name}.????????.partial")
    with whole_file(target) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        return _fill(archive, progress)


def _fill(archive: zipfile.ZipFile, progress: Callable[[int, int], None]) -> Backup:
    backup, checksums, columns = Backup(), {}, {}
    models = models_by_table(apps)
    with _one_moment():
        files = files_in_use()
        migration = MigrationRecorder(connection).migration_qs.filter(app="knowledge").latest("name").name
        for done, table in enumerate(KEPT):
            columns[table] = [one.attname for one in models[table]._meta.concrete_fields]
            checksums[table_entry(table)] = _add(
                archive, table_entry(table), _lines(models[table], columns[table], backup)
            )
            progress(done, len(KEPT) + len(files))
    # Stored files never change, so they need not be read at the same moment.
    for done, ((vault_id, sha256), title) in enumerate(files.items(), start=len(KEPT)):
        entry = file_entry(stored_name(vault_id, sha256))
        try:
            with open_file(vault_id, sha256) as stored:
                checksums[entry] = _add(archive, entry, stored.chunks())
            backup.files += 1
            backup.problems += [f"altered in the storage: {title}"] if checksums[entry] != sha256 else []
        except Refusal:
            backup.problems.append(f"missing from the storage: {title}")
        progress(done, len(KEPT) + len(files))
    facts = {"format": FORMAT, "version": __version__, "migration": migration, "created_at": timezone.now().isoformat()}
    archive.writestr(MANIFEST, json.dumps(facts | {"columns": columns, "sha256": checksums}, indent=1))
    return backup


@contextmanager
def _one_moment() -> Iterator[None]:
    """Every query inside sees the database as the first one did, and no writer waits."""
    if connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # Past Django, whose transactions take the write lock.
    connection.ensure_connection()
    connection.connection.execute("BEGIN DEFERRED")
    try:
        yield
    finally:
        connection.connection.rollback()


def _lines(model: type[Model], columns: list[str], backup: Backup) -> Iterator[bytes]:
    for rows in batches(model._base_manager.order_by("pk").values_list(*columns).iterator(100), 100):
        backup.rows += len(rows)
        yield "".join(json.dumps(row, default=_as_text, separators=(",", ":")) + "\n" for row in rows).encode()


def _as_text(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _add(archive: zipfile.ZipFile, name: str, chunks: Iterable[bytes]) -> str:
    hasher = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as entry:
        for chunk in chunks:
            hasher.update(chunk)
            entry.write(chunk)
    return hasher.hexdigest()

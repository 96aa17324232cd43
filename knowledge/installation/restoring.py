"""Restoring an archive into an empty installation, on either database."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from knowledge.installation.archive import FORMAT, MANIFEST, models_by_table, table_entry
from knowledge.installation.schema import OnPostgres, known_migrations, prepare_database
from knowledge.messages import say
from knowledge.models import Membership, Operation, Token
from knowledge.models.batching import batches, insert_rows
from knowledge.models.files import store_file
from knowledge.refusals import Refusal

Manifest = dict[str, Any]

_STORED_FILE = re.compile(r"files/(\d+)/[0-9a-f]{2}/[0-9a-f]{64}")


def restore_backup(source: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> Manifest:
    """The whole archive is checked before anything is written, and its rows go in together or not at all."""
    with _damage_named(source), zipfile.ZipFile(source) as archive:
        manifest = _checked(archive)
    prepare_database(OnPostgres.IF_EMPTY)
    _check_is_empty()
    with zipfile.ZipFile(source) as archive:
        files = [found for entry in manifest["sha256"] if (found := _STORED_FILE.fullmatch(entry))]
        for done, found in enumerate(files):
            with archive.open(found[0]) as stream:
                store_file(int(found[1]), stream)
            progress(done, len(files) + 1)
        _load_rows(archive, manifest, _tables_as_of(manifest["migration"]))
    prepare_database(OnPostgres.ALWAYS)
    return manifest


@contextmanager
def _damage_named(source: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise Refusal(
            "DAMAGED",
            say("{source} is damaged, or is no backup ({error}). Nothing was changed.", source=source, error=error),
        ) from error


def _checked(archive: zipfile.ZipFile) -> Manifest:
    manifest: Manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT or ("knowledge", manifest["migration"]) not in known_migrations():
        raise Refusal(
            "SCHEMA_MISMATCH",
            say("Version {manifest} wrote this backup. Upgrade, then restore it.", manifest=manifest["version"]),
        )
    for entry in {*manifest["sha256"], *map(table_entry, manifest["columns"]), *archive.namelist()} - {MANIFEST}:
        with archive.open(entry) as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() != manifest["sha256"][entry]:  # type: ignore[call-overload]
                raise ValueError(f"{entry} does not match its checksum")
    return manifest


def _check_is_empty() -> None:
    """The account that a first `serve` makes, and that has no password yet, is nobody's work."""
    if any(model.objects.exists() for model in (Operation, Membership, Token)) or any(
        map(User.has_usable_password, User.objects.all())
    ):
        raise Refusal(
            "NOT_EMPTY",
            "This installation holds notes or accounts, and a restore never replaces any. Point GRAPHIUM_ROOT, and on"
            " Postgres GRAPHIUM_DATABASE_URL, at a new one.",
        )


def _tables_as_of(migration: str) -> Apps:
    """An older archive goes into the tables that it came from, and is then migrated like any database."""
    if migration == max(name for app, name in known_migrations() if app == "knowledge"):
        return apps
    executor = MigrationExecutor(connection)
    executor.migrate([("knowledge", migration)])
    others = [node for node in executor.loader.graph.leaf_nodes() if node[0] != "knowledge"]
    return executor.loader.project_state([*others, ("knowledge", migration)]).apps


def _load_rows(archive: zipfile.ZipFile, manifest: Manifest, registry: Apps) -> None:
    models = models_by_table(registry)
    with transaction.atomic(), connection.cursor() as cursor:
        # A session from before would now belong to whoever has its user's number.
        for table in {*manifest["columns"], "django_session", "django_admin_log"}:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(models[table]._meta.db_table)}")
        for table, columns in manifest["columns"].items():
            fields = {field.attname: field for field in models[table]._meta.concrete_fields}
            with archive.open(table_entry(table)) as lines:
                for rows in batches(map(json.loads, lines), 200):
                    values = [
                        {name: fields[name].to_python(one) for name, one in zip(columns, row, strict=True)}
                        for row in rows
                    ]
                    insert_rows(models[table], values)
        for statement in connection.ops.sequence_reset_sql(
            no_style(), [models[table] for table in manifest["columns"]]
        ):
            cursor.execute(statement)

"""Making sure that the database is there and of this version before a command uses it."""

import pkgutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import Enum
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from filelock import FileLock

from knowledge.messages import say
from knowledge.models import DEFAULT_VAULT, Vault
from knowledge.refusals import Refusal

_ADVISORY_LOCK = 0x67726170


class OnPostgres(Enum):
    """When a command migrates a shared database, which other machines may be using at their own version."""

    NEVER = "never"
    IF_EMPTY = "if empty"
    ALWAYS = "always"


def prepare_database(on_postgres: OnPostgres) -> None:
    applied, known = applied_migrations(), known_migrations()
    if any(app == "knowledge" for app, _ in applied - known):
        raise Refusal("SCHEMA_MISMATCH", "The database was written by a newer version. Upgrade this installation.")
    if known <= applied:
        return
    is_empty = not any(app == "knowledge" for app, _ in applied)
    allowed = on_postgres is OnPostgres.ALWAYS or (on_postgres is OnPostgres.IF_EMPTY and is_empty)
    if connection.vendor == "postgresql" and not allowed:
        state = "has no tables yet" if is_empty else "is of an older version"
        raise Refusal(
            "SCHEMA_MISMATCH", say("The Postgres database {state}. Run `graphium migrate` first.", state=state)
        )
    with _one_migration_at_a_time():
        if connection.introspection.table_names():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        else:
            _create_tables(known)


def copy_before_migrating(*, always: bool = False) -> None:
    """A whole copy of a SQLite database that is about to change, which the version that wrote it can still open."""
    applied = applied_migrations()
    if connection.vendor != "sqlite" or not applied or (known_migrations() <= applied and not always):
        return
    copy = settings.GRAPHIUM_ROOT / "before-migration" / f"{timezone.now():%Y%m%d-%H%M%S-%f}.sqlite3"
    copy.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        with closing(sqlite3.connect(copy)) as target, connection.wrap_database_errors:
            connection.connection.backup(target)
    except BaseException:
        copy.unlink(missing_ok=True)
        raise
    print(f"Upgrading the database. A copy of it as it was is kept at {copy}", file=sys.stderr)


def _create_tables(migrations: set[tuple[str, str]]) -> None:
    """What the migrations would end at, in a tenth of their time. A test compares the two."""
    from django.core.management.sql import emit_post_migrate_signal
    from django.db.migrations.recorder import MigrationRecorder

    record = MigrationRecorder.Migration
    with connection.schema_editor() as editor:
        editor.create_model(record)
        for model in apps.get_models():
            if not model._meta.proxy:
                editor.create_model(model)
        record.objects.bulk_create(record(app=app, name=name) for app, name in sorted(migrations))
        Vault.objects.create(slug=DEFAULT_VAULT, name="Default")
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


def applied_migrations() -> set[tuple[str, str]]:
    with connection.cursor() as cursor:
        if "django_migrations" not in connection.introspection.table_names(cursor):
            return set()
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())


def known_migrations() -> set[tuple[str, str]]:
    """Read from file names: loading the migrations would slow every start."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path) / "migrations")])
    }


@contextmanager
def _one_migration_at_a_time() -> Iterator[None]:
    if connection.vendor != "postgresql":
        with FileLock(settings.GRAPHIUM_ROOT / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])

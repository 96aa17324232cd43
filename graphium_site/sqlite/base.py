"""Django's SQLite backend, with every write under one file lock.

Before 3.51.3, SQLite can corrupt a WAL database when one connection checkpoints while another commits. It runs its
checkpoint inside COMMIT but after giving up its own write lock, so ours is held until COMMIT has returned. Doing this
in the backend covers writers that know nothing of it: sessions, migrations and the job queue.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.backends.sqlite3 import base
from filelock import FileLock, Timeout

from graphium_site.sqlite.schema import DatabaseSchemaEditor

_ONLY_READS = re.compile(r"[\s(]*(?:SELECT|PRAGMA|EXPLAIN)\b", re.IGNORECASE)


class _WriteLock:
    def __init__(self, database: str, seconds: float) -> None:
        self.file = FileLock(f"{database}.lock", timeout=seconds, thread_local=False)

    def take(self) -> None:
        try:
            if not self.file.is_locked:
                self.file.acquire(poll_interval=0.002)
        except Timeout:
            raise sqlite3.OperationalError("database is locked") from None

    def release(self) -> None:
        self.file.release(force=True)


class _LockingCursor(base.SQLiteCursorWrapper):
    lock: _WriteLock
    returns_written_rows = False

    def execute(self, query: str, params: Any = None) -> Any:
        if _ONLY_READS.match(query):
            return super().execute(query, params)
        self.lock.take()
        self.returns_written_rows = False
        try:
            super().execute(query, params)
            # A lone INSERT … RETURNING commits only once its rows have been read.
            self.returns_written_rows = self.description is not None
            return self
        finally:
            if not self.returns_written_rows:
                self._release_outside_transaction()

    def executemany(self, query: str, param_list: Any) -> Any:
        self.lock.take()
        try:
            return super().executemany(query, param_list)
        finally:
            self._release_outside_transaction()

    def close(self) -> None:
        super().close()
        if self.returns_written_rows:
            self._release_outside_transaction()

    def _release_outside_transaction(self) -> None:
        if not self.connection.in_transaction:
            self.lock.release()


class DatabaseWrapper(base.DatabaseWrapper):
    SchemaEditorClass = DatabaseSchemaEditor

    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        self.write_lock = _WriteLock(conn_params["database"], conn_params["timeout"])
        connection: sqlite3.Connection = super().get_new_connection(conn_params)
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            # The switch does not wait for a busy database, and two first starts may meet here.
            self.write_lock.take()
            try:
                connection.execute("PRAGMA journal_mode=WAL")
            finally:
                self.write_lock.release()
        return connection

    def empty_log(self) -> None:
        """Overwrite the old pages that the write-ahead log still holds."""
        self.write_lock.take()
        try:
            self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.write_lock.release()

    @contextmanager
    def waiting_at_most(self, seconds: float) -> Iterator[None]:
        """For a write that had better fail than wait for the other writers."""
        self.ensure_connection()
        lock = self.write_lock.file
        usual, lock.timeout = lock.timeout, seconds
        try:
            yield
        finally:
            lock.timeout = usual

    def create_cursor(self, name: str | None = None) -> _LockingCursor:
        cursor: _LockingCursor = self.connection.cursor(factory=_LockingCursor)
        cursor.lock = self.write_lock
        return cursor

    def _commit(self) -> None:
        # A failed commit keeps the lock: Django rolls back next.
        super()._commit()  # type: ignore[misc]
        self.write_lock.release()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self.write_lock.release()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self.write_lock.release()

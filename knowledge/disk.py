"""Telling a full disk from other faults, and writing a file so that a failure leaves nothing behind."""

import errno
import os
import secrets
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from knowledge.refusals import Refusal

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_POSTGRES_DISK_FULL = "53100"
_PROBE_BYTES = 256 * 1024
_PARTIAL = ".graphium-partial"


def disk_full() -> Refusal:
    return Refusal(
        "DISK_FULL",
        "A disk is full, or a quota or a limit on the size of files has been reached. What was saved before is safe."
        " Free some space on the server, then try again.",
    )


def is_disk_full(error: BaseException | None, *, folder: Path | None = None) -> bool:
    """Whether this error, or one that led to it, comes of a full disk.

    SQLite sometimes reports only that its input or output failed. Then the data `folder` is tested for room.
    """
    while error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            return True
        if isinstance(error, Refusal):
            return error.code == "DISK_FULL"
        if getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL:
            return True
        # The low byte is the kind of error, and the rest tells the step that failed.
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            return True
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN) and folder and not has_room(folder):
            return True
        error = error.__cause__ or error.__context__
    return False


def has_room(folder: Path) -> bool:
    """Found by writing, because the free space of a disk does not show a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        return error.errno not in _NO_ROOM
    return True


@contextmanager
def whole_file(target: Path, *, folder: Path | None = None) -> Iterator[IO[bytes]]:
    """A stream whose content becomes `target`, for its owner alone, once the block has ended and it is on the disk.

    Until then it lies in `folder`, by default the target's own. On Linux it has no name there, so even a killed process
    leaves nothing. Elsewhere, the next write in that folder removes what a killed one left.
    """
    folder = folder or target.parent
    remove_abandoned(folder, f".*{_PARTIAL}")
    partial = folder / f".{secrets.token_hex(8)}{_PARTIAL}"
    nameless = _open_nameless(folder)
    try:
        with os.fdopen(nameless, "wb") if nameless else open(partial, "xb", opener=_for_owner) as stream:
            with suppress(OSError):
                _lock(stream)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if nameless:
                # Only with a folder's descriptor does Python follow the link. It is not used for an absolute path.
                os.link(f"/proc/self/fd/{nameless}", partial, src_dir_fd=nameless)
            if sys.platform == "win32":
                stream.close()
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def remove_abandoned(folder: Path, pattern: str) -> None:
    """Remove the partial files that nobody is writing any more."""
    for partial in folder.glob(pattern):
        with suppress(OSError):
            with partial.open("r+b") as stream:
                _lock(stream)
                # An empty one may be so new that its writer has yet to lock it.
                is_begun = bool(stream.read(1))
            if is_begun:
                partial.unlink()


def _open_nameless(folder: Path) -> int | None:
    if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
        # Not every file system has such files.
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return None


def _for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _lock(stream: IO[bytes]) -> None:
    """Raises OSError if another has it. Windows needs no lock, since it does not remove a file that is open."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)

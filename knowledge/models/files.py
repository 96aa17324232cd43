"""Stored files, named by their SHA-256 and reached through Django's storage API."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from knowledge.disk import disk_full, is_disk_full, whole_file
from knowledge.refusals import Refusal


class HashedFileStorage(FileSystemStorage):
    """A file gets its name only once it is whole, on the disk, and proven to be what the name says."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        target, hasher = Path(self.path(name)), hashlib.sha256()
        (top := Path(self.location)).mkdir(parents=True, exist_ok=True)
        with whole_file(target, folder=top) as stream:
            for chunk in content.chunks():
                hasher.update(chunk)
                stream.write(chunk)
            if hasher.hexdigest() != target.name:
                raise Refusal("UNREADABLE", "The file changed while it was being read. Try again.")
        return name


def stored_name(vault_id: int, sha256: str) -> str:
    return f"{vault_id}/{sha256[:2]}/{sha256}"


def store_file(vault_id: int, stream: IO[bytes]) -> tuple[str, int]:
    """The SHA-256 and size of what is now stored."""
    sha256, size = hash_of(File(stream)), stream.tell()
    if not _is_intact(name := stored_name(vault_id, sha256), sha256):
        try:
            default_storage.save(name, File(stream))
        except OSError as error:
            # An import would otherwise report the file that it was copying as unreadable.
            if is_disk_full(error):
                raise disk_full() from error
            raise
    return sha256, size


def _is_intact(name: str, sha256: str) -> bool:
    """Adding a file again is how an altered copy is mended."""
    if not default_storage.exists(name):
        return False
    with default_storage.open(name) as stored:
        return hash_of(stored) == sha256


def hash_of(stored: "File[Any]") -> str:
    hasher = hashlib.sha256()
    for chunk in stored.chunks():
        hasher.update(chunk)
    return hasher.hexdigest()


def is_stored(vault_id: int, sha256: str) -> bool:
    return default_storage.exists(stored_name(vault_id, sha256))


def open_file(vault_id: int, sha256: str) -> "File[Any]":
    try:
        return default_storage.open(stored_name(vault_id, sha256))
    except FileNotFoundError:
        raise Refusal("FILE_MISSING", "The stored file is missing from the storage. Add the file again.") from None


def delete_file(vault_id: int, sha256: str) -> None:
    default_storage.delete(stored_name(vault_id, sha256))


def local_path(vault_id: int, sha256: str) -> Path | None:
    """None if the storage is not a folder."""
    try:
        return Path(default_storage.path(stored_name(vault_id, sha256)))
    except NotImplementedError:
        return None


@contextmanager
def on_disk(vault_id: int, sha256: str) -> Iterator[Path]:
    """The stored file itself, or a copy for as long as the block lasts."""
    if path := local_path(vault_id, sha256):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder, open_file(vault_id, sha256) as stored:
        with (Path(folder) / sha256).open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield Path(folder) / sha256

"""Listing a folder's files. They are only ever opened for reading."""

import hashlib
import os
import re
import stat
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from django.conf import settings

from knowledge.actions.importing.results import FileResult, Status
from knowledge.text import paths
from knowledge.text.decoding import NotText, decode_text

_IGNORED_NAMES = frozenset(("node_modules", "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "$RECYCLE.BIN"))
# Vim tests whether it may write by making a file called 4913.
_SCRATCH_NAME = re.compile(
    r"#.*#|4913|.*(?:~|___jb_\w+___|\.(?:tmp|swp|swx|part|partial|crdownload|crswap))", re.IGNORECASE
)


@dataclass(frozen=True)
class FoundFile:
    """`path` is relative, in composed Unicode and with forward slashes, however the disk spells it."""

    path: str
    location: Path
    size: int
    modified: float
    touched: float
    """When it last changed in any way. Unlike `modified`, a copy or a move does not carry this along."""
    stays_material: bool = False
    """It is named like a note, but is plainly data, or was taken in as a file before and keeps that id."""

    @property
    def is_note(self) -> bool:
        return paths.is_note(self.path) and not self.stays_material

    @cached_property
    def sha256(self) -> str:
        """Nothing if it cannot be read, which importing it will report."""
        with suppress(OSError), self.location.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
        return ""


@dataclass
class Scan:
    files: dict[str, FoundFile] = field(default_factory=dict)
    problems: list[FileResult] = field(default_factory=list)


def scan_part(root: Path, location: Path) -> Scan:
    """The files at or below `location`, with their paths from `root`."""
    if location.is_dir():
        return _scan_folder(location, relative_path(location, root))
    scan = Scan()
    add_file(scan, location, relative_path(location, root))
    return scan


def relative_path(location: Path, root: Path) -> str:
    return "/".join(name_of(Path(part)) for part in location.relative_to(root).parts)


def _scan_folder(root: Path, root_path: str) -> Scan:
    scan = Scan()
    visited = {settings.GRAPHIUM_ROOT}
    folders = [(root, root_path)]
    linked: list[tuple[Path, str]] = []
    # Linked folders come last, so that a folder reachable both ways keeps its real path.
    while folders or linked:
        folder, prefix = (folders or linked).pop()
        if folder != root and folder.resolve() in visited:
            continue
        visited.add(folder.resolve())
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            scan.problems.append(FileResult(prefix or ".", Status.FAILED, f"UNREADABLE: {error.strerror}."))
            continue
        for entry in entries:
            if is_ignored(entry.name):
                continue
            path = paths.join(prefix, name_of(entry))
            if not os.path.isdir(entry):  # noqa: PTH112 (Path.is_dir raises where permission is denied)
                add_file(scan, entry, path)
            elif not entry.is_symlink():
                folders.append((entry, path))
            elif not root.resolve().is_relative_to(entry.resolve()):
                linked.append((entry, path))
    scan.files = dict(sorted(scan.files.items()))
    return scan


def add_file(scan: Scan, location: Path, path: str) -> None:
    try:
        facts = location.stat()
    except OSError as error:
        scan.problems.append(FileResult(path, Status.FAILED, f"UNREADABLE: {error.strerror}."))
        return
    if not stat.S_ISREG(facts.st_mode):
        scan.problems.append(FileResult(path, Status.SKIPPED, "It is not an ordinary file."))
    elif path in scan.files:
        remark = "DUPLICATE_NAME: another file has this name in a different Unicode form. Rename one."
        scan.problems.append(FileResult(path, Status.FAILED, remark))
    else:
        # On Windows, ctime is the time of creation.
        touched = max(facts.st_ctime, facts.st_mtime) if os.name == "nt" else facts.st_ctime
        scan.files[path] = FoundFile(path, location, facts.st_size, facts.st_mtime, touched)


def name_of(location: Path) -> str:
    name = location.name
    try:
        name.encode()
    except UnicodeEncodeError:
        # An archive made on Windows unpacks with names in its own code page.
        try:
            name = decode_text(os.fsencode(name)).text
        except NotText:
            name = os.fsencode(name).decode(errors="replace")
    return unicodedata.normalize("NFC", name)


def is_scratch_file(path: str) -> bool:
    """Whether an editor, a browser or a sync client keeps this file only while it works."""
    return bool(_SCRATCH_NAME.fullmatch(paths.file_name_of(path)))


def is_ignored(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _IGNORED_NAMES

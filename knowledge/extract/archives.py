"""Unpacking a zip file, within limits."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.decoding import NotText, decode_text
from knowledge.text.folding import clip

_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
# Text shrinks about tenfold. Only a file made to fill a disk shrinks by more than this.
_MOST_RATIO, _HARMLESS_BYTES = 200, 100 * 2**20


@contextmanager
def opened(source: IO[bytes] | Path) -> Iterator[zipfile.ZipFile]:
    """It is refused by its table of contents, before anything is unpacked."""
    try:
        with zipfile.ZipFile(source) as archive:
            entries = archive.infolist()
            size, packed = sum(one.file_size for one in entries), sum(one.compress_size for one in entries)
            if len(entries) > limits.ARCHIVE_FILES or size > min(
                limits.ARCHIVE_BYTES, max(_HARMLESS_BYTES, _MOST_RATIO * packed)
            ):
                raise too_large()
            if any(one.flag_bits & _ENCRYPTED for one in entries):
                raise Refusal("UNREADABLE", "The archive has a password. Unpack it yourself, and import the folder.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise Refusal(
            "UNREADABLE", say("The archive is damaged, or is no zip file ({error}).", error=clip(str(error), 200))
        ) from error


def names_in(file: Path) -> list[str]:
    """For telling what kind of archive it is. Empty for a file that is no zip."""
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.namelist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return []


def too_large() -> Refusal:
    return Refusal(
        "TOO_LARGE",
        say(
            "An archive holds at most {files:,} files and {gigabytes} GB, at most {ratio} times its own size."
            " Import the folder with import_notes.",
            files=limits.ARCHIVE_FILES,
            gigabytes=limits.ARCHIVE_BYTES // 2**30,
            ratio=_MOST_RATIO,
        ),
    )


def unpack(source: IO[bytes] | Path, folder: Path) -> Path:
    """Returns the one folder that holds everything, or else `folder`. A link becomes a file that holds its target."""
    folder.mkdir(parents=True)
    with opened(source) as archive:
        for entry, name in _named(archive):
            parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
            if entry.is_dir() or name.endswith("\\") or not parts or parts[0] == "__MACOSX":
                continue
            target = folder.joinpath(*parts)
            if ".." in parts or not target.is_relative_to(folder):
                raise Refusal(
                    "UNREADABLE", say("The archive names a file outside itself: {name}.", name=clip(name, 200))
                )
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                written = target.open("xb")
            except (FileExistsError, NotADirectoryError):
                raise Refusal("UNREADABLE", say("The archive holds {name} twice.", name=clip(name, 200))) from None
            with archive.open(entry) as packed, written:
                shutil.copyfileobj(packed, written)
            with suppress(ValueError):
                os.utime(target, (datetime(*entry.date_time).timestamp(),) * 2)  # noqa: DTZ001 (a zip knows no zone)
    inside = [one for one in folder.iterdir() if one.name != ".DS_Store"]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def _named(archive: zipfile.ZipFile) -> Iterator[tuple[zipfile.ZipInfo, str]]:
    """Windows writes names in its own code page, which all of them together show best."""
    legacy = [one for one in archive.infolist() if not one.flag_bits & _UTF8_NAMES]
    names: dict[zipfile.ZipInfo, str] = {}
    with suppress(NotText, ValueError):
        text = decode_text(b"\n".join(one.orig_filename.encode("cp437") for one in legacy)).text
        names = dict(zip(legacy, text.split("\n"), strict=True))
    return ((one, names.get(one, one.filename)) for one in archive.infolist())

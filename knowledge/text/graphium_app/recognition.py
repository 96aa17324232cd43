"""Telling the app's vaults and bundles from other files. The settings ask on every start, so it imports little."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from knowledge.text.decoding import NotText, decode_text

BUNDLE_FORMAT = "graphium-demo-bundle"
DOCUMENT_FOLDERS = ("notes", "wiki", "skills")
CHATS = "Chats"
"""The folder that the app's chats are imported into."""
_INDEXES = ("note-index.json", "media-index.json", "captures.json")
_SAMPLED_FILES = 20
_SAMPLED_BYTES = 2**20


def is_app_vault(folder: Path) -> bool:
    if any(os.path.isfile(folder / "appdata" / name) for name in _INDEXES):  # noqa: PTH113 (Path's may raise)
        return True
    for name in DOCUMENT_FOLDERS:
        with suppress(OSError):
            for file in islice((folder / name).glob("*.json"), _SAMPLED_FILES):
                ends = _ends_of(file)
                if all(f'"{key}"' in ends for key in ("title", "pages", "blocks", "modifiedAt")):
                    return True
    return False


def is_bundle(file: Path) -> bool:
    return file.suffix.lower() == ".json" and f'"{BUNDLE_FORMAT}"' in _ends_of(file)


def _ends_of(file: Path) -> str:
    """The text at both ends, unparsed: a damaged file is still the app's, and deserves the import's message."""
    with suppress(OSError, NotText):
        if file.is_file():
            with file.open("rb") as stream:
                head = stream.read(_SAMPLED_BYTES)
                stream.seek(max(len(head), file.stat().st_size - _SAMPLED_BYTES))
                return decode_text(head).text + stream.read().decode(errors="replace")
    return ""

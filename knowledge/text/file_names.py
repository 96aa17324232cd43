"""File names that Windows, macOS and Linux all accept, and that a wikilink can name."""

import re
import unicodedata
from itertools import count

from pathvalidate import is_valid_filename, sanitize_filename

from knowledge.text import paths
from knowledge.text.folding import one_line

_UNFIT = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|#^\[\]]')
# File systems allow 255 bytes, and macOS may store a name decomposed.
_LONGEST_NAME_BYTES = 200


def is_portable(path: str) -> bool:
    return all(_is_valid(part, "universal") for part in path.split("/"))


def is_valid_here(path: str) -> bool:
    return all(_is_valid(part, "auto") for part in path.split("/"))


def safe_name(name: str) -> str:
    """It keeps its extension, and does not start with a dot, which would hide it."""
    stem, extension = split_extension(one_line(_UNFIT.sub(" ", unicodedata.normalize("NFC", name))))
    stem = stem.strip(". ").encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore").rstrip(". ") or "Untitled"
    first, dot, rest = f"{stem}{extension}".partition(".")
    # Windows reserves names such as CON whatever follows the first dot.
    return f"{sanitize_filename(first, platform='windows', fs_encoding='utf-8')}{dot}{rest}"


def safe_path(path: str) -> str:
    """Only the parts that need it are changed."""
    return "/".join(part if is_portable(part) else safe_name(part) for part in path.split("/"))


def split_extension(name: str) -> tuple[str, str]:
    stem, dot, extension = name.rpartition(".")
    return (stem, dot + extension) if paths.has_extension(name) else (name, "")


def _is_valid(name: str, platform: str) -> bool:
    is_short = len(name.encode()) <= 255
    return is_short and not name.startswith(".") and is_valid_filename(name, platform=platform, fs_encoding="utf-8")


class PathPlan:
    """Hands out paths of which no two are one file, and none is another's folder, where letter case is ignored."""

    def __init__(self) -> None:
        self._files: set[str] = set()
        self._folders: dict[str, str] = {}
        self._names: set[str] = set()

    def is_free(self, path: str) -> bool:
        key = _key(path)
        return key not in self._folders and self._files.isdisjoint(paths.folder_and_parents(key))

    def take(self, path: str, *, with_own_name: bool = False) -> str:
        """`path`, or a numbered one. `with_own_name` also avoids names in other folders, so as to take no links."""
        folder = self.take_folder(paths.folder_of(path))
        stem, extension = split_extension(name := paths.file_name_of(path))
        numbers = count(2)
        while not self.is_free(paths.join(folder, name)) or (with_own_name and _key(name) in self._names):
            name = f"{split_extension(safe_name(stem + extension))[0]} {next(numbers)}{extension}"
        self._files.add(_key(path := paths.join(folder, name)))
        self._names.add(_key(name))
        return path

    def take_folder(self, folder: str) -> str:
        taken = ""
        for part in folder.split("/") if folder else ():
            name, numbers = part, count(2)
            while _key(paths.join(taken, name)) in self._files:
                name = f"{safe_name(part)} {next(numbers)}"
            taken = paths.join(taken, name)
            self._folders.setdefault(_key(taken), name)
        return taken

    def respelled(self, path: str) -> str:
        """With its folders in the letter case that they were first taken in, or Linux would make two of one."""
        parts = path.split("/")
        known = map(self._folders.get, paths.folder_and_parents(_key(path)), parts)
        return "/".join(known)


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()

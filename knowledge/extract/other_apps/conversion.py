"""The folder that an export is converted into. An entry keeps its path from one export to the next."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from pathlib import Path

import yaml

from knowledge.text import paths
from knowledge.text.dates import read_date
from knowledge.text.decoding import storable
from knowledge.text.file_names import PathPlan, safe_name
from knowledge.text.folding import digest, one_line
from knowledge.text.link_rewriting import as_destination, relative_target
from knowledge.text.plain import escape_markdown

_ID = re.compile(rb"---\nexport_id: '?(\w+)")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


def export_id_in(note: bytes) -> str:
    return found[1].decode() if (found := _ID.match(note)) else ""


def plain(text: str) -> str:
    return escaped(one_line(text))


def escaped(text: str) -> str:
    """The point of `0.82` starts no list."""
    return re.sub(r"(?<=\d)\\\.(?=\d)", ".", escape_markdown(text))


class Conversion:
    """`earlier` gives the paths of the entries that were imported before, by their `export_id`."""

    def __init__(self, root: Path, earlier: Mapping[str, str]) -> None:
        self.root, self._earlier, self._plan = root, earlier, PathPlan()
        self.notes: dict[str, str] = {}
        """Each entry's `export_id`, by its path."""
        self.remarks: dict[str, list[str]] = {}
        self.copies: dict[tuple[Path, str], str] = {}
        self._ids: set[str] = set()
        for path in earlier.values():
            self._plan.take(path)

    def place_note(self, identity: str, title: str, folder: str = "") -> str:
        """`identity` tells the entry from every other, in this export and in any that comes later."""
        export_id = digest(storable(identity))[:16]
        while export_id in self._ids:
            export_id = digest(export_id)[:16]
        self._ids.add(export_id)
        wanted = paths.join(_safe(folder), safe_name(paths.file_name_for(storable(title))))
        path = self._earlier.get(export_id) or self._plan.take(self._plan.respelled(wanted))
        self.notes[path] = export_id
        return path

    def attach(self, note: str, file: Path, name: str = "") -> str:
        """Below a folder with the note's name. Each note has its own, so that a later export of one changes no
        other."""
        return self.copy(file, f"{paths.without_note_suffix(note)}/{safe_name(storable(name or file.name))}")

    def attach_bytes(self, note: str, data: bytes, name: str) -> str:
        file = self.root.with_name(f"{self.root.name}-{digest(data)}")
        file.write_bytes(data)
        return self.attach(note, file, name)

    def copy(self, file: Path, wanted: str) -> str:
        if (key := (file, paths.folder_of(wanted))) not in self.copies:
            self.copies[key] = self._plan.take(self._plan.respelled(_safe(wanted)))
            shutil.copy2(file, self._made(self.copies[key]))
        return self.copies[key]

    def copy_the_rest(self, files: Mapping[str, Path], folder: str) -> None:
        """Those that no note has taken."""
        taken = {file for file, _ in self.copies}
        for path, file in files.items():
            if file not in taken:
                self.copy(file, f"{folder}/{path}")

    def write_note(self, path: str, fields: Mapping[str, object], text: str, *, modified: float | None = None) -> None:
        given = {"export_id": self.notes[path]} | {name: value for name, value in fields.items() if value}
        head = yaml.safe_dump(given, allow_unicode=True, sort_keys=False, width=2**31)
        self._made(path).write_bytes(storable(f"---\n{head}---\n{text.strip()}\n").encode())
        if changed := read_date(str(fields.get("modified") or ""), UTC):
            modified = changed.timestamp()
        with suppress(OSError, OverflowError):
            os.utime(self.root / path, None if modified is None else (modified, modified))

    def remark(self, note: str, text: str) -> None:
        self.remarks.setdefault(note, []).append(text)

    def _made(self, path: str) -> Path:
        (file := self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return file


def destination(note: str, path: str) -> str:
    return as_destination(relative_target(path, paths.folder_of(note)))


def link(note: str, path: str, shown: str = "") -> str:
    """A picture is shown, and anything else is linked."""
    embed = "!" * path.lower().endswith(_PICTURES)
    return f"{embed}[{plain(shown or paths.file_name_of(path))}]({destination(note, path)})"


def section(heading: str, lines: list[str], between: str = "\n") -> str:
    return f"## {heading}\n\n{between.join(lines)}" if lines else ""


def joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _safe(path: str) -> str:
    return "/".join(safe_name(part) for part in storable(path).split("/") if part)

"""What an import leaves out: what its owner names, and what the folder's own app takes for no notes."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from knowledge.actions.importing.scan import Scan
from knowledge.models import ImportedFolder
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, fold_name

_LARGEST_SETTINGS = 1_000_000
_TEMPLATE_SETTINGS = {"templates.json": "folder", "plugins/templater-obsidian/data.json": "templates_folder"}
_LOGSEQ_OWN = ("bak", "version-files", "config.edn", "custom.css", "custom.js", "*-metadata.edn", "metadata.edn")

_Rule = tuple[str, Callable[[str], object]]
"""A reason, and a test of a folded path."""


def remember_patterns(folder: ImportedFolder, exclude: Sequence[str] | None, include: Sequence[str] | None) -> None:
    """None keeps the patterns that were given before. Any others replace them."""
    given = {name: patterns for name, patterns in (("exclude", exclude), ("include", include)) if patterns is not None}
    if given:
        folder.patterns |= {
            name: [storable(one) for one in patterns if one.strip()] for name, patterns in given.items()
        }
        folder.save(update_fields=["patterns"])


class Exclusions:
    def __init__(self, root: Path, folder: ImportedFolder) -> None:
        self.root = root
        self.troubles: list[str] = []
        self._given: list[_Rule] = [(f"--exclude {one}", _glob(one)) for one in folder.patterns.get("exclude", ())]
        self._included = [_glob(one) for one in folder.patterns.get("include", ())]
        self._settings = self._read("app.json")
        self._of_app = list(self._rules_of_apps())
        self._attachments = fold_name(str(self._settings.get("attachmentFolderPath") or "")).strip("./")

    def reason_for(self, path: str) -> str:
        """Why the file is left out, or nothing."""
        key = fold_name(path)
        if any(test(key) for test in self._included):
            return ""
        # People hide their attachments from Obsidian's search, and still want the pictures in their notes.
        is_attachment = self._attachments and not paths.is_note(path) and f"/{self._attachments}/" in f"/{key}"
        return next((reason for reason, test in self._given + ([] if is_attachment else self._of_app) if test(key)), "")

    def apply(self, scan: Scan) -> tuple[Scan, dict[str, int]]:
        """The rest of the listing, and how many files each reason left out."""
        reasons = {path: self.reason_for(path) for path in scan.files}
        counts = Counter({reason: 0 for reason, _ in self._given})
        counts.update(filter(None, reasons.values()))
        files = {path: file for path, file in scan.files.items() if not reasons[path]}
        return Scan(files, [one for one in scan.problems if not self.reason_for(one.path)]), dict(counts)

    def _rules_of_apps(self) -> Iterator[_Rule]:
        for name, setting in _TEMPLATE_SETTINGS.items():
            if folder := str(self._read(name).get(setting) or "").strip("/ "):
                yield f"{clip(folder, 80)} (Obsidian's templates)", _beginning_with(f"{folder}/")
        filters = self._settings.get("userIgnoreFilters")
        for text in filter(None, map(str, filters if isinstance(filters, list) else ())):
            reason = f"{clip(text, 80)} (excluded in Obsidian)"
            try:
                is_pattern = len(text) > 2 and text[0] == text[-1] == "/"
                yield reason, re.compile(text[1:-1], re.IGNORECASE).search if is_pattern else _beginning_with(text)
            except re.error:
                self.troubles.append(f"Obsidian's filter {clip(text, 80)} cannot be read, so it excludes nothing.")
        own = [_glob(f"logseq/{name}") for name in _LOGSEQ_OWN] + [
            _glob(f"*/logseq/{name}") for name in _LOGSEQ_OWN[:2]
        ]
        yield "logseq (Logseq's backups and settings)", lambda key: "logseq/" in key and any(test(key) for test in own)
        if (self.root / "_config.yml").is_file():
            yield "_site (Jekyll's output)", _beginning_with("_site/")

    def _read(self, name: str) -> dict[str, Any]:
        file = self.root / ".obsidian" / name
        try:
            with file.open("rb") as stream:
                settings = json.loads(stream.read(_LARGEST_SETTINGS))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, RecursionError):
            settings = None
        if not isinstance(settings, dict):
            self.troubles.append(f".obsidian/{name} cannot be read, so what it excludes was imported.")
            return {}
        return settings


def _beginning_with(start: str) -> Callable[[str], bool]:
    folded = fold_name(start)
    return lambda key: key.startswith(folded)


def _glob(pattern: str) -> Callable[[str], bool]:
    """With a slash inside, a path from the top. Otherwise a file's or folder's name at any depth."""
    wanted = fold_name(pattern.replace("\\", "/")).removeprefix("./").rstrip("/")
    anywhere = wanted.removeprefix("**/")

    def test(key: str) -> bool:
        if "/" not in anywhere:
            return any(name == anywhere or fnmatchcase(name, anywhere) for name in key.split("/"))
        patterns = {wanted.lstrip("/"), anywhere.lstrip("/")}
        return any(path == one or fnmatchcase(path, one) for path in paths.folder_and_parents(key) for one in patterns)

    return test

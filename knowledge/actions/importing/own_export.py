"""Importing this vault's own export: untouched files change nothing, and edited ones go to the notes they came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from knowledge.actions.content import read_body
from knowledge.actions.importing.manifest import NO_ROW, Exported, read_manifest
from knowledge.actions.importing.scan import FoundFile
from knowledge.actor import Actor
from knowledge.models import ImportedFile, ImportedFolder, Material, Page, PageKind
from knowledge.models.batching import batches
from knowledge.models.snapshots import load_blobs
from knowledge.text import paths
from knowledge.text.decoding import decode_text
from knowledge.text.folding import digest


@dataclass(frozen=True)
class OwnExport:
    """`originals` are the files that are a note or a material. The rest of `files` were only written for reading."""

    root: Path
    files: Mapping[str, Exported]
    originals: frozenset[str]

    def untouched(self, files: Mapping[str, FoundFile]) -> set[str]:
        return {path for path, file in files.items() if path in self.files and self.files[path].sha256 == file.sha256}

    def unrecorded(self, folder: ImportedFolder) -> list[str]:
        """The originals of which importing this folder has made no record yet."""
        known = list(folder.files.values_list("path", "page", "material"))
        taken, rows = {path for path, _, _ in known}, {page or material for _, page, material in known}
        return sorted(path for path in self.originals - taken if self.files[path].id not in rows)


def find_own_export(actor: Actor, location: Path) -> OwnExport | None:
    for root in (location, *location.parents):
        if not (files := read_manifest(root)):
            continue
        known, notes, stored = set(), set(), set()
        for ids in batches({file.id for file in files.values()}):
            for page_id, kind in Page.objects.visible_to(actor).filter(id__in=ids).values_list("id", "kind"):
                known.add(page_id)
                notes |= {page_id} if kind == PageKind.NOTE else set()
            for material_id, url in Material.objects.visible_to(actor).filter(id__in=ids).values_list("id", "url"):
                known.add(material_id)
                stored |= set() if url else {material_id}
        own = {path: file for path, file in files.items() if file.id in known or (known and file.id == NO_ROW)}
        originals = (path for path, file in own.items() if file.id in (notes if paths.is_note(path) else stored))
        return OwnExport(root, own, frozenset(originals)) if own else None
    return None


def record_as_exported(actor: Actor, folder: ImportedFolder, path: str, file: Exported) -> tuple[ImportedFile, bytes]:
    """The record that importing the file straight after the export would have made, and a note's bytes then."""
    record = ImportedFile(folder=folder, path=path, path_hash=digest(path), sha256=file.sha256)
    if not paths.is_note(path):
        record.material_id = file.id
        return record, b""
    stored = load_blobs(actor.vault_id, [file.sha256]) if file.text is None else {}
    data = stored.get(file.sha256, (file.text or "").encode(errors="replace"))
    body = read_body(decode_text(data).text)
    record.page_id, record.text_hash = file.id, digest(body.text)
    record.title = body.parsed.title or paths.without_note_suffix(paths.file_name_of(path))
    return record, data

"""An export as one file: a zip of the folder, or an `.eln` archive of the notes and their files."""

import json
import mimetypes
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from django.utils import timezone

from knowledge.actions.exporting.folder import ExportReport, export_vault
from knowledge.actions.importing.manifest import Exported, read_manifest
from knowledge.actor import Actor, describe_writer
from knowledge.extract.other_apps.eln import METADATA, OUR_NAME
from knowledge.models import Page
from knowledge.models.batching import batches
from knowledge.queries.addresses import base_address
from knowledge.queries.links import links_from
from knowledge.text.decoding import decode_text
from knowledge.text.file_names import safe_name
from knowledge.text.folding import digest
from knowledge.text.front_matter import read_front_matter

Node = dict[str, Any]

SUFFIXES = (".zip", ".eln")
_CRATE = "https://w3id.org/ro/crate/1.1"


def export_archive(
    actor: Actor, target: IO[bytes], name: str, progress: Callable[[int, int], None] = lambda done, total: None
) -> ExportReport:
    """`name` ends in one of `SUFFIXES`. Everything lies in one folder, which is called like the archive."""
    is_eln, top = name.lower().endswith(".eln"), safe_name(name).rpartition(".")[0]
    with tempfile.TemporaryDirectory() as scratch:
        report = export_vault(actor, Path(scratch), portable=True, progress=progress, notes_only=is_eln)
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for file in sorted(report.root.rglob("*")):
                archive.write(file, f"{top}/{file.relative_to(report.root).as_posix()}")
            if is_eln:
                graph = _crate(actor, report.root, top)
                for node in graph:
                    if node["@type"] == "Dataset" and node["@id"] != "./":
                        archive.mkdir(top + node["@id"][1:])
                crate = {"@context": f"{_CRATE}/context", "@graph": graph}
                archive.writestr(f"{top}/{METADATA}", json.dumps(crate, ensure_ascii=False, indent=1))
    return report


def _crate(actor: Actor, root: Path, name: str) -> list[Node]:
    """Each page is an entry with its Markdown and its files. Files that no page names share one more."""
    files, now = read_manifest(root), timezone.now().isoformat(timespec="seconds")
    authors: dict[str, Node] = {}
    entries = list(_entries(actor, root, files, authors))
    described = [_file(root, path, one.sha256) for path, one in files.items()]
    used = {part["@id"] for entry in entries for part in entry["hasPart"]}
    if loose := [{"@id": one["@id"]} for one in described if one["@id"] not in used]:
        other = {"@id": "./Entries/files/", "@type": "Dataset", "name": "Other files", "hasPart": loose}
        entries.append(other | {"author": _author(authors, actor.user)})
    descriptor = {"@id": METADATA, "@type": "CreativeWork", "about": {"@id": "./"}, "conformsTo": {"@id": _CRATE}}
    top = {
        "@id": "./",
        "@type": "Dataset",
        "name": name,
        "description": f"Notes and files exported from {OUR_NAME}.",
        "datePublished": now,
        "license": "No licence is stated. Ask the authors.",
        "author": _author(authors, actor.user),
        "hasPart": [{"@id": entry["@id"]} for entry in entries],
    }
    return [
        descriptor | {"dateCreated": now, "sdPublisher": {"@id": "#publisher"}},
        top,
        {"@id": "#publisher", "@type": "Organization", "name": OUR_NAME, "url": base_address()},
        *entries,
        *described,
        *authors.values(),
    ]


def _entries(actor: Actor, root: Path, files: dict[str, Exported], authors: dict[str, Node]) -> Iterator[Node]:
    places = {one.id: path for path, one in files.items()}
    for ids in batches(places, 200):
        pages = list(Page.objects.visible_to(actor).filter(id__in=ids).order_by("date", "id"))
        linked: dict[object, dict[Any, None]] = {page.id: {} for page in pages}
        for found in links_from(actor, pages):
            if found.target and found.target.id in places:
                linked[found.link.page_id][found.target] = None
        for page in pages:
            text = decode_text((root / places[page.id]).read_bytes()).text
            materials = [one for one in linked[page.id] if not isinstance(one, Page)]
            yield {
                "@id": f"./Entries/{page.id}/",
                "@type": "Dataset",
                "name": page.title,
                "identifier": str(page.id),
                "author": _author(authors, describe_writer(page.author)),
                "dateCreated": page.date.isoformat(timespec="seconds"),
                "dateModified": page.updated_at.isoformat(timespec="seconds"),
                "keywords": ",".join(page.parsed.tags),
                "encodingFormat": "text/markdown",
                "text": text[read_front_matter(text).end :],
                "hasPart": [{"@id": f"./{quote(places[one.id])}"} for one in (page, *materials)],
                "mentions": [{"@id": f"./Entries/{one.id}/"} for one in linked[page.id] if isinstance(one, Page)],
            }


def _file(root: Path, path: str, sha256: str) -> Node:
    return {
        "@id": f"./{quote(path)}",
        "@type": "File",
        "name": path.rpartition("/")[2],
        "encodingFormat": mimetypes.guess_type(path)[0] or "application/octet-stream",
        "contentSize": str((root / path).stat().st_size),
        "sha256": sha256,
    }


def _author(authors: dict[str, Node], name: str) -> Node:
    person = authors.setdefault(name, {"@id": f"#author-{digest(name)[:12]}", "@type": "Person", "name": str(name)})
    return {"@id": person["@id"]}

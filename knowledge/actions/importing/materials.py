"""Storing a folder's other files, and the URLs that its notes name as sources, as materials."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from knowledge.actions.importing.reading import NoteFile
from knowledge.actions.importing.results import FileResult, Status
from knowledge.actions.importing.scan import FoundFile
from knowledge.actions.materials import stored_material, url_material
from knowledge.actions.operation import Recorder
from knowledge.actor import Actor
from knowledge.models import ImportedFile, Material, State
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import digest


@dataclass(frozen=True)
class Attachment:
    path: str
    material: Material


def read_attachment(actor: Actor, file: FoundFile) -> Attachment:
    with file.location.open("rb") as stream:
        return Attachment(file.path, stored_material(actor, stream, file.path, folder=paths.folder_of(file.path)))


def store_attachments(
    recorder: Recorder, attachments: Sequence[Attachment], records: Mapping[str, ImportedFile]
) -> list[FileResult]:
    """A changed file becomes a new material and takes the path along. The old one stays for what cites it."""
    stored = Material.objects.visible_to(recorder.actor).filter(url="")
    hashes = {sha for one in attachments for sha in (one.material.sha256, records[one.path].sha256)}
    materials = {material.sha256: material for material in stored.filter(sha256__in=hashes)}
    results = []
    for attachment in attachments:
        record, path = records[attachment.path], attachment.path
        if earlier := materials.get(record.sha256):
            earlier.paths = [known for known in earlier.paths if known != record.path]
        material = materials.setdefault(attachment.material.sha256, attachment.material)
        material.paths = sorted({*material.paths, path})
        status = Status.ADDED if not record.version else Status.UPDATED if record.path == path else Status.RENAMED
        if status is not Status.RENAMED or record.is_removed:
            material.state = State.LIVE
        if record.is_removed and status is Status.UPDATED:
            status = Status.RESTORED
        if status is Status.RENAMED and material.name == paths.file_name_of(record.path):
            material.name, material.folder = attachment.material.name, attachment.material.folder
        record.path, record.path_hash, record.sha256, record.material = path, digest(path), material.sha256, material
        record.is_removed = False
        results.append(FileResult(path, status, is_note=False))
    recorder.save(*materials.values(), *(records[attachment.path] for attachment in attachments))
    return results


def register_source_urls(recorder: Recorder, notes: Sequence[NoteFile]) -> None:
    """The importing person vouches for these addresses. One that was trashed stays in the trash."""
    wanted: dict[str, Material] = {}
    for note in notes:
        for url in note.body.parsed.source_urls:
            with suppress(Refusal):
                material = url_material(url, folder=paths.folder_of(note.path))
                wanted.setdefault(material.sha256, material)
    if wanted:
        known = Material.objects.visible_to(recorder.actor).filter(sha256__in=wanted).exclude(url="")
        for material in known:
            del wanted[material.sha256]
        recorder.save(*wanted.values())

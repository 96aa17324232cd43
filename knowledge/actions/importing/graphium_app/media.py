"""Storing the app's files and registered addresses as materials."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.actions.importing.graphium_app.drafts import folder_of
from knowledge.actions.importing.graphium_app.records import current_records, derived_id, given_before, keepsake
from knowledge.actions.importing.results import FileResult, Status
from knowledge.actions.materials import stored_material, url_material
from knowledge.actions.operation import Recorder
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import ImportedFolder, Material, Page, State
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import digest
from knowledge.text.graphium_app.contents import Medium, state_of
from knowledge.text.graphium_app.values import Json, moment, text
from knowledge.text.link_keys import id_in


@dataclass(frozen=True)
class MediumDraft:
    medium: Medium
    material: Material
    given: Json

    @property
    def path(self) -> str:
        return self.medium.path

    @property
    def keepsake(self) -> bytes:
        return keepsake({name: value for name, value in self.medium.entry.items() if name != "usedIn"}, self.given)


def read_medium(actor: Actor, medium: Medium, stand_in: Json) -> MediumDraft:
    """`stand_in` is what the last import gave, for a file that the app's index no longer describes."""
    folder = folder_of(medium.entry)
    if medium.file is None:
        material = url_material(medium.url, name=medium.name, folder=folder)
    else:
        mime_type = "" if medium.is_side_file else text(medium.entry.get("mimeType"))
        try:
            if not medium.file.is_file():
                raise Refusal("UNREADABLE", "It is not an ordinary file.")
            with medium.file.open("rb") as stream:
                material = stored_material(actor, stream, medium.name, folder=folder, mime_type=mime_type)
        except OSError as error:
            raise Refusal("UNREADABLE", say("{strerror}.", strerror=error.strerror)) from error
    material.created_at = moment(medium.entry.get("uploadedAt")) or material.created_at
    described = {"name": material.name, "folder": folder, "state": state_of(medium.entry)}
    return MediumDraft(medium, material, described | stand_in | {"sha256": material.sha256})


def store_media(recorder: Recorder, folder: ImportedFolder, drafts: Sequence[MediumDraft]) -> list[FileResult]:
    """Equal bytes are one material. A changed file becomes a new one, and the old one stays for what cites it."""
    records = current_records(folder, [draft.path for draft in drafts])
    bases = given_before(recorder.actor, (record.sha256 for record in records.values()))
    stored = Material.objects.visible_to(recorder.actor).filter(sha256__in=[one.material.sha256 for one in drafts])
    materials = {(material.sha256, material.url): material for material in stored}
    wanted = list(filter(None, (id_in(draft.medium.key) for draft in drafts)))
    taken = {
        one for table in (Material, Page) for one in table.objects.filter(id__in=wanted).values_list("id", flat=True)
    }
    results = []
    for draft in drafts:
        record, given = records[draft.path], draft.given
        material = materials.setdefault((draft.material.sha256, draft.material.url), draft.material)
        if material is draft.material:
            own = id_in(draft.medium.key)
            material.id = own if own and own not in taken else derived_id(folder, f"{draft.path}/{material.sha256}")
            material.state = given["state"]
            taken.add(material.id)
        before = (record.material_id, material.name, material.folder, material.state)
        if record.material_id == material.id:
            base = bases.get(record.sha256, {})
            for name in ("name", "folder", "state"):
                if getattr(material, name) == base.get(name):
                    setattr(material, name, given[name])
        elif material is not draft.material:
            _join(material, draft)
        is_same = before == (material.id, material.name, material.folder, material.state)
        status = Status.ADDED if not record.version else Status.UNCHANGED if is_same else Status.UPDATED
        record.material_id, record.title, record.sha256 = material.id, given["name"], digest(draft.keepsake)
        recorder.blobs[record.sha256] = draft.keepsake
        results.append(FileResult(draft.path, status, is_note=False))
    recorder.save(*materials.values(), *records.values())
    return results


def _join(twin: Material, draft: MediumDraft) -> None:
    """A copy lends its name, and brings the twin out of the trash or archive unless it lies there itself."""
    state = draft.given["state"]
    twin.state = state if state == State.LIVE or twin.state == State.TRASHED else twin.state
    if (name := paths.join(draft.material.folder, draft.material.name)) != paths.join(twin.folder, twin.name):
        twin.aliases = sorted({*twin.aliases, name})

"""What a person does to references by hand."""

from uuid import UUID

from knowledge.actions.operation import check_version, operation
from knowledge.actions.proposing import Outcome, save_or_propose
from knowledge.actions.references.libraries import library_in, take_library
from knowledge.actions.series import Series
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Material
from knowledge.queries.materials import get_material
from knowledge.queries.sources import find_sources
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.references.fields import Fields, cleaned


def edit_reference(actor: Actor, material_id: UUID, given: Fields, *, expected_version: int | None = None) -> Outcome:
    """Only the fields that differ are kept as corrections, so the others go on following the file or library."""
    fields = cleaned(given)
    for name, cause in (("DOI", say("A DOI looks like 10.1000/xyz123.")), ("issued", say("A year has four digits."))):
        if given.get(name) and name not in fields:
            raise Refusal("INVALID_ARGUMENT", cause)
    with operation(actor, "edit_reference") as recorder:
        material = get_material(actor, str(material_id))
        check_version(material, expected_version)
        changes = {name: fields.get(name, "") for name in given if fields.get(name) != material.reference.get(name)}
        for holder in find_sources(actor, [f"@{changes['id']}"] if changes.get("id") else []).values():
            if holder != material:
                raise Refusal(
                    "ALREADY_EXISTS", say('That citation key belongs to "{title}".', title=clip(holder.title, 80))
                )
        material.reference_edits = material.reference_edits | changes
        recorder.operation.summary = say('Edit the reference of "{name}"', name=material.name)
        return save_or_propose(recorder, material)


def import_added_library(actor: Actor, file: Material) -> str:
    """For a file that was uploaded. It brings a library of its name up to date. Returns what became of its entries."""
    if not actor.is_person or not file.has_file or not (library := library_in(file)):
        return ""
    series = Series(actor, "import", say('Import "{name}"', name=file.name))
    return take_library(actor, library, f"uploaded {file.folder}/{file.name}", file.folder, series.batch).summary

"""Adding files, registering URLs, and storing the text read from them."""

import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import IO
from uuid import UUID

from django.core.files import File

from knowledge import limits
from knowledge.actions.derived import refresh_materials
from knowledge.actions.hiding import settle_vault
from knowledge.actions.jobs import queue_reading
from knowledge.actions.operation import announce, check_may_write, check_version, operation, vault_lock
from knowledge.actions.proposing import Outcome, outcome_of, save_or_propose
from knowledge.actions.references.editing import import_added_library
from knowledge.actions.references.joining import refresh_references
from knowledge.actor import Actor
from knowledge.extract import formats
from knowledge.extract.result import Extracted, ExtractionError
from knowledge.messages import join, named, say
from knowledge.models import Extraction, FormerText, Material, MaterialType, Name, Page, State, StoredTables, TextPart
from knowledge.models.files import hash_of, store_file
from knowledge.queries.links import links_from, links_to
from knowledge.queries.materials import get_material
from knowledge.queries.source_text import parts_from
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, digest
from knowledge.text.link_keys import link_key, url_in

_MIME_TYPE = re.compile(r"[\w.+-]{1,80}/[\w.+-]{1,100}", re.ASCII)
ATTACHMENTS = "Attachments"
_LONGEST_NAME = 255
_LONGEST_URL_BYTES = 2000


@dataclass(frozen=True)
class Added:
    """A `duplicate` was there already, and is `restored` if it had been archived or trashed."""

    material: Material
    outcome: Outcome
    duplicate: bool
    restored: bool
    remark: str = ""
    """What became of a bibliography's entries."""


def add_material(actor: Actor, stream: IO[bytes], name: str, *, folder: str = "", mime_type: str = "") -> Added:
    check_may_write(actor)
    folder = paths.clean_folder(storable(folder))
    added = _add(actor, "add_material", stored_material(actor, stream, name, folder=folder, mime_type=mime_type))
    try:
        return replace(added, remark=import_added_library(actor, added.material))
    except Refusal as refusal:
        return replace(added, remark=refusal.message)


def name_for_embedding(actor: Actor, stream: IO[bytes], name: str) -> str:
    """`name`, or `xrd 2.png` where `![[xrd.png]]` shows another file."""
    stem, dot, suffix = _clean_name(re.sub(r"[\[\]#|^]", " ", name)).rpartition(".")
    stream.seek(0)
    others = (
        Name.objects.visible_to(actor).filter(material__isnull=False).exclude(material__sha256=hash_of(File(stream)))
    )
    names = (f"{stem}{f' {number}' * (number > 1)}{dot}{suffix}" for number in count(1))
    return next(one for one in names if not others.filter(key=link_key(one)).exists())


def register_url(actor: Actor, url: str, *, name: str = "", folder: str = "") -> Added:
    return _add(actor, "register_url", url_material(url, name=name, folder=paths.clean_folder(storable(folder))))


def stored_material(actor: Actor, stream: IO[bytes], name: str, *, folder: str, mime_type: str = "") -> Material:
    """An unsaved material whose bytes are stored. They go first, so that a row never names a file that is not there."""
    name = _clean_name(re.split(r"[/\\]", name.strip().rstrip("/\\"))[-1])
    if stream.seek(0, io.SEEK_END) > limits.FILE_BYTES:
        raise Refusal(
            "TOO_LARGE",
            say("A file has at most {megabytes} MB. Split it, or link to it.", megabytes=limits.FILE_BYTES // 2**20),
        )
    stream.seek(0)
    head = stream.read(formats.HEAD_BYTES)
    sha256, size = store_file(actor.vault_id, stream)
    declared = _MIME_TYPE.match(mime_type.strip())
    return Material(
        type=formats.media_type(name, head),
        name=name,
        folder=folder,
        sha256=sha256,
        size=size,
        mime_type=declared[0].lower() if declared else formats.mime_type(name, head),
    )


def url_material(url: str, *, name: str = "", folder: str = "") -> Material:
    from knowledge.extract.fetch import check_url

    address = url_in(storable(url))
    if not address or len(address.encode()) > _LONGEST_URL_BYTES:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "Give an http or https address of at most {most} characters.",
                most=_LONGEST_URL_BYTES,
            ),
        )
    try:
        check_url(address)
    except ExtractionError as error:
        raise Refusal("INVALID_ARGUMENT", error.message) from error
    name = _clean_name(name.strip() or address.partition("//")[2])
    return Material(type=MaterialType.URL, name=name, folder=folder, url=address, sha256=digest(address))


def _clean_name(name: str) -> str:
    name = clip(unicodedata.normalize("NFC", storable(name)), 4 * _LONGEST_NAME)
    if not name:
        raise Refusal("INVALID_ARGUMENT", "The name is blank. Give the file's name with its extension.")
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 21]}…{name[-20:]}"


def _add(actor: Actor, action: str, new: Material) -> Added:
    with operation(actor, action) as recorder:
        twin = Material.objects.visible_to(actor).filter(sha256=new.sha256, url=new.url).first()
        material = twin or new
        restored = material.state != State.LIVE
        material.state = State.LIVE
        if twin and actor.is_person:
            # From now on it is this person's too, and links to the new name work.
            given = paths.join(new.folder, new.name)
            is_known = given == paths.join(twin.folder, twin.name) and twin.editor["kind"] == actor.kind
            twin.aliases = twin.aliases if is_known else sorted({*twin.aliases, given})
        if twin and Extraction.objects.filter(material=twin, cause__gt="").exists():
            queue_reading([twin], again=True, fetch=actor.is_person)
        what = named("material", material.name)
        recorder.operation.summary = State.LIVE.summary(what) if restored else say("Add {what}", what=what)
        recorder.save(material)
    return Added(material, outcome_of(recorder), twin is not None, restored)


def edit_material(actor: Actor, material_id: UUID, *, name: str, folder: str, expected_version: int) -> Outcome:
    with operation(actor, "edit_material") as recorder:
        material = get_material(actor, str(material_id))
        check_version(material, expected_version)
        former = paths.join(material.folder, material.name)
        material.name, material.folder = _clean_name(name), paths.clean_folder(storable(folder))
        if former != paths.join(material.folder, material.name):
            # Links to the old name go on working, and what rests on a hidden file stays hidden.
            material.aliases = sorted({*material.aliases, former})
        recorder.operation.summary = say('Edit material "{name}"', name=material.name)
        return save_or_propose(recorder, material)


def hide_attachments(actor: Actor, note_ids: Sequence[UUID]) -> None:
    """A file that was attached in the editor follows its note into a hidden folder, unless another page shows it."""
    notes = list(Page.objects.visible_to(actor).filter(id__in=note_ids, is_hidden=True))
    for found in links_from(actor, notes):
        file, note = found.target, next(one for one in notes if one.id == found.link.page_id)
        if (
            isinstance(file, Material)
            and not file.is_hidden
            and not file.paths
            and paths.file_name_of(file.folder) == ATTACHMENTS
        ):
            file.refresh_from_db()
            if all(other.link.page_id in note_ids for other in links_to(actor, [file])):
                edit_material(
                    actor, file.id, name=file.name, folder=f"{note.folder}/{ATTACHMENTS}", expected_version=file.version
                )


def set_material_state(
    actor: Actor, material_ids: Sequence[UUID], state: State, *, expected_version: int | None = None
) -> Outcome:
    with operation(actor, f"{state.verb.lower()}_material") as recorder:
        materials = [
            one for one in Material.objects.visible_to(actor).in_bulk(material_ids).values() if one.state != state
        ]
        for material in materials:
            check_version(material, expected_version)
            material.state = state
        what = (
            named("material", materials[0].name)
            if len(materials) == 1
            else say("{count} materials", count=len(materials))
        )
        recorder.operation.summary = state.summary(what)
        return save_or_propose(recorder, *materials)


def store_extraction(material: Material, result: Extracted | ExtractionError) -> None:
    """Replace a material's text. It is derived, so it has a place in the search feed and none in the history."""
    extraction = Extraction(vault_id=material.vault_id, material_id=material.id)
    parts: list[TextPart] = []
    if isinstance(result, ExtractionError):
        extraction.cause, extraction.message = result.cause, storable(result.message)
    else:
        parts = parts_from(material, result)
        extraction.title, extraction.method = clip(result.title, limits.TITLE_CHARACTERS), result.method
        extraction.message = join(" ", result.remarks)
        extraction.characters, extraction.text_hash = parts[-1].end, digest("".join(part.text for part in parts))
    with vault_lock(material.vault_id) as number:
        earlier = Extraction.objects.filter(material=material, cause="").first()
        if isinstance(result, Extracted):
            StoredTables.objects.filter(material=material).delete()
            if result.tables:
                packed = {"layout": material.table_layout, "data": result.tables}
                StoredTables.objects.create(vault_id=material.vault_id, material_id=material.id, **packed)
        # Text that citations may rest on is not given up for less, nor for a failure such as OCR missing here.
        if earlier and (
            isinstance(result, ExtractionError) or (result.is_cut and earlier.characters > extraction.characters)
        ):
            return
        stored = TextPart.objects.filter(material=material)
        if earlier and earlier.text_hash != extraction.text_hash:
            text = "".join(stored.order_by("position").values_list("text", flat=True))
            FormerText.objects.create(vault_id=material.vault_id, material_id=material.id, text=text)
        extraction.first_text_hash = earlier.first_text_hash or earlier.text_hash if earlier else ""
        Extraction.objects.filter(material=material).delete()
        stored.delete()
        extraction.save()
        TextPart.objects.bulk_create(parts, batch_size=200)
        rows = Material.objects.filter(id=material.id)
        rows.update(read_reference=result.reference if isinstance(result, Extracted) else {})
        refresh_materials(current := list(rows))
        altered = refresh_references(current)
        # A hidden paper may have gained the key by which notes cite it.
        searched = settle_vault(material.vault_id) if any(one.is_hidden for one in altered) else {}
        searched[Material.TABLE] = list({material.id, *(one.id for one in altered), *searched.get(Material.TABLE, ())})
        for table, ids in searched.items():
            announce(material.vault_id, number, table, ids)

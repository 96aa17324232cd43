"""What becomes of a note or material whose file has left a watched folder."""

from collections.abc import Sequence
from copy import copy

from knowledge.actions.importing.offers import Offers
from knowledge.actions.importing.results import FileResult, Status
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import draft_proposal
from knowledge.actions.tables.base import Write
from knowledge.messages import say
from knowledge.models import ImportedFile, Material, Page, State
from knowledge.text.folding import clip, digest


def trash_removed(recorder: Recorder, seen: Sequence[ImportedFile]) -> list[FileResult]:
    """`seen` are the records as they were when the folder was listed. One written since then is left alone."""
    actor = recorder.actor
    stored = ImportedFile.objects.visible_to(actor).in_bulk([record.id for record in seen])
    records = [stored[one.id] for one in seen if one.id in stored and stored[one.id].version == one.version]
    pages = Page.objects.visible_to(actor).in_bulk([record.page_id for record in records if record.page_id])
    materials = Material.objects.visible_to(actor).in_bulk([one.material_id for one in records if one.material_id])
    offers = Offers(recorder, pages)
    results = []
    for record in records:
        record.is_removed, record.path_hash = True, digest(f"removed {record.id}")
        if record.page_id in pages:
            offers.withdraw(record)
            results.append(_trash_note(recorder, record, pages[record.page_id]))
        elif record.material_id in materials:
            material = materials[record.material_id]
            material.paths = [path for path in material.paths if path != record.path]
            # It stays while another file has its bytes, or a person has added it under a name of their own.
            if not material.paths and not material.aliases:
                material.state = State.TRASHED
            results.append(FileResult(record.path, Status.REMOVED, is_note=False))
    recorder.save(*pages.values(), *materials.values(), *records)
    return results


def _trash_note(recorder: Recorder, record: ImportedFile, page: Page) -> FileResult:
    if page.state == State.TRASHED or digest(page.body) == record.text_hash:
        page.state = State.TRASHED
        return FileResult(record.path, Status.REMOVED, "The file is gone, so its note is in the trash.")
    trashed = copy(page)
    trashed.state = State.TRASHED
    summary = say('Trash note "{title}"', title=clip(page.title, 200))
    reason = say(
        "{path} was removed from the folder, but the note has edits that the file never had.", path=record.path
    )
    recorder.save(draft_proposal(recorder, summary, reason, [Write(page, trashed), Write(record, record)], page.id))
    remark = "The file is gone, but its note was edited here and stays. Trashing it waits under Proposals in the admin."
    return FileResult(record.path, Status.CONFLICT, remark)

"""Storing one batch of note files. Decisions are made under the lock, on rows as they are by then."""

from collections.abc import Mapping, Sequence
from copy import copy

from knowledge.actions.content import put_body
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.importing.reading import NoteFile
from knowledge.actions.importing.results import FileResult, Status
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import draft_proposal
from knowledge.actions.tables.base import Write
from knowledge.models import ImportedFile, Page, PageKind, Proposal, ProposalState, State
from knowledge.text import paths
from knowledge.text.folding import clip, digest


def store_notes(recorder: Recorder, notes: Sequence[NoteFile], records: Mapping[str, ImportedFile]) -> list[FileResult]:
    """`records` holds a record for each file: the stored one, or a new one."""
    actor = recorder.actor
    stored = Page.objects.visible_to(actor).in_bulk([record.page_id for record in records.values() if record.page_id])
    pages, moving, results = [], [], []
    for note in notes:
        record = records[note.path]
        page = stored[record.page_id] if record.page_id else Page(kind=PageKind.NOTE)
        former_path = record.path
        is_renamed = former_path != note.path
        if is_renamed or not page.version:
            page.folder, page.path = paths.folder_of(note.path), note.path
            record.path, record.path_hash = note.path, digest(note.path)
            moving.append(page)
        status, remark = _take_text(recorder, note, record, page)
        if is_renamed and status in (Status.UPDATED, Status.UNCHANGED):
            status, remark = Status.RENAMED, f"It was {former_path}. {remark}".strip()
            page.date = note.date
        if page.state == State.TRASHED and status is not Status.UNCHANGED:
            remark = f"{remark} Its note is in the trash and stays there.".strip()
        pages.append(page)
        results.append(FileResult(note.path, status, remark))
    take_free_paths(actor, moving)
    recorder.save(*pages, *(records[note.path] for note in notes))
    return results


def _take_text(recorder: Recorder, note: NoteFile, record: ImportedFile, page: Page) -> tuple[Status, str]:
    text_hash = digest(note.body.text)
    status = Status.UNCHANGED
    if (text_hash != record.text_hash and note.body.text != page.body) or not page.version:
        if page.version and digest(page.body) != record.text_hash:
            return _report_conflict(recorder, note, record, page)
        status = Status.UPDATED if page.version else Status.ADDED
        put_body(page, note.body, by_person=True)
        page.date = note.date
    # A title typed in the admin stays until the file gives a new one.
    if note.title != record.title:
        page.title = note.title
    record.page, record.sha256, record.text_hash, record.title = page, note.sha256, text_hash, note.title
    recorder.blobs[note.sha256] = note.data
    return status, note.remark


def _report_conflict(recorder: Recorder, note: NoteFile, record: ImportedFile, page: Page) -> tuple[Status, str]:
    """The note keeps its text, and the file's text waits as a proposal. The same text is offered only once."""
    fingerprint = digest(f"import {record.id} {note.body.text}")
    offers = Proposal.objects.visible_to(recorder.actor).filter(fingerprint=fingerprint)
    proposal = offers.exclude(state=ProposalState.WITHDRAWN).first()
    if proposal and proposal.state != ProposalState.PENDING:
        return Status.UNCHANGED, ""
    if not proposal:
        offered, noted = copy(page), copy(record)
        put_body(offered, note.body, by_person=True)
        offered.title, offered.date = page.title if note.title == record.title else note.title, note.date
        noted.sha256, noted.text_hash, noted.title = note.sha256, digest(note.body.text), note.title
        recorder.blobs[note.sha256] = note.data
        summary = f'Take the text of {note.path} for note "{clip(page.title, 200)}"'
        reason = "The file and the note were both edited since the last import."
        proposal = draft_proposal(recorder, summary, reason, [Write(page, offered), Write(record, noted)], page.id)
        proposal.fingerprint = fingerprint
        recorder.save(proposal)
    return Status.CONFLICT, (
        "Edited both here and in the folder. The note keeps its text and the file is untouched;"
        " the file's text waits under Proposals in the admin."
    )

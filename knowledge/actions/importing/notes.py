"""Storing one batch of note files. Decisions are made under the lock, on rows as they are by then."""

from collections.abc import Mapping, Sequence
from copy import copy

from knowledge.actions.content import Body, put_body, read_body
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.importing.offers import Offers
from knowledge.actions.importing.reading import NoteFile, TextDraft
from knowledge.actions.importing.results import FileResult, Status
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import draft_proposal
from knowledge.actions.tables.base import Write
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import ImportedFile, Page, PageKind, ProposalState, State
from knowledge.models.snapshots import load_blobs
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.block_merging import merge_texts
from knowledge.text.decoding import decode_text
from knowledge.text.folding import clip, digest
from knowledge.text.tails import LONG_NOTE

_CONFLICT = (
    "The same lines were edited here and in the folder. The note keeps its text and the file is untouched;"
    " the file's text waits under Proposals in the admin."
)


def store_notes(recorder: Recorder, notes: Sequence[NoteFile], records: Mapping[str, ImportedFile]) -> list[FileResult]:
    """`records` holds a record for each file: the stored one, or a new one."""
    actor = recorder.actor
    stored = Page.objects.visible_to(actor).in_bulk([record.page_id for record in records.values() if record.page_id])
    offers = Offers(recorder, stored)
    pages, moving, results = [], [], []
    for note in notes:
        record = records[note.path]
        page = stored[record.page_id] if record.page_id else Page(kind=PageKind.NOTE)
        former_path, is_back = record.path, record.is_removed and page.state == State.TRASHED
        is_renamed = former_path != note.path
        if is_renamed or not page.version:
            page.folder, page.path = paths.folder_of(note.path), note.path
        if is_back:
            page.state = State.LIVE
        if is_renamed or is_back or not page.version:
            moving.append(page)
        record.path, record.path_hash, record.is_removed = note.path, digest(note.path), False
        status, remark = _take_text(recorder, note, record, page, offers)
        if is_renamed and status in (Status.UPDATED, Status.UNCHANGED):
            status, remark = Status.RENAMED, f"It was {former_path}. {remark}".strip()
            page.date = note.date
        elif is_back and status is not Status.CONFLICT:
            status = Status.RESTORED
        if page.state == State.TRASHED and status is not Status.UNCHANGED:
            remark = f"{remark} Its note is in the trash and stays there.".strip()
        pages.append(page)
        results.append(FileResult(note.path, status, remark))
    displaced = {page.id for page, _ in take_free_paths(actor, moving)}
    for at, page in enumerate(pages):
        if page.id in displaced:
            remark = f"{results[at].remark} Another note has its path, so it is at {page.path}.".strip()
            results[at] = FileResult(results[at].path, results[at].status, remark)
    recorder.save(*pages, *(records[note.path] for note in notes))
    return results


def _take_text(
    recorder: Recorder, note: NoteFile, record: ImportedFile, page: Page, offers: Offers
) -> tuple[Status, str]:
    status, body = Status.UNCHANGED, note.body
    if (digest(body.text) != record.text_hash and body.text != page.body) or not page.version:
        status = Status.UPDATED if page.version else Status.ADDED
        base = offers.base_of(record) if page.version else ""
        is_merge = bool(page.version) and (digest(page.body) != record.text_hash or base != record.sha256)
        draft = _draft(recorder.actor, note, page, base if is_merge else None)
        if not draft.is_clean:
            return _offer(recorder, note, draft, record, page, offers)
        if is_merge:
            status = Status.UNCHANGED if draft.body.text == page.body else Status.MERGED
        if status is not Status.UNCHANGED:
            _put_draft(page, note, draft)
    _note_file(recorder, note, record, page)
    offers.withdraw(record)
    return status, note.remark


def draft_ahead(actor: Actor, note: NoteFile, record: ImportedFile | None) -> None:
    """Merge a long note and give it its block ids before the lock is taken. That is done again if it changes."""
    if len(note.body.text) < LONG_NOTE:
        return
    page = Page.objects.visible_to(actor).filter(id=record.page_id).first() if record and record.page_id else None
    base = record.sha256 if record and page and digest(page.body) != record.text_hash else None
    _draft(actor, note, page or Page(kind=PageKind.NOTE), base)


def _draft(actor: Actor, note: NoteFile, page: Page, base_sha256: str | None) -> TextDraft:
    key = (page.id if page.version else None, page.version, base_sha256)
    if key not in note.drafts:
        body, is_clean = (note.body, True) if base_sha256 is None else _merged(actor, note, page, base_sha256)
        put_body(drafted := copy(page), body, by_person=True)
        note.drafts[key] = TextDraft(body, drafted.blocks, drafted.tail, is_clean)
    return note.drafts[key]


def _put_draft(page: Page, note: NoteFile, draft: TextDraft) -> None:
    page.body, page.blocks, page.tail = draft.body.text, draft.blocks, draft.tail
    page.remember_parse(draft.body.parsed)
    page.date = draft.body.date or note.date


def _note_file(recorder: Recorder, note: NoteFile, record: ImportedFile, page: Page) -> None:
    # A title typed in the admin stays until the file gives a new one.
    if note.title != record.title:
        page.title = note.title
    record.page, record.sha256, record.text_hash, record.title = page, note.sha256, digest(note.body.text), note.title
    recorder.blobs[note.sha256] = note.data


def _merged(actor: Actor, note: NoteFile, page: Page, base_sha256: str) -> tuple[Body, bool]:
    """Both sides' changes to the file as it was last taken in, and whether they keep clear of each other."""
    base = load_blobs(actor.vault_id, [base_sha256]).get(base_sha256)
    if base is None:
        return note.body, False
    merged = merge_texts(decode_text(base, note.encoding).text, page.body, note.body.text)
    try:
        return read_body(merged.version.text), not merged.clashes
    except Refusal:
        return note.body, False


def _offer(
    recorder: Recorder, note: NoteFile, draft: TextDraft, record: ImportedFile, page: Page, offers: Offers
) -> tuple[Status, str]:
    """The note keeps its text, and the merge with the file's side of each clash waits. It is offered only once."""
    fingerprint = digest(f"import {record.id} {note.body.text}")
    if earlier := offers.find(record, fingerprint):
        return (Status.CONFLICT, _CONFLICT) if earlier.state == ProposalState.PENDING else (Status.UNCHANGED, "")
    offered, noted = copy(page), copy(record)
    _put_draft(offered, note, draft)
    _note_file(recorder, note, noted, offered)
    summary = say('Take the text of {path} for note "{title}"', path=note.path, title=clip(page.title, 200))
    reason = say("The same lines were edited in the file and in the note since the last import.")
    proposal = draft_proposal(recorder, summary, reason, [Write(page, offered), Write(record, noted)], page.id)
    proposal.fingerprint = fingerprint
    offers.withdraw(record)
    recorder.save(proposal)
    return Status.CONFLICT, _CONFLICT

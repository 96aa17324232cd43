"""Storing one batch of pages. What the app changed since the last import is carried onto the page as it is here."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import datetime

from knowledge.actions.content import Body, put_body, read_body
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.importing.graphium_app.drafts import Draft
from knowledge.actions.importing.graphium_app.records import current_records, given_before
from knowledge.actions.importing.offers import Offers
from knowledge.actions.importing.results import FileResult, Status
from knowledge.actions.operation import Recorder
from knowledge.actions.proposing import draft_proposal
from knowledge.actions.sourcing import entry_for
from knowledge.actions.tables.base import Write
from knowledge.messages import say
from knowledge.models import Change, ImportedFile, ImportedFolder, Page, PageKind, ProposalState, State
from knowledge.queries.sources import Source, find_sources
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.block_merging import merge_texts
from knowledge.text.folding import clip, digest
from knowledge.text.graphium_app.documents import carried
from knowledge.text.graphium_app.values import Json

_CONFLICT = (
    "The same lines, or the title, were edited here and in the app. The page stays as it is here;"
    " the app's version waits under Proposals in the admin."
)
_COMPARED = ("title", "body", "blocks", "folder", "date", "state", "sources", "details", "curated")


def store_pages(
    recorder: Recorder, folder: ImportedFolder, drafts: Sequence[Draft], basis_of: Callable[[str], str]
) -> list[FileResult]:
    actor = recorder.actor
    records = current_records(folder, [draft.path for draft in drafts])
    stored = Page.objects.visible_to(actor).in_bulk([draft.id for draft in drafts])
    offers = Offers(recorder, stored)
    bases = given_before(actor, map(offers.base_of, records.values()))
    sources = find_sources(actor, {one for draft in drafts for one in draft.given["sources"]})
    rows: list[Page | ImportedFile] = []
    moving, results = [], []
    for draft in drafts:
        record = records[draft.path]
        old = stored.get(draft.id) or _new_page(recorder, draft)
        base = bases.get(offers.base_of(record)) or _base_without_record(old)
        page, noted = copy(old), copy(record)
        is_clean = _take_text(page, draft, base)
        _take_fields(page, draft.given, base, is_recorded=bool(record.version))
        _take_sources(page, draft.given, base, sources, basis_of)
        noted.page_id, noted.title, noted.sha256 = page.id, draft.given["title"], digest(draft.keepsake)
        recorder.blobs[noted.sha256] = draft.keepsake
        if not is_clean:
            results.append(_offer(recorder, offers, draft, Write(old, page), record, noted))
            continue
        offers.withdraw(record)
        if page.kind == PageKind.NOTE and _place(page, old):
            moving.append(page)
        rows += [page, noted]
        results.append(_result(draft, old, page, is_recorded=bool(record.version)))
    take_free_paths(actor, moving)
    recorder.save(*rows)
    return results


def _new_page(recorder: Recorder, draft: Draft) -> Page:
    page = Page(id=draft.id, kind=draft.kind, author=recorder.stamp | draft.writer)
    if date := draft.given["date"]:
        page.created_at = datetime.fromisoformat(date)
    return page


def _base_without_record(page: Page) -> Json:
    """An undone import leaves its pages in the trash. One that nobody has edited simply takes the app's fields."""
    actions = (
        set(Change.objects.filter(row_id=page.id).values_list("operation__action", flat=True))
        if page.version
        else set()
    )
    if page.version and actions != {"import", "undo"}:
        return {}
    return {name: getattr(page, name) for name in ("title", "body", "folder", "details", "curated")} | {
        "sources": page.source_ids
    }


def _take_text(page: Page, draft: Draft, base: Json) -> bool:
    """Whether the two sides keep clear of each other. Where they clash, the page is given the app's side."""
    title, converted = draft.given["title"], draft.converted
    is_clean = True
    if title != base.get("title"):
        is_clean, page.title = page.title in (title, base.get("title")), title
    if converted.body == base.get("body") and page.version:
        body = Body(page.body, page.parsed)
    elif page.body in (converted.body, base.get("body")):
        body = Body(converted.body, converted.parsed)
    elif "body" not in base:
        body, is_clean = Body(converted.body, converted.parsed), False
    else:
        merged = merge_texts(base["body"], page.body, converted.body)
        is_clean &= not merged.clashes
        try:
            body = read_body(merged.version.text)
        except Refusal:
            body, is_clean = Body(converted.body, converted.parsed), False
    if body.text != page.body:
        put_body(page, body, by_person=page.kind == PageKind.NOTE)
    _take_blocks(page, draft)
    return is_clean


def _take_blocks(page: Page, draft: Draft) -> None:
    """The app's ids go before ours, and a block that a person wrote on either side is a person's."""
    theirs = carried(draft.converted.body, draft.converted.spans, page.body, page.parsed)
    if len(theirs) == len(page.blocks):
        claimed = {span.id for span in theirs}
        page.blocks = [
            [
                given.id or (digest(f"{page.version}:{ours.id}")[:8] if ours.id in claimed else ours.id),
                ours.start,
                ours.end,
                ours.by_person or given.by_person,
            ]
            for ours, given in zip(page.spans, theirs, strict=True)
        ]


def _take_fields(page: Page, given: Json, base: Json, *, is_recorded: bool) -> None:
    """Where both sides changed one of these, the choice made here stands."""
    if page.folder == base.get("folder"):
        page.folder = given["folder"]
    if given["date"] and (not base.get("date") or page.date == datetime.fromisoformat(base["date"])):
        page.date = datetime.fromisoformat(given["date"])
    if not is_recorded or page.state == base.get("state"):
        page.state = given["state"]
    for name in ("details", "curated"):
        ours, before = getattr(page, name), base.get(name, {})
        edited = {key: value for key, value in ours.items() if value != before.get(key)}
        setattr(page, name, {key: one for key, one in given[name].items() if key in ours or key not in before} | edited)


def _take_sources(
    page: Page, given: Json, base: Json, found: Mapping[str, Source], basis_of: Callable[[str], str]
) -> None:
    """A page that the app has rewritten rests on its sources as the app has them now. Any other keeps its basis."""
    before, entries = base.get("sources", ()), {entry["id"]: entry for entry in page.sources}
    for source_id in set(before) - {*given["sources"], *page.cited_ids}:
        entries.pop(source_id, None)
    is_rewritten = given["body"] != base.get("body")
    for source_id in given["sources"]:
        if source_id in entries and "basis" in entries[source_id] and not is_rewritten:
            continue
        if source_id in before and source_id not in entries and source_id not in page.cited_ids:
            continue
        if basis := basis_of(source_id):
            entries[source_id] = {"id": source_id, "basis": basis}
        else:
            entries[source_id] = entry_for(found[source_id]) if source_id in found else {"id": source_id, "title": ""}
    page.sources = list(entries.values())


def _place(page: Page, old: Page) -> bool:
    """Give a note its path, and say whether that may be another's. A file name that was chosen here stays."""
    name = paths.file_name_of(old.path)
    if not name or (page.title != old.title and name == paths.file_name_for(old.title)):
        name = paths.file_name_for(page.title)
    page.path = paths.join(page.folder, name)
    return (page.path, page.state) != (old.path, old.state)


def _result(draft: Draft, old: Page, page: Page, *, is_recorded: bool) -> FileResult:
    if not is_recorded:
        return FileResult(draft.path, Status.ADDED)
    if all(getattr(old, name) == getattr(page, name) for name in _COMPARED):
        return FileResult(draft.path, Status.UNCHANGED)
    is_merged = page.body not in (old.body, draft.converted.body)
    stays = page.state == State.TRASHED and draft.given["state"] != State.TRASHED
    remark = "Its page is in the trash and stays there." if stays else ""
    return FileResult(draft.path, Status.MERGED if is_merged else Status.UPDATED, remark)


def _offer(
    recorder: Recorder, offers: Offers, draft: Draft, write: Write[Page], record: ImportedFile, noted: ImportedFile
) -> FileResult:
    """The same text is offered only once."""
    assert write.before is not None
    conflict = FileResult(draft.path, Status.CONFLICT, f'"{clip(write.before.title, 80)}": {_CONFLICT}')
    if not record.version:
        # A proposal changes a row that is there, and the next import has to find this one by it.
        record.page_id = write.row.id
        recorder.save(record)
        noted.version, noted.vault_id = record.version, record.vault_id
    fingerprint = digest(f"import {record.id} {draft.given['title']}\n{draft.given['body']}")
    if earlier := offers.find(record, fingerprint):
        return conflict if earlier.state == ProposalState.PENDING else FileResult(draft.path, Status.UNCHANGED)
    if write.row.kind == PageKind.NOTE:
        _place(write.row, write.before)
    summary = say(
        'Take the Graphium app\'s version of {kind} "{title}"', kind=write.row.kind, title=clip(write.before.title, 200)
    )
    reason = say("The same lines, or the title, were edited in the app and here since the last import.")
    proposal = draft_proposal(recorder, summary, reason, [write, Write(record, noted)], write.row.id)
    proposal.fingerprint = fingerprint
    offers.withdraw(record)
    recorder.save(proposal)
    return conflict

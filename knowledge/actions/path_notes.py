"""Writing notes by path. A note that an assistant makes this way stays open to assistants until a person edits it."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass

from django.utils import timezone

from knowledge import limits
from knowledge.actions.content import Body, date_given_by, put_body, read_body
from knowledge.actions.drafting import NewText, drafted_operation, is_unchanged
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.operation import Recorder, check_permission, check_version, operation
from knowledge.actions.proposing import Outcome, outcome_of, save_or_propose
from knowledge.actions.tables.base import Protected, Write, is_stamp_of
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Page, PageKind, Proposal, ProposalState
from knowledge.models.snapshots import hashes_in, load_blobs, row_from, take_snapshot
from knowledge.queries.note_paths import DAILY_FOLDER, check_folder_is_open, find_note, get_note_at
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.dates import date_within
from knowledge.text.decoding import NotText, decode_text, storable
from knowledge.text.folding import clip


@dataclass(frozen=True)
class WrittenNote:
    page: Page
    outcome: Outcome
    is_new: bool = False


@dataclass(frozen=True)
class _WaitingAppend:
    proposal: Proposal
    page: Page


def write_note(actor: Actor, path: str, text: str, *, expected_version: int | None = None) -> WrittenNote:
    """Create the note at `path`, or replace its text."""
    new_text = NewText(text)

    def draft() -> Page:
        if page := find_note(actor, path):
            check_version(page, expected_version)
            _set_text(actor, page, new_text)
            return page
        if expected_version:
            raise Refusal(
                "VERSION_CONFLICT",
                say("The note at {path} has moved or gone since you read it.", path=repr(clip(path, 200))),
            )
        return _new_note(actor, path, new_text.body)

    def is_current(page: Page) -> bool:
        return is_unchanged(actor, page) if page.version else not find_note(actor, path)

    with drafted_operation(actor, "write_note", draft, is_current) as (recorder, page):
        if not page.version:
            return _create(recorder, path, page)
        recorder.operation.summary = say("Write {path}", path=clip(page.path, 200))
        return WrittenNote(page, save_or_propose(recorder, page))


def add_note_file(actor: Actor, path: str, data: bytes) -> Page:
    """It never replaces a note. The same file a second time is the note that it made."""
    if len(data) > limits.NOTE_BYTES:
        raise Refusal("TOO_LARGE", say("A note has at most {megabytes} MB.", megabytes=limits.NOTE_BYTES // 2**20))
    try:
        page = _new_note(actor, path, read_body(decode_text(data).text))
    except NotText as error:
        raise Refusal("NOT_TEXT", "It is named like a note, but holds no text.") from error
    with operation(actor, "write_note") as recorder:
        if (same := find_note(actor, path)) and same.body == page.body:
            return same
        take_free_paths(actor, [page])
        return _create(recorder, page.path, page).page


def append_to_note(actor: Actor, path: str, text: str) -> WrittenNote:
    """The text goes onto the note as it is once the lock is held, so parallel appends all arrive."""
    pending: list[Proposal] = []
    waiting: _WaitingAppend | None = None
    is_repeat = False

    def draft() -> Page:
        nonlocal pending, waiting, is_repeat
        page = get_note_at(actor, path)
        pending = _pending_appends(actor, page)
        waiting = _waiting_append(actor, page, pending)
        so_far = waiting.page.body if waiting else page.body
        if not (is_repeat := bool(waiting) and so_far.endswith(_joined("\n", text))):
            _set_text(actor, page, NewText(_joined(so_far, text)))
        return page

    def is_current(page: Page) -> bool:
        return is_unchanged(actor, page) and _pending_appends(actor, page) == pending

    with drafted_operation(actor, "append_to_note", draft, is_current) as (recorder, page):
        recorder.operation.summary = _append_summary(page)
        if waiting and is_repeat:
            return WrittenNote(page, outcome_of(recorder, waiting.proposal))
        if waiting:
            # The new proposal's text can then be stored as an addition to this one's.
            take_snapshot(waiting.page, recorder.blobs)
            waiting.proposal.state = ProposalState.WITHDRAWN
            recorder.save(waiting.proposal)
        return WrittenNote(page, save_or_propose(recorder, page))


def open_daily_note(actor: Actor, text: str = "") -> WrittenNote:
    """Today's note, made with `text` if there is none yet."""
    today = timezone.localdate().isoformat()
    path, body = f"{DAILY_FOLDER}/{today}.md", read_body(text or f"# {today}\n\n")
    with operation(actor, "create_daily_note") as recorder:
        page = find_note(actor, path)
        return WrittenNote(page, Outcome(None)) if page else _create(recorder, path, _new_note(actor, path, body))


def place_at(actor: Actor, page: Page, path: str) -> None:
    """Give the note exactly this path, or refuse."""
    page.path = paths.new_note_path(storable(path))
    page.folder = paths.folder_of(page.path)
    # First, so that the answer does not tell which paths a hidden folder holds.
    check_folder_is_open(actor, page.folder)
    for _, wanted in take_free_paths(actor, [page]):
        raise Refusal(
            "ALREADY_EXISTS", say("Another note is at {wanted}. Choose another path.", wanted=repr(clip(wanted, 200)))
        )


def title_given_by(page: Page) -> str:
    """The title that the note would have as a file."""
    name = paths.without_note_suffix(paths.file_name_of(page.path))
    return clip(page.written_title or name, limits.TITLE_CHARACTERS)


def may_change(actor: Actor, before: Page, after: Page) -> bool:
    """Whether this write would be made at once, and not only proposed."""
    with suppress(Protected):
        check_permission(actor, [Write(before, after)])
        return True
    return False


def _new_note(actor: Actor, path: str, body: Body) -> Page:
    page = Page(kind=PageKind.NOTE, path=paths.new_note_path(storable(path)))
    page.folder = paths.folder_of(page.path)
    put_body(page, body, by_person=actor.is_person)
    page.title = title_given_by(page)
    page.date = body.date or date_within(paths.file_name_of(page.path), timezone.get_default_timezone()) or page.date
    return page


def _create(recorder: Recorder, path: str, page: Page) -> WrittenNote:
    place_at(recorder.actor, page, path)
    recorder.operation.summary = say("Create {path}", path=clip(page.path, 200))
    recorder.save(page)
    return WrittenNote(page, outcome_of(recorder), is_new=True)


def _set_text(actor: Actor, page: Page, text: NewText) -> None:
    """A title or date that was set apart from the text stays until the text gives a new one."""
    if text.text == page.body:
        return
    title, date = title_given_by(page), date_given_by(page.front_matter)
    text.put_on(page, by_person=actor.is_person)
    if (new_title := title_given_by(page)) != title:
        page.title = new_title
    if (new_date := date_given_by(page.front_matter)) and new_date != date:
        page.date = new_date


def _joined(body: str, addition: str) -> str:
    return body + addition if not body or body.endswith("\n") else f"{body}\n{addition}"


def _append_summary(page: Page) -> str:
    return say("Append to {path}", path=clip(page.path, 200))


def _pending_appends(actor: Actor, page: Page) -> list[Proposal]:
    pending = Proposal.objects.visible_to(actor).filter(page=page, state=ProposalState.PENDING)
    return list(pending.filter(summary=_append_summary(page)).order_by("created_at", "id"))


def _waiting_append(actor: Actor, page: Page, pending: list[Proposal]) -> _WaitingAppend | None:
    """This assistant's earlier append that still waits.

    Two proposals from one text would undo each other when accepted, so the later one takes in the earlier.
    """
    for proposal in pending:
        before, after = proposal.changes[0]["before"], proposal.changes[0]["after"]
        if is_stamp_of(actor, proposal.author) and before["fields"]["version"] == page.version:
            proposed = row_from(Page, after, load_blobs(actor.vault_id, hashes_in(after)))
            if not may_change(actor, copy(page), proposed):
                return _WaitingAppend(proposal, proposed)
    return None

"""Writing notes by path. A note that an assistant makes this way stays open to assistants until a person edits it."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass

from django.utils import timezone

from knowledge import limits
from knowledge.actions.content import Body, put_body, read_body
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.operation import Recorder, check_permission, check_version, operation
from knowledge.actions.proposing import Outcome, outcome_of, save_or_propose
from knowledge.actions.tables.base import Protected, Write, is_stamp_of
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Page, PageKind, Proposal, ProposalState
from knowledge.models.snapshots import hashes_in, load_blobs, row_from
from knowledge.queries.note_paths import DAILY_FOLDER, check_folder_is_open, find_note, get_note_at
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.dates import date_within
from knowledge.text.decoding import storable
from knowledge.text.folding import clip


@dataclass(frozen=True)
class WrittenNote:
    page: Page
    outcome: Outcome
    is_new: bool = False


def write_note(actor: Actor, path: str, text: str, *, expected_version: int | None = None) -> WrittenNote:
    """Create the note at `path`, or replace its text."""
    body = read_body(text)
    with operation(actor, "write_note") as recorder:
        if not (page := find_note(actor, path)):
            if expected_version:
                raise Refusal(
                    "VERSION_CONFLICT",
                    say("The note at {path} has moved or gone since you read it.", path=repr(clip(path, 200))),
                )
            return _create(recorder, path, body)
        check_version(page, expected_version)
        _set_text(actor, page, body)
        recorder.operation.summary = say("Write {path}", path=clip(page.path, 200))
        return WrittenNote(page, save_or_propose(recorder, page))


def append_to_note(actor: Actor, path: str, text: str) -> WrittenNote:
    """The text goes onto the note as it is once the lock is held, so parallel appends all arrive."""
    expected = read_body(_joined(get_note_at(actor, path).body, text))
    with operation(actor, "append_to_note") as recorder:
        page = get_note_at(actor, path)
        recorder.operation.summary = say("Append to {path}", path=clip(page.path, 200))
        waiting, so_far = _waiting_append(recorder, page)
        if waiting and so_far.endswith(_joined("\n", text)):
            return WrittenNote(page, outcome_of(recorder, waiting))
        whole = _joined(so_far, text)
        _set_text(actor, page, expected if whole == expected.text else read_body(whole))
        if waiting:
            waiting.state = ProposalState.WITHDRAWN
            recorder.save(waiting)
        return WrittenNote(page, save_or_propose(recorder, page))


def open_daily_note(actor: Actor, text: str = "") -> WrittenNote:
    """Today's note, made with `text` if there is none yet."""
    today = timezone.localdate().isoformat()
    path, body = f"{DAILY_FOLDER}/{today}.md", read_body(text or f"# {today}\n\n")
    with operation(actor, "create_daily_note") as recorder:
        page = find_note(actor, path)
        return WrittenNote(page, Outcome(None)) if page else _create(recorder, path, body)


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
    return clip(page.parsed.title or name, limits.TITLE_CHARACTERS)


def may_change(actor: Actor, before: Page, after: Page) -> bool:
    """Whether this write would be made at once, and not only proposed."""
    with suppress(Protected):
        check_permission(actor, [Write(before, after)])
        return True
    return False


def _create(recorder: Recorder, path: str, body: Body) -> WrittenNote:
    page = Page(kind=PageKind.NOTE)
    place_at(recorder.actor, page, path)
    put_body(page, body, by_person=recorder.actor.is_person)
    page.title = title_given_by(page)
    page.date = body.date or date_within(paths.file_name_of(page.path), timezone.get_default_timezone()) or page.date
    recorder.operation.summary = say("Create {path}", path=clip(page.path, 200))
    recorder.save(page)
    return WrittenNote(page, outcome_of(recorder), is_new=True)


def _set_text(actor: Actor, page: Page, body: Body) -> None:
    """A title or date that was set apart from the text stays until the text gives a new one."""
    if body.text == page.body:
        return
    title, date = title_given_by(page), Body(page.body, page.parsed).date
    put_body(page, body, by_person=actor.is_person)
    if title_given_by(page) != title:
        page.title = title_given_by(page)
    if body.date and body.date != date:
        page.date = body.date


def _joined(body: str, addition: str) -> str:
    return body + addition if not body or body.endswith("\n") else f"{body}\n{addition}"


def _waiting_append(recorder: Recorder, page: Page) -> tuple[Proposal | None, str]:
    """This assistant's earlier append that still waits, and the text to add to.

    Two proposals from one text would undo each other when accepted, so the later one takes in the earlier.
    """
    actor = recorder.actor
    pending = Proposal.objects.visible_to(actor).filter(page=page, state=ProposalState.PENDING)
    for proposal in pending.filter(summary=recorder.operation.summary):
        before, after = proposal.changes[0]["before"], proposal.changes[0]["after"]
        if is_stamp_of(actor, proposal.author) and before["fields"]["version"] == page.version:
            proposed = row_from(Page, after, load_blobs(actor.vault_id, hashes_in(after)))
            if not may_change(actor, copy(page), proposed):
                return proposal, proposed.body
    return None, page.body

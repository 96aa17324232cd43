"""Creating, editing and shelving notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.utils import timezone

from knowledge.actions.citations import Citation, with_references
from knowledge.actions.content import clean_title, date_given_by, put_body, read_body
from knowledge.actions.derived import prepare_rows
from knowledge.actions.drafting import NewText, drafted_operation, is_unchanged
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.operation import check_version, operation
from knowledge.actions.proposing import Outcome, outcome_of, save_or_propose
from knowledge.actor import Actor
from knowledge.messages import first_of, named, say, term
from knowledge.models import Page, PageKind, State
from knowledge.queries.pages import get_page, get_pages
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip


@dataclass(frozen=True)
class Saved:
    page: Page
    outcome: Outcome
    unknown_citations: Sequence[str] = ()


def create_note(actor: Actor, title: str, body: str, *, folder: str = "", citations: Sequence[Citation] = ()) -> Saved:
    """A new note, which is a person's from the start. It never replaces another, whatever its title."""
    text, unknown = with_references(actor, body, citations)
    page = new_note(actor, title, text, folder=folder)
    prepare_rows(page)
    with operation(actor, "create_note", say('Create note "{title}"', title=clip(page.title, 200))) as recorder:
        take_free_paths(actor, [page])
        recorder.save(page)
    return Saved(page, outcome_of(recorder), unknown)


def new_note(actor: Actor, title: str, body: str, *, folder: str = "") -> Page:
    """Read, but not saved. Reading takes time, so it comes before the vault's lock."""
    title, folder = clean_title(title), paths.clean_folder(storable(folder))
    content = read_body(body)
    page = Page(kind=PageKind.NOTE, title=title, folder=folder, belongs_to_person=True)
    page.path = paths.join(folder, paths.file_name_for(title))
    page.date = content.date or timezone.now()
    put_body(page, content, by_person=actor.is_person)
    return page


def edit_note(
    actor: Actor,
    note_id: str | UUID,
    *,
    title: str | None = None,
    body: str | None = None,
    folder: str | None = None,
    expected_version: int | None = None,
) -> Saved:
    """Change the parts that are given. The file name stays, so that links to it keep working."""
    text = None if body is None else NewText(body)
    is_moved = False

    def draft() -> Page:
        nonlocal is_moved
        page = get_page(actor, note_id)
        if page.kind != PageKind.NOTE:
            raise Refusal(
                "NOT_A_NOTE",
                say('"{title}" is a {kind}, not a note.', title=clip(page.title, 80), kind=term(page.kind)),
            )
        check_version(page, expected_version)
        if title is not None:
            page.title = clean_title(title)
        if text:
            text.put_on(page, by_person=actor.is_person)
            page.date = date_given_by(page.front_matter) or page.date
        new_folder = page.folder if folder is None else paths.clean_folder(storable(folder))
        if is_moved := new_folder != page.folder:
            page.folder, page.path = new_folder, paths.join(new_folder, paths.file_name_of(page.path))
        return page

    with drafted_operation(actor, "edit_note", draft, partial(is_unchanged, actor)) as (recorder, page):
        if is_moved:
            take_free_paths(actor, [page])
        recorder.operation.summary = say('Edit note "{title}"', title=clip(page.title, 200))
        return Saved(page, save_or_propose(recorder, page))


def set_state(
    actor: Actor, page_ids: Sequence[str | UUID], state: State, *, expected_version: int | None = None
) -> Outcome:
    """Archive, trash or restore pages. Nothing is deleted."""
    with operation(actor, state.verb.lower()) as recorder:
        pages = [page for page in get_pages(actor, page_ids) if page.state != state]
        for page in pages:
            check_version(page, expected_version)
            page.state = state
        take_free_paths(actor, pages)
        recorder.operation.summary = state.summary(name_pages(pages))
        return save_or_propose(recorder, *pages)


def name_pages(pages: Sequence[Page]) -> str:
    return first_of([named(page.kind, clip(page.title, 80)) for page in pages], 3)

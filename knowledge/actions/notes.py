"""Creating, editing and shelving notes."""

from collections.abc import Sequence
from copy import copy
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
from knowledge.actions.path_notes import place_at
from knowledge.actions.proposing import Outcome, outcome_of, save_or_propose
from knowledge.actions.renaming import save_keeping_links
from knowledge.actor import Actor
from knowledge.messages import first_of, named, say, term
from knowledge.models import Page, PageKind, State
from knowledge.queries.pages import get_page, get_pages
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from knowledge.text.headings import with_title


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
    file_name: str = "",
) -> Saved:
    """Change the parts that are given. After a move or a new name, every link leads where it led before."""
    text = None if body is None else NewText(body)
    before = Page()

    def draft() -> Page:
        nonlocal before
        page = copy(before := get_page(actor, note_id))
        if page.kind != PageKind.NOTE:
            raise Refusal(
                "NOT_A_NOTE",
                say('"{title}" is a {kind}, not a note.', title=clip(page.title, 80), kind=term(page.kind)),
            )
        check_version(page, expected_version)
        if text:
            text.put_on(page, by_person=actor.is_person)
            page.date = date_given_by(page.front_matter) or page.date
        if title is not None and clean_title(title) != page.title:
            page.title = clean_title(title)
            if (retitled := with_title(page.body, before.title, page.title)) != page.body:
                put_body(page, read_body(retitled), by_person=actor.is_person)
        page.folder = page.folder if folder is None else paths.clean_folder(storable(folder))
        name = paths.file_name_of(page.path)
        if file_name.strip() not in ("", name):
            suffix = name.removeprefix(paths.without_note_suffix(name))
            name = paths.with_note_suffix(paths.new_path(storable(file_name)), suffix)
            place_at(actor, page, paths.join(page.folder, name))
        elif page.folder != before.folder:
            page.path = paths.join(page.folder, name)
        return page

    with drafted_operation(actor, "edit_note", draft, partial(is_unchanged, actor)) as (recorder, page):
        recorder.operation.summary = say('Edit note "{title}"', title=clip(page.title, 200))
        if (page.path, page.title) == (before.path, before.title):
            return Saved(page, save_or_propose(recorder, page))
        take_free_paths(actor, [page])
        renamed = save_keeping_links(recorder, before, page)
        return Saved(renamed.page, renamed.outcome)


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

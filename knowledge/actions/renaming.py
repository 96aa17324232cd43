"""Moving or renaming a note so that every link leads where it led before."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from uuid import UUID

from django.db import transaction

from knowledge.actions.content import put_body, read_body
from knowledge.actions.derived import refresh_names
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.materials import hide_attachments
from knowledge.actions.operation import Recorder, operation
from knowledge.actions.path_notes import may_change, place_at, title_given_by
from knowledge.actions.proposing import Outcome, save_or_propose
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Link, Name, Page, PageKind, State
from knowledge.queries.links import ResolvedLink, links_from, links_to, resolve, spells_path
from knowledge.queries.note_paths import check_folder_is_open, closed_folder_keys, get_note_at, places_of
from knowledge.queries.pages import get_page
from knowledge.queries.sources import Source
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from knowledge.text.inline import Reference
from knowledge.text.link_keys import link_key
from knowledge.text.link_rewriting import fits_wikilink, relative_target, rewrite_links, wikilink_target


@dataclass(frozen=True)
class Renamed:
    """`left` are the pages whose links were not ours to change, and now go by the note's former path."""

    page: Page
    former_path: str
    outcome: Outcome
    rewritten: Sequence[Page] = ()
    left: Sequence[Page] = ()


@dataclass(frozen=True)
class _Stale:
    """A link that names an outdated path. One that `breaks` would also lead elsewhere, or nowhere."""

    target: Source
    breaks: bool
    only_as_markdown: bool = False


def rename_note(actor: Actor, old_path: str, new_path: str) -> Renamed:
    """A `new_path` that ends in a slash is a folder to move the note into."""
    with operation(actor, "rename_note") as recorder:
        note = get_note_at(actor, old_path)
        moved = _moved(actor, note, new_path)
        if moved.path == note.path:
            return Renamed(note, note.path, Outcome(None))
        recorder.operation.summary = say(
            "Rename {path} to {new_path}", path=clip(note.path, 200), new_path=clip(moved.path, 200)
        )
        return save_keeping_links(recorder, note, moved)


def save_keeping_links(recorder: Recorder, note: Page, moved: Page) -> Renamed:
    """Save `moved`, which is `note` under another path or title, with the pages whose links have to follow."""
    actor = recorder.actor
    # The former names go on answering, for links in the trash, in people's notes and in files not yet imported.
    former = [*note.details.get("aliases", ()), note.path]
    former += [note.title] * (link_key(note.title) != link_key(note.path))
    aliases = [one for one in dict.fromkeys(former) if one not in (moved.path, moved.title)]
    moved.details = note.details | ({"aliases": aliases} if aliases or "aliases" in note.details else {})
    is_proposal = not may_change(actor, note, moved)
    stale = _stale_links(actor, note, moved)
    pages = Page.objects.visible_to(actor).in_bulk(stale) | {note.id: moved}
    rewritten, left = {}, []
    for page_id, links in stale.items():
        page = _relinked(actor, pages[page_id], links, moved)
        if page.body == pages[page_id].body:
            continue
        if is_proposal or any(link.breaks for link in links.values()) or may_change(actor, pages[page_id], page):
            rewritten[page_id] = page
        else:
            left.append(page)
    outcome = save_or_propose(recorder, *({note.id: moved} | rewritten).values())
    return Renamed(rewritten.get(note.id, moved), note.path, outcome, list(rewritten.values()), left)


def move_notes(actor: Actor, note_ids: Sequence[UUID], folder: str) -> list[Renamed]:
    """One undo takes it all back. Each note has a turn of its own at the lock, and is numbered if its name is taken."""
    folder, group, done = paths.clean_folder(storable(folder)), None, []
    summary = say("Move notes to {folder}: {count}", folder=clip(folder, 200) or "/", count=len(note_ids))
    for note_id in note_ids:
        with operation(actor, "move_notes", summary, group=group) as recorder:
            check_folder_is_open(actor, folder)
            moved = copy(note := get_page(actor, note_id))
            if note.kind == PageKind.NOTE and note.folder != folder:
                moved.folder, moved.path = folder, paths.join(folder, paths.file_name_of(note.path))
                take_free_paths(actor, [moved])
                done.append(save_keeping_links(recorder, note, moved))
                group = recorder.operation.group
    hide_attachments(actor, note_ids)
    return done


def _moved(actor: Actor, note: Page, path: str) -> Page:
    name = paths.file_name_of(note.path)
    path = path + name if path.endswith(("/", "\\")) else path.strip()
    moved = copy(note)
    place_at(actor, moved, paths.with_note_suffix(path, name[len(paths.without_note_suffix(name)) :]))
    if note.title == title_given_by(note):
        moved.title = title_given_by(moved)
    return moved


def _stale_links(actor: Actor, note: Page, moved: Page) -> dict[UUID, dict[str, _Stale]]:
    """By page and written target: links to the note, its own links, and links that its new name would capture."""
    namesakes = Link.objects.visible_to(actor).filter(
        key__in=[*map(link_key, (moved.path, moved.title))], page__state=State.LIVE
    )
    found = [*links_to(actor, [note]), *links_from(actor, [note])]
    found += resolve(actor, list(namesakes.select_related("page").defer("page__body", "page__blocks")))
    stale: dict[UUID, dict[str, _Stale]] = defaultdict(dict)
    for before, after in zip(found, _resolved_after_move(actor, found, moved), strict=True):
        if not before.target or before.target.state == State.TRASHED:
            continue
        breaks = not after.target or after.target.id != before.target.id
        was_by_path = before.target.id == note.id and spells_path(
            before.link.target, before.link.page.folder, note.path
        )
        target = moved if before.target.id == note.id else before.target
        if breaks or (was_by_path and not spells_path(after.link.target, after.link.page.folder, moved.path)):
            stale[before.link.page_id][before.link.target] = _Stale(target, breaks)
        elif _is_relative(actor, before.link, before.target) and not _is_relative(actor, after.link, target):
            stale[before.link.page_id][before.link.target] = _Stale(target, breaks=False, only_as_markdown=True)
    return stale


def _is_relative(actor: Actor, link: Link, target: Source) -> bool:
    """Whether it leads there from its note's folder, the only way in which most programs follow a Markdown link."""
    if not paths.has_extension(link.target):
        return False
    places = [target.path] if isinstance(target, Page) else places_of(target, closed_folder_keys(actor))
    return posixpath.normpath(posixpath.join(link.page.folder, link.target)) in places


def _resolved_after_move(actor: Actor, found: Sequence[ResolvedLink], moved: Page) -> list[ResolvedLink]:
    links = [copy(one.link) for one in found]
    for link in links:
        link.page = moved if link.page_id == moved.id else link.page
    # A trial with the real names and the real resolver, which leaves nothing behind.
    with transaction.atomic():
        refresh_names([moved], replacing=[moved])
        resolved = resolve(actor, links)
        transaction.set_rollback(True)
    return resolved


def _relinked(actor: Actor, page: Page, stale: Mapping[str, _Stale], moved: Page) -> Page:
    def rewrite(link: Reference) -> Reference | None:
        found = stale.get(link.target)
        if not found or (found.only_as_markdown and link.form != "path"):
            return None
        if _would_disclose(actor, page, found.target):
            # Its former path goes on answering, and its id says nothing.
            return (
                replace(link, target=str(found.target.id), alias=link.shown)
                if found.breaks and link.form != "path"
                else None
            )
        target = _spelling(actor, link, page, found.target, moved)
        return replace(link, target=target) if target else None

    relinked = copy(page)
    body = read_body(rewrite_links(page.body, page.parsed, rewrite))
    for link in body.parsed.links:
        if (found := stale.get(link.reference.target)) and found.breaks:
            raise Refusal(
                "WOULD_BREAK_LINK",
                say(
                    'The link to {target} in "{title}" would lead elsewhere and cannot be rewritten. Choose'
                    " another path, without [ ] # | or ^.",
                    target=repr(clip(link.reference.target, 200)),
                    title=clip(page.title, 80),
                ),
            )
    put_body(relinked, body, by_person=actor.is_person)
    return relinked


def _would_disclose(actor: Actor, page: Page, target: Source) -> bool:
    hidden = switches_of(actor).hidden_keys
    target_is_hidden, page_is_hidden = (paths.folder_key(one.folder).startswith(hidden) for one in (target, page))
    return target_is_hidden and not page_is_hidden


def _spelling(actor: Actor, link: Reference, page: Page, target: Source, moved: Page) -> str | None:
    """The shortest way to write the link that only `target` answers to."""
    path = target.path if isinstance(target, Page) else places_of(target, closed_folder_keys(actor))[0]
    if not path:
        return str(target.id) if link.form != "path" else None
    rivals = (
        Name.objects.visible_to(actor).filter(key=link_key(path)).exclude(page=target.id).exclude(material=target.id)
    )
    is_contested = rivals.exists() or (target.id != moved.id and link_key(path) == link_key(moved.path))
    if link.form == "path":
        relative = relative_target(path, page.folder)
        return f"./{relative}" if is_contested and not relative.startswith("../") else relative
    if is_contested:
        spelling = wikilink_target(path if "/" in path else f"/{path}")
    else:
        spelling = wikilink_target(path if "/" in link.target else paths.file_name_of(path))
    return spelling if fits_wikilink(spelling) else None

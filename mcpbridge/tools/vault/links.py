"""Links to a note, from a note, and to nowhere."""

from collections import defaultdict

from pydantic import Field

from knowledge.models import Link, LinkType, Page
from knowledge.queries.links import links_to
from knowledge.queries.listing import slice_of
from knowledge.queries.note_links import FollowedLink, broken_links, outgoing_links
from knowledge.queries.note_paths import closed_folder_keys, get_note_at, notes_in, places_of
from knowledge.queries.sources import Source
from knowledge.text import paths
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, paged, some, title_of
from mcpbridge.tools.vault.browsing import MOST_LISTED, InFolder, nothing_in
from mcpbridge.tools.vault.reading import PATH


class LinksOfNote(Paged):
    path: str = Field(description=PATH)


@tool(Effect.READS)
def get_backlinks(call: Call, args: LinksOfNote) -> str:
    """List the notes and knowledge pages that link to, embed or cite a note, with the blocks that do."""
    note = get_note_at(call.actor, args.path)
    linking: dict[Page, list[Link]] = defaultdict(list)
    for found in links_to(call.actor, [note]):
        if found.link.page_id != note.id:
            linking[found.link.page].append(found.link)
    if not linking:
        return f"Nothing links to {note.path}."

    def render(page: Page) -> str:
        places = {f"{link.type} {markers(blockId=link.block_id)}".removesuffix(" []"): None for link in linking[page]}
        return f"{_place(page)}: {some(places, 5)}"

    pages = sorted(linking, key=lambda page: (not page.path, paths.listing_order(page.path or page.title)))
    head = f"{counted(len(pages), 'page')} with a link to {note.path}."
    return paged(call, head, slice_of(pages, args.offset, MOST_LISTED), "pages", render)


@tool(Effect.READS)
def get_outgoing_links(call: Call, args: LinksOfNote) -> str:
    """List a note's links and embeds in order, each with the note, block or file that it leads to, or as broken."""
    note = get_note_at(call.actor, args.path)
    links = outgoing_links(call.actor, [note])
    if not links:
        return f"{note.path} has no links."
    closed = closed_folder_keys(call.actor)

    def render(found: FollowedLink) -> str:
        if found.fault or not found.target:
            return f"{_as_written(found)} BROKEN: {found.fault}"
        return f"{_as_written(found)} → {_place(found.target, found.block_id, closed)}"

    head = f"{counted(len(links), 'link')} in {note.path}."
    return paged(call, head, slice_of(links, args.offset, MOST_LISTED), "links", render)


@tool(Effect.READS)
def find_broken_links(call: Call, args: InFolder) -> str:
    """List the links and embeds in notes whose note, file, heading or block does not exist or is in the trash."""
    broken = broken_links(call.actor, args.folder)
    if not broken:
        has_notes = notes_in(call.actor, args.folder).exists()
        return "No link is broken." if has_notes else nothing_in(call, args.folder, "notes")
    under = headings_once()

    def render(found: FollowedLink) -> str:
        line = f"  {_as_written(found)}: {found.fault}  {markers(blockId=found.link.block_id)}"
        return under(_place(found.link.page), line)

    head = f"{counted(len(broken), 'broken link')} in {counted(len({one.link.page_id for one in broken}), 'note')}."
    return paged(call, head, slice_of(broken, args.offset, MOST_LISTED), "links", render)


def _as_written(found: FollowedLink) -> str:
    return f"{'!' if found.link.type == LinkType.EMBEDS else ''}[[{clip(found.written, 300)}]]"


def _place(source: Source, block_id: str = "", closed: tuple[str, ...] = ()) -> str:
    if not isinstance(source, Page):
        return f"{clip(places_of(source, closed)[0], 300)}  {markers(id=clip(source.source_id, 300))}"
    return f"{source.path or f'{title_of(source)} ({source.kind})'}  {markers(noteId=source.id, blockId=block_id)}"

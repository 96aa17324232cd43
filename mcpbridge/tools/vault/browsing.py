"""Listing and searching notes, files and tags."""

from pydantic import Field

from knowledge.models import Page, State
from knowledge.queries import note_paths
from knowledge.queries.listing import page_of, slice_of
from knowledge.queries.tags import TagUse, list_tags
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, markers, moment, paged, some
from mcpbridge.tools.graphium import searching
from mcpbridge.tools.graphium.searching import FOLDER, SearchNotes, nothing_found

MOST_LISTED = 500


class InFolder(Paged):
    folder: str = Field("", description=FOLDER)


class ListNotes(InFolder):
    trashed: bool = Field(False, description="List the trash instead, the latest first.")


@tool(Effect.READS)
def list_notes(call: Call, args: ListNotes) -> str:
    """List the paths of notes, one per line, through all subfolders."""
    if args.trashed:
        return _trash(call, args)
    found = note_paths.list_note_paths(call.actor, args.folder)
    if not found:
        return nothing_in(call, args.folder, "notes")
    return paged(call, f"{counted(len(found), 'note')}.", slice_of(found, args.offset, MOST_LISTED), "notes", str)


def _trash(call: Call, args: ListNotes) -> str:
    trashed = note_paths.notes_in(call.actor, args.folder, State.TRASHED).only("path", "updated_at")
    listing = page_of(trashed.order_by("-updated_at", "id"), args.offset, MOST_LISTED)
    if not listing.total:
        return "The trash holds no such notes."

    def render(page: Page) -> str:
        return f"{page.path}  {markers(noteId=page.id, deleted=moment(page.updated_at))}"

    return paged(call, f"{counted(listing.total, 'note')} in the trash.", listing, "notes", render)


@tool(Effect.READS)
def list_all_files(call: Call, args: InFolder) -> str:
    """List the paths of notes and of other files, such as images and PDFs, through all subfolders."""
    files = note_paths.list_files(call.actor, args.folder)
    if not files:
        return nothing_in(call, args.folder, "files")

    def render(file: note_paths.FileEntry) -> str:
        return f"{file.path}  {markers(id=file.source_id)}" if file.source_id else file.path

    return paged(call, f"{counted(len(files), 'file')}.", slice_of(files, args.offset, MOST_LISTED), "files", render)


def nothing_in(call: Call, folder: str, what: str) -> str:
    if not note_paths.has_folder(call.actor, folder):
        raise Refusal("NOT_FOUND", f"There is no folder {clip(folder, 200)!r}. list_folders lists them.")
    return f"That folder has no {what}." if folder else nothing_found(call, f"There are no {what}.")


@tool(Effect.READS)
def search_notes(call: Call, args: SearchNotes) -> str:
    """Search notes and knowledge pages by words and meaning, or with literal for exact text and its line numbers.
    Filter by folder, tag or date. Each hit gives the path for read_note, and the noteId and blockId to cite."""
    return searching.search_notes(call, args)


@tool(Effect.READS)
def get_tags(call: Call, args: Paged) -> str:
    """List the tags of notes, from their text and front matter, the most used first. A nested tag counts for its
    parents too. search_notes with tag lists all notes that have one."""
    tags = list_tags(call.actor)
    if not tags:
        return nothing_found(call, "No note has a tag.")

    def render(tag: TagUse) -> str:
        return f"#{clip(tag.name, 200)} ({counted(len(tag.note_paths), 'note')}): {some(tag.note_paths, 5)}"

    return paged(call, f"{counted(len(tags), 'tag')}.", slice_of(tags, args.offset, MOST_LISTED), "tags", render)

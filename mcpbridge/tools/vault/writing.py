"""Writing, moving, trashing and restoring notes."""

from collections.abc import Sequence

from pydantic import Field

from knowledge.actions import path_notes, renaming
from knowledge.actions.notes import set_state
from knowledge.models import Page, State
from knowledge.queries.links import links_to
from knowledge.queries.note_paths import find_note, get_note_at, get_shelved_note
from knowledge.queries.pages import get_page
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.arguments import Stamped
from mcpbridge.page_text import fits_one_reply
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, some, written
from mcpbridge.tools.vault.reading import PATH, note_head


class NoteText(Stamped):
    path: str = Field(description=PATH)
    content: str = Field(description="Markdown.")


class WriteNote(NoteText):
    expected_version: int | None = Field(
        None, ge=0, description="From the end of read_note. Needed if the note is too long for one reply."
    )


@tool(Effect.CHANGES)
def write_note(call: Call, args: WriteNote) -> str:
    """Create a note, or replace the whole text of the one at this path. On a person's note this only files a
    proposal. A note that you create stays yours to edit until a person changes it. Folders are made as needed."""
    existing = find_note(call.actor, args.path)
    if existing and args.expected_version is None and not fits_one_reply(note_head(existing), existing):
        raise Refusal(
            "VERSION_REQUIRED",
            "This note is longer than one reply, so you may not have seen all of it. Read it to the end with read_note"
            " and give its version as expectedVersion, or use append_to_note.",
        )
    note = path_notes.write_note(call.actor, args.path, args.content, expected_version=args.expected_version)
    did = "Created" if note.is_new else "Replaced the text of" if note.outcome.operation else "That is the text of"
    return written(note.outcome, note_lines(f"{did} the note.", note.page))


@tool(Effect.CHANGES)
def append_to_note(call: Call, args: NoteText) -> str:
    """Add text to the end of an existing note, starting on a new line. On a person's note this only files a
    proposal, which takes in your earlier appends that still wait."""
    note = path_notes.append_to_note(call.actor, args.path, args.content)
    return written(note.outcome, note_lines("Appended to the note.", note.page))


class RenameNote(Stamped):
    old_path: str = Field(alias="old_path", description=PATH)
    new_path: str = Field(alias="new_path", description="A free path. End it with / to keep the file name.")


@tool(Effect.CHANGES)
def rename_note(call: Call, args: RenameNote) -> str:
    """Move or rename a note. It never replaces another, and links keep working. On a person's note this only files
    a proposal."""
    renamed = renaming.rename_note(call.actor, args.old_path, args.new_path)
    did = f"Moved the note from {renamed.former_path}." if renamed.outcome.operation else "The note is there already."
    lines = note_lines(did, renamed.page)
    if renamed.rewritten:
        lines.append(f"Links were rewritten in: {_names(renamed.rewritten)}")
    if renamed.left:
        lines.append(f"A person's links keep their wording and still lead to it, in: {_names(renamed.left)}")
    return written(renamed.outcome, lines)


class DeleteNote(Stamped):
    path: str = Field(description=PATH)


@tool(Effect.CHANGES)
def delete_note(call: Call, args: DeleteNote) -> str:
    """Move a note to the trash, from which restore_note brings it back. On a person's note this only files a
    proposal."""
    page = get_note_at(call.actor, args.path)
    linking = list({found.link.page: None for found in links_to(call.actor, [page]) if found.link.page_id != page.id})
    lines = ["Moved the note to the trash; restore_note brings it back.", f"path: {page.path}", f"noteId: {page.id}"]
    lines += [f"It is still linked from {counted(len(linking), 'page')}: {_names(linking)}"] if linking else []
    return written(set_state(call.actor, [page.id], State.TRASHED), lines)


class RestoreNote(Stamped):
    path: str = Field(description="Where the note was, or its noteId if several were deleted there.")


@tool(Effect.CHANGES)
def restore_note(call: Call, args: RestoreNote) -> str:
    """Bring back the note that was last deleted or archived at this path. If the path has been taken since, the note
    gets a numbered one. On a person's note this only files a proposal."""
    shelved = get_shelved_note(call.actor, args.path)
    outcome = set_state(call.actor, [shelved.id], State.LIVE)
    page = get_page(call.actor, shelved.id)
    taken = "" if page.path == shelved.path else f" Another note is at {shelved.path} now."
    return written(outcome, note_lines(f"Restored the note.{taken}", page))


def note_lines(news: str, page: Page) -> list[str]:
    return [news, f"path: {page.path}", f"noteId: {page.id}"]


def _names(pages: Sequence[Page]) -> str:
    return some((clip(page.path or page.title, 200) for page in pages), 10)

"""Daily notes."""

from dataclasses import replace

from pydantic import Field

from knowledge.actions.path_notes import open_daily_note
from knowledge.queries.listing import slice_of
from knowledge.queries.note_paths import DAILY_FOLDER, daily_notes
from mcpbridge.arguments import Paged, Stamped
from mcpbridge.page_text import with_body
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, paged, written
from mcpbridge.tools.vault.reading import ReadNote, note_head
from mcpbridge.tools.vault.writing import note_lines


class CreateDailyNote(Stamped):
    content: str = Field("", description="Markdown. Without it, the note is a heading with the date.")


@tool(Effect.ADDS)
def create_daily_note(call: Call, args: CreateDailyNote) -> str:
    """Create today's note, Daily/YYYY-MM-DD.md by the server's time zone. If it exists, you get its text and nothing
    is saved; append_to_note adds to it."""
    note = open_daily_note(call.actor, args.content)
    if note.is_new:
        return written(note.outcome, note_lines("Created today's note.", note.page))
    unsaved = " Your content was NOT saved; append_to_note adds it." if args.content else ""
    reading = replace(call, tool="read_note", arguments=ReadNote(path=note.page.path))
    return with_body(reading, f"Today's note exists already.{unsaved}\n{note_head(note.page)}", note.page, offset=0)


class GetRecentDailyNotes(Paged):
    count: int = Field(7, ge=1, le=1000)


@tool(Effect.READS)
def get_recent_daily_notes(call: Call, args: GetRecentDailyNotes) -> str:
    """List the paths of the latest daily notes, the newest first."""
    found = daily_notes(call.actor)
    if not found:
        return f"There are no daily notes in {DAILY_FOLDER}/. create_daily_note makes today's."
    return paged(call, f"{counted(len(found), 'daily note')}.", slice_of(found, args.offset, args.count), "notes", str)

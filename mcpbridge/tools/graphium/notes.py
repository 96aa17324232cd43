"""Reading one note, and adding one."""

from pydantic import Field

from knowledge.actions import notes
from knowledge.actions.citations import Citation
from knowledge.queries.pages import get_page
from knowledge.text.folding import clip
from mcpbridge.arguments import Arguments, Paged, Stamped
from mcpbridge.page_changes import changes_reply
from mcpbridge.page_head import page_head
from mcpbridge.page_text import with_body
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, some, title_of, written
from mcpbridge.tools.graphium.searching import moment_of
from mcpbridge.tools.graphium.steps import GetNoteSteps as GetNoteSteps
from mcpbridge.tools.graphium.steps import get_note_steps as get_note_steps


class GetNote(Paged):
    note_id: str
    block_id: str = Field("", description="Start at this block.")
    changed_since: str = Field("", description="Give only what changed since this date or time.")


@tool(Effect.READS)
def get_note(call: Call, args: GetNote) -> str:
    """Read a note or knowledge page: who wrote it, its links, its block ids and its Markdown exactly as stored."""
    page = get_page(call.actor, args.note_id)
    if since := moment_of("changedSince", args.changed_since):
        return changes_reply(call, page, since, args.offset)
    return with_body(
        call, page_head(call.actor, page, brief=bool(args.offset)), page, offset=args.offset, block_id=args.block_id
    )


class CitationArgument(Arguments):
    id: str
    title: str = ""


class CreateNote(Stamped):
    title: str
    body: str = Field(description="Markdown.")
    citations: list[CitationArgument] = Field([], description="What it drew on; they become its References.")
    folder: str = Field("", description="Parent/Child; made if it is new.")


@tool(Effect.ADDS)
def create_note(call: Call, args: CreateNote) -> str:
    """Save a new note, when the user asks for one. It never replaces a note, and is the user's from then on: you
    cannot edit it. The body takes $math$, <sub>, <sup>, - [ ] checklists, #tags and [[wikilinks]]. Numbered items
    under "## Procedure" are steps; label only what the user stated, as [material:: Cu], [tool:: furnace],
    [output:: ingot], [temperature:: 873 K]."""
    citations = [Citation(citation.id, citation.title) for citation in args.citations]
    saved = notes.create_note(call.actor, args.title, args.body, folder=args.folder, citations=citations)
    page, parsed = saved.page, saved.page.parsed
    found = f"It has {counted(len(parsed.steps), 'step')} and {counted(len(parsed.labels), 'label')}."
    lines = [f'Created note "{title_of(page)}".', f"noteId: {page.id}", f"path: {page.path}"]
    lines += [found if parsed.steps or parsed.labels else "", unknown_citations(saved)]
    return written(saved.outcome, lines)


def unknown_citations(saved: notes.Saved) -> str:
    unknown = some((clip(source_id, 80) for source_id in saved.unknown_citations), 10)
    return unknown and f"Warning: not in the vault, so kept as plain text and not linked: {unknown}"

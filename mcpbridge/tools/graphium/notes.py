"""Reading one note, and adding one."""

from typing import Literal

from pydantic import Field

from knowledge.actions import notes
from knowledge.actions.citations import Citation
from knowledge.queries.listing import Listing
from knowledge.queries.pages import LabelledStep, get_page, steps_of
from knowledge.text import mermaid
from knowledge.text.folding import clip
from knowledge.text.labels import ROLES
from mcpbridge.arguments import Arguments, Paged, Stamped
from mcpbridge.page_head import page_head
from mcpbridge.page_text import with_body
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import (
    MATERIAL_NOTICE,
    counted,
    markers,
    paged,
    reply_bytes,
    size,
    some,
    title_of,
    written,
)


class GetNote(Paged):
    note_id: str
    block_id: str = Field("", description="Start at this block.")


@tool(Effect.READS)
def get_note(call: Call, args: GetNote) -> str:
    """Read a note or knowledge page: who wrote it, its links, its block ids and its Markdown exactly as stored."""
    page = get_page(call.actor, args.note_id)
    return with_body(
        call, page_head(call.actor, page, brief=bool(args.offset)), page, offset=args.offset, block_id=args.block_id
    )


class GetNoteSteps(Paged):
    note_id: str
    format: Literal["text", "mermaid"] = "text"


@tool(Effect.READS)
def get_note_steps(call: Call, args: GetNoteSteps) -> str:
    """Get a note's procedure in order, with each step's materials, tools, conditions and outputs, as text or as a
    Mermaid flowchart."""
    page = get_page(call.actor, args.note_id)
    steps = steps_of(call.actor, page, offset=args.offset, limit=mermaid.MOST_STEPS)
    head = f"# {title_of(page)}: {counted(steps.total, 'step')}\nnoteId: {page.id}"
    if not steps.total:
        return f"{head}\nSteps are numbered items under a heading such as Procedure. get_note reads the prose."
    if args.format == "text" or not steps.items:
        return paged(call, head, steps, "steps", _step)
    return _diagram(call, head, steps)


def _step(labelled: LabelledStep) -> str:
    step = labelled.step
    lines = [f"{step.position + 1}. {step.title}  {markers(blockId=step.block_id)}"]
    if len(step.title) > 1000:
        lines = [f"{step.position + 1}. {clip(step.title, 80)}  {markers(blockId=step.block_id)}"]
    lines += [f"   {role}: {', '.join(texts)}" for role in ROLES if (texts := labelled.texts(role))]
    rest = [*([step.title] if len(step.title) > 1000 else []), *step.text.splitlines()]
    return "\n".join([*lines, *(f"   {line}" for line in rest)])


def _diagram(call: Call, head: str, steps: Listing[LabelledStep]) -> str:
    drawn = [labelled.drawn() for labelled in steps.items]
    while True:
        end = steps.offset + len(drawn)
        lines = [head, MATERIAL_NOTICE, "```mermaid", mermaid.flowchart(drawn, more=steps.total - end), "```"]
        if len(drawn) < steps.total:
            lines.append(f"Showing steps {steps.offset + 1}-{end} of {steps.total}.")
        if end < steps.total:
            lines.append(f"Next: {call.again(offset=end)}")
        reply = "\n".join(lines)
        if size(reply) <= reply_bytes() or len(drawn) == 1:
            return reply
        drawn.pop()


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

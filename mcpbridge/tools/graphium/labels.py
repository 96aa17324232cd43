"""Finding notes by what their labels name."""

from typing import Literal

from pydantic import Field

from knowledge.models import Label
from knowledge.queries import conditions, entities
from knowledge.queries.search import Hit
from knowledge.refusals import Refusal
from knowledge.text.conditions import read_conditions
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, paged, some, title_of
from mcpbridge.tools.graphium.searching import FOLDER, nothing_found

Role = Literal["material", "tool", "attribute", "output"]


class FindNotesUsing(Paged):
    text: str = Field("", description="A material, tool, output or condition, in words.")
    entity_id: str = Field("", description="From list_entities.")
    condition: str = Field(
        "",
        description="Compared by value, in any unit: `temperature > 800 K and time between 2 h and 1 day`. Alone, or"
        " with text or entityId.",
    )
    within: conditions.Within | None = Field(
        None,
        description="Where all must hold. Default: conditions and a tool in one step, a material anywhere in the note.",
    )
    label: Role | None = None
    partial: bool = Field(True, description="false: exact labels only, and no plain-text mentions.")
    folder: str = Field("", description=FOLDER)
    limit: int = Field(50, ge=1, le=200)


@tool(Effect.READS)
def find_notes_using(call: Call, args: FindNotesUsing) -> str:
    """Which notes used a material, tool or condition? Lists labelled uses by entity, then notes that only mention the
    text, marked as such."""
    if args.condition:
        return _notes_meeting(call, args)
    if not args.text and not args.entity_id:
        raise Refusal(
            "INVALID_ARGUMENT",
            'Give text, entityId or condition, as in {"text": "ball mill"} or {"condition": "temperature > 800 K"}.',
        )
    found = entities.find_notes_using(
        call.actor,
        text=args.text,
        entity_id=args.entity_id,
        role=args.label or "",
        partial=args.partial,
        folder=args.folder,
        offset=args.offset,
        limit=args.limit,
    )
    if not found.total:
        return nothing_found(call, "No note uses that. list_entities shows what is labelled; search_notes is looser.")
    under = headings_once()

    def render(item: entities.Use | Hit) -> str:
        if isinstance(item, Hit):
            heading = "■ Plain-text mentions (not labelled, so not necessarily uses)"
            line = f"- {title_of(item.page)} {markers(noteId=item.page.id, blockId=item.block_id)}\n  {item.snippet}"
        else:
            entity, label = item.entity, item.label
            heading = f"■ {entity.role}: {clip(entity.text, 200)} — {counted(entity.notes, 'note')}"
            line = f"- {title_of(label.page)} {markers(noteId=label.page_id, blockId=label.block_id)}"
        return under(heading, line)

    return paged(call, f"{counted(found.total, 'result')}. {found.remark}".rstrip(), found, "results", render)


def _notes_meeting(call: Call, args: FindNotesUsing) -> str:
    found = conditions.find_notes_meeting(
        call.actor,
        args.condition,
        text=args.text,
        entity_id=args.entity_id,
        role=args.label or "",
        partial=args.partial,
        within=args.within,
        folder=args.folder,
        offset=args.offset,
        limit=args.limit,
    )
    unread = ""
    if found.unread:
        examples = ", ".join(f'"{clip(value, 40)}"' for value in found.unread_examples)
        unread = f"\n{counted(found.unread, 'value')} not compared (text, or another kind of unit), such as {examples}."
    if found.unused_names:
        names = " or ".join(f'"{clip(name, 80)}"' for name in found.unused_names)
        where = " in that folder" if args.folder else ""
        return nothing_found(
            call, f"No label{where} is named {names}, so no note meets that. list_entities shows what is labelled."
        )
    if not found.notes.total:
        is_joined = args.text or args.entity_id or len(read_conditions(args.condition)) > 1
        looser = f" To look across steps: {call.again(within='note')}" if is_joined and args.within != "note" else ""
        return nothing_found(call, f"No note meets that. list_entities shows what is labelled.{looser}{unread}")

    def render(meeting: conditions.Meeting) -> str:
        values = some(map(_placed, meeting.labels), 6, "; ")
        return f"- {title_of(meeting.page)} {markers(noteId=meeting.page.id)} {values}"

    labels = some((f"{one.role}: {clip(one.key, 60)}" for one in found.entities), 8, "; ")
    using = f"\nThey use one of these labels: {labels}." if labels else ""
    return paged(
        call, f"{counted(found.notes.total, 'note')}, newest first.{using}{unread}", found.notes, "notes", render
    )


def _placed(label: Label) -> str:
    subject = f"{clip(label.subject, 60)} " if label.subject else ""
    step = "" if label.step is None else f"step {label.step + 1}, "
    return f"{step}{subject}{clip(label.text, 100)} {markers(blockId=label.block_id)}"


class ListEntities(Paged):
    label: Role | None = None
    min_notes: int = Field(1, ge=1)
    folder: str = Field("", description=FOLDER)
    limit: int = Field(100, ge=1, le=200)


@tool(Effect.READS)
def list_entities(call: Call, args: ListEntities) -> str:
    """List the materials, tools, outputs and conditions labelled across the notes, the most widely used first."""
    found = entities.list_entities(
        call.actor,
        role=args.label or "",
        min_notes=args.min_notes,
        folder=args.folder,
        offset=args.offset,
        limit=args.limit,
    )
    if not found.total:
        return nothing_found(call, "No labels match. A label is written [material:: Cu] or [tool:: ball mill].")

    def render(entity: entities.Entity) -> str:
        uses = f"{counted(entity.notes, 'note')}, {counted(entity.uses, 'use')}"
        return f"- {entity.role}: {clip(entity.text, 200)} — {uses} {markers(entityId=entity.id)}"

    return paged(call, f"{counted(found.total, 'entity', 'entities')}.", found, "entities", render)

"""Finding notes by what their labels name."""

from typing import Literal

from pydantic import Field

from knowledge.queries import entities
from knowledge.queries.search import Hit
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, paged, title_of
from mcpbridge.tools.graphium.searching import FOLDER, nothing_found

Role = Literal["material", "tool", "attribute", "output"]


class FindNotesUsing(Paged):
    text: str = Field("", description="A material, tool, output or condition. Give this or entityId.")
    entity_id: str = Field("", description="From list_entities.")
    label: Role | None = None
    partial: bool = Field(True, description="false: exact labels only, and no plain-text mentions.")
    folder: str = Field("", description=FOLDER)
    limit: int = Field(50, ge=1, le=200)


@tool(Effect.READS)
def find_notes_using(call: Call, args: FindNotesUsing) -> str:
    """Which notes used a material, tool or condition? Lists labelled uses by entity, then notes that only mention the
    text, marked as such."""
    if not args.text and not args.entity_id:
        raise Refusal("INVALID_ARGUMENT", 'Give text or entityId, as in {"text": "ball mill"}.')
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

    return paged(call, f"{counted(found.total, 'result')}.", found, "results", render)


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

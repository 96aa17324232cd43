"""Finding notes by what they used, and under which conditions."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from django.utils import timezone
from pydantic import Field

from knowledge.models import Label
from knowledge.queries import conditions, entities
from knowledge.queries.assistant_labels import label_origin
from knowledge.queries.listing import Listing, MoreThan
from knowledge.queries.read_conditions import MOST_LOOKED_INTO, ReadMeeting
from knowledge.queries.search import Hit
from knowledge.refusals import Refusal
from knowledge.text.conditions import read_conditions
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, paged, some, title_of
from mcpbridge.tools.graphium.searching import FOLDER, nothing_found

Role = Literal["material", "tool", "attribute", "output"]

_NOT_LABELLED = "Not looked at: values that have no label."
_NOT_READ = (
    "Not looked at: attached files and papers (search_notes covers them), pictures, code, struck text, archived notes,"
    ' values in words such as "overnight" or "room temperature", and units spelled out in other languages.'
)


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
    partial: bool = Field(True, description="false: exact labels only, and nothing read from the text.")
    folder: str = Field("", description=FOLDER)
    limit: int = Field(50, ge=1, le=200)


@tool(Effect.READS)
def find_notes_using(call: Call, args: FindNotesUsing) -> str:
    """Which notes used a material, tool or condition? Needs no labels: labelled uses come first, then what is read
    from the text, with its sentence."""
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
            if origin := label_origin(label.page, label.block_id, label):
                line += f" ({origin})"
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
    labelled, read = found.notes, found.read or Listing([], 0)
    remarks = "".join(f"\n{remark}" for remark in _remarks(found))
    if not labelled.total and not read.total:
        return nothing_found(
            call, f"{_why_none(call, args, found)}{remarks}\n{_NOT_READ if found.read else _NOT_LABELLED}"
        )
    total = labelled.total + read.total
    total = MoreThan(total - 1) if MoreThan in (type(labelled.total), type(read.total)) else total
    head = f"{counted(total, 'note')}, newest first."
    if read.total:
        how = f"{labelled.total} by their labels, then {read.total} read" if labelled.total else "read"
        head = f"{counted(total, 'note')}, newest first: {how} from the text."
    if labelled.total and found.entities:
        labels = some((f"{one.role}: {clip(one.key, 60)}" for one in found.entities), 8, "; ")
        head += f"\nThey use one of these labels: {labels}."
    under = headings_once()

    def render(meeting: conditions.Meeting | ReadMeeting) -> str:
        if isinstance(meeting, ReadMeeting):
            return under("■ Read from the text (not labelled, so check each sentence)", _read(meeting))
        values = some((_placed(label) for label in meeting.labels), 6, "; ")
        return f"- {title_of(meeting.page)} {markers(noteId=meeting.page.id)} {values}"

    notes: Listing[conditions.Meeting | ReadMeeting] = Listing([*labelled.items, *read.items], total, args.offset)
    return paged(call, head + remarks, notes, "notes", render)


def _remarks(found: conditions.Findings) -> Iterator[str]:
    if found.unread:
        examples = ", ".join(f'"{clip(value, 40)}"' for value in found.unread_examples)
        values = counted(found.unread, "value")
        yield f"{values} not compared (text, unclear, or another kind of unit), such as {examples}."
    if found.is_cut_short:
        yield f"Only the newest {MOST_LOOKED_INTO:,} notes with such a value were read. Narrow the condition."
    if found.is_upgrading:
        yield "Notes are still being read after an upgrade or a long edit, so some may be missing. Ask again soon."


def _why_none(call: Call, args: FindNotesUsing, found: conditions.Findings) -> str:
    opening = "No note meets that. list_entities shows what is labelled."
    if found.unused_names:
        names = " or ".join(f'"{clip(name, 80)}"' for name in found.unused_names)
        where = " in that folder" if args.folder else ""
        nor = " and no value read from the text meets it," if found.read else ""
        opening = f"No label{where} is named {names},{nor} so no note meets that. list_entities shows what is labelled."
    for one in read_conditions(args.condition) if found.read else ():
        if one.qualified_name:
            opening += (
                f' Every word of "{clip(one.qualified_name, 80)}" had to stand beside the value, and notes may word it'
                f' otherwise: ask for just "{one.measure}".'
            )
    if args.within != "note" and (len(read_conditions(args.condition)) > 1 or found.entities or args.within):
        opening += f" To look across steps: {call.again(within='note')}"
    return opening


def _placed(label: Label) -> str:
    subject = f"{clip(label.subject, 60)} " if label.subject else ""
    step = "" if label.step is None else f"step {label.step + 1}, "
    origin = label_origin(label.page, label.block_id, label)
    return f"{step}{subject}{clip(label.text, 100)}{f' ({origin})' if origin else ''} {markers(blockId=label.block_id)}"


def _read(meeting: ReadMeeting) -> str:
    page = meeting.page
    lines = [f"- {title_of(page)} {markers(noteId=page.id, date=timezone.localdate(page.date))}"]
    lines[0] += " (the words are elsewhere in the note)" * meeting.has_words_elsewhere
    for (sentence, block_id), values in groupby(meeting.values, lambda pair: (pair[0].sentence, pair[1])):
        lines.append(f'  {"; ".join(str(value) for value, _ in values)} — "{sentence}" {markers(blockId=block_id)}')
    return "\n".join(lines) + (f" … and {meeting.more} more" if meeting.more else "")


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
        return nothing_found(
            call,
            "No labels match. A label is written [material:: Cu] or [tool:: ball mill]. find_notes_using needs none.",
        )

    def render(entity: entities.Entity) -> str:
        uses = f"{counted(entity.notes, 'note')}, {counted(entity.uses, 'use')}"
        return f"- {entity.role}: {clip(entity.text, 200)} — {uses} {markers(entityId=entity.id)}"

    return paged(call, f"{counted(found.total, 'entity', 'entities')}.", found, "entities", render)

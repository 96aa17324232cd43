"""Finding notes: by words, by label, by folder and by open checklist item."""

from datetime import datetime, timedelta
from itertools import count
from typing import Literal

from django.conf import settings
from django.utils import timezone
from pydantic import Field

from knowledge.models import PageKind, Todo
from knowledge.queries import entities, pages
from knowledge.queries.listing import slice_of
from knowledge.queries.search import Filters, Hit, search_pages
from knowledge.refusals import Refusal
from knowledge.text.dates import read_date
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, moment, paged, title_of

Role = Literal["material", "tool", "attribute", "output"]
FOLDER = "Only this folder and its children."


class SearchNotes(Paged):
    query: str = Field(
        "", description='Words or a question; "quote" a phrase. Omit it to list by filter, newest first.'
    )
    limit: int = Field(10, ge=1, le=50)
    kind: Literal["note", "wiki", "topic", "answer", "claim", "insight"] | None = Field(
        None, description="wiki is every kind but note."
    )
    folder: str = Field("", description=FOLDER)
    tag: str = Field("", description="Includes nested tags.")
    since: str = Field("", description="First date, YYYY-MM-DD in the server's time zone, or an ISO time.")
    until: str = Field("", description="Last date, included.")


@tool(Effect.READS)
def search_notes(call: Call, args: SearchNotes) -> str:
    """Search the user's notes and knowledge pages, in English or Japanese. Start here. Each hit gives a snippet with
    the noteId and blockId to cite; read on with get_note or get_note_steps."""
    kinds = [kind for kind in PageKind if kind == args.kind or (args.kind == "wiki" and kind != PageKind.NOTE)]
    since, before = _bound("since", args.since), _bound("until", args.until)
    filters = Filters(kinds=kinds, folder=args.folder, tag=args.tag, since=since, before=before)
    if not args.query and filters == Filters(kinds=[]):
        raise Refusal(
            "INVALID_ARGUMENT", 'query is missing or empty. Give words, or a filter such as {"kind": "note"}.'
        )
    hits = search_pages(call.actor, args.query, filters, offset=args.offset, limit=args.limit)
    if not hits.total:
        return nothing_found(call, "No page matches. Try other words, or fewer filters.")
    head = f"{counted(hits.total, 'page')}, {'best' if args.query else 'newest'} first."
    if not args.offset and hits.items and not hits.items[0].has_every_word:
        head += " None has every word; these are partial matches."
    ranks = count(args.offset + 1)
    return paged(call, head, hits, "hits", lambda hit: f"{next(ranks)}. {_hit(hit)}")


def nothing_found(call: Call, message: str) -> str:
    """An empty vault is often the wrong one, so the reply says which it is."""
    if pages.live_pages(call.actor).exists():
        return message
    return f"The vault is empty (data folder: {settings.GRAPHIUM_ROOT}). `graphium import_notes PATH` brings notes in."


def _bound(name: str, text: str) -> datetime | None:
    if not text:
        return None
    bound = read_date(text, timezone.get_default_timezone())
    if not bound:
        raise Refusal("INVALID_ARGUMENT", f"{name} is not a clear date: {clip(text, 40)!r}. Write it as 2026-03-31.")
    if name == "until":
        bound += timedelta(seconds=1) if ":" in text else timedelta(days=1)
    return bound


def _hit(hit: Hit) -> str:
    page = hit.page
    facts = [page.kind, *([] if hit.score is None else [f"score {hit.score:.2f}"])]
    facts += [] if hit.has_every_word else ["partial match"]
    place = markers(blockId=hit.block_id, path=clip(page.path, 200), date=timezone.localdate(page.date))
    return f"{title_of(page)}\n   noteId: {page.id}  ({', '.join(facts)})  {place}\n   {hit.snippet}".rstrip()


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


@tool(Effect.READS)
def list_folders(call: Call, args: Paged) -> str:
    """List the folders of notes with their counts."""
    folders = pages.list_folders(call.actor)
    if not folders:
        return nothing_found(call, "There are no notes.")
    top, *below = folders
    head = f"{counted(top.notes_below, 'note')}, {top.notes} of them in no folder. {counted(len(below), 'folder')}."
    if not below:
        return head

    def render(folder: pages.FolderCount) -> str:
        deeper = f" ({folder.notes_below} with subfolders)" if folder.notes_below != folder.notes else ""
        return f"- {folder.path} — {counted(folder.notes, 'note')}{deeper}"

    return paged(call, head, slice_of(below, args.offset, 500), "folders", render)


class ListTodos(Paged):
    folder: str = Field("", description=FOLDER)
    note_id: str = ""
    include_done: bool = False
    limit: int = Field(200, ge=1)


@tool(Effect.READS)
def list_todos(call: Call, args: ListTodos) -> str:
    """List unchecked checklist items, newest note first. Dates in their text are yours to read. They cannot be ticked
    from here."""
    todos = pages.list_todos(
        call.actor,
        folder=args.folder,
        note_id=args.note_id,
        include_done=args.include_done,
        offset=args.offset,
        limit=min(args.limit, 500),
    )
    if not todos.total:
        return nothing_found(call, f"No {'' if args.include_done else 'open '}checklist items.")
    under = headings_once()

    def render(todo: Todo) -> str:
        links = "".join(f" <{clip(url, 300)}>" for url in todo.urls[:5])
        line = f"- [{'x' if todo.done else ' '}] {clip(todo.text, 600)}{links}  {markers(blockId=todo.block_id)}"
        page = todo.page
        return under(
            f"■ {title_of(page)} {markers(noteId=page.id, path=clip(page.path, 200), date=moment(page.date))}", line
        )

    return paged(call, f"{counted(todos.total, 'item')}.", todos, "items", render)

"""Finding notes: by search and by folder."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from typing import Literal

from django.conf import settings
from django.utils import timezone
from pydantic import Field

from knowledge.models import PageKind, Property
from knowledge.queries import pages
from knowledge.queries.listing import slice_of
from knowledge.queries.literal_search import LiteralHit, search_literally
from knowledge.queries.marked_search import search_with_marks
from knowledge.queries.materials import best_files
from knowledge.queries.search import Filters, Hit
from knowledge.refusals import Refusal
from knowledge.search.fusion import embedding_once
from knowledge.text.dates import read_date
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.hits import file_hit, page_hit
from mcpbridge.hits import how_found as how_found
from mcpbridge.marks import mark_line
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import MATERIAL_NOTICE, as_json, counted, markers, paged, reply_bytes, size, title_of

FOLDER = "Only this folder and its children."

_MARKS_OF_A_HIT = 3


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
    changed_since: str = Field("", description="Last edited on or after this date or time.")
    fields: dict[str, str | int | float | bool] = Field(
        {}, max_length=10, description='Front matter, as in {"status": "done"}; "" is any value.'
    )
    literal: bool = Field(False, description="Match the exact characters, in any case, and give the matching lines.")


@tool(Effect.READS)
def search_notes(call: Call, args: SearchNotes) -> str:
    """Search the user's notes, knowledge pages and files by words and meaning. Start here. Each hit gives a snippet
    with the noteId and blockId to cite; read on with get_note or get_note_steps."""
    filters = Filters(
        kinds=[kind for kind in PageKind if kind == args.kind or (args.kind == "wiki" and kind != PageKind.NOTE)],
        folder=args.folder,
        tag=args.tag,
        since=moment_of("since", args.since),
        before=moment_of("until", args.until),
        properties=[Property.key_for(name, _as_written(value)) for name, value in args.fields.items()],
        changed_since=moment_of("changedSince", args.changed_since),
    )
    if not args.query and filters == Filters(kinds=[], properties=[]):
        raise Refusal(
            "INVALID_ARGUMENT", 'query is missing or empty. Give words, or a filter such as {"kind": "note"}.'
        )
    if args.literal and args.query:
        return _literal_matches(call, args, filters)
    with embedding_once():
        hits, marks = search_with_marks(call.actor, args.query, filters, offset=args.offset, limit=args.limit)
        # The other filters say nothing about a file.
        with_files = args.query and not args.offset and filters == Filters(kinds=[], properties=[], folder=args.folder)
        files = _files(call, args) if with_files else ""
    remark = f"\n{hits.remark}" if hits.remark else ""
    if not hits.total and files:
        return f"No page matches.{remark}\n{MATERIAL_NOTICE}\n{files}"
    if not hits.total:
        if args.query and (args.since or args.until):
            remark += "\nsince and until go by a note's date. A diary has one, whatever the dates of its entries."
        return nothing_found(call, "No page matches. Try other words, or fewer filters.") + remark
    order = "best" if args.query else "last changed" if args.changed_since else "newest"
    head = f"{counted(hits.total, 'page')}, {order} first."
    if not args.offset and hits.items and not any(hit.has_every_word or hit.has_words_apart for hit in hits.items):
        head += " None has every word; these are partial matches."
    ranks = count(args.offset + 1)

    def render(hit: Hit) -> str:
        lines = [f"{next(ranks)}. {page_hit(hit, with_change=bool(args.changed_since))}"]
        lines += ["written by an assistant"] if hit.page.author.get("kind", "person") != "person" else []
        shown = {"", hit.block_id, *(place.block_id for place in hit.places)}
        near = [mark for mark in marks[hit.page.id] if mark.block_id in shown][:_MARKS_OF_A_HIT]
        more = len(marks[hit.page.id]) - len(near)
        lines += [*map(mark_line, near), *([f"{counted(more, 'more doubt')} on this page"] if more else [])]
        return "\n   ".join(lines)

    return paged(call, head + remark, hits, "hits", render, after=files)


def _as_written(value: str | float | bool) -> str:
    return value if isinstance(value, str) else as_json(value)


def _files(call: Call, args: SearchNotes) -> str:
    found = best_files(call.actor, args.query, folder=args.folder)
    if not found.items:
        return ""
    more = f"; search_media lists all {found.total}" if found.total > len(found.items) else ""
    lines = [f"■ In files (get_source_text reads on{more})"]
    for hit in found.items:
        lines.append(f"- {file_hit(replace(hit, used_in=[]))}")
        if size("\n".join(lines)) > reply_bytes() // 4:
            break
    return "\n".join(lines)


def _literal_matches(call: Call, args: SearchNotes, filters: Filters) -> str:
    hits = search_literally(call.actor, args.query, filters, offset=args.offset, limit=args.limit)
    if not hits.total:
        return nothing_found(call, "No page has exactly that text. Without literal, the search goes by words.")
    ranks = count(args.offset + 1)

    def render(hit: LiteralHit) -> str:
        page, more = hit.page, hit.line_count - len(hit.lines)
        place = markers(path=page.path, date=timezone.localdate(page.date))
        lines = [f"{next(ranks)}. {title_of(page)}", f"noteId: {page.id}  ({page.kind})  {place}"]
        lines += [f"L{line.number}: {line.text}  {markers(blockId=line.block_id)}" for line in hit.lines]
        lines += [f"… and {counted(more, 'more line')}"] if more else [] if hit.lines else ["Only its name matches."]
        return "\n   ".join(lines)

    return paged(call, f"{counted(hits.total, 'page')}, by path.", hits, "hits", render)


def nothing_found(call: Call, message: str) -> str:
    """An empty vault is often the wrong one, so the reply says which it is."""
    if pages.live_pages(call.actor).exists():
        return message
    return f"The vault is empty (data folder: {settings.GRAPHIUM_ROOT}). `graphium import_notes PATH` brings notes in."


def moment_of(name: str, text: str) -> datetime | None:
    if not text:
        return None
    bound = read_date(text, timezone.get_default_timezone())
    if not bound:
        raise Refusal("INVALID_ARGUMENT", f"{name} is not a clear date: {clip(text, 40)!r}. Write it as 2026-03-31.")
    if name == "until":
        bound += timedelta(seconds=1) if ":" in text else timedelta(days=1)
    return bound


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

"""Finding notes: by search and by folder."""

from datetime import datetime, timedelta
from itertools import count
from typing import Literal

from django.conf import settings
from django.utils import timezone
from pydantic import Field

from knowledge.models import PageKind
from knowledge.queries import pages
from knowledge.queries.listing import slice_of
from knowledge.queries.literal_search import LiteralHit, search_literally
from knowledge.queries.search import Filters, Hit, search_pages
from knowledge.refusals import Refusal
from knowledge.search.ranking import Match
from knowledge.text.dates import read_date
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, markers, paged, title_of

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
    literal: bool = Field(False, description="Match the exact characters, in any case, and give the matching lines.")


@tool(Effect.READS)
def search_notes(call: Call, args: SearchNotes) -> str:
    """Search the user's notes and knowledge pages by words and meaning. Start here. Each hit gives a snippet with
    the noteId and blockId to cite; read on with get_note or get_note_steps."""
    kinds = [kind for kind in PageKind if kind == args.kind or (args.kind == "wiki" and kind != PageKind.NOTE)]
    since, before = _bound("since", args.since), _bound("until", args.until)
    filters = Filters(kinds=kinds, folder=args.folder, tag=args.tag, since=since, before=before)
    if not args.query and filters == Filters(kinds=[]):
        raise Refusal(
            "INVALID_ARGUMENT", 'query is missing or empty. Give words, or a filter such as {"kind": "note"}.'
        )
    if args.literal and args.query:
        return _literal_matches(call, args, filters)
    hits = search_pages(call.actor, args.query, filters, offset=args.offset, limit=args.limit)
    remark = f"\n{hits.remark}" if hits.remark else ""
    if not hits.total:
        return nothing_found(call, "No page matches. Try other words, or fewer filters.") + remark
    head = f"{counted(hits.total, 'page')}, {'best' if args.query else 'newest'} first."
    if not args.offset and hits.items and not hits.items[0].has_every_word:
        head += " None has every word; these are partial matches."
    ranks = count(args.offset + 1)
    return paged(call, head + remark, hits, "hits", lambda hit: f"{next(ranks)}. {_hit(hit)}")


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


def _bound(name: str, text: str) -> datetime | None:
    if not text:
        return None
    bound = read_date(text, timezone.get_default_timezone())
    if not bound:
        raise Refusal("INVALID_ARGUMENT", f"{name} is not a clear date: {clip(text, 40)!r}. Write it as 2026-03-31.")
    if name == "until":
        bound += timedelta(seconds=1) if ":" in text else timedelta(days=1)
    return bound


def how_found(hit: Hit | Match) -> list[str]:
    return ["by meaning only"] if hit.is_by_meaning else [] if hit.has_every_word else ["partial match"]


def _hit(hit: Hit) -> str:
    page = hit.page
    facts = [page.kind, *([] if hit.score is None else [f"score {hit.score:.2f}"])]
    facts += how_found(hit)
    place = markers(blockId=hit.block_id, path=clip(page.path, 200), date=timezone.localdate(page.date))
    return f"{title_of(page)}\n   noteId: {page.id}  ({', '.join(facts)})  {place}\n   {hit.snippet}".rstrip()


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

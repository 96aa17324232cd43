"""Reading sources, searching inside files, and tracing where things came from."""

from itertools import count
from typing import Literal

from django.utils import timezone
from pydantic import Field

from knowledge.jobs.in_process import await_files
from knowledge.queries import lineage, materials, prov
from knowledge.queries.listing import slice_of
from knowledge.queries.pages import get_page
from knowledge.queries.source_text import SourceText, readable_text
from knowledge.queries.sources import get_source
from knowledge.refusals import Refusal
from knowledge.text import windows
from knowledge.text.folding import clip, one_line
from mcpbridge.arguments import Arguments, Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import (
    as_json,
    counted,
    headings_once,
    markers,
    named,
    paged,
    quoted,
    quoted_prefix,
    reply_bytes,
    size,
    some,
)
from mcpbridge.tools.graphium.searching import how_found

MediaType = Literal["pdf", "document", "image", "video", "audio", "data", "url", "memo", "other"]
_SECONDS_FOR_WAITING_FILES = 15


class GetSourceText(Paged):
    source_id: str = Field(description="pdf:…, document:…, url:… or a noteId.")
    window: int = Field(0, ge=0, description="Counted from 0.")
    page: int | None = Field(None, ge=1, description="A PDF's physical page, not the printed one. Wins over window.")
    window_chars: int = windows.DEFAULT_SIZE
    snapshot: bool = Field(False, description="Read a web page's saved copy instead of fetching it.")


@tool(Effect.READS, reaches_network=True)
def get_source_text(call: Call, args: GetSourceText) -> str:
    """Read a source itself: a PDF, Word or text file, a registered web page or a note, in windows that overlap by 400
    characters."""
    source = get_source(call.actor, args.source_id)
    text = readable_text(call.actor, source, snapshot=args.snapshot)
    cut = windows.Windows(text.length, max(args.window_chars, windows.SMALLEST_SIZE))
    number = _chosen_window(args, text, cut)
    window_start, window_end = cut.span(number)
    if args.offset > window_end - window_start:
        raise Refusal(
            "OUT_OF_RANGE", f"offset counts within the window, which has {window_end - window_start} characters."
        )
    start = window_start + args.offset
    totals = [counted(text.length, "character"), counted(cut.count, "window")]
    lines = [f"# {named(source)}", ", ".join(totals + ([counted(text.page_count, "page")] if text.page_count else []))]
    lines += filter(None, [clip(text.remark, 600)])
    if args.page and not text.page_count:
        lines.append("This source has no pages, so page was ignored.")
    room = reply_bytes() * 7 // 8 - size("\n".join(lines)) - 800
    if args.page and text.page_count and not args.offset:
        page_start = text.places[args.page - 1].start
        # A window too large for one reply must still show the page that was asked for.
        if size(text.read(start, min(window_end, page_start + windows.OVERLAP, start + room + 1))) > room:
            start = page_start
    shown = quoted_prefix(text.read(start, min(window_end, start + room)), room)
    end = start + len(shown)
    lines += [
        f"Window {number} (of 0-{cut.count - 1}), characters {start}-{end}.{_places(text, start, end)}",
        quoted(shown),
    ]
    if end < window_end:
        lines.append(f"The window goes on. Next: {call.again(window=number, page=None, offset=end - window_start)}")
    elif number + 1 < cut.count:
        lines.append(f"Next: {call.again(window=number + 1, page=None, offset=None)}")
    else:
        lines.append("That is the end.")
    return "\n".join(lines)


def _chosen_window(args: GetSourceText, text: SourceText, cut: windows.Windows) -> int:
    if args.page and text.page_count:
        if args.page <= text.page_count:
            return cut.last_holding(text.places[args.page - 1].start)
        printed = [place.page for place in text.places if place.label == str(args.page)]
        hint = f" The page printed as {args.page} is page {printed[0]}." if printed else ""
        raise Refusal("OUT_OF_RANGE", f"page is the physical page, 1-{text.page_count}.{hint}")
    if args.window >= cut.count:
        raise Refusal("OUT_OF_RANGE", f"window is 0-{cut.count - 1} for this source.")
    return args.window


def _places(text: SourceText, start: int, end: int) -> str:
    places = text.places_in(start, end)
    if not places:
        return ""
    most = reply_bytes() // 1600
    starts = (
        f'{place} begins "{clip(text.read(place.start, place.start + 60), 24)}"' for place in places[1 : most + 1]
    )
    pages = f" It covers pages {places[0].page}-{places[-1].page}." if text.page_count else ""
    return f"{pages} It starts in {'; '.join([str(places[0]), *starts])}{'; …' if places[most + 1 :] else ''}"


class SearchMedia(Paged):
    query: str
    type: MediaType | None = None
    limit: int = Field(20, ge=1, le=100)


@tool(Effect.READS)
def search_media(call: Call, args: SearchMedia) -> str:
    """Search the names and the full text of files and saved web pages. Each hit gives its id and the page or window to
    read with get_source_text."""
    await_files(call.actor.vault_id, _SECONDS_FOR_WAITING_FILES)
    hits = materials.search_materials(
        call.actor, args.query, media_type=args.type or "", offset=args.offset, limit=args.limit
    )
    unread = materials.unread_count(call.actor)
    remark = (
        f" The text of {counted(unread, 'material')} has not been read yet; only names were searched there."
        if unread
        else ""
    )
    remark += f"\n{hits.remark}" if hits.remark else ""
    if not hits.total:
        return f"No material matches.{remark}" + (
            " Memos are notes here: use search_notes." if args.type == "memo" else ""
        )
    ranks = count(args.offset + 1)
    head = f"{counted(hits.total, 'material')}, best first.{remark}"
    return paged(call, head, hits, "hits", lambda hit: f"{next(ranks)}. {_hit(hit)}")


def _hit(hit: materials.MaterialHit) -> str:
    material = hit.material
    facts = [
        material.type,
        f"added {timezone.localdate(material.created_at)}",
        *how_found(hit.match),
    ]
    lines = [f"{named(material)} ({', '.join(facts)})"]
    if hit.places:
        best, *others = hit.places
        window = windows.Windows(material.extraction.characters).last_holding(best.start)
        also = f" (also on {some((f'page {place.page}' for place in others), 5)})" if others and best.page else ""
        lines.append(f"{best if best.page else f'window {window}'}{also}: {hit.snippet}")
    elif hasattr(material, "extraction") and material.extraction.cause:
        lines.append(f"No text: {material.extraction.cause}")
    if hit.used_in:
        lines.append(f"used in: {some(map(named, hit.used_in), 5, '; ')}")
    return "\n   ".join(lines)


class TraceLineage(Paged):
    note_id: str = Field(description="A note or page, or pdf:…, document:…, url:….")
    direction: Literal["upstream", "downstream", "both"] = "both"
    depth: int = Field(2, ge=1, le=5)


@tool(Effect.READS)
def trace_lineage(call: Call, args: TraceLineage) -> str:
    """Where did this come from, and what was made from it? Follows recorded derivations, citations and embedded files.
    Plain mentions are listed apart."""
    start = get_source(call.actor, args.note_id)
    head = [f"# Lineage of {named(start)}"]
    lines: list[tuple[str, lineage.Edge]] = []
    sections: tuple[tuple[lineage.Direction, str], ...] = (
        ("upstream", "■ Upstream: what it came from"),
        ("downstream", "■ Downstream: what was made from it"),
    )
    for direction, heading in sections:
        if args.direction in (direction, "both"):
            tree = lineage.trace(call.actor, start, direction, args.depth)
            lines += [(heading, edge) for edge in tree.edges]
            head += [] if tree.edges else [f"Nothing {direction} is recorded."]
            head += [
                f"The {direction} tree stops at {lineage.MOST_EDGES} links; trace from one of its pages."
            ] * tree.is_cut
    lines += [("■ Mentions: plain links, not lineage", edge) for edge in lineage.mentions(call.actor, start)]
    if not lines:
        return "\n".join(head)
    once = headings_once()
    return paged(
        call, "\n".join(head), slice_of(lines, args.offset, 500), "links", lambda line: once(line[0], _edge(line[1]))
    )


def _edge(edge: lineage.Edge) -> str:
    link = edge.link
    far = f"{edge.far.kind} {named(edge.far)}" if edge.far else f"{clip(link.target, 200)} (not in the vault)"
    block = f" at {markers(blockId=link.block_id)}" if link.block_id else ""
    relation = one_line(link.type.replace("_", " "))
    said = f"[{relation}]{block} {far}" if edge.direction == "upstream" else f"{far} [{relation}]{block}"
    return f"{'  ' * (edge.depth - 1)}- {said}{' (followed elsewhere in this tree)' if edge.is_repeat else ''}"


class ExportProv(Arguments):
    note_id: str
    include_body: bool = True
    scope: Literal["note", "plan"] | None = Field(None, description="Accepted; there are no plan notes.")
    include_chats: bool = Field(False, description="Accepted; no chats are stored.")


@tool(Effect.READS, answers_json=True)
def export_prov(call: Call, args: ExportProv) -> str:
    """Export a note's recorded provenance as W3C PROV-JSONLD: its steps, what they used and made, conditions,
    derivations and who wrote it."""
    document = prov.export_prov(call.actor, get_page(call.actor, args.note_id), include_body=args.include_body)
    return as_json(document)

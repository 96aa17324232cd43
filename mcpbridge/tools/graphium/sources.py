"""Reading sources, searching inside files, and tracing where things came from."""

import re
from itertools import count
from typing import Literal

from pydantic import Field

from knowledge.jobs.in_process import await_files
from knowledge.queries import lineage, materials, prov
from knowledge.queries.listing import slice_of
from knowledge.queries.pages import get_page
from knowledge.queries.source_text import Place, SourceText, readable_text
from knowledge.queries.sources import get_source
from knowledge.refusals import Refusal
from knowledge.text import windows
from knowledge.text.folding import clip, one_line
from mcpbridge.arguments import Arguments, Paged
from mcpbridge.balancing import part_length
from mcpbridge.hits import file_hit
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
)

MediaType = Literal["pdf", "document", "image", "video", "audio", "data", "url", "reference", "memo", "other"]
_SECONDS_FOR_WAITING_FILES = 15
_PAGE_LINE_BYTES = 400


class GetSourceText(Paged):
    source_id: str = Field(description="pdf:…, document:…, url:… or a noteId.")
    window: int = Field(0, ge=0, description="Counted from 0.")
    page: int | None = Field(None, ge=1, description="Gives this whole PDF page (physical, not printed).")
    window_chars: int = windows.DEFAULT_SIZE
    snapshot: bool = Field(False, description="A web page's saved copy, not a fresh one.")


@tool(Effect.READS, reaches_network=True)
def get_source_text(call: Call, args: GetSourceText) -> str:
    """Read a PDF, Word or text file, a registered web page or a note, by page or in overlapping windows."""
    source = get_source(call.actor, args.source_id)
    text = readable_text(call.actor, source, snapshot=args.snapshot)
    cut = windows.Windows(text.length, max(args.window_chars, windows.SMALLEST_SIZE))
    totals = [counted(text.length, "character"), counted(cut.count, "window")]
    lines = [f"# {named(source)}", ", ".join(totals + ([counted(text.page_count, "page")] if text.page_count else []))]
    lines += filter(None, [clip(text.remark, 600)])
    if args.page and not text.page_count:
        lines.append("This source has no pages, so page was ignored.")
    room = reply_bytes() - size("\n".join(lines)) - 800
    if args.page and text.page_count:
        lines += _page_lines(call, text, cut, args.page, args.offset, room - _PAGE_LINE_BYTES)
    else:
        # An eighth of the reply is kept for saying where pages or blocks begin.
        lines += _window_lines(call, text, cut, args.window, args.offset, room - reply_bytes() // 8)
    return "\n".join(lines)


def _page_lines(call: Call, text: SourceText, cut: windows.Windows, page: int, offset: int, room: int) -> list[str]:
    if page > text.page_count:
        printed = [place.page for place in text.places if place.label == str(page)]
        hint = f" The page printed as {page} is page {printed[0]}." if printed else ""
        raise Refusal("OUT_OF_RANGE", f"page is the physical page, 1-{text.page_count}.{hint}")
    place = text.places[page - 1]
    page_end = text.places[page].start if page < text.page_count else text.length
    shown = _part(text, "page", place.start, page_end, offset, room)
    start, end = place.start + offset, place.start + offset + len(shown)
    is_whole = (start, end) == (place.start, page_end)
    said = f"{'All' if is_whole else 'Part'} of page {page}, characters {start}-{end}"
    if is_whole and not shown.strip():
        said += ". No text was found on this page."
    else:
        said += f"; {_beginning(text, place, page_end)} in window {cut.last_holding(place.start)}."
    if end < page_end:
        onward = f"The page goes on to character {page_end}. Next: {call.again(offset=end - place.start)}"
    elif page < text.page_count:
        onward = f"Next: {call.again(page=page + 1, offset=None)}"
    else:
        onward = "That is the end."
    return [said, quoted(shown), onward]


def _window_lines(call: Call, text: SourceText, cut: windows.Windows, number: int, offset: int, room: int) -> list[str]:
    if number >= cut.count:
        raise Refusal("OUT_OF_RANGE", f"window is 0-{cut.count - 1} for this source.")
    window_start, window_end = cut.span(number)
    shown = _part(text, "window", window_start, window_end, offset, room)
    start, end = window_start + offset, window_start + offset + len(shown)
    if end < window_end:
        onward = f"The window goes on. Next: {call.again(window=number, page=None, offset=end - window_start)}"
    elif number + 1 < cut.count:
        onward = f"Next: {call.again(window=number + 1, page=None, offset=None)}"
    else:
        onward = "That is the end."
    said = f"Window {number} (of 0-{cut.count - 1}), characters {start}-{end}.{_places(text, start, end)}"
    return [said, quoted(shown), onward]


def _part(text: SourceText, noun: str, start: int, end: int, offset: int, room: int) -> str:
    """What one reply shows of the page or window from `start` to `end`, beginning `offset` characters into it."""
    if offset > end - start:
        raise Refusal("OUT_OF_RANGE", f"offset counts within the {noun}, which has {end - start} characters.")
    start += offset
    fitting = quoted_prefix(text.read(start, min(end, start + room)), room)
    return fitting[: part_length(fitting, end - start)]


def _beginning(text: SourceText, place: Place, end: int) -> str:
    return f'{place} begins "{clip(text.read(place.start, min(end, place.start + 60)), 24)}"'


def _places(text: SourceText, start: int, end: int) -> str:
    places = text.places_in(start, end)
    if not places:
        return ""
    most = reply_bytes() // 1600
    starts = (_beginning(text, place, text.length) for place in places[1 : most + 1])
    pages = f" It covers pages {places[0].page}-{places[-1].page}." if text.page_count else ""
    return f"{pages} It starts in {'; '.join([str(places[0]), *starts])}{'; …' if places[most + 1 :] else ''}"


class SearchMedia(Paged):
    query: str = ""
    type: Literal[MediaType, "conversation"] | None = None
    author: str = Field("", description="A family name.")
    year: str = Field("", description="2020, or 2018-2021.")
    limit: int = Field(20, ge=1, le=100)


@tool(Effect.READS)
def search_media(call: Call, args: SearchMedia) -> str:
    """Search the names and full text of files, references and saved web pages. Each hit gives its id and the page or
    window to read with get_source_text."""
    if not (args.query or args.author or args.year):
        raise Refusal("INVALID_ARGUMENT", "query is missing or empty. Give words, an author or a year.")
    await_files(call.actor.vault_id, _SECONDS_FOR_WAITING_FILES)
    hits = materials.search_materials(
        call.actor,
        args.query,
        media_type=args.type or "",
        author=args.author,
        years=_years(args.year),
        offset=args.offset,
        limit=args.limit,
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
    return paged(call, head, hits, "hits", lambda hit: f"{next(ranks)}. {file_hit(hit)}")


def _years(written: str) -> range:
    if not written:
        return range(0)
    if (
        not (found := re.fullmatch(r"([12]\d{3})(?: *[-–] *([12]\d{3}))?", written.strip()))
        or (found[2] or "9") < found[1]
    ):
        raise Refusal("INVALID_ARGUMENT", "year is one year, such as 2020, or a range, such as 2018-2021.")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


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
    scope: Literal["note", "plan"] | None = Field(None, description="plan adds the notes that are part_of this one.")
    include_chats: bool = Field(False, description="Add imported chats about it.")


@tool(Effect.READS, answers_json=True)
def export_prov(call: Call, args: ExportProv) -> str:
    """Export a note's recorded provenance as W3C PROV-JSONLD: its steps, what they used and made, conditions,
    derivations and who wrote it."""
    document = prov.export_prov(
        call.actor,
        get_page(call.actor, args.note_id),
        include_body=args.include_body,
        as_plan=args.scope == "plan",
        include_chats=args.include_chats,
    )
    return as_json(document)

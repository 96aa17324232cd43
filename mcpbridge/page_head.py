"""What a reply says about a page before its text."""

from collections.abc import Iterator

from knowledge.actor import Actor, describe_writer
from knowledge.models import LinkType, Page, PageKind
from knowledge.queries.addresses import address_of
from knowledge.queries.assistant_labels import describe_assistant_labels
from knowledge.queries.claims import describe_claim_or_insight
from knowledge.queries.knowledge import MAINTAINED, Reference, references_of
from knowledge.queries.links import ResolvedLink, links_from, links_to
from knowledge.queries.pages import extent_of
from knowledge.queries.source_check import located_passages
from knowledge.queries.standing import marks_of
from knowledge.text.folding import clip
from mcpbridge.marks import mark_line
from mcpbridge.replies import counted, moment, named, reply_bytes, size, some, title_of

_MARKS_SHOWN = 6
_LINKS_SHOWN = 8
_MOST_LINES = 60


def page_head(actor: Actor, page: Page, *, brief: bool) -> str:
    lines = [f"# {title_of(page)}", f"noteId: {page.id}  ({page.kind})"]
    lines += [f"topicId: {page.id}"] if page.kind in MAINTAINED else []
    room = reply_bytes() // 3
    for line in () if brief else _facts(actor, page):
        room -= size(line)
        if room < 0 or len(lines) > _MOST_LINES:
            return "\n".join([*lines, "… trace_lineage lists all of its sources and links."])
        lines.append(line)
    return "\n".join(lines)


def _facts(actor: Actor, page: Page) -> Iterator[str]:
    if page.path:
        yield f"path: {clip(page.path, 300)}"
    yield f"link for the user: {address_of(page)} (?block=<blockId> opens a block)"
    yield f"date: {moment(page.date)}  modified: {moment(page.updated_at)}"
    author, editor = describe_writer(page.author), describe_writer(page.editor)
    yield f"written by: {author}" + ("" if editor == author else f"; last changed by: {editor}")
    extent = extent_of(actor, page)
    if page.kind != PageKind.NOTE:
        yield from _knowledge_facts(actor, page)
    elif extent.steps:
        yield f"{counted(extent.steps, 'step')}: get_note_steps lists them."
    yield from describe_assistant_labels(page)
    outgoing = links_from(actor, [page]) if extent.has_links else []
    incoming = links_to(actor, [page]) if extent.may_be_linked else []
    # A knowledge page's sources have been listed as its references.
    origins = outgoing if page.kind == PageKind.NOTE else []
    for heading, types, links in (
        ("derived from", [LinkType.DERIVED_FROM], origins),
        ("cites", [LinkType.CITES], origins),
        ("contradicts", [LinkType.CONTRADICTS], outgoing),
        ("links to", [LinkType.MENTIONS, LinkType.EMBEDS], outgoing),
        ("source of", [LinkType.DERIVED_FROM, LinkType.CITES], incoming),
        ("linked from", [LinkType.MENTIONS, LinkType.EMBEDS], incoming),
    ):
        ends = {_far_end(link, is_incoming=links is incoming): None for link in links if link.link.type in types}
        if ends:
            yield f"{heading}: {some(ends, _LINKS_SHOWN, '; ')}"


def _knowledge_facts(actor: Actor, page: Page) -> Iterator[str]:
    marks = marks_of(actor, [page])[page.id]
    yield from map(mark_line, marks[:_MARKS_SHOWN])
    if more := marks[_MARKS_SHOWN:]:
        yield "⚠ Also doubted: " + some(dict.fromkeys(f"{mark.block_id} ({mark.standing})" for mark in more), 60)
    if persons := [span.id for span in page.spans if span.by_person]:
        yield f"A person wrote these blocks; a rewrite must keep them word for word: {some(persons, 40)}"
    references = references_of(actor, page)
    yield from (clip(f"{name}: {value}", 600) for name, value in describe_claim_or_insight(page, references, actor))
    yield "References (generated, not part of the text):" if references else "References: none"
    yield from (f"- {_reference(reference)}" for reference in references)
    for passage, source, place in located_passages(actor, page):
        yield f'passage "{clip(passage, 80)}": {place or "NOT FOUND"} in {named(source)}'


def _reference(reference: Reference) -> str:
    if reference.source is None:
        return f"{reference.title} ({clip(reference.id, 200)}; not in the vault)".lstrip()
    return named(reference.source) + (" (changed since this page was written)" if reference.has_changed else "")


def _far_end(found: ResolvedLink, *, is_incoming: bool) -> str:
    end = found.link.page if is_incoming else found.target
    return named(end) if end else f"{clip(found.link.target, 80)} (not in the vault)"

"""One of the app's documents as a page of ours."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.text.block_ids import BlockSpan, assign_ids
from knowledge.text.folding import clip, one_line
from knowledge.text.graphium_app.authorship import persons_blocks, was_last_edited_by_person
from knowledge.text.graphium_app.blocks import Markdown, PageWriter
from knowledge.text.graphium_app.catalogue import Catalogue
from knowledge.text.graphium_app.inline import escaped, plain_text, read_runs
from knowledge.text.graphium_app.links import Links, is_lineage
from knowledge.text.graphium_app.older_shapes import AppPage, every_block, id_of, read_page
from knowledge.text.graphium_app.older_shapes import block_id_for as block_id_for
from knowledge.text.graphium_app.values import Json, as_json, compact, mapping, mappings, text, texts
from knowledge.text.link_keys import url_in
from knowledge.text.notes import ParsedNote, parse_note

_KINDS = {"": "note", "topic": "topic", "answer": "answer", "claim": "claim", "concept": "claim", "atom": "insight"}
_NEAREST_KINDS = {"synthesis": "insight"}
_CITING_KINDS = ("topic", "answer")
_SOURCE_LISTS = ("derivedFromNotes", "derivedFromClaims", "derivedFromConcepts")
_ORIGIN_FILES = ("sourcePdfFileId", "sourceDocumentFileId", "sourceTextFileId")
_KEPT_IN_FRONT_MATTER = ("sourceTitle", "forkedFrom", "templateFrom")
_REFERENCE_HEADINGS = ("References", "Source Claims")
_CITATION = re.compile(r"\[\[source:([^\]|]+)(?:\|\?(?=\|))?")
_PASSAGE = re.compile(r"(\[\[source:[^\]|]+)\|[^\n]{0,4000}?\]\](?!\])")


@dataclass(frozen=True)
class Converted:
    """`spans` has one entry for each block of the body. Its id is blank where no block of the app's gave it."""

    body: str
    parsed: ParsedNote
    spans: list[BlockSpan]
    sources: list[str]
    related: list[str]
    """What a knowledge page links to without naming it in its text."""
    kept: Counter[str]


def kind_of(wiki_kind: str) -> str:
    return _KINDS.get(wiki_kind) or _NEAREST_KINDS.get(wiki_kind, "topic")


def convert(content: Json, wiki_kind: str, catalogue: Catalogue, member_claims: Sequence[str] = ()) -> Converted:
    kind, meta, kept = kind_of(wiki_kind), mapping(content.get("wikiMeta")), Counter[str]()
    if wiki_kind not in _KINDS:
        kept[f"{clip(wiki_kind, 40)} page (now {'an' if kind == 'insight' else 'a'} {kind})"] += 1
    pages = [read_page(page, content.get("version")) for page in mappings(content.get("pages"))]
    blocks = [block for page in pages for block in every_block(page.blocks)]
    persons = set(map(id_of, blocks)) if kind == "note" else persons_blocks(content, blocks)
    master = text(meta.get("topicMarkdown")) if kind in _CITING_KINDS else ""
    named = [one for name in _SOURCE_LISTS for one in texts(meta.get(name))]
    named += [f"chat:{one.removeprefix('chat:')}" for one in texts(meta.get("derivedFromChats"))]
    named += member_claims if kind == "topic" and not master else ()
    sources = list(dict.fromkeys(map(catalogue.source_id, named)))
    links = Links((link for page in pages for link in page.links), catalogue)
    if kind != "note" and pages:
        _drop_listed_sources(pages[-1], links, sources, persons)
    out = Markdown()
    for page in pages:
        if pages[1:] and (title := one_line(text(page.fields.get("title")))):
            out.add([f"# {escaped(title)}"])
        PageWriter(out, page, links, catalogue, set(sources) if kind in _CITING_KINDS else (), kept).write()
    head = _front_matter(content, links, catalogue, kept) if kind == "note" else ""
    body = head + out.text
    parsed = parse_note(body)
    spans = _spans(parsed, out, len(head), persons)
    # A person edits the blocks, and then the Markdown that they were made from is out of date.
    if master.strip() and not (out.parts and (persons or was_last_edited_by_person(content))):
        written = _CITATION.sub(lambda match: f"[[source:{catalogue.source_id(match[1])}", _line_by_line(master))
        parsed = parse_note(written)
        body, spans = written, _carried_past_passages(body, spans, written, parsed)
    cited = [link.reference.target for link in parsed.links if link.type == "cites" and kind in _CITING_KINDS]
    sources = list(dict.fromkeys([*sources, *cited]))
    linked = (links.target_of(link) for page in pages for link in page.links if kind != "note")
    named_in_body = {link.reference.target for link in parsed.links}
    related = {target.source_id for target in linked if target} - {*sources, *named_in_body}
    return Converted(body, parsed, spans, sources, sorted(related), kept)


def carried(old_body: str, old_spans: Sequence[BlockSpan], body: str, parsed: ParsedNote) -> list[BlockSpan]:
    """The app's ids on another text, as far as its blocks continue the old ones."""
    if body == old_body:
        return list(old_spans)
    known = {span.id for span in old_spans}
    spans = assign_ids(body, parsed.blocks, seed="", by_person=False, old_body=old_body, old_spans=old_spans)
    return [span if span.id in known else span._replace(id="") for span in spans]


def _line_by_line(markdown: str) -> str:
    """The app shows each line of a topic as a block of its own, where Markdown would join them."""
    parts, done = [], 0
    for block in parse_note(markdown).blocks:
        if block.kind == "paragraph" and markdown[block.start] not in "> \t":
            parts += [markdown[done : block.start], markdown[block.start : block.end].replace("\n", "\n\n")]
            done = block.end
    return "".join(parts) + markdown[done:]


def _carried_past_passages(old_body: str, old_spans: list[BlockSpan], body: str, parsed: ParsedNote) -> list[BlockSpan]:
    """The app's blocks leave out the passages that citations quote, which may be most of a sentence's length."""
    bare = _PASSAGE.sub(r"\1]]", body)
    spans = carried(old_body, old_spans, bare, parse_note(bare))
    if len(spans) != len(parsed.blocks):
        return carried(old_body, old_spans, body, parsed)
    return [span._replace(start=block.start, end=block.end) for span, block in zip(spans, parsed.blocks, strict=True)]


def _spans(parsed: ParsedNote, out: Markdown, shift: int, persons: set[str]) -> list[BlockSpan]:
    starts, used, spans = [start + shift for start, _, _ in out.stretches], set(), []
    for block in parsed.blocks:
        position = bisect_right(starts, block.start) - 1
        app_id = out.stretches[position][2] if position >= 0 else ""
        block_id = "" if app_id in used else block_id_for(app_id)
        used.add(app_id)
        spans.append(BlockSpan(block_id, block.start, block.end, app_id in persons))
    return spans


def _drop_listed_sources(page: AppPage, links: Links, sources: list[str], persons: set[str]) -> None:
    """The app ends a knowledge page with its sources. Here they are a field, and a copy in the text would go stale."""
    headings = [position for position, block in enumerate(page.blocks) if block.get("type") == "heading"]
    if not headings or plain_text(page.blocks[headings[-1]]).strip() not in _REFERENCE_HEADINGS:
        return

    def only_names_a_source(block: Json) -> bool:
        runs = [run for run in read_runs(block.get("content"), Counter()) if "bold" not in run.marks]
        if len(runs) != 1 or not runs[0].is_mention or block["children"] or id_of(block) in persons:
            return False
        target = links.peek(id_of(block))
        return target is not None and target.source_id in sources

    heading, *entries = page.blocks[headings[-1] :]
    rest = [block for block in entries if not only_names_a_source(block)]
    page.blocks[headings[-1] :] = [heading, *rest] if rest else []


def _front_matter(content: Json, links: Links, catalogue: Catalogue, kept: Counter[str]) -> str:
    def named(reference: object, block_id: object = "", title: object = "") -> str:
        if target := catalogue.find(text(reference)):
            return target.wikilink(block_id=block_id_for(text(block_id)))
        kept["link to something that is gone"] += 1
        return one_line(text(title) or text(reference))

    origins = [named(one) for one in texts(content.get("origins"))]
    if parent := content.get("derivedFromNoteId"):
        origins.append(named(parent, content.get("derivedFromBlockId")))
    related = [named(one) for one in texts(content.get("citedAssetFileIds"))]
    for link in links.rest():
        listed = origins if is_lineage(link) else related
        listed.append(named(link["targetNoteId"], link.get("targetBlockId"), link.get("targetNoteTitle")))
    linked = {text(link.get("targetNoteId")) for page in mappings(content.get("pages")) for link in _links_of(page)}
    others = (text(link.get("targetNoteId")) for link in mappings(content.get("noteLinks")))
    related += [named(one) for one in others if one and one not in linked]
    files = [
        named(content[name], "", content.get(name.replace("FileId", "Name")))
        for name in _ORIGIN_FILES
        if content.get(name)
    ]
    folders = texts(content.get("noteContexts"))[1:]
    kept.update(["further folder"] * len(folders))
    fields = {
        "derived_from": list(dict.fromkeys(origins)),
        "source": [*filter(None, [url_in(text(content.get("sourceUrl")))]), *files],
        "related": list(dict.fromkeys(related)),
        "part_of": [named(one) for one in texts(content.get("partOfPlanNoteId"))],
        "also_in": folders,
        **{name: content.get(name) for name in _KEPT_IN_FRONT_MATTER},
    }
    lines = [f"{name}: {as_json(value)}\n" for name, value in compact(fields).items()]
    return f"---\n{''.join(lines)}---\n" if lines else ""


def _links_of(page: Json) -> list[Json]:
    return [*mappings(page.get("knowledgeLinks")), *mappings(page.get("links"))]

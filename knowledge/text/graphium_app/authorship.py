"""Who wrote a document, and which of its blocks a person wrote."""

import re

from knowledge.text.folding import clip, fold_name
from knowledge.text.graphium_app.inline import plain_text
from knowledge.text.graphium_app.older_shapes import id_of, level_of
from knowledge.text.graphium_app.values import Json, mapping, mappings, text, texts

_MCP_AGENT = re.compile(r"graphium-mcp(?: \((.*)\))?")
_APP = "Graphium app"


def writer_of(content: Json) -> dict[str, str]:
    """In the shape of an actor's stamp. `user` is there only if the document names one."""
    meta = mapping(content.get("wikiMeta"))
    stamp = mapping(meta.get("generatedBy")) | mapping(content.get("generatedBy"))
    through_mcp, model = _MCP_AGENT.match(text(stamp.get("agent"))), text(stamp.get("model"))
    is_a_model = model or meta or content.get("source") == "ai"
    writer = {
        "kind": "assistant" if through_mcp else "job" if is_a_model else "person",
        "client": (through_mcp and through_mcp[1]) or _APP,
        "model": model,
        "session": text(stamp.get("sessionId")),
    }
    user = text(mapping(stamp.get("user")).get("username"))
    return {name: clip(value, 200) for name, value in (writer | ({"user": user} if user else {})).items()}


def persons_blocks(content: Json, blocks: list[Json]) -> set[str]:
    """Of a knowledge page's `blocks`, those that a person wrote to. Where the log does not say which, all of them."""
    log = mapping(content.get("documentProvenance"))
    people = {text(agent.get("id")) for agent in mappings(log.get("agents")) if agent.get("type") == "human"}
    edits = {
        text(activity.get("id"))
        for activity in mappings(log.get("activities"))
        if text(activity.get("wasAssociatedWith")) in people or text(activity.get("type")).startswith("human")
    }
    written = _in_edited_sections(texts(mapping(content.get("wikiMeta")).get("editedSections")), blocks)
    for revision in mappings(log.get("revisions")):
        if text(revision.get("wasGeneratedBy")) in edits:
            summary = mapping(revision.get("summary"))
            named = [*texts(summary.get("addedBlockIds")), *texts(summary.get("modifiedBlockIds"))]
            wrote = not summary or summary.get("blocksAdded") or summary.get("blocksModified")
            written.update(named or (map(id_of, blocks) if wrote else ()))
    return written


def was_last_edited_by_person(content: Json) -> bool:
    activities = mappings(mapping(content.get("documentProvenance")).get("activities"))
    return bool(activities) and text(activities[-1].get("type")).startswith("human")


def _in_edited_sections(names: list[str], blocks: list[Json]) -> set[str]:
    """A section is named by its heading's text or id."""
    wanted, written, open_level = set(map(fold_name, names)), set(), 0
    for block in blocks:
        is_named = fold_name(id_of(block)) in wanted
        if block.get("type") == "heading" and not 0 < open_level < level_of(block):
            open_level = level_of(block) if is_named or fold_name(plain_text(block)) in wanted else 0
        if open_level or is_named:
            written.add(id_of(block))
    return written

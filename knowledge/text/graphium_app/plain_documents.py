"""What the app keeps outside its documents, put into their shape so that it is imported as a note."""

from collections.abc import Mapping

from knowledge.text.folding import clip
from knowledge.text.graphium_app.values import Json, as_json, compact, items, mapping, mappings, text, texts


def from_memo(memo: Json) -> Json:
    wording = text(memo.get("text"))
    note, asset = mapping(memo.get("sourceNote")), mapping(memo.get("sourceAsset"))
    title = clip(wording.strip().partition("\n")[0], 60) or "Memo"
    blocks = [_block("paragraph", part) for part in wording.split("\n\n")]
    return _document(title, blocks, memo) | {
        "derivedFromNoteId": note.get("fileId"),
        "derivedFromBlockId": note.get("blockId"),
        "origins": texts(asset.get("fileId")),
        "noteContexts": memo.get("noteContexts"),
    }


def from_chat(chat: Json, about_key: str, about_title: str) -> Json:
    blocks, origins = [], texts(about_key)
    for message in mappings(chat.get("messages")):
        content = message.get("content")
        origins += texts(message.get("readRefs"))
        blocks.append(_block("heading", text(message.get("role")).capitalize() or "Message"))
        wording = content if isinstance(content, str) else as_json(content)
        # The app shows an answer as Markdown, and a question as it was typed.
        if message.get("role") == "assistant" and isinstance(content, str):
            blocks.append(_block("markdown", wording))
        else:
            blocks += [_block("quote", part) for part in wording.split("\n\n")]
    title = text(chat.get("title")) or (f"Chat on {about_title}" if about_title else "Chat")
    writer = {"agent": "ai"} | mapping(chat.get("generatedBy"))
    return _document(title, blocks, chat) | {"origins": origins, "generatedBy": writer, "source": "ai"}


def from_template(record: Json) -> Json:
    template = mapping(record.get("template"))
    labels = template.get("labels")
    pairs = [pair for pair in items(labels) if isinstance(pair, list) and len(pair) == 2]
    page = template | {"labels": mapping(labels) or {text(block_id): label for block_id, label in pairs}}
    about = [_block("paragraph", text(record.get("description")))]
    document = _document(text(record.get("title")) or "Template", [], record)
    return document | {"pages": [page | {"blocks": [*about, *items(template.get("blocks"))]}]}


def from_version(content: Json, entry: Json) -> Json:
    """`entry` is what the app's list of a note's versions says of it."""
    name = " ".join(filter(None, ["version", text(entry.get("version")), text(entry.get("label"))]))
    return {
        "title": f"{text(content.get('title')) or 'Untitled'} ({name})",
        "version": content.get("version"),
        "pages": mappings(content.get("pages")),
        "createdAt": entry.get("savedAt") or content.get("modifiedAt"),
        # As a page derived from its note, it is hidden from assistants when that is.
        "origins": texts(entry.get("noteId")),
    }


def from_media_index(index: Mapping[str, Json]) -> Json | None:
    """A material has no place for its authors, its description or the text that the app read from it."""
    blocks, origins = [], []
    for key, entry in sorted(index.items()):
        page = mapping(entry.get("urlMeta"))
        facts = mapping(entry.get("sourceInfo")) | {name: page.get(name) for name in ("description", "excerpt")}
        facts |= {"text in the image": entry.get("ocrText"), "also in": texts(entry.get("noteContexts"))[1:]}
        if (facts := compact(facts)) and not entry.get("deletedAt"):
            origins.append(key)
            blocks.append(_block("heading", text(entry.get("name")) or key))
            blocks.append({"type": "file", "props": {"url": f"file-media://{key}", "showPreview": False}})
            blocks += [
                _block("bulletListItem", f"{name}: {', '.join(texts(value)) or as_json(value)}")
                for name, value in sorted(facts.items())
            ]
    # As a page derived from them, it is hidden from assistants when one of them is.
    return _document("Details of materials", blocks, {}) | {"origins": origins} if blocks else None


def _document(title: str, blocks: list[Json], original: Json) -> Json:
    return {"title": title, "pages": [{"blocks": blocks}], "createdAt": original.get("createdAt"), "original": original}


def _block(kind: str, wording: str) -> Json:
    return {"type": kind, "props": {"level": 2}, "content": wording}

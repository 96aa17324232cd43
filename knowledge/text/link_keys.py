"""The keys on which a link and the names of its target meet."""

import re
import uuid

from knowledge.text.folding import KEY_LENGTH, digest, fold_name
from knowledge.text.paths import file_name_of, without_note_suffix

_UUID = re.compile(r"[0-9a-f]{8}-(?:[0-9a-f]{4}-){3}[0-9a-f]{12}", re.IGNORECASE)
_ID = re.compile(rf"(?:[a-z]+:)?({_UUID.pattern})", re.IGNORECASE)
_URL = re.compile(r"(?:url:)?(https?://.+)", re.IGNORECASE)
CITATION_KEY = "citekey:"
"""Begins the target of `[@key]`. A note may be named `@key` too, and wikilinks to it must stay its own."""


def citation_key_in(source_id: str) -> str | None:
    """The link key of `@key` or `citekey:key`."""
    text = source_id.strip()
    return (
        link_key(CITATION_KEY + text[1:])
        if text.startswith("@")
        else link_key(text)
        if text.startswith(CITATION_KEY)
        else None
    )


def id_in(text: str) -> uuid.UUID | None:
    """The UUID of a bare id or of one with a prefix, such as `pdf:…`."""
    match = _ID.fullmatch(text.strip())
    return uuid.UUID(match[1]) if match else None


def ids_within(text: str) -> set[str]:
    return {found.lower() for found in _UUID.findall(text)}


def url_in(text: str) -> str | None:
    """The address in a bare URL or a `url:…` id, without the fragment, which never reaches a server."""
    match = _URL.fullmatch(text.strip())
    return match[1].partition("#")[0] if match else None


def link_name(target: str) -> str:
    return without_note_suffix(fold_name(target).replace("\\", "/"))


def link_key(target: str) -> str:
    """Only the last part of a path counts, since a link may give any shorter form of it."""
    if identity := id_in(target):
        return f"id:{identity}"
    if url := url_in(target):
        return f"url:{digest(url)}"
    if target.startswith(CITATION_KEY):
        return fold_name(target)[:KEY_LENGTH]
    return file_name_of(link_name(target))[:KEY_LENGTH]

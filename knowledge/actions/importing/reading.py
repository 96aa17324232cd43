"""A file read as a note, before any lock is taken."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from django.utils import timezone

from knowledge import limits
from knowledge.actions.content import Body, read_body
from knowledge.actions.importing.read_ahead import Parsed
from knowledge.actions.importing.scan import FoundFile
from knowledge.extract.readers import guessed_encoding
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.dates import DATE_KEYS, date_in_name, date_in_path
from knowledge.text.decoding import NotText, decode_text
from knowledge.text.folding import clip, digest

# UTF-16 takes twice the bytes of the same note in UTF-8, and CRLF adds more.
_LARGEST_NOTE_FILE = 4 * limits.NOTE_BYTES
_BYTES_LOOKED_AT = 2**17


@dataclass(frozen=True)
class TextDraft:
    """The text that a file gives its note, which may be a merge with the note's own, and what is stored with it."""

    body: Body
    blocks: list[list[Any]]
    tail: dict[str, Any] | None
    is_clean: bool


@dataclass(frozen=True)
class NoteFile:
    path: str
    data: bytes
    sha256: str
    body: Body
    title: str
    date: datetime
    remark: str
    has_own_date: bool = True
    drafts: dict[tuple[object, ...], TextDraft] = field(default_factory=dict, compare=False, repr=False)
    """By the note's id and version, and the base of the merge."""
    encoding: str = ""
    """What the person gave for the folder."""


def read_bytes(file: FoundFile) -> bytes:
    if file.size > _LARGEST_NOTE_FILE:
        raise Refusal(
            "TOO_LARGE",
            say("A note holds at most {note_bytes} MB of text. Split it.", note_bytes=limits.NOTE_BYTES // 2**20),
        )
    return file.location.read_bytes()


def is_data_file(file: FoundFile) -> bool:
    if not file.path.lower().endswith(".txt"):
        return False
    from knowledge.text.tables.reading import is_plainly_data

    try:
        with file.location.open("rb") as stream:
            return is_plainly_data(decode_text(stream.read(_BYTES_LOOKED_AT)).text)
    except (OSError, NotText):
        return False


def read_note_file(file: FoundFile, data: bytes, ahead: Parsed = None, encoding: str = "") -> NoteFile:
    if len(file.path) > limits.PATH_CHARACTERS:
        raise Refusal(
            "TOO_LARGE",
            say(
                "Its path is longer than {path_characters} characters. Move it up.",
                path_characters=limits.PATH_CHARACTERS,
            ),
        )
    try:
        decoded = decode_text(data, encoding)
    except NotText as error:
        raise Refusal("NOT_TEXT", say("It is named like a note, but {error}.", error=error)) from error
    # The file may have been saved again since it was read ahead.
    body = Body(*ahead) if ahead and ahead[0] == decoded.text else read_body(decoded.text)
    name = paths.without_note_suffix(paths.file_name_of(file.path))
    zone = timezone.get_default_timezone()
    own_date = (
        body.date or date_in_name(name, zone) or date_in_name(body.parsed.title, zone) or date_in_path(file.path, zone)
    )
    date = own_date or datetime.fromtimestamp(file.modified, UTC)
    if paths.file_name_of(paths.folder_of(file.path)) == "pages":
        # Logseq's way of putting a slash or a colon into a file's name.
        name = unquote(name.replace("___", "/"))
    title = clip(body.parsed.title or name, limits.TITLE_CHARACTERS) or "Untitled"
    remarks = [guessed_encoding(decoded.encoding)] if decoded.is_guessed else []
    if decoded.replaced:
        remarks.append(f"{decoded.replaced} unreadable character(s) show as \ufffd (read as {decoded.encoding}).")
    if body.parsed.front_matter.broken:
        remarks.append("Its front matter is not valid YAML and was read line by line.")
    written = body.parsed.front_matter.every(*DATE_KEYS)
    if written and not body.date and "{{" not in written[0] and "<%" not in written[0]:
        remarks.append(f"The date {clip(written[0], 40)!r} is unclear and was not used. Write it as YYYY-MM-DD.")
    return NoteFile(
        file.path, data, digest(data), body, title, date, " ".join(remarks), bool(own_date), encoding=encoding
    )

"""Choosing the reader for a file, and the guarantees that hold whichever one ran."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from knowledge.extract import formats
from knowledge.extract.result import (
    BIBLIOGRAPHY,
    Cause,
    Extracted,
    ExtractionError,
    PageText,
    check_length,
    unpaged,
)
from knowledge.limits import TITLE_CHARACTERS
from knowledge.messages import say
from knowledge.text.decoding import NotText, storable, unify_newlines
from knowledge.text.folding import clip
from knowledge.text.references.reading import is_bibliography

GUESSED_ENCODING = "Its encoding was guessed"
"""How the remark begins."""

_LABEL_CHARACTERS = 50
_MOST_BYTES_PER_CHARACTER = 4


def read_file(
    path: Path, name: str, content_type: str, deadline: float, encoding: str = "", layout: dict[str, Any] | None = None
) -> Extracted:
    """Read in this process, with no limits. `deadline`, in `time.monotonic` seconds, is when the parent gives up."""
    head = _head_of(path)
    if not head:
        raise ExtractionError(Cause.EMPTY, "The file is empty (0 bytes); add a complete copy.")
    try:
        extracted = _finished(
            _read_as(_type_of(name, head, content_type), path, content_type, deadline, encoding, layout or {})
        )
    except NotText:
        raise _unsupported("binary data") from None
    return replace(extracted, method=BIBLIOGRAPHY) if is_bibliography(name, extracted.pages[0].text) else extracted


def _head_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(formats.HEAD_BYTES)
    except (OSError, ValueError):
        raise ExtractionError(
            Cause.UNAVAILABLE, "The stored file is missing or cannot be opened; restore it or add it again."
        ) from None


def _type_of(name: str, head: bytes, content_type: str) -> str:
    mime = formats.mime_type(name, head)
    served_as = content_type.partition(";")[0].strip().lower()
    if not formats.is_text(mime):
        return mime
    if served_as in (formats.HTML, "application/xhtml+xml"):
        return formats.HTML
    return served_as if formats.is_text(served_as) else mime


def _read_as(
    mime: str, path: Path, content_type: str, deadline: float, encoding: str, layout: dict[str, Any]
) -> Extracted:
    # Each reader is imported only when needed: loading them all would add a second to every file.
    if mime == formats.PDF:
        from knowledge.extract.pdf import read_pdf

        return read_pdf(path, deadline)
    if mime == formats.WORD:
        from knowledge.extract.word import read_word

        return read_word(path)
    if mime == formats.SLIDES:
        from knowledge.extract.slides import read_slides

        return read_slides(path)
    if mime == formats.NOTEBOOK:
        from knowledge.extract.notebooks import read_notebook

        return read_notebook(path)
    if mime in formats.PICTURES:
        from knowledge.extract.pictures import read_picture

        return read_picture(path, deadline)
    if mime in formats.WORKBOOKS:
        from knowledge.extract.spreadsheets import read_workbook
        from knowledge.text.tables.table import Layout

        return read_workbook(path, Layout(**layout))
    if not formats.is_text(mime):
        raise _unsupported(mime)
    check_length(path.stat().st_size // _MOST_BYTES_PER_CHARACTER)
    from knowledge.extract.charsets import read_declared

    decoded = read_declared(path.read_bytes(), content_type, is_html=mime == formats.HTML, undeclared=encoding)
    extracted = unpaged(decoded.text, "text")
    if mime == formats.HTML:
        from knowledge.extract.web_page import read_web_page

        extracted = read_web_page(decoded.text)
    elif formats.may_hold_tables(mime):
        from knowledge.extract.spreadsheets import with_text_tables
        from knowledge.text.tables.table import Layout

        text = unify_newlines(decoded.text)
        extracted = with_text_tables(unpaged(text, "text"), Layout(**layout), is_declared=mime in formats.DELIMITED)
    return replace(extracted, remarks=(*extracted.remarks, *[guessed_encoding(decoded.encoding)] * decoded.is_guessed))


def guessed_encoding(encoding: str) -> str:
    return say(
        "Its encoding was guessed as {encoding}. If it reads wrongly, import it with --encoding.", encoding=encoding
    )


def _finished(extracted: Extracted) -> Extracted:
    check_length(sum(len(page.text) for page in extracted.pages))
    pages = tuple(
        PageText(page.number, clip(storable(page.label), _LABEL_CHARACTERS), unify_newlines(storable(page.text)))
        for page in extracted.pages
    )
    if not any(page.text.strip() for page in pages):
        raise ExtractionError(Cause.EMPTY, "The file holds no text; check that it is the one you meant.")
    remarks = extracted.remarks
    if unreadable := sum(page.text.count("\ufffd") for page in pages):
        remarks += (say("Characters that could not be read are shown as \ufffd ({count:,} in all).", count=unreadable),)
    return replace(extracted, pages=pages, title=clip(storable(extracted.title), TITLE_CHARACTERS), remarks=remarks)


def _unsupported(kind: str) -> ExtractionError:
    return ExtractionError(
        Cause.UNSUPPORTED_FORMAT,
        say(
            "Text cannot be read from this format ({type}); save it as PDF, Word (.docx), PowerPoint (.pptx),"
            " Excel, HTML, CSV or plain text.",
            type=kind,
        ),
    )

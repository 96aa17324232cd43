"""A source's text, whatever it is stored in, with the block or page of any offset. Nothing here writes."""

import tempfile
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from knowledge.actor import Actor
from knowledge.extract import formats
from knowledge.extract.isolated import extract_file
from knowledge.extract.readers import read_file
from knowledge.extract.result import Cause, Extracted, ExtractionError
from knowledge.messages import coded, join, say
from knowledge.models import (
    Extraction,
    FormerText,
    ImportedFolder,
    Material,
    MaterialType,
    Page,
    State,
    TextPart,
    WebSnapshot,
)
from knowledge.models.files import on_disk, open_file
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text.quotes import carried_over, locate_quote
from knowledge.text.windows import Windows, parts_of

# Most clients give up on a call after a minute.
_SHORT_TEXT_BYTES = 64 * 1024
_SECONDS_WHILE_WAITING = 45
_FRESH_SECONDS = 600


class Place(NamedTuple):
    """Where a block of a page, or a page of a PDF, begins."""

    start: int
    block_id: str = ""
    page: int | None = None
    label: str = ""

    def __str__(self) -> str:
        if self.page is None:
            return f"blockId: {self.block_id}" if self.block_id else ""
        return f"page {self.page}" + (f" (printed {self.label})" if self.label else "")


@dataclass(frozen=True)
class SourceText:
    """`read` gives a stretch by its offsets, so that a window of a huge file loads only that."""

    length: int
    read: Callable[[int, int], str]
    places: Sequence[Place] = ()
    remark: str = ""
    former_texts: Callable[[], Iterable[str]] = tuple
    is_abstract: bool = False

    def locate(self, whole: str, quote: str, *, least: int = 6) -> tuple[int, int] | None:
        """As `locate_quote`, but a passage that was quoted before the file was read again is found too."""
        if span := locate_quote(whole, quote, least=least):
            return span
        found = (
            carried_over(former, span, whole)
            for former in self.former_texts()
            if (span := locate_quote(former, quote, least=least))
        )
        return next(filter(None, found), None)

    @property
    def page_count(self) -> int:
        return self.places[-1].page or 0 if self.places else 0

    def whole(self) -> str:
        return self.read(0, self.length)

    def place_of(self, offset: int) -> Place:
        return self.places[self._index_of(offset)] if self.places else Place(0)

    def describe(self, offset: int) -> str:
        """Where get_note or get_source_text finds this offset."""
        if self.is_abstract:
            return "its abstract, which is all that was read"
        return str(self.place_of(offset)) or f"window {Windows(self.length).last_holding(offset)}"

    def places_in(self, start: int, end: int) -> Sequence[Place]:
        return self.places[self._index_of(start) : self._index_of(max(start, end - 1)) + 1]

    def _index_of(self, offset: int) -> int:
        return max(0, bisect_right(self.places, offset, key=lambda place: place.start) - 1)


def stored_text(actor: Actor, source: Source) -> SourceText | None:
    """The text that citations are checked against, or None if it has not been extracted yet."""
    if isinstance(source, Page):
        body = source.body
        return SourceText(
            len(body), lambda start, end: body[start:end], [Place(one.start, one.id) for one in source.spans]
        )
    extraction = Extraction.objects.visible_to(actor).filter(material=source).first()
    if extraction is None:
        return None
    if extraction.cause:
        raise _refusal(ExtractionError(Cause(extraction.cause), extraction.message))
    parts = TextPart.objects.visible_to(actor).filter(material=source).order_by("position")

    def read(start: int, end: int) -> str:
        return _stretch(list(parts.filter(end__gt=start, start__lt=end)), start, end)

    pages = parts.filter(page__isnull=False).values_list("start", "page", "label")
    places = [Place(start, page=page, label=label) for start, page, label in pages]
    former = FormerText.objects.visible_to(actor).filter(material=source).values_list("text", flat=True)
    is_abstract = source.type == MaterialType.REFERENCE
    return SourceText(
        extraction.characters,
        read,
        places,
        extraction.message,
        lambda: former if extraction.first_text_hash else (),
        is_abstract,
    )


def readable_text(actor: Actor, source: Source, *, snapshot: bool = False) -> SourceText:
    """The text for a reader now: a file is read on the spot if need be, and a web page is fetched afresh."""
    if isinstance(source, Page) or not source.url:
        return stored_text(actor, source) or _read_now(source)
    failure = ""
    saved = WebSnapshot.objects.visible_to(actor).filter(material=source).first()
    # Trashing a URL withdraws the permission to fetch it.
    if not snapshot and source.state != State.TRASHED:
        try:
            fresh = _in_memory(source, _fetch_afresh(source.url, int(time.time() // _FRESH_SECONDS)))
        except ExtractionError as error:
            failure = say("The page could not be read afresh ({error})", error=coded(error.cause, error.message))
        else:
            basis = "citations are checked against the saved snapshot" if saved else "no snapshot is saved"
            return replace(fresh, remark=f"Fetched afresh; {basis}. {fresh.remark}")
    text = stored_text(actor, source)
    if not saved or not text:
        raise Refusal("EXTRACT_FAILED", join(" ", [say("No snapshot has been saved yet."), failure]))
    when = timezone.localtime(saved.fetched_at).isoformat(timespec="seconds")
    return replace(text, remark=f"This is the saved snapshot of {when}. {failure} {text.remark}")


def extract_material(material: Material, *, seconds: float) -> Extracted:
    """Raises ExtractionError. A format without a reader is told without starting a process."""
    with open_file(material.vault_id, material.sha256) as stream:
        head = stream.read(formats.HEAD_BYTES)
    if head and not formats.can_extract(material.name, head):
        message = say(
            "No text is read from {type} files. Save it as PDF, .docx, .pptx, .xlsx, CSV or plain text.",
            type=material.mime_type,
        )
        raise ExtractionError(Cause.UNSUPPORTED_FORMAT, message)
    folders = ImportedFolder.objects.filter(files__material=material).exclude(encoding="")
    encoding = folders.values_list("encoding", flat=True).first() or ""
    with on_disk(material.vault_id, material.sha256) as file:
        if _is_short_plain_text(file, formats.mime_type(material.name, head)):
            return read_file(file, material.name, "", time.monotonic() + seconds, encoding, material.table_layout)
        return extract_file(file, material.name, seconds=seconds, encoding=encoding, layout=material.table_layout)


def _is_short_plain_text(file: Path, mime_type: str) -> bool:
    """No parser sees such a file, so it needs no process of its own, which takes far longer than decoding it."""
    return (
        formats.is_text(mime_type)
        and mime_type not in (formats.HTML, formats.NOTEBOOK)
        and file.stat().st_size <= _SHORT_TEXT_BYTES
    )


def parts_from(material: Material, extracted: Extracted) -> list[TextPart]:
    parts: list[TextPart] = []
    for page in extracted.pages:
        for text in parts_of(page.text) if page.number is None else [f"{page.text}\n\n"]:
            start = parts[-1].end if parts else 0
            part = TextPart(page=page.number, label=page.label, text=text, start=start, end=start + len(text))
            part.vault_id, part.material_id, part.position = material.vault_id, material.id, len(parts)
            parts.append(part)
    return parts


def _read_now(material: Source) -> SourceText:
    assert isinstance(material, Material)
    try:
        return _in_memory(material, _extract_once(material))
    except ExtractionError as error:
        raise _refusal(error) from error


@lru_cache(maxsize=2)
def _extract_once(material: Material) -> Extracted:
    return extract_material(material, seconds=_SECONDS_WHILE_WAITING)


@lru_cache(maxsize=8)
def _fetch_afresh(url: str, period: int) -> Extracted:
    """Kept for the `period`, so that the windows of one reading come from one version of the page."""
    from knowledge.extract.fetch import fetch_url

    fetched = fetch_url(url, allowed_hosts=settings.GRAPHIUM_FETCH_ALLOWED_HOSTS)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "page"
        file.write_bytes(fetched.body)
        return extract_file(file, "page", content_type=fetched.content_type, seconds=_SECONDS_WHILE_WAITING - 15)


def _in_memory(material: Material, extracted: Extracted) -> SourceText:
    parts = parts_from(material, extracted)
    places = [Place(part.start, page=part.page, label=part.label) for part in parts if part.page]
    return SourceText(
        parts[-1].end, lambda start, end: _stretch(parts, start, end), places, " ".join(extracted.remarks)
    )


def _stretch(parts: list[TextPart], start: int, end: int) -> str:
    return "".join(part.text[max(0, start - part.start) : max(0, end - part.start)] for part in parts)


def _refusal(error: ExtractionError) -> Refusal:
    if error.cause is Cause.UNSUPPORTED_FORMAT:
        return Refusal("UNSUPPORTED_FORMAT", error.message)
    return Refusal("EXTRACT_FAILED", coded(error.cause, error.message))

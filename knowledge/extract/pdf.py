"""The text of a PDF, page by page: as Markdown where its layout can be read, and by OCR for scans."""

import re
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import pypdfium2
from pypdfium2 import raw

from knowledge.extract import ocr
from knowledge.extract.layout.markdown import pages_as_markdown
from knowledge.extract.layout.page import PageLayout, lay_out
from knowledge.extract.layout.shapes import ShapeCheck
from knowledge.extract.mending import CJK_LETTER, mend_pages
from knowledge.extract.paper_details import reference_of
from knowledge.extract.pdf_choice import needs_pdfium, pdfium_lost_letters, pypdf_lost_text
from knowledge.extract.pdfium_text import has_text_without_width, pdfium_text
from knowledge.extract.result import Cause, Extracted, ExtractionError, PageText, check_length, page_list
from knowledge.messages import say

if TYPE_CHECKING:
    import pypdf
    from PIL.Image import Image

_END_MARK_WITHIN_BYTES = 4096
# A scan may carry a little real text: a page number, or a library's stamp.
_STAMP_CHARACTERS = 100
_SCAN_COVERAGE = 0.8
_SCAN_DOTS_PER_POINT = 300 / 72
_GLYPH_NAME = re.compile(r"/[A-Za-z]{1,5}\d+")


@dataclass
class _Page:
    text: str
    method: str
    looks_scanned: bool = False
    is_damaged: bool = False
    layout: PageLayout = field(default_factory=PageLayout)
    """With blocks, it stands for `text`."""
    is_hurried: bool = False


def read_pdf(path: Path, deadline: float) -> Extracted:
    with path.open("rb") as file, closing(open_with_pdfium(path)) as document:
        is_cut_short = _lacks_end_mark(file)
        pages = _read_text_layer(document, cache(partial(_open_with_pypdf, file, len(document))), deadline)
        remarks = _read_scans(document, pages, deadline)
        labels = [_label(document, index) for index in range(len(pages))]
        metadata = _metadata(document)
    reference = reference_of([page.layout for page in pages], metadata)
    damaged = [number for number, page in enumerate(pages, 1) if page.is_damaged]
    if not any(page.text.strip() for page in pages):
        if damaged or is_cut_short:
            raise _damaged()
        if any(page.looks_scanned for page in pages):
            raise ocr.image_only()
    if damaged:
        remarks.append(say("The file is damaged on {pages}, so text is missing there.", pages=page_list(damaged)))
    if is_cut_short:
        remarks.append(say("The file seems to be cut short, so text may be missing."))
    if hurried := [number for number, page in enumerate(pages, 1) if page.is_hurried]:
        remarks.append(
            say("Time was short, so tables and signs were not checked on {pages}.", pages=page_list(hurried))
        )
    texts = _texts(pages)
    if unreadable := [number for number, text in enumerate(texts, 1) if "\ufffd" in text]:
        remarks.append(
            say(
                "Some signs on {pages} cannot be trusted; view_source shows the page's picture.",
                pages=page_list(unreadable),
            )
        )
    return Extracted(
        pages=tuple(PageText(index + 1, labels[index], text) for index, text in enumerate(texts)),
        title=metadata.get("Title", ""),
        method="+".join(dict.fromkeys(page.method for page in pages if page.text.strip())),
        remarks=tuple(remarks),
        reference=reference,
    )


def _texts(pages: list[_Page]) -> list[str]:
    plain = mend_pages(["" if page.layout.blocks else page.text for page in pages])
    laid_out = pages_as_markdown([page.layout for page in pages])
    return ["\n\n".join(filter(None, parts)) for parts in zip(plain, laid_out, strict=True)]


def open_with_pdfium(path: Path) -> pypdfium2.PdfDocument:
    """A file with only an owner's password opens, as it does in any viewer."""
    try:
        return pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ExtractionError(
                Cause.LOCKED, "The PDF is locked with a password or certificate; add a copy saved without it."
            ) from error
        if error.err_code == raw.FPDF_ERR_SUCCESS:
            raise ExtractionError(Cause.EMPTY, "The PDF has no pages; add a complete copy.") from error
        raise _damaged() from error


def _open_with_pypdf(file: BinaryIO, page_count: int) -> "pypdf.PdfReader | None":
    import pypdf

    try:
        reader = pypdf.PdfReader(file)
        # If the two repair a broken page tree differently, one page's text would be cited as another's.
        return reader if len(reader.pages) == page_count else None
    except Exception:
        return None


_Reader = Callable[[], "pypdf.PdfReader | None"]


def _read_text_layer(document: pypdfium2.PdfDocument, reader: _Reader, deadline: float) -> list[_Page]:
    # A long book gets its remaining pages as plain text rather than no text at all.
    started = time.monotonic()
    layout_deadline = started + (deadline - started) / 2
    pages, shapes, characters = [], ShapeCheck(), 0
    for index in range(len(document)):
        try:
            with closing(document[index]) as opened:
                if time.monotonic() < layout_deadline:
                    page = _read_page(opened, shapes, partial(_pypdf_text, reader, index))
                else:
                    page = _Page(pdfium_text(opened).text, "pdfium", is_hurried=True)
                page.looks_scanned = _looks_scanned(opened, page.text)
        except pypdfium2.PdfiumError:
            text = _GLYPH_NAME.sub("\ufffd", _pypdf_text(reader, index))
            page = _Page(text, "pypdf", is_damaged=not text)
        characters += len(page.text)
        check_length(characters)
        pages.append(page)
    return pages


def _read_page(page: pypdfium2.PdfPage, shapes: ShapeCheck, by_pypdf: Callable[[], str]) -> _Page:
    layout = lay_out(page, shapes)
    if layout.blocks:
        text = "\n".join(block.text or " ".join(map(" ".join, block.rows)) for block in layout.blocks)
        if not (CJK_LETTER.search(text) and has_text_without_width(page) and pdfium_lost_letters(by_pypdf(), text)):
            return _Page(text, "layout", layout=layout)
        layout.blocks = []
    reading = pdfium_text(page)
    other = by_pypdf() if reading.text and (reading.may_lack_lines or not needs_pdfium(reading)) else ""
    # pypdf prints the name of a glyph that it cannot read, such as /C0.
    other = _GLYPH_NAME.sub(lambda name: name[0] if name[0] in reading.text else "\ufffd", other)
    is_better = (
        pdfium_lost_letters(other, reading.text) if reading.may_lack_lines else not pypdf_lost_text(other, reading.text)
    )
    return _Page(other, "pypdf", layout=layout) if other and is_better else _Page(reading.text, "pdfium", layout=layout)


def _pypdf_text(reader: _Reader, index: int) -> str:
    try:
        return opened.pages[index].extract_text() if (opened := reader()) else ""
    except Exception:
        # It raises all kinds on a malformed page, and refuses very large ones that PDFium reads.
        return ""


def _looks_scanned(page: pypdfium2.PdfPage, text: str) -> bool:
    if not text.replace("\ufffd", "").strip():
        # Not only images: letters may also be drawn as outlines, or in a font that does not say what they are.
        return bool(raw.FPDFPage_CountObjects(page) > 0)
    if len(text) > _STAMP_CHARACTERS:
        return False
    width, height = page.get_size()
    bounds = (image.get_bounds() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered >= _SCAN_COVERAGE * width * height)


def _read_scans(document: pypdfium2.PdfDocument, pages: list[_Page], deadline: float) -> list[str]:
    """Fill in the text of scanned pages, and give the remarks on them."""
    scanned = [number for number, page in enumerate(pages, 1) if page.looks_scanned]
    if not scanned:
        return []
    if not ocr.is_available():
        return [
            say(
                "Text in the pictures on {pages} was not read; {remedy}.",
                pages=page_list(scanned),
                remedy=ocr.HOW_TO_INSTALL,
            )
        ]
    texts = ocr.recognise_pages(scanned, lambda number: _render(document, number - 1), deadline)
    recognised = []
    for number, text in texts.items():
        page = pages[number - 1]
        # OCR sees the stamp or a slide's title too. Where that is most of what it sees, the exact text is better.
        if len(text) > 2 * len(page.text.replace("\ufffd", "").strip()):
            page.text, page.method, page.layout.blocks = text, "ocr", []
            recognised.append(number)
    return ocr.remarks(recognised, [number for number in scanned if number not in texts])


def _render(document: pypdfium2.PdfDocument, index: int) -> "Image":
    with closing(document[index]) as page:
        scale = min(_SCAN_DOTS_PER_POINT, ocr.LONGEST_SIDE / max(page.get_size()))
        image: Image = page.render(scale=scale).to_pil().convert("RGB")
    return image


def _label(document: pypdfium2.PdfDocument, index: int) -> str:
    try:
        label: str = document.get_page_label(index)
    except UnicodeError:
        return ""
    return "" if label == str(index + 1) else label


def _metadata(document: pypdfium2.PdfDocument) -> dict[str, str]:
    try:
        return {key: str(document.get_metadata_value(key)) for key in ("Title", "Subject", "doi")}
    except UnicodeError:
        return {}


def _lacks_end_mark(file: BinaryIO) -> bool:
    file.seek(max(0, file.seek(0, 2) - _END_MARK_WITHIN_BYTES))
    return b"%%EOF" not in file.read()


def _damaged() -> ExtractionError:
    return ExtractionError(Cause.DAMAGED, "The PDF is damaged or cut short; save or download it again.")

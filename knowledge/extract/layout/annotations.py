"""What a reader has highlighted or written on a page."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

from knowledge.extract.layout.boxes import turned_box
from knowledge.extract.layout.glyphs import Glyph
from knowledge.extract.layout.pieces import Piece

_MARKS = {
    raw.FPDF_ANNOT_HIGHLIGHT: "highlight",
    raw.FPDF_ANNOT_UNDERLINE: "underlining",
    raw.FPDF_ANNOT_SQUIGGLY: "underlining",
    raw.FPDF_ANNOT_STRIKEOUT: "strikeout",
}
_NOT_A_READERS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET)
_MOST_ON_A_PAGE = 500


def read_annotations(page: pypdfium2.PdfPage, glyphs: list[Glyph]) -> Iterator[str]:
    """Each says that it is a reader's, so that a comment is not taken for the author's words."""
    for at in range(min(raw.FPDFPage_GetAnnotCount(page), _MOST_ON_A_PAGE)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind not in _NOT_A_READERS:
            marked = _marked_text(annotation, glyphs) if kind in _MARKS else ""
            comment, author = _value(annotation, b"Contents"), _value(annotation, b"T")
            by = f" ({author})" if author else ""
            if marked:
                # Some programs store a copy of the marked text as the comment.
                is_copy = "".join(comment.split()) in "".join(marked.split())
                yield f'Reader\'s {_MARKS[kind]}{by}: "{marked}"' + ("" if is_copy else f" Comment: {comment}")
            elif comment:
                yield f"Reader's comment{by}: {comment}"
        raw.FPDFPage_CloseAnnot(annotation)


def _marked_text(annotation: Any, glyphs: list[Glyph]) -> str:
    lines, quad = [], raw.FS_QUADPOINTSF()
    for at in range(min(raw.FPDFAnnot_CountAttachmentPoints(annotation), _MOST_ON_A_PAGE)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes = [turned_box(min(xs), min(ys), max(xs), max(ys), turns) for turns in range(4)]
        if inside := [glyph for glyph in glyphs if boxes[glyph.style.turns].holds(*glyph.box.centre)]:
            lines.append(Piece(inside).text)
    return "\n".join(lines)


def _value(annotation: Any, key: bytes) -> str:
    length = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = ctypes.create_string_buffer(length)
    raw.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), length)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())

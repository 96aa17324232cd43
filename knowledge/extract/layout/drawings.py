"""What a page shows besides text: straight rules, and pictures and curves."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pypdfium2
from pypdfium2 import raw

from knowledge.extract.layout.boxes import Box, turned_box

_THICKEST_RULE = 2.5
_RECTANGLE_SEGMENTS = 5
_DEEPEST_FORM = 8
_MOST_OBJECTS = 20_000


@dataclass
class Drawings:
    across: list[Box] = field(default_factory=list)
    down: list[Box] = field(default_factory=list)
    frames: list[Box] = field(default_factory=list)
    """Rectangles, such as a cell's border or shading."""
    artwork: list[Box] = field(default_factory=list)


def read_drawings(page: pypdfium2.PdfPage, turns: int) -> Drawings:
    drawings = Drawings()
    objects = (raw.FPDFPage_GetObject(page, at) for at in range(raw.FPDFPage_CountObjects(page)))
    for bounds, is_simple in islice(_shapes(objects, pypdfium2.PdfMatrix(), 0), _MOST_OBJECTS):
        box = turned_box(*bounds, turns)
        if min(box.width, box.height) <= _THICKEST_RULE:
            if max(box.width, box.height) > _THICKEST_RULE:
                (drawings.across if box.width > box.height else drawings.down).append(box)
        else:
            (drawings.frames if is_simple else drawings.artwork).append(box)
    return drawings


def _shapes(
    objects: Iterator[Any], matrix: pypdfium2.PdfMatrix, depth: int
) -> Iterator[tuple[tuple[float, float, float, float], bool]]:
    edges = [ctypes.c_float() for _ in range(4)]
    for one in objects:
        kind = raw.FPDFPageObj_GetType(one)
        if kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(one, own)
            inner = (raw.FPDFFormObj_GetObject(one, at) for at in range(raw.FPDFFormObj_CountObjects(one)))
            yield from _shapes(inner, pypdfium2.PdfMatrix.from_raw(own).multiply(matrix), depth + 1)
        elif kind != raw.FPDF_PAGEOBJ_TEXT and raw.FPDFPageObj_GetBounds(one, *edges):
            left, bottom, right, top = (edge.value for edge in edges)
            is_simple = kind == raw.FPDF_PAGEOBJ_PATH and raw.FPDFPath_CountSegments(one) <= _RECTANGLE_SEGMENTS
            yield (matrix.on_rect(left, bottom, right, top) if depth else (left, bottom, right, top)), is_simple

"""A picture of a PDF's page, of a part of it or of a figure, or a picture from a file, small enough for any client."""

import io
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import PIL.Image
import PIL.ImageDraw
import pypdfium2

from knowledge.extract import formats
from knowledge.extract.layout.boxes import Box, around, turned
from knowledge.extract.layout.locating import figure_box, passage_boxes
from knowledge.extract.pdf import open_with_pdfium
from knowledge.extract.pictures import open_picture, upright_frame
from knowledge.extract.result import Cause, ExtractionError, Picture, View
from knowledge.messages import say

LONGEST_SIDE = 1568
"""In pixels. Models scale down anything larger."""
LARGEST_PICTURE = 700_000
"""In bytes. As base64 it stays under the 1 MB that the strictest clients allow for a reply."""

_LARGEST_PNG = 300_000
_MOST_PIXELS_PER_POINT = 6
_WHOLE = Box(0, 0, 1, 1)


def view_file(path: Path, name: str, view: View) -> Picture:
    with path.open("rb") as file:
        mime = formats.mime_type(name, file.read(formats.HEAD_BYTES))
    if mime == formats.PDF:
        return _view_pdf(path, view)
    content = path if mime in formats.PICTURES else io.BytesIO(_inner_picture(path, mime, view.picture))
    try:
        with open_picture(content) as opened:
            if view.page > getattr(opened, "n_frames", 1):
                raise _no_page(getattr(opened, "n_frames", 1))
            picture = upright_frame(opened, view.page - 1, None)
    except PIL.UnidentifiedImageError:
        raise ExtractionError(
            Cause.UNSUPPORTED_FORMAT, "The picture is damaged, or in a format that cannot be shown, such as EMF."
        ) from None
    left, top, right, bottom = (edge * side for edge, side in zip(view.region or _WHOLE, picture.size * 2, strict=True))
    return _encoded(
        picture.crop((int(left), int(top), max(int(left) + 1, round(right)), max(int(top) + 1, round(bottom))))
    )


def _inner_picture(path: Path, mime: str, number: int) -> bytes:
    from knowledge.extract.notebooks import notebook_picture
    from knowledge.extract.slides import slide_picture
    from knowledge.extract.word import word_picture

    readers: dict[str, Callable[[Path, int], bytes | None]] = {
        formats.WORD: word_picture,
        formats.SLIDES: slide_picture,
        formats.NOTEBOOK: notebook_picture,
    }
    if mime not in readers:
        raise ExtractionError(
            Cause.UNSUPPORTED_FORMAT, say("A file of type {type} cannot be shown as a picture.", type=mime)
        )
    if not (data := readers[mime](path, number)):
        raise ExtractionError(Cause.EMPTY, say("The file has no picture {number}.", number=number))
    return data


def _no_page(count: int) -> ExtractionError:
    return ExtractionError(Cause.EMPTY, say("The file's last page is {count}.", count=count))


def _view_pdf(path: Path, view: View) -> Picture:
    with closing(open_with_pdfium(path)) as document:
        if view.page > len(document):
            raise _no_page(len(document))
        page = document[view.page - 1]
        figure = figure_box(page, view.caption) if view.caption else None
        marks = [_as_shown(page, *found) for found in passage_boxes(page, view.passage)] if view.passage else []
        part = _as_shown(page, *figure) if figure else _WHOLE
        if view.region:
            x1, y1, x2, y2 = view.region
            part = Box(
                part.left + x1 * part.width,
                part.top + y1 * part.height,
                part.left + x2 * part.width,
                part.top + y2 * part.height,
            )
        width, height = page.get_size()
        scale = min(_MOST_PIXELS_PER_POINT, LONGEST_SIDE / max(part.width * width, part.height * height))
        crop = (part.left * width, (1 - part.bottom) * height, (1 - part.right) * width, part.top * height)
        picture = page.render(scale=scale, crop=crop).to_pil().convert("RGB")
    canvas = PIL.ImageDraw.Draw(picture, "RGBA")
    for mark in marks:
        origin, sides = (part.left, part.top) * 2, (width, height) * 2
        canvas.rectangle(
            [(edge - start) * side * scale for edge, start, side in zip(mark, origin, sides, strict=True)],
            fill=(255, 210, 0, 90),
        )
    return _encoded(picture, is_found=bool(figure or marks))


def _as_shown(page: pypdfium2.PdfPage, box: Box, turns: int) -> Box:
    """In fractions of the page as a viewer shows it, from its top left."""
    left, bottom, right, top = page.get_bbox()
    corners = []
    for x, y in (turned(box.left, box.top, turns), turned(box.right, box.bottom, turns)):
        x, y = min(1, max(0, (x - left) / (right - left))), min(1, max(0, (top - y) / (top - bottom)))
        for _ in range(page.get_rotation() // 90):
            x, y = 1 - y, x
        corners.append(Box(x, y, x, y))
    return around(corners)


def _encoded(picture: PIL.Image.Image, *, is_found: bool = False) -> Picture:
    """Drawings stay sharp as PNG. Photographs, and pages that would be too large, go as JPEG."""
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture.save(data := io.BytesIO(), "PNG", compress_level=3)
    kind = "png"
    while data.tell() > (_LARGEST_PNG if kind == "png" else LARGEST_PICTURE):
        if kind == "jpeg":
            picture.thumbnail((max(picture.size) * 3 // 4,) * 2)
        picture.save(data := io.BytesIO(), kind := "jpeg", quality=85)
    return Picture(data.getvalue(), f"image/{kind}", picture.width, picture.height, is_found)

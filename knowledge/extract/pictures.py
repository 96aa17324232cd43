"""The text in an image file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from knowledge.extract import ocr
from knowledge.extract.mending import mend_pages
from knowledge.extract.result import Cause, Extracted, ExtractionError, PageText, unpaged
from knowledge.messages import say

if TYPE_CHECKING:
    from PIL.Image import Image

# Left to itself Pillow tries every format that it knows, and runs Ghostscript for one of them.
_FORMATS = ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP")


def read_picture(path: Path, deadline: float) -> Extracted:
    if not ocr.is_available():
        raise ocr.image_only()
    with open_picture(path) as picture:
        # The frames of a TIFF are pages; those of other formats are an animation or a preview.
        numbers = range(1, 1 + (getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1))
        recognised = ocr.recognise_pages(
            numbers, lambda number: upright_frame(picture, number - 1, ocr.LONGEST_SIDE), deadline
        )
    if not any(recognised.values()):
        raise ocr.image_only()
    texts = mend_pages([recognised.get(number, "") for number in numbers])
    if len(texts) == 1:
        return unpaged(texts[0], "ocr", remarks=(say("The text was read by OCR and may hold mistakes."),))
    pages = tuple(PageText(number, "", text) for number, text in enumerate(texts, 1))
    return Extracted(pages, "", "ocr", tuple(ocr.remarks(list(recognised), numbers[len(recognised) :])))


@contextmanager
def open_picture(file: Path | BinaryIO) -> Iterator["Image"]:
    import PIL.Image

    try:
        with PIL.Image.open(file, formats=_FORMATS) as picture:
            yield picture
    except PIL.Image.DecompressionBombError:
        raise ExtractionError(Cause.TOO_LARGE, "The picture has too many pixels to read; add a smaller copy.") from None


def upright_frame(picture: "Image", index: int, longest_side: int | None) -> "Image":
    """One frame as a viewer shows it: upright, and on white where it is transparent."""
    import PIL.Image
    import PIL.ImageOps

    picture.seek(index)
    frame = PIL.ImageOps.exif_transpose(picture)
    if frame.mode.startswith("I"):
        # Instruments write 16 bits to a pixel, which a plain conversion clips to white.
        frame = frame.convert("I")
        lightest = max(1, *frame.getextrema())
        frame = frame.point(lambda value: value * (255 / lightest))
    frame = frame.convert("RGBA")
    if longest_side:
        frame.thumbnail((longest_side, longest_side))
    return PIL.Image.alpha_composite(PIL.Image.new("RGBA", frame.size, "white"), frame).convert("RGB")

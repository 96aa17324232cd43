"""Optical character recognition with RapidOCR, whose models ship in its wheel. It is the optional extra `ocr`."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from statistics import fmean
from typing import TYPE_CHECKING

from knowledge.extract.ocr_layout import TextBox, in_reading_order
from knowledge.extract.result import Cause, ExtractionError, page_list
from knowledge.messages import say

if TYPE_CHECKING:
    from PIL.Image import Image
    from rapidocr import RapidOCR

HOW_TO_INSTALL = say(
    'install the extra graphium-server[ocr] (`pip install ".[ocr]"` in the checkout) and leave GRAPHIUM_OCR unset'
)
LONGEST_SIDE = 2000
"""In pixels. Memory grows with the area, and body text on an A4 page is legible at this size."""

_THREADS = 4
_SURE = 0.9


@dataclass(frozen=True)
class _Reading:
    text: str
    confidence: float


def is_available() -> bool:
    if os.environ.get("GRAPHIUM_OCR", "").strip().lower() == "off":
        return False
    return all(find_spec(module) for module in ("rapidocr", "onnxruntime", "PIL"))


def image_only() -> ExtractionError:
    if is_available():
        return ExtractionError(
            Cause.IMAGE_ONLY,
            "The file holds only pictures, and OCR found no text; if it has some, scan it more sharply.",
        )
    return ExtractionError(
        Cause.IMAGE_ONLY, say("The file holds only pictures; to read text in them, {remedy}.", remedy=HOW_TO_INSTALL)
    )


def recognise_pages(numbers: Sequence[int], image_of: Callable[[int], "Image"], deadline: float) -> dict[int, str]:
    """The text of as many pages as there is time for: the first part of a long scan is better than none of it."""
    texts: dict[int, str] = {}
    slowest = 0.0
    for number in numbers:
        started = time.monotonic()
        if texts and started + 3 * slowest > deadline:
            break
        texts[number] = _recognise(image_of(number))
        slowest = max(slowest, time.monotonic() - started)
    return texts


def remarks(recognised: Sequence[int], skipped: Sequence[int]) -> list[str]:
    sentences: list[str] = []
    if recognised:
        sentences.append(say("The text of {pages} was read by OCR and may hold mistakes.", pages=page_list(recognised)))
    if skipped:
        sentences.append(
            say(
                "Time ran out before OCR reached {pages}; split the file to have all of it read.",
                pages=page_list(skipped),
            )
        )
    return sentences


def _recognise(image: "Image") -> str:
    darkest, lightest = image.convert("L").getextrema()
    if darkest == lightest:
        return ""
    upright = _read_lines(image)
    # The engine's own test for upside-down text goes line by line, and garbles some long lines of an upright page.
    if upright.confidence >= _SURE:
        return upright.text
    turned = _read_lines(image.rotate(180))
    return turned.text if turned.confidence >= _SURE else upright.text


def _read_lines(image: "Image") -> _Reading:
    from rapidocr.utils.output import RapidOCROutput

    found = _engine()(_padded(image))
    if not isinstance(found, RapidOCROutput) or found.boxes is None or not found.txts or not found.scores:
        return _Reading("", 0)
    boxes = [
        TextBox(text, *corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
        for text, corners in zip(found.txts, found.boxes, strict=True)
    ]
    return _Reading(in_reading_order(boxes), fmean(found.scores))


def _padded(image: "Image") -> "Image":
    """The detector enlarges the short side to 736 pixels, which for a narrow strip would take gigabytes."""
    from PIL import ImageOps

    shortest = max(image.size) // 3
    margin = (0, 0, max(0, shortest - image.width), max(0, shortest - image.height))
    return ImageOps.expand(image, margin, fill="white")


@cache
def _engine() -> "RapidOCR":
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    return RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.max_side_len": LONGEST_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": min(_THREADS, os.cpu_count() or 1),
        }
    )

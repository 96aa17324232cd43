from io import BytesIO

import pytest

from knowledge.extract import ocr
from knowledge.extract.isolated import extract_file
from knowledge.extract.ocr_layout import TextBox, in_reading_order
from knowledge.extract.result import Cause
from tests.extract.samples import drawn_pdf_bytes, image_only_pdf_bytes, scan_drawing, scan_pixels, text_drawing


@pytest.fixture
def with_ocr(ocr_off, monkeypatch):
    monkeypatch.delenv("GRAPHIUM_OCR")
    if not ocr.is_available():
        pytest.skip("the extra `ocr` is not installed")


def grid(width, height=20):
    """Three rows in two columns, each box named by its column and row."""
    return [
        TextBox(f"{column}{row}", left, 100 + 25 * row, left + width, 100 + 25 * row + height)
        for row in range(3)
        for column, left in (("a", 0), ("b", 400))
    ]


def test_columns_of_prose_are_read_down_and_tables_across():
    title = TextBox("title", 0, 0, 700, 40)
    assert in_reading_order([*grid(width=300), title]) == "title\na0\na1\na2\nb0\nb1\nb2"
    assert in_reading_order([*grid(width=60), title]) == "title\na0 b0\na1 b1\na2 b2"


def test_vertical_lines_are_read_from_the_right():
    assert in_reading_order([TextBox("second", 0, 0, 20, 300), TextBox("first", 30, 0, 50, 300)]) == "first\nsecond"


def test_a_scanned_page_among_text_pages_is_read(with_ocr, stored):
    content = drawn_pdf_bytes([text_drawing("Cover"), scan_drawing("Annealed at 650 K\nfor twelve hours")])
    extracted = extract_file(stored(content), "a.pdf")
    assert [page.text for page in extracted.pages] == ["Cover", "Annealed at 650 K\nfor twelve hours"]
    assert extracted.method == "layout+ocr"
    assert "page 2 was read by OCR" in extracted.remarks[0]


def test_a_scan_of_nothing_is_image_only(with_ocr, refusal):
    error = refusal(image_only_pdf_bytes(), "a.pdf")
    assert error.cause is Cause.IMAGE_ONLY
    assert "found no text" in error.message


@pytest.mark.release
def test_transparent_deep_and_upside_down_pictures_are_read(with_ocr, stored):
    from PIL import Image, ImageOps

    width, height, pixels = scan_pixels("Quartz tube")
    grey = Image.frombytes("L", (width, height), pixels).crop((0, 0, 300, 200))
    transparent = Image.new("RGBA", grey.size)
    transparent.putalpha(ImageOps.invert(grey))
    sixteen_bit = grey.convert("I").point(lambda level: level * 200 + 1000).convert("I;16")
    tiff = BytesIO()
    transparent.save(tiff, "TIFF", save_all=True, append_images=[sixteen_bit, grey.rotate(180)])
    pages = extract_file(stored(tiff.getvalue()), "scan").pages
    assert [(page.number, page.text) for page in pages] == [(number, "Quartz tube") for number in (1, 2, 3)]


def test_a_picture_with_too_many_pixels_is_refused(with_ocr, refusal):
    from PIL import Image

    bomb = BytesIO()
    Image.new("1", (14_000, 14_000)).save(bomb, "TIFF", compression="group4")
    assert refusal(bomb.getvalue(), "a.tif").cause is Cause.TOO_LARGE


def test_pages_that_time_did_not_reach_are_named(with_ocr):
    from PIL import Image

    texts = ocr.recognise_pages([2, 3, 4], lambda number: Image.new("RGB", (9, 9)), deadline=0)
    assert list(texts) == [2]
    assert "before OCR reached pages 3-4" in ocr.remarks([2], [3, 4])[1]

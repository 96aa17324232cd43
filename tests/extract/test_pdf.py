import time
from io import BytesIO

import pytest
from pypdf import PdfReader

from knowledge.extract.pdf import read_pdf
from knowledge.extract.pdf_choice import pypdf_lost_text
from knowledge.extract.result import Cause, PageText, page_list
from tests.extract.samples import drawn_pdf_bytes, image_only_pdf_bytes, pdf_bytes, scan_drawing, text_drawing


def test_every_page_is_given_with_its_printed_label(read):
    extracted = read(pdf_bytes(["Melt at 900 °C", "", "Quench"], first_label=211, title="On tellurides"), "a.pdf")
    assert extracted.pages == (
        PageText(1, "211", "Melt at 900 °C"),
        PageText(2, "212", ""),
        PageText(3, "213", "Quench"),
    )
    assert (extracted.title, extracted.method, extracted.remarks) == ("On tellurides", "layout", ())


@pytest.mark.parametrize("first_label", [None, 1])
def test_a_label_equal_to_the_number_is_blank(read, first_label):
    assert [page.label for page in read(pdf_bytes(["a", "b"], first_label=first_label), "a.pdf").pages] == ["", ""]


def test_an_owner_password_does_not_lock(read):
    assert read(pdf_bytes(["No printing"], owner_password="owner"), "a.pdf").pages[0].text == "No printing"


def test_each_kind_of_bad_file_has_its_own_cause(refusal):
    whole = pdf_bytes(["one", "two"])
    assert refusal(pdf_bytes(["x"], password="secret"), "a.pdf").cause is Cause.LOCKED
    assert refusal(b"", "a.pdf").cause is Cause.EMPTY
    assert refusal(pdf_bytes(["", ""]), "a.pdf").cause is Cause.EMPTY
    assert refusal(drawn_pdf_bytes([]), "a.pdf").cause is Cause.EMPTY
    assert refusal(whole[: len(whole) // 2], "a.pdf").cause is Cause.DAMAGED
    scan = refusal(image_only_pdf_bytes("Furnace log"), "a.pdf")
    assert scan.cause is Cause.IMAGE_ONLY
    assert "graphium-server[ocr]" in scan.message


def test_a_file_that_lost_only_its_end_is_read_with_a_warning(read):
    extracted = read(pdf_bytes(["All here"])[:-7], "a.pdf")
    assert extracted.pages[0].text == "All here"
    assert "cut short" in extracted.remarks[0]


def test_unread_scans_among_text_pages_are_named(read):
    stamped = scan_drawing("Furnace log") + text_drawing("3", top=30)
    extracted = read(drawn_pdf_bytes([text_drawing("Cover"), scan_drawing("Furnace log"), stamped]), "a.pdf")
    assert [page.text for page in extracted.pages] == ["Cover", "", "3"]
    assert "pages 2-3" in extracted.remarks[0]
    assert "graphium-server[ocr]" in extracted.remarks[0]


def test_japanese_that_pypdf_garbles_is_read(read):
    # Adobe-Japan1 numbers its hiragana in Unicode's order, from 842.
    glyphs = "".join(f"{842 + ord(letter) - ord('ぁ'):04x}" for letter in "るつぼ")
    content = drawn_pdf_bytes([f"BT /GlyphNumbers 12 Tf 72 720 Td <{glyphs}> Tj ET".encode(), text_drawing("Crucible")])
    assert "るつぼ" not in PdfReader(BytesIO(content)).pages[0].extract_text()
    extracted = read(content, "a.pdf")
    assert [page.text for page in extracted.pages] == ["るつぼ", "Crucible"]


def test_wrapped_japanese_is_rejoined_but_not_to_its_title(read):
    drawing = text_drawing("熱電材料の作製と評価について", top=750, size=18)
    drawing += text_drawing("試料を真空中で二時間かけて焼\n結した。")
    text = read(drawn_pdf_bytes([drawing]), "a.pdf").pages[0].text
    assert text.split() == ["#", "熱電材料の作製と評価について", "試料を真空中で二時間かけて焼結した。"]


def test_vertical_lines_are_read_from_the_right(read):
    lines = ["試料を真空中で焼", "結したのちに粉砕", "して保管した。"]
    drawing = "".join(
        f"BT /Down 12 Tf {500 - 20 * column} 700 Td <{line.encode('utf-16-be').hex()}> Tj ET\n"
        for column, line in enumerate(lines)
    )
    assert read(drawn_pdf_bytes([drawing.encode()]), "a.pdf").pages[0].text == "".join(lines)


def test_two_columns_are_read_one_after_the_other(read):
    drawing = text_drawing("The ingot was an-\nnealed for a week") + text_drawing("and then cut\ninto bars.", left=320)
    text = read(drawn_pdf_bytes([drawing]), "a.pdf").pages[0].text
    assert " ".join(text.split()) == "The ingot was annealed for a week and then cut into bars."


def test_an_exponent_does_not_join_its_base(read):
    drawing = b"BT /Latin 12 Tf 72 720 Td (at 10) Tj /Latin 8 Tf 5 Ts (-15) Tj /Latin 12 Tf 0 Ts ( Pa for 25 h) Tj ET"
    assert read(drawn_pdf_bytes([drawing]), "a.pdf").pages[0].text == "at 10⁻¹⁵ Pa for 25 h"


@pytest.mark.parametrize("seconds", [600, 0], ids=["laid out", "plain once time is short"])
def test_both_readers_mend_hyphens_and_show_a_nul(stored, seconds):
    path = stored(pdf_bytes(["an-\nnealed at 20\x0030 K in a high-\npressure cell"]))
    extracted = read_pdf(path, time.monotonic() + seconds)
    assert extracted.pages[0].text == "annealed at 20\ufffd30 K in a high-pressure cell"
    assert extracted.method == ("layout" if seconds else "pdfium")


@pytest.mark.parametrize(
    ("by_pypdf", "by_pdfium", "lost"),
    [
        ("the same words", "the same\nwords", False),
        ("x \x00 y", "x − y", True),
        ("half", "half of the page", True),
        ("left columnright column", "left column\nright column", True),
        ("Bi2Te3 film", "Bi 2 Te 3 film", False),
        ("שלום", "םולש and more", False),
    ],
)
def test_pdfium_is_taken_only_where_pypdf_lost_something(by_pypdf, by_pdfium, lost):
    assert pypdf_lost_text(by_pypdf, by_pdfium) is lost


def test_page_lists_stay_short():
    assert page_list([4]) == "page 4"
    assert page_list([1, 2, 3, 7]) == "pages 1-3, 7"
    assert page_list(range(1, 9999, 2)).endswith("37, 39 and others")

from collections import Counter
from io import BytesIO

import pytest
from pypdf import PdfWriter
from pypdf.annotations import Highlight, Text
from pypdf.generic import ArrayObject, FloatObject

from benchmarks.paper_scores import score
from tests.extract.samples import drawn_pdf_bytes, paper_bytes, placed, table_drawing, text_drawing

PROSE = (
    "The powder was pressed in a graphite die and then it was\nleft to cool in the furnace for the rest of the night."
)


@pytest.fixture
def page(read):
    return lambda drawing: read(drawn_pdf_bytes([drawing]), "a.pdf").pages[0].text


def test_a_paper_is_markdown_without_its_running_head_and_gives_its_reference(read):
    paper = read(paper_bytes(), "paper.pdf")
    assert "# Hot pressing of copper gallium telluride\n\n" in paper.pages[0].text
    assert (
        "pellets.\n\n| Pellet | Pressing (K) | Density (%) |\n|---|---|---|\n| P1 | 723 | 91.2 |" in paper.pages[0].text
    )
    assert paper.pages[1].text == (
        "The grains of every pellet were seen under the microscope and they were counted by hand.\n\n"
        "Figure 1. Grains of pellet P2."
    )
    assert (paper.reference["DOI"], paper.reference["container-title"]) == (
        "10.1000/hp.2021.7",
        "Journal of Tellurides",
    )
    assert [name["family"] for name in paper.reference["author"]] == ["Silva", "Mori", "Berg"]


def test_a_report_that_only_cites_a_doi_is_no_paper(read):
    drawing = placed("Weekly report of the furnace room", 72, 700, 18)
    drawing += placed("We followed the method that is described in doi:10.1000/other last week.", 72, 600)
    assert read(drawn_pdf_bytes([drawing]), "a.pdf").reference == {}


def test_a_symbol_font_that_lies_is_read_by_its_pictures(page):
    def sign(code):
        return b"/Lying 10 Tf <%s> Tj /Latin 10 Tf " % code

    drawing = b"BT 72 700 Td /Latin 10 Tf (shift ) Tj %s(1.43 ) Tj %s( 0.02 in 50 ) Tj %s(L) Tj ET"
    assert page(drawing % (sign(b"2D"), sign(b"B1"), sign(b"6D"))) == "shift −1.43 ± 0.02 in 50 μL"


def test_a_sign_that_cannot_be_known_is_marked_and_its_page_named(read):
    extracted = read(drawn_pdf_bytes([text_drawing("Cover"), text_drawing("held at \x0140 K")]), "a.pdf")
    assert extracted.pages[1].text == "held at \ufffd40 K"
    assert "page 2" in extracted.remarks[0]
    assert "view_source" in extracted.remarks[0]


def test_scripts_and_strokes_are_marked(page):
    drawing = b"BT /Latin 10 Tf 72 700 Td (Bi) Tj /Latin 7 Tf -2 Ts (0.5) Tj /Latin 10 Tf 0 Ts (Sb and CO) Tj"
    drawing += (
        b" /Latin 7 Tf -2 Ts (2) Tj 0 Ts ET "
        + placed("600", 72, 600)
        + placed("650 K", 89, 600)
        + b"72 603 16.6 0.5 re f"
    )
    assert page(drawing) == "Bi<sub>0.5</sub>Sb and CO₂\n\n~~600~~650 K"


ROWS = [("Sample", "Mass (g)", "Yield"), ("A", "1.2", "88"), ("B", "", "73"), ("C", "0.9", "64")]
TABLE = "| Sample | Mass (g) | Yield |\n|---|---|---|\n| A | 1.2 | 88 |\n| B |  | 73 |\n| C | 0.9 | 64 |"


def test_a_table_is_the_same_drawn_by_columns_or_turned_sideways(page):
    by_columns = b"".join(
        table_drawing([[row[at]] for row in ROWS], columns=[x]) for at, x in enumerate((72, 200, 300))
    )
    assert page(table_drawing(ROWS)) == page(by_columns) == TABLE
    assert page(b"0 1 -1 0 700 100 cm " + table_drawing(ROWS)) == TABLE


def test_a_cell_of_two_lines_stays_one_cell(page):
    drawing = table_drawing(ROWS[:2]) + placed("B, pressed", 72, 568) + placed("twice", 72, 557)
    drawing += placed("0.7", 200, 562) + placed("73", 300, 562) + table_drawing(ROWS[3:], top=541)
    assert page(drawing) == TABLE.replace("| B |  |", "| B, pressed twice | 0.7 |")


def test_columns_of_text_and_a_numbered_list_are_no_table(page):
    items = b"".join(placed(f"{n}.", 72, 500 - 14 * n) + placed("Weigh it again", 100, 500 - 14 * n) for n in (1, 2, 3))
    text = page(text_drawing(PROSE, size=9) + text_drawing(PROSE, left=330, size=9) + items)
    assert "|" not in text
    assert "2. Weigh it again" in text


def test_a_manuscripts_line_numbers_stay_out_of_its_sentences(page):
    line = "and then the pellet was held for a long time at"
    drawing = b"".join(placed(str(n), 40, 700 - 24 * n) + placed(line, 72, 700 - 24 * n) for n in range(1, 13))
    assert page(drawing) == " ".join([line] * 12)


def test_a_head_that_names_each_pages_own_sample_stays(read):
    pages = [placed(f"Sample {number}", 72, 760) + text_drawing(PROSE, top=600) for number in (12, 31, 7)]
    assert [page.text[:9] for page in read(drawn_pdf_bytes(pages), "a.pdf").pages] == [
        "Sample 12",
        "Sample 31",
        "Sample 7\n",
    ]


def test_highlights_and_comments_follow_the_page_as_a_readers(read):
    writer = PdfWriter(clone_from=BytesIO(drawn_pdf_bytes([placed("Melts at 723 K", 72, 700)])))
    corners = ArrayObject(map(FloatObject, (109, 710, 140, 710, 109, 697, 140, 697)))
    writer.add_annotation(0, Highlight(rect=(109, 697, 140, 710), quad_points=corners))
    writer.add_annotation(0, Text(rect=(10, 10, 30, 30), text="Ours melts lower."))
    writer.write(output := BytesIO())
    assert read(output.getvalue(), "a.pdf").pages[0].text == (
        "Melts at 723 K\n\n> Reader's highlight: \"723 K\"\n\n> Reader's comment: Ours melts lower."
    )


def test_the_tables_of_real_papers_come_out_as_rows(read, shared_data):
    counts = Counter()
    for file in (shared_data / "pdf-tables").glob("*.pdf"):
        counts += score(file, [page.text for page in read(file.read_bytes(), file.name).pages])
    assert counts["rows found"] > 0.85 * max(counts["rows"], counts["rows written"]) > 0
    assert counts["scripts marked"] > 0.9 * counts["scripts"]
    assert counts["sentences whole"] > 0.94 * counts["sentences"]
    assert not counts["minus wrong"]

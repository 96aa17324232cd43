import pytest

from knowledge.extract.result import Cause, ExtractionError, PageText
from tests.extract.samples import pdf_bytes

JAPANESE = "試料①を焼結した。"


def test_the_main_text_is_kept_and_the_furniture_dropped(read):
    paragraphs = [f"Run {run} was pressed at 10<sup>5</sup> Pa and then left to cool overnight." for run in range(8)]
    html = (
        "<html><head><title>Pressing\n notes</title><script>track()</script></head><body>"
        '<div class="menu"><a href="/">Home</a> <a href="/shop">Shop</a></div>'
        f"<article>{''.join(f'<p>{text}</p>' for text in paragraphs)}"
        "<table><tr><td>Die</td><td>graphite</td></tr></table></article><footer>Cookie policy</footer></body></html>"
    )
    extracted = read(html.encode(), "page.html")
    text = extracted.pages[0].text
    assert (extracted.title, extracted.method) == ("Pressing notes", "trafilatura")
    assert "Run 7 was pressed at 10⁵ Pa" in text
    assert "graphite" in text
    assert not [word for word in ("Shop", "Cookie", "track") if word in text]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Melts at\n<b>723</b> K</p>", "Melts at 723 K"),
        ("<nav>Home</nav><h1>Te</h1><ul><li>20</li><li>30</li></ul><script>x</script>", "Te\n20\n30"),
        ("<table><tr><td>20</td><td>30</td></tr></table>", "| 20 | 30 |\n|---|---|"),
        ("<footer>All there is</footer>", "All there is"),
        ("<p>20\x0030 K\x0b, 5\x0c6</p>", "20\ufffd30 K , 5 6"),
        ("<div>" * 400 + "Deep", "Deep"),
    ],
    ids=["paragraph", "blocks", "cells", "only a footer", "control characters", "unclosed tags"],
)
def test_a_tiny_page_gives_what_it_shows(read, html, text):
    assert read(html.encode(), "page", "text/html").pages[0].text == text


@pytest.mark.parametrize(
    ("declaration", "encoding", "header", "text"),
    [
        ('<meta charset="Shift_JIS">', "cp932", "text/html", JAPANESE),
        ('<meta http-equiv="Content-Type" content="text/html; charset=EUC-JP">', "euc_jis_2004", "", JAPANESE),
        ('<?xml version="1.0" encoding="koi8-r"?>', "koi8-r", "application/xhtml+xml", "печь"),
        ('<meta charset="utf-8">', "iso8859-7", 'text/html; Charset="ISO-8859-7"', "α"),
        ('<meta charset="koi8-r">', "utf-16", "text/html; charset=latin1", JAPANESE),
        ('<!-- <meta charset="koi8-r"> --><meta charset=iso-8859-7>', "iso8859-7", "", "α"),
        ('<meta charset="iso-8859-1">', "cp1252", "", "“5 °C”"),
        ('<meta charset="utf-16">', "utf-8", "", JAPANESE),
        ("", "utf-8", "text/html; charset=rot13", JAPANESE),
    ],
)
def test_the_mark_then_the_header_then_the_page_names_the_charset(read, declaration, encoding, header, text):
    html = f"{declaration}<html><body><p>{text}</p></body></html>"
    assert read(html.encode(encoding), "page.html", header).pages[0].text == text


def test_a_url_may_serve_a_pdf_or_plain_text(read):
    assert read(pdf_bytes(["Preprint"]), "view.html", "text/html").pages[0] == PageText(1, "", "Preprint")
    assert read("a <b> α".encode("iso8859-7"), "x.html", "text/plain; charset=iso-8859-7").pages[0].text == "a <b> α"


@pytest.mark.parametrize("html", ["<html><body><script>draw()</script></body></html>", "<!-- -->"])
def test_a_page_without_text_is_empty(read, html):
    with pytest.raises(ExtractionError) as raised:
        read(html.encode(), "page.html")
    assert raised.value.cause is Cause.EMPTY


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.tsv", "a.json", "a.log", "README"])
def test_text_files_are_kept_as_written(read, name):
    extracted = read("T,p\r\n300,10⁵ ﬁ-\r\nne\r\n".encode("utf-16"), name)
    assert extracted.pages == (PageText(None, "", "T,p\n300,10⁵ ﬁ-\nne\n"),)


def test_an_unreadable_character_is_shown_and_remarked_on(read):
    extracted = read(b"held at 20\x0030 K", "a.txt")
    assert extracted.pages[0].text == "held at 20\ufffd30 K"
    assert "1 in all" in extracted.remarks[0]


def test_a_page_that_the_parser_gave_up_on_is_not_passed_off_as_whole(refusal):
    assert refusal(b"<p>Start</p>" + b"<div>" * 9000 + b"End", "page.html").cause is Cause.TOO_LARGE


def test_a_huge_page_is_read_whole_with_a_remark(read):
    extracted = read(b"".join(b"<p>Run %d</p>" % run for run in range(61_000)), "page.html")
    assert extracted.pages[0].text.endswith("Run 60998\nRun 60999")
    assert "main text" in extracted.remarks[0]

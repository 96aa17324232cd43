"""The main text of a web page, without its menus and footers."""

import re

import lxml.html
import trafilatura
from lxml import etree

from knowledge.extract.result import Cause, Extracted, ExtractionError, unpaged
from knowledge.extract.web_markup import LINE_BREAK, flatten_markup
from knowledge.messages import say
from knowledge.text.decoding import storable
from knowledge.text.folding import one_line

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_UNSEEN = ("script", "style", "template", "noscript", "title", "svg")
_FURNITURE = ("nav", "footer", "aside")
_BLOCKS = (
    *("p", "div", "br", "li", "dt", "dd", "tr", "pre", "blockquote", "caption", "figcaption"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "main", "article", "section", "header", "table", "ul", "ol", *_FURNITURE),
)
# Below this length trafilatura itself no longer trusts what it found, and falls back on rules that run blocks together.
_TINY_PAGE_CHARACTERS = 250
# The time that trafilatura takes grows faster than the page, and well within 20 MB it would pass the deadline.
_HUGE_PAGE_ELEMENTS = 60_000


def read_web_page(html: str) -> Extracted:
    page = parse_html(html)
    title = page.findtext("head/title") or ""
    tables_and_captions = flatten_markup(page)
    if sum(1 for _ in page.iter()) > _HUGE_PAGE_ELEMENTS:
        remark = say("The page is too large to pick out its main text, so menus and the like may be included.")
        return unpaged(_visible_text(page), "html", title=title, remarks=(remark,))
    main_text = trafilatura.extract(page, include_comments=False, include_tables=True) or ""
    if len(main_text) >= _TINY_PAGE_CHARACTERS:
        kept = one_line(main_text.replace(LINE_BREAK, " "))
        lost = [text for text in tables_and_captions if one_line(text.replace(LINE_BREAK, " ")) not in kept]
        return unpaged(_with_line_breaks("\n".join([main_text, *lost])), "trafilatura", title=title)
    if text := _visible_text(page):
        return unpaged(text, "html", title=title)
    raise _no_text()


def parse_html(html: str) -> lxml.html.HtmlElement:
    # Naming the encoding stops the parser from obeying a declaration that no longer describes these bytes.
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        page = lxml.html.document_fromstring(storable(html).encode(), parser=parser)
    except etree.ParserError:
        raise _no_text() from None
    # The parser stops without raising when it runs out of memory or depth, and the rest of the page is then missing.
    if parser.error_log.filter_types([etree.ErrorTypes.ERR_NO_MEMORY, etree.ErrorTypes.ERR_RESOURCE_LIMIT]):
        raise ExtractionError(
            Cause.TOO_LARGE, "The page is too large or too deeply nested; print it to PDF in a browser and add that."
        )
    for element in page.iter():
        if _NOT_XML.search(f"{element.text}{element.tail}"):
            element.text, element.tail = _as_xml(element.text), _as_xml(element.tail)
    return page


def _as_xml(text: str | None) -> str:
    """lxml parses control characters, but raises when text that holds one is moved or changed."""
    return _NOT_XML.sub(lambda found: " " if found[0].isspace() else "\ufffd", text or "")


def _visible_text(page: lxml.html.HtmlElement) -> str:
    etree.strip_elements(page, *_UNSEEN, with_tail=False)
    for element in page.iter():
        # U+2029 marks our own line ends, since those in the source are mere spaces.
        if element.tag in _BLOCKS:
            element.text, element.tail = f"\u2029{element.text or ''}", f"\u2029{element.tail or ''}"
        elif element.tag in ("td", "th") and element.getnext() is not None:
            element.tail = " | "
    whole = _lines(page)
    etree.strip_elements(page, *_FURNITURE, with_tail=False)
    return _lines(page) or whole


def _lines(page: lxml.html.HtmlElement) -> str:
    return _with_line_breaks("\n".join(filter(None, map(one_line, page.text_content().split("\u2029")))))


def _with_line_breaks(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", text.replace(LINE_BREAK, "\n")).strip("\n")


def _no_text() -> ExtractionError:
    return ExtractionError(
        Cause.EMPTY, "The page shows no text without running its scripts; print it to PDF in a browser and add that."
    )

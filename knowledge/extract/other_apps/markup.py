"""An entry's HTML as Markdown."""

import binascii
import mimetypes
import re
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import lxml.html
from markdownify import MarkdownConverter

from knowledge.extract.markdown_tables import MOST_SPANNED
from knowledge.extract.office import whole_number
from knowledge.extract.other_apps.conversion import Conversion, destination, escaped, plain
from knowledge.extract.result import ExtractionError
from knowledge.extract.web_markup import flatten_styles
from knowledge.extract.web_page import parse_html
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.link_rewriting import as_address

Finder = Callable[[str, str], str | None]
"""From a link's address and wording to the path of the note or file that it means."""

_KEPT = re.compile(r"(\$\$.{1,4000}?\$\$|\$[^\s$][^$]{0,2000}(?<=\S)\$(?!\d)|~~|</?su[bp]>)", re.DOTALL)
_BRACKETED_FORMULA = re.compile(r"\\\((.{1,2000}?)\\\)|\\\[(.{1,4000}?)\\\]", re.DOTALL)
_DATA_ADDRESS = re.compile(r"data:([\w/.+-]+);base64,(.*)", re.DOTALL)
_MOST_CELLS = 200_000


def parsed(html: str) -> lxml.html.HtmlElement:
    try:
        return parse_html(html if html.strip() else "<p></p>")
    except ExtractionError as error:
        raise Refusal("UNREADABLE", say("An entry's text cannot be read: {cause}", cause=error.message)) from error


def markdown_of(page: lxml.html.HtmlElement, out: Conversion, note: str, find: Finder) -> str:
    flatten_styles(page)
    # Evernote puts a list beside the item that it belongs to, and not inside it.
    for inner in page.xpath(".//*[self::ul or self::ol]/*[self::ul or self::ol][preceding-sibling::li]"):
        inner.xpath("preceding-sibling::li[1]")[0].append(inner)
    for inner in page.xpath(".//table//table"):
        _run_together(inner)
    for table in list(page.iter("table")):
        _repeat_spanning_cells(table)
    body = page.find("body")
    try:
        text = _Converter(out, note, find).convert(
            lxml.html.tostring(page if body is None else body, encoding="unicode")
        )
    except RecursionError:
        raise Refusal("TOO_DEEP", say("The text of {note} is nested too deeply.", note=note)) from None
    return re.sub(r"\n[ \xa0]*\n(?:[ \xa0]*\n)+", "\n\n", text).strip()


def _run_together(table: lxml.html.HtmlElement) -> None:
    """A table inside a cell becomes `a, b; c, d`."""
    for part in list(table.iter("table", "thead", "tbody", "tr", "td", "th")):
        if part.getnext() is not None and part.tag != "table":
            part.tail = ", " if part.tag in ("td", "th") else "; "
        part.tag = "span"


def _repeat_spanning_cells(table: lxml.html.HtmlElement) -> None:
    """Markdown has no spans. Without the repeats, the values of the rows below would move into other columns."""
    spanning: dict[int, tuple[int, lxml.html.HtmlElement]] = {}
    room = _MOST_CELLS
    for number, row in enumerate(table.xpath("tr|*/tr")):
        placed = {column: deepcopy(cell) for column, (until, cell) in spanning.items() if number < until}
        column = 0
        for cell in row.xpath("td|th"):
            while column in placed:
                column += 1
            width, height = (
                min(MOST_SPANNED, max(1, whole_number(cell.attrib.pop(name, "")))) for name in ("colspan", "rowspan")
            )
            for one in [cell, *(lxml.html.Element("td") for _ in range(width - 1))]:
                placed[column], spanning[column] = one, (number + height, one)
                column += 1
        if (room := room - len(placed)) < 0:
            raise Refusal("TOO_LARGE", say("A table has at most {most:,} cells.", most=_MOST_CELLS))
        row.text = None
        row[:] = [placed.get(at, lxml.html.Element("td")) for at in range(max(placed, default=-1) + 1)]


class _Converter(MarkdownConverter):
    def __init__(self, out: Conversion, note: str, find: Finder) -> None:
        super().__init__(heading_style="atx", bullets="-", newline_style="backslash", table_infer_header=True)
        self.out, self.note, self.find = out, note, find

    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Formulas stay as they were typed, and so do the marks that `flatten_styles` put around struck and raised
        text."""
        text = _BRACKETED_FORMULA.sub(lambda found: f"${(found[1] or found[2]).strip()}$", text)
        return "".join(part if at % 2 else escaped(part) for at, part in enumerate(_KEPT.split(text)))

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        address = self._address(el.get("href") or "", el.get_text())
        if not address or "_noformat" in parent_tags or not text.strip() or text.lstrip().startswith("!["):
            return text
        return text.replace(text.strip(), f"[{' '.join(text.split())}]({address})", 1)

    def convert_img(self, el: Any, text: str, parent_tags: set[str]) -> str:
        address = self._address(el.get("src") or "", el.get("alt") or "")
        return f"![{plain(el.get('alt') or '')}]({address})" if address else ""

    def convert_br(self, el: Any, text: str, parent_tags: set[str]) -> str:
        following = el.next_sibling
        is_last = following is None or following.name == "br" or (not following.name and not following.strip())
        if "_inline" in parent_tags:
            return " " + text
        return ("\n" if is_last or "pre" in parent_tags else "\\\n") + text

    def convert_input(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if el.get("type") != "checkbox":
            return "" if el.get("type") == "hidden" else plain(el.get("value") or "")
        return f"{'' if {'li', '_inline'} & parent_tags else '- '}[{'x' if el.has_attr('checked') else ' '}] "

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return " " + re.sub(r"(?<!\\)\|", r"\\|", " ".join(text.split())) + " |"

    convert_th = convert_td

    def _address(self, address: str, wording: str) -> str:
        if data := _DATA_ADDRESS.fullmatch(address):
            try:
                content = binascii.a2b_base64(data[2])
            except ValueError:
                return ""
            name = f"image{mimetypes.guess_extension(data[1]) or ''}"
            return destination(self.note, self.out.attach_bytes(self.note, content, name))
        path = self.find(address, wording)
        return destination(self.note, path) if path else as_address(address)

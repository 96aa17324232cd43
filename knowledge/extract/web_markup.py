"""Turning the markup that carries meaning into text, before a page's main text is picked out and it is lost."""

import re
from collections.abc import Callable, Iterator

from lxml.html import HtmlElement

from knowledge.extract.equations import mathml_text
from knowledge.extract.markdown_tables import MOST_SPANNED, markdown_table
from knowledge.extract.office import whole_number
from knowledge.extract.runs import in_font, struck
from knowledge.text.folding import one_line
from knowledge.text.scripts import subscript, superscript

LINE_BREAK = "⏎⏎"
"""Stands for a table's line breaks, which would otherwise be taken for spaces."""

# Renderers keep a formula twice inside these: as MathML, and as they draw it.
_FORMULA_WRAPPERS = "ancestor::*[self::mjx-container or @class='katex' or contains(@class, 'mwe-math-element')]"
_BLOCKS = ("p", "div", "li", "tr", "table", "ul", "ol", "h1", "h2", "h3", "h4")
_STYLES: tuple[tuple[re.Pattern[str], Callable[[str], str]], ...] = (
    (re.compile(r"^(?:del|s|strike) |line-through"), struck),
    (re.compile(r"^sup |vertical-align: *super|^span .*relative.*(?<![-\w])top: *-"), superscript),
    (re.compile(r"^sub |vertical-align: *sub"), subscript),
    (re.compile(r"""(?:^font |font-family: *["']?)symbol\b"""), lambda text: in_font(text, "Symbol")),
)
_CLASS_RULE = re.compile(r"(?:^|[{},]|\s\s)\s*+(?:span)?\.([\w-]++)\s*+\{([^{}]{1,500}+)(?=\})")
_LONGEST_CELL = 1500


def flatten_markup(page: HtmlElement) -> list[str]:
    """Returns the tables and captions, so that the caller can see whether they were kept."""
    flatten_styles(page)
    for ordered in page.iter("ol"):
        number, style = whole_number(ordered.get("start", ""), 1) - 1, ordered.get("type", "")
        for item in ordered.iterchildren("li"):
            number = whole_number(item.get("value", ""), number + 1)
            marker = chr(ord(style) + number - 1) if style in ("a", "A") and 0 < number <= 26 else number
            item.text = f"{marker}. {item.text or ''}"
    return [*_flatten_tables(page), *_flatten_captions(page)]


def flatten_styles(page: HtmlElement) -> None:
    """Formulas, and struck, raised, lowered or Symbol text."""
    for formula in page.xpath("//*[name()='math' or name()='mml:math']"):
        _replace((formula.xpath(_FORMULA_WRAPPERS) or [formula])[0], mathml_text(formula))
    for script in page.xpath("//script[starts-with(@type, 'math/tex')]"):
        _replace(script, f"${script.text or ''}$")
    # The inner ones come first.
    classes = dict(_CLASS_RULE.findall(" ".join(sheet.text or "" for sheet in page.iter("style"))))
    for element in reversed(list(page.iter())):
        styles = [element.get("style", ""), *(classes.get(name, "") for name in element.get("class", "").split())]
        described = f"{element.tag!s} {element.get('face', '')}{';'.join(styles)}".lower()
        # Tables hide sort keys so. A hidden block is more often a tab or a fold that can be opened.
        if element.tag == "span" and re.search("display: *none", described):
            _replace(element, "")
        for pattern, mark in _STYLES:
            if pattern.search(described):
                _mark(element, mark)
    for element in list(page.iter("time")):
        _replace(element, element.text_content() or element.get("datetime", ""))


def _replace(element: HtmlElement, text: str, tag: str = "span") -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = tag, text


def _mark(element: HtmlElement, mark: Callable[[str], str]) -> None:
    if element.tag in ("td", "th", "li", "p", "div") and next(element.iterdescendants(*_BLOCKS), None) is None:
        text = mark(element.text_content())
        element[:], element.text = [], text
    elif next(element.iter(*_BLOCKS), None) is None:
        _replace(element, mark(element.text_content()))
    else:
        element.tag = "div" if element.tag in ("del", "s", "strike") else element.tag
        for inner in element.iter():
            inner.text = mark(inner.text or "")
            inner.tail = inner.tail if inner is element else mark(inner.tail or "")


def _flatten_tables(page: HtmlElement) -> Iterator[str]:
    """A table that holds others or whole articles only lays the page out."""
    for table in [
        one for one in page.iter("table") if one.find(".//table") is None and one.get("role") != "presentation"
    ]:
        cells = [row.xpath("td|th") for row in table.iter("tr")]
        if max(map(len, cells), default=0) < 2 or any(
            len(cell.text_content()) > _LONGEST_CELL for row in cells for cell in row
        ):
            continue
        caption = one_line(" ".join(one.text_content() for one in table.iter("caption")))
        is_wanted = _is_in_article(table)
        text = f"\n{caption}\n\n{markdown_table([row for row in _grid(cells) if any(row)])}\n".replace("\n", LINE_BREAK)
        _replace(table, text, "p")
        if is_wanted:
            yield text


def _grid(rows: list[list[HtmlElement]]) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each, and one that spans columns stands in the first."""
    spanning: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(rows):
        texts = {column: text for column, (until, text) in spanning.items() if number < until}
        column = 0
        for cell in row:
            while column in texts:
                column += 1
            width, height = (
                min(MOST_SPANNED, max(1, whole_number(cell.get(name, "")))) for name in ("colspan", "rowspan")
            )
            for text in [_cell_text(cell), *[""] * (width - 1)]:
                texts[column], spanning[column] = text, (number + height, text)
                column += 1
        yield [texts.get(at, "") for at in range(max(texts, default=-1) + 1)]


def _cell_text(cell: HtmlElement) -> str:
    for inner in list(cell.iter("script", "style")):
        _replace(inner, "")
    for inner in cell.iterdescendants("br", *_BLOCKS):
        inner.text = f" {inner.text or ''}"
        inner.tail = ("; " if inner.tag == "li" and inner.getnext() is not None else " ") + (inner.tail or "")
    return one_line(cell.text_content())


def _flatten_captions(page: HtmlElement) -> Iterator[str]:
    for caption in list(page.iter("figcaption")):
        _replace(caption, text := _cell_text(caption), "p")
        if _is_in_article(caption):
            yield text
    for figure in page.iter("figure"):
        figure.tag = "div"


def _is_in_article(element: HtmlElement) -> bool:
    return not any(one.tag in ("nav", "footer", "aside") for one in element.iterancestors())

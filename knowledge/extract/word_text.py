"""The text of a Word part in reading order, as it stands with all tracked changes accepted."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lxml.etree import _Element as Element

from knowledge.extract.equations import office_latex
from knowledge.extract.markdown_tables import MOST_SPANNED, markdown_table
from knowledge.extract.office import attribute, is_on, value_at, whole_number
from knowledge.extract.office import local_name as local_name
from knowledge.extract.result import check_length, picture_mark
from knowledge.extract.runs import Run, in_font, line_of
from knowledge.extract.word_styles import ListNumbers, Styles, nearest

# `rt` is the reading printed above a kanji, which would split the word. `pPr` holds tab stops, also named `tab`.
_LEFT_OUT = frozenset({"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"})
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_PREFIXES = {"footnote": "", "endnote": "e", "comment": "c"}
# In half points. Smaller shifts only align a picture or a sign.
_LEAST_SHIFT = 3


class WordText:
    """Reads the parts of one document, numbering its notes and pictures in the order that they come."""

    def __init__(
        self, styles: Styles | None = None, numbers: ListNumbers | None = None, images: Mapping[str, str] | None = None
    ) -> None:
        self._styles, self._numbers = styles or Styles(), numbers or ListNumbers()
        self.images = images or {}
        self.pictures: list[str] = []
        self._markers: dict[str, dict[str, str]] = {kind: {} for kind in _NOTE_PREFIXES}
        self._characters = 0

    @property
    def has_text(self) -> bool:
        return self._characters > 0

    def text_of(self, container: Element) -> str:
        return re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in self._lines(container) if line.strip())).strip("\n")

    def cited_notes(self, notes: Element) -> str:
        """Notes whose reference was deleted are left out, and so are the separator lines stored among them."""
        by_id = {attribute(note, "id"): note for note in notes}
        markers = list(self._markers.get(local_name(notes).removesuffix("s"), {}).items())
        return "\n".join(
            f"{marker}: {_credit(by_id[key])}{self.text_of(by_id[key]).strip()}"
            for key, marker in markers
            if key in by_id
        )

    def _lines(self, container: Element, *, in_cell: bool = False) -> Iterator[str]:
        for child in _shown_children(container):
            name = local_name(child)
            if name == "p":
                boxes: list[Element] = []
                yield self._paragraph(child, boxes)
                # A box comes after the paragraph that it is anchored in, so as not to split a sentence.
                for box in boxes:
                    yield from self._lines(box, in_cell=in_cell)
            elif name == "tbl":
                rows = [row for row in self._rows(child) if any(row)]
                yield "; ".join(", ".join(row) for row in rows) if in_cell else f"\n{markdown_table(rows)}\n"
            else:
                yield from self._lines(child, in_cell=in_cell)

    def _rows(self, table: Element) -> Iterator[list[str]]:
        """Every value stands under its own head. A cell that is merged downwards is repeated in each of its rows."""
        above: list[str] = []
        for row in _within(table, "tr"):
            cells = [""] * min(MOST_SPANNED, whole_number(value_at(row, "trPr/gridBefore")))
            for cell in _within(row, "tc"):
                text = " ".join(line.strip() for line in self._lines(cell, in_cell=True) if line.strip())
                merge = cell.find("{*}tcPr/{*}vMerge")
                if merge is not None and attribute(merge, "val") != "restart":
                    text = text or "".join(above[len(cells) : len(cells) + 1])
                cells += [text, *[""] * (min(MOST_SPANNED, whole_number(value_at(cell, "tcPr/gridSpan"))) - 1)]
            yield (above := cells)

    def _paragraph(self, paragraph: Element, boxes: list[Element]) -> str:
        styles = self._styles.of_paragraph(paragraph)
        text = line_of(self._runs(paragraph, styles, boxes))
        if not text.strip() and paragraph.find("{*}pPr/{*}rPr/{*}del") is not None:
            return ""
        marker = self._numbers.next_marker([paragraph, *styles])
        outline = whole_number(attribute(nearest([paragraph, *styles], "{*}pPr/{*}outlineLvl"), "val"), 9)
        return text.strip() and (f"{'#' * (outline + 1)} {marker.lstrip()}" if 0 <= outline < 6 else marker) + text

    def _runs(self, parent: Element, styles: Sequence[Element], boxes: list[Element]) -> Iterator[Run]:
        holders = [parent, *self._styles.of_run(parent), *styles] if local_name(parent) == "r" else []
        if is_on(nearest(holders, "{*}rPr/{*}vanish")):
            return
        for child in _shown_children(parent):
            name = local_name(child)
            if name in ("txbxContent", "txBody"):
                boxes.append(child)
            elif name in ("t", "sym"):
                yield _formatted(self._counted(_written(child, holders)), holders)
            elif name == "oMath":
                is_next = (before := child.getprevious()) is not None and local_name(before) == "oMath"
                yield Run(" " * is_next + f"${latex}$" if (latex := self._counted(office_latex(child).strip())) else "")
            elif (text := self._mark(child, name)) is not None:
                yield _formatted(text, holders) if name == "noBreakHyphen" else Run(text)
            else:
                yield from self._runs(child, styles, boxes)

    def _counted(self, text: str) -> str:
        self._characters += len(text)
        check_length(self._characters)
        return text

    def _mark(self, element: Element, name: str) -> str | None:
        if (kind := name.removesuffix("Reference")) != name and kind in _NOTE_PREFIXES:
            markers = self._markers[kind]
            return markers.setdefault(attribute(element, "id"), f"[^{_NOTE_PREFIXES[kind]}{len(markers) + 1}]")
        if name == "blip" and attribute(element, "embed") in self.images:
            self.pictures.append(self.images[attribute(element, "embed")])
            return picture_mark(len(self.pictures))
        if name == "OLEObject":
            # An equation of the old editor or MathType is stored only as a picture and as that program's own data.
            return "[equation: \ufffd]" if "equation" in attribute(element, "ProgID").lower() else "[embedded object]"
        return _CHARACTERS.get(name)


def _written(element: Element, holders: Sequence[Element]) -> str:
    if local_name(element) == "sym":
        try:
            return in_font(chr(int(attribute(element, "char"), 16) & 0xFF | 0xF000), attribute(element, "font"))
        except ValueError:
            return "\ufffd"
    fonts = (holder.find("{*}rPr/{*}rFonts") for holder in holders)
    named = (attribute(one, "asciiTheme") or attribute(one, "ascii") or attribute(one, "hAnsi") for one in fonts)
    return in_font(element.text or "", next(filter(None, named), ""))


def _formatted(text: str, holders: Sequence[Element]) -> Run:
    level = {"superscript": 1, "subscript": -1}.get(attribute(nearest(holders, "{*}rPr/{*}vertAlign"), "val"), 0)
    shift = whole_number(attribute(nearest(holders[:2], "{*}rPr/{*}position"), "val"))
    if not level and abs(shift) >= _LEAST_SHIFT and len(text) < 20:
        level = 1 if shift > 0 else -1
    return Run(text, level, any(is_on(nearest(holders, f"{{*}}rPr/{{*}}{name}")) for name in ("strike", "dstrike")))


def _credit(note: Element) -> str:
    if local_name(note) != "comment":
        return ""
    return f"Comment by {author}: " if (author := attribute(note, "author")) else "Comment: "


def _shown_children(parent: Element) -> Iterator[Element]:
    if local_name(parent) == "AlternateContent":
        # Word stores a text box twice, once for older versions of itself.
        yield from ([version for version in parent if version.find(".//{*}t") is not None] or list(parent))[:1]
    else:
        yield from filter(_is_shown, parent)


def _is_shown(element: Element) -> bool:
    match local_name(element):
        case "sdt":
            return not is_on(element.find("{*}sdtPr/{*}showingPlcHdr"))
        case "tr":
            return element.find("{*}trPr/{*}del") is None
        case name:
            return name not in _LEFT_OUT


def _within(parent: Element, name: str) -> Iterator[Element]:
    """A content control may wrap a row or a cell."""
    for child in _shown_children(parent):
        if local_name(child) == name:
            yield child
        else:
            yield from _within(child, name)

"""The text of a Word part in reading order, as it stands with all tracked changes accepted.

Elements are matched by local name, because strict OOXML puts the same names in other namespaces.
"""

from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase

from lxml.etree import _Element as Element

from knowledge.extract.exponents import raised
from knowledge.extract.result import check_length
from knowledge.text.folding import one_line

# `rt` is the reading printed above a kanji, which would split the word. `pPr` holds tab stops, also named `tab`.
_LEFT_OUT = frozenset({"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"})
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_PREFIXES = {"footnote": "", "endnote": "e"}
# An equation's parts, in the linear form that keeps a half from reading as 12.
_EQUATION_FORMS = {"num": "({})/", "den": "({})", "sup": "^({})", "sub": "_({})", "rad": "√({})", "d": "({})"}
# The Symbol font draws Greek letters and signs at the codes of other characters.
_SYMBOL_FONT = dict(
    zip(
        ascii_lowercase + ascii_uppercase + "-\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb9\xbb\xd7",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζ" + "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ" + "−≤∞←→°±≥×•≠≈⋅",
        strict=True,
    )
)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


class WordText:
    """Reads the parts of one document, numbering its notes in the order that they are cited."""

    def __init__(self) -> None:
        self._markers: dict[str, dict[str, str]] = {kind: {} for kind in _NOTE_PREFIXES}
        self._characters = 0

    def text_of(self, container: Element) -> str:
        return "\n".join(line for line in self._lines(container) if line.strip())

    def cited_notes(self, notes: Element) -> str:
        """Notes whose reference was deleted are left out, and so are the separator lines stored among them."""
        by_id = {_attribute(note, "id"): note for note in notes}
        markers = list(self._markers.get(local_name(notes).removesuffix("s"), {}).items())
        return "\n".join(f"{marker}: {self.text_of(by_id[key]).strip()}" for key, marker in markers if key in by_id)

    def _lines(self, container: Element) -> Iterator[str]:
        for child in _shown_children(container):
            name = local_name(child)
            if name == "p":
                boxes: list[Element] = []
                yield self._inline(child, boxes)
                # A box comes after the paragraph that it is anchored in, so as not to split a sentence.
                for box in boxes:
                    yield from self._lines(box)
            elif name == "tr":
                cells = [one_line(self.text_of(cell)) for cell in _cells(child)]
                yield " | ".join(cells) if any(cells) else ""
            else:
                yield from self._lines(child)

    def _inline(self, parent: Element, boxes: list[Element]) -> str:
        text = "".join(self._piece(child, boxes) for child in _shown_children(parent))
        alignment = parent.find("{*}rPr/{*}vertAlign")
        is_raised = alignment is not None and _attribute(alignment, "val") == "superscript"
        return raised(text) if is_raised and not text.startswith("[^") else text

    def _piece(self, element: Element, boxes: list[Element]) -> str:
        name = local_name(element)
        if name == "t":
            self._characters += len(element.text or "")
            check_length(self._characters)
            return element.text or ""
        if name in ("txbxContent", "txBody"):
            boxes.append(element)
            return ""
        if name in ("footnoteReference", "endnoteReference"):
            return self._marker(name.removesuffix("Reference"), _attribute(element, "id"))
        if name == "sym":
            return _symbol(element)
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        text = self._inline(element, boxes)
        return _EQUATION_FORMS[name].format(text) if text and name in _EQUATION_FORMS else text

    def _marker(self, kind: str, note_id: str) -> str:
        markers = self._markers[kind]
        return markers.setdefault(note_id, f"[^{_NOTE_PREFIXES[kind]}{len(markers) + 1}]")


def _shown_children(parent: Element) -> Iterator[Element]:
    if local_name(parent) == "AlternateContent":
        # Word stores a text box twice, once for older versions of itself.
        yield from [version for version in parent if version.find(".//{*}t") is not None][:1]
    else:
        yield from filter(_is_shown, parent)


def _is_shown(element: Element) -> bool:
    match local_name(element):
        case "r":
            return not _is_on(element.find("{*}rPr/{*}vanish"))
        case "sdt":
            return not _is_on(element.find("{*}sdtPr/{*}showingPlcHdr"))
        case "tr":
            return element.find("{*}trPr/{*}del") is None
        case name:
            return name not in _LEFT_OUT


def _cells(row: Element) -> Iterator[Element]:
    """A content control may wrap a cell."""
    for child in _shown_children(row):
        if local_name(child) == "tc":
            yield child
        else:
            yield from _cells(child)


def _symbol(element: Element) -> str:
    try:
        character = chr(int(_attribute(element, "char"), 16) & 0xFF)
    except ValueError:
        return "\ufffd"
    return _SYMBOL_FONT.get(character, "\ufffd") if _attribute(element, "font") == "Symbol" else "\ufffd"


def _is_on(switch: Element | None) -> bool:
    return switch is not None and _attribute(switch, "val") not in ("0", "false", "off")


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")

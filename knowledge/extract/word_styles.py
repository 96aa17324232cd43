"""What Word draws without storing it in the text: formatting that comes from a style, and the numbers of lists."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lxml.etree import _Element as Element

from knowledge.extract.office import attribute, value_at, whole_number

_DEEPEST_STYLE = 20
_ROMAN = (
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
)


class Styles:
    def __init__(self, parts: Sequence[Element] = ()) -> None:
        self._by_id = {attribute(style, "styleId"): style for root in parts for style in root.iterfind("{*}style")}

    def of_paragraph(self, paragraph: Element) -> list[Element]:
        """Its styles, the nearest first."""
        return list(self._chain(value_at(paragraph, "pPr/pStyle")))

    def of_run(self, run: Element) -> list[Element]:
        return list(self._chain(value_at(run, "rPr/rStyle")))

    def _chain(self, style_id: str) -> Iterator[Element]:
        for _ in range(_DEEPEST_STYLE):
            if not style_id or (style := self._by_id.get(style_id)) is None:
                return
            yield style
            style_id = value_at(style, "basedOn")


def nearest(holders: Sequence[Element], path: str) -> Element | None:
    """A property from the first of these that sets it."""
    return next((found for holder in holders if (found := holder.find(path)) is not None), None)


class ListNumbers:
    """Counts the items of each list in the order in which they are asked for."""

    def __init__(self, parts: Sequence[Element] = ()) -> None:
        self._lists = {attribute(one, "numId"): one for root in parts for one in root.iterfind("{*}num")}
        self._kinds = {
            attribute(one, "abstractNumId"): one for root in parts for one in root.iterfind("{*}abstractNum")
        }
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next_marker(self, holders: Sequence[Element]) -> str:
        """For a paragraph, given with its styles. It is indented by its level, and ends in a space."""
        list_id = attribute(nearest(holders, "{*}pPr/{*}numPr/{*}numId"), "val")
        depth = min(8, max(0, whole_number(attribute(nearest(holders, "{*}pPr/{*}numPr/{*}ilvl"), "val"))))
        if (level := self._level(list_id, depth)) is None:
            return ""
        # Lists of one kind count on from each other, unless one says where it starts.
        counts = self._counts[value_at(self._lists[list_id], "abstractNumId")]
        restart = attribute(nearest(self._overrides(list_id, depth), "{*}startOverride"), "val")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = whole_number(restart, 1)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else whole_number(value_at(level, "start"), 1)
        self._begun.add((list_id, depth))
        for deeper in range(depth + 1, 9):
            counts.pop(deeper, None)

        def number(place: re.Match[str]) -> str:
            other = self._level(list_id, at := int(place[1]) - 1)
            return (
                ""
                if other is None
                else _written(counts.get(at, whole_number(value_at(other, "start"), 1)), value_at(other, "numFmt"))
            )

        marker = (
            "-" if value_at(level, "numFmt") == "bullet" else re.sub(r"%([1-9])", number, value_at(level, "lvlText"))
        )
        return f"{'  ' * depth}{marker} " if marker else ""

    def _overrides(self, list_id: str, depth: int) -> list[Element]:
        return [one for one in self._lists[list_id].iterfind("{*}lvlOverride") if attribute(one, "ilvl") == str(depth)]

    def _level(self, list_id: str, depth: int) -> Element | None:
        if list_id not in self._lists:
            return None
        kind = self._kinds.get(value_at(self._lists[list_id], "abstractNumId"))
        levels = (
            level
            for holder in (*self._overrides(list_id, depth), kind)
            if holder is not None
            for level in holder.iterfind("{*}lvl")
        )
        return next((level for level in levels if attribute(level, "ilvl") == str(depth)), None)


def _written(number: int, form: str) -> str:
    if form.endswith("Letter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for worth, letters in _ROMAN:
            text, number = text + letters * (number // worth), number % worth
    elif form == "decimalEnclosedCircle" and 0 < number <= 20:
        text = chr(ord("①") + number - 1)
    else:
        text = "" if form == "none" else f"{number:02}" if form == "decimalZero" else str(number)
    return text.upper() if form.startswith("upper") else text

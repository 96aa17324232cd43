"""A line of a document, from its runs of formatted text."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from knowledge.extract.symbol_font import PRIVATE_CODES, as_drawn
from knowledge.text.scripts import subscript, superscript

_PICTURE_FONTS = ("wingdings", "webdings", "zapfdingbats", "mt extra")


class Run(NamedTuple):
    text: str
    level: int = 0
    """Above 0 if it is raised, and below if it is lowered."""
    is_struck: bool = False


def in_font(text: str, font: str) -> str:
    """In the Symbol font `50 mL` is drawn as `50 μL`. A sign of another picture font cannot be known."""
    if font.lower() in ("symbol", "symbol mt", "symbolmt"):
        return as_drawn(text)
    if font.lower().startswith(_PICTURE_FONTS):
        return "".join(character if character.isspace() else "\ufffd" for character in text)
    return text if text.isascii() else text.translate(dict.fromkeys(PRIVATE_CODES, "\ufffd"))


def struck(text: str) -> str:
    return text.replace(text.strip(), f"~~{text.strip()}~~", 1) if text.strip() else text


def line_of(runs: Iterable[Run]) -> str:
    """Editors cut runs anywhere, so neighbours of one format are joined before they are marked."""
    parts = []
    for is_struck, stretch in groupby((run for run in runs if run.text), lambda run: run.is_struck):
        text = ""
        for level, same in groupby(stretch, lambda run: run.level):
            written = "".join(run.text for run in same)
            text += superscript(written) if level > 0 else subscript(written) if level else written
        parts.append(struck(text) if is_struck else text)
    return "".join(parts)

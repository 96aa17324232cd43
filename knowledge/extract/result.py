"""What extraction gives: text by page, or the named cause of a failure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from typing import Any

from knowledge.messages import say, term

TEXT_CHARACTERS = 50_000_000
BIBLIOGRAPHY = "bibliography"
"""The `method` of a file whose entries are references of their own, so that search leaves its text out."""

_RUNS_IN_A_REMARK = 20


@dataclass(frozen=True)
class PageText:
    number: int | None
    """The physical page, from 1. A format without pages gives one page, numbered None."""
    label: str
    """The printed page number, or "" when it equals `number`."""
    text: str


@dataclass(frozen=True)
class Extracted:
    pages: tuple[PageText, ...]
    title: str
    """The title that the file gives itself, or ""."""
    method: str
    """The readers whose text was kept, joined by "+"."""
    remarks: tuple[str, ...]
    """Sentences on whatever is missing from the text or doubtful in it."""
    reference: dict[str, Any] = field(default_factory=dict, hash=False)
    """Of a paper, as `text.references.fields` describes it."""
    tables: bytes = b""
    """As `text.tables.table.pack` gives them."""
    is_cut: bool = False
    """The text ends before the last row of its tables."""


@dataclass(frozen=True)
class View:
    """What to show of a file."""

    page: int = 1
    caption: str = ""
    """How the caption of a figure or table on that page begins."""
    region: Sequence[float] = ()
    """Left, top, right and bottom, as fractions of what would be shown otherwise."""
    passage: str = ""
    """Is marked."""
    picture: int = 1
    """Of those inside a document, a deck of slides or a notebook."""


@dataclass(frozen=True)
class Picture:
    data: bytes
    mime_type: str
    width: int
    height: int
    is_found: bool = False
    """Whether the caption or passage that was asked for was found on the page."""


class Cause(StrEnum):
    LOCKED = "LOCKED"
    EMPTY = "EMPTY"
    DAMAGED = "DAMAGED"
    IMAGE_ONLY = "IMAGE_ONLY"
    UNSUPPORTED_FORMAT = "UNSUPPORTED_FORMAT"
    TOO_LARGE = "TOO_LARGE"
    TIMED_OUT = "TIMED_OUT"
    OUT_OF_MEMORY = "OUT_OF_MEMORY"
    FETCH_FAILED = "FETCH_FAILED"
    ADDRESS_REFUSED = "ADDRESS_REFUSED"
    NOT_FETCHED = "NOT_FETCHED"
    UNAVAILABLE = "UNAVAILABLE"
    """The fault lies with the installation or the storage, not with the file, so a later attempt may work."""


class ExtractionError(Exception):
    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(cause, message)
        self.cause = cause
        self.message: str = term(message)

    def __str__(self) -> str:
        return f"{self.cause}: {self.message}"


def unpaged(text: str, method: str, *, title: str = "", remarks: tuple[str, ...] = ()) -> Extracted:
    return Extracted((PageText(None, "", text),), title, method, remarks)


def picture_mark(number: int) -> str:
    """Stands in the text for a picture inside a file, which view_source shows by this number."""
    return f"[Picture {number}]"


def check_length(characters: int) -> None:
    if characters > TEXT_CHARACTERS:
        raise ExtractionError(
            Cause.TOO_LARGE,
            say("The file holds more than {most:,} characters; split it into smaller files.", most=TEXT_CHARACTERS),
        )


def page_list(numbers: Sequence[int]) -> str:
    """Ascending page numbers for a remark: "page 2", or "pages 2-4, 9"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    shown = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs[:_RUNS_IN_A_REMARK]]
    if len(numbers) == 1:
        return say("page {number}", number=numbers[0])
    if len(runs) > _RUNS_IN_A_REMARK:
        return say("pages {numbers} and others", numbers=", ".join(shown))
    return say("pages {numbers}", numbers=", ".join(shown))

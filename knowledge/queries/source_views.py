"""Pictures of a material: a page, a part of it, a figure, or a picture that it holds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.extract.isolated import picture_of
from knowledge.extract.layout.captions import caption_start
from knowledge.extract.result import Cause, ExtractionError, Picture, View
from knowledge.messages import coded, first_of, say
from knowledge.models import Material, MaterialType
from knowledge.models.files import on_disk
from knowledge.queries.source_text import readable_text
from knowledge.refusals import Refusal
from knowledge.text.evidence import content_terms
from knowledge.text.folding import clip

_SECONDS = 40
_ASKED = re.compile(
    r"(?P<kind>[^\d]*?)[\s.]*(?P<number>(?:\b[A-Z][-.]?)?\d+(?:[-.]\d+)*|\b[IVX]+)\s?\(?[a-z]?\)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Caption:
    page: int
    text: str
    kind: str
    number: str


@dataclass(frozen=True)
class Shown:
    picture: Picture
    page: int
    caption: str = ""


def view_source(
    actor: Actor,
    material: Material,
    *,
    page: int | None = None,
    figure: str = "",
    region: Sequence[float] = (),
    passage: str = "",
) -> Shown:
    """`figure` is a number, as in `3` or `Table 2`, or words of a caption."""
    if not material.has_file:
        raise Refusal("UNSUPPORTED_FORMAT", "It has no file to show. get_source_text reads its text.")
    if region and not (
        len(region) == 4 and 0 <= region[0] <= region[2] - 0.01 <= 0.99 and 0 <= region[1] <= region[3] - 0.01 <= 0.99
    ):
        raise Refusal(
            "INVALID_ARGUMENT",
            "region is left, top, right and bottom from 0 to 1, as in [0, 0.5, 1, 1] for the lower half.",
        )
    caption = _find_caption(actor, material, figure, page) if figure and material.type == MaterialType.PDF else None
    number = (
        1 if material.type in (MaterialType.PDF, MaterialType.IMAGE) else _picture_number(actor, material, figure, page)
    )
    page = caption.page if caption else page or 1
    is_paged = material.type in (MaterialType.PDF, MaterialType.IMAGE)
    view = View(page if is_paged else 1, caption.text if caption else "", region, passage, number)
    try:
        with on_disk(material.vault_id, material.sha256) as file:
            return Shown(picture_of(file, material.name, view, seconds=_SECONDS), page, view.caption)
    except ExtractionError as error:
        if error.cause in (Cause.EMPTY, Cause.UNSUPPORTED_FORMAT):
            raise Refusal(
                "OUT_OF_RANGE" if error.cause is Cause.EMPTY else "UNSUPPORTED_FORMAT", error.message
            ) from error
        raise Refusal("EXTRACT_FAILED", coded(error.cause, error.message)) from error


def _picture_number(actor: Actor, material: Material, figure: str, page: int | None) -> int:
    if figure or not page:
        if not (asked := re.fullmatch(r"(?i)\[?(?:picture)? *(\d{1,6})\]?", figure.strip() or "1")):
            raise Refusal("INVALID_ARGUMENT", 'In this file, figure is the number of a "[Picture N]" in its text.')
        return int(asked[1])
    text = readable_text(actor, material)
    starts = [*(place.start for place in text.places), text.length]
    if page > text.page_count or not (
        found := re.search(r"\[Picture (\d+)\]", text.read(starts[page - 1], starts[page]))
    ):
        raise Refusal(
            "OUT_OF_RANGE", "Only a PDF's pages are drawn, and no picture is stored on that page. Save it as PDF."
        )
    return int(found[1])


def _captions(actor: Actor, material: Material) -> Iterator[Caption]:
    text = readable_text(actor, material)
    for line in re.finditer(r"(?m)^.+", text.whole()):
        if start := caption_start(line[0]):
            kind = _kind(line[0][: start.start("number")])
            yield Caption(text.place_of(line.start()).page or 1, line[0], kind, start["number"].lower())


def _kind(word: str) -> str:
    word = word.lower()
    return "table" if re.search("tab|exhibit|表", word) else "scheme" if "scheme" in word else "figure"


def _find_caption(actor: Actor, material: Material, figure: str, page: int | None) -> Caption:
    captions = [one for one in _captions(actor, material) if page in (None, one.page)]
    asked = _ASKED.fullmatch(figure.strip())
    if asked and (not asked["kind"] or caption_start(f"{asked['kind']} 1")):
        fitting = [one for one in captions if (one.kind, one.number) == (_kind(asked["kind"]), asked["number"].lower())]
    else:
        words = content_terms(figure)
        shared = {one: len(words & content_terms(one.text)) for one in captions}
        fitting = sorted((one for one in captions if 2 * shared[one] > len(words)), key=lambda one: -shared[one])
    if not fitting:
        known = first_of([f"{one.kind} {one.number} (page {one.page})" for one in captions], 40) or say("none")
        raise Refusal(
            "NOT_FOUND",
            say(
                "No caption matches {figure}. Give a page, or one of these: {known}.",
                figure=repr(clip(figure, 80)),
                known=known,
            ),
        )
    return fitting[0]

"""The passage that a reading page is opened at, and the other passages that its address could mean."""

from dataclasses import dataclass, field

from django.http import HttpRequest

from knowledge import limits
from knowledge.admin.base import page_number
from knowledge.text.aiming import Span, places_meant
from knowledge.text.decoding import storable
from knowledge.text.folding import clip


@dataclass(frozen=True)
class Aim:
    span: Span | None = None
    words: str = ""
    places: list[tuple[int, str, bool]] = field(default_factory=list)
    """Where there are several: each one's number, its text, and whether it is the one shown."""
    is_guess: bool = False
    """A citation without a quotation names no place."""


def aim_in(request: HttpRequest, text: str, within: Span | None = None) -> Aim:
    """`find` is what was searched for, `about` the sentence that cites, and `n` one of the places. Those `within` go
    first."""
    quote, words, about = (
        storable(request.GET.get(name, ""))[: limits.QUERY_CHARACTERS] for name in ("quote", "find", "about")
    )
    spans = places_meant(text, quote=quote, about=words.replace('"', "") or about)
    if within:
        inside = places_meant(text[slice(*within)], quote=quote, about=words.replace('"', "") or about)[:1]
        spans = (
            [*dict.fromkeys([*((within[0] + start, within[0] + end) for start, end in inside), *spans])]
            if inside
            else []
        )
    is_guess = not (quote or words)
    spans = spans[:1] if is_guess else spans
    chosen = spans[min(page_number(request, "n"), len(spans)) - 1] if spans else None
    margin = 60 if quote else 0
    places = [
        (number, clip(text[max(0, start - margin) : end + margin], 200), (start, end) == chosen)
        for number, (start, end) in enumerate(spans, start=1)
    ]
    return Aim(chosen, words, places if places[1:] else [], is_guess and bool(chosen))


def is_aimed(request: HttpRequest) -> bool:
    return any(request.GET.get(name) for name in ("quote", "find", "about"))

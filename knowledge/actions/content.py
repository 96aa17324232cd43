"""Putting text on a page: checked and parsed before the lock is taken, and given block ids."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from knowledge import limits
from knowledge.messages import say
from knowledge.models import Page, PageKind
from knowledge.refusals import Refusal
from knowledge.text.block_ids import assign_ids
from knowledge.text.dates import DATE_KEYS, read_date
from knowledge.text.decoding import storable
from knowledge.text.folding import one_line
from knowledge.text.front_matter import FrontMatter
from knowledge.text.notes import ParsedNote, parse_note
from knowledge.text.tails import find_tail


@dataclass(frozen=True)
class Body:
    text: str
    parsed: ParsedNote

    @property
    def date(self) -> datetime | None:
        return date_given_by(self.parsed.front_matter)


def date_given_by(front_matter: FrontMatter) -> datetime | None:
    """Its `date`, else when it says that the note was created."""
    zone = timezone.get_default_timezone()
    return next(filter(None, (read_date(value, zone) for value in front_matter.every(*DATE_KEYS))), None)


def read_body(text: str) -> Body:
    text = storable(text)
    return Body(text, parse_note(text).with_values_read())


def clean_title(title: str) -> str:
    title = one_line(storable(title))
    if not title:
        raise Refusal("INVALID_ARGUMENT", "The title is blank. Give one of a few words.")
    if len(title) > limits.TITLE_CHARACTERS:
        raise Refusal(
            "TOO_LARGE",
            say(
                "A title has at most {title_characters:,} characters. Shorten it.",
                title_characters=limits.TITLE_CHARACTERS,
            ),
        )
    return title


def put_body(page: Page, body: Body, *, by_person: bool, persons_wording: Collection[str] = ()) -> None:
    spans = assign_ids(
        body.text,
        body.parsed.blocks,
        seed=f"{page.id}:{page.version}",
        by_person=by_person,
        old_body=page.body,
        old_spans=page.spans,
        persons_wording=persons_wording,
    )
    page.body = body.text
    page.blocks = [list(span) for span in spans]
    page.remember_parse(body.parsed)
    tail = find_tail(body.text, body.parsed) if page.kind == PageKind.NOTE else None
    page.tail = tail and tail.as_json()

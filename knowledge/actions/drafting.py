"""Doing the slow part of a note's save before the vault's lock is taken, and again if the note changed meanwhile."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from knowledge.actions.appending import put_appended
from knowledge.actions.content import Body, put_body, read_body
from knowledge.actions.derived import prepare_rows
from knowledge.actions.operation import Recorder, check_may_write, operation
from knowledge.actor import Actor
from knowledge.models import Page
from knowledge.text.decoding import storable
from knowledge.text.tails import LONG_NOTE

_MOST_DRAFTS = 3


class NewText:
    """A note's whole new text. It is parsed at most once, and not at all if it only adds lines to a long note."""

    def __init__(self, text: str) -> None:
        self.text = storable(text)

    @cached_property
    def body(self) -> Body:
        return read_body(self.text)

    def put_on(self, page: Page, *, by_person: bool) -> None:
        if not put_appended(page, self.text, by_person=by_person):
            put_body(page, self.body, by_person=by_person)


@contextmanager
def drafted_operation(
    actor: Actor, action: str, draft: Callable[[], Page], is_current: Callable[[Page], bool]
) -> Iterator[tuple[Recorder, Page]]:
    """An operation, with the page that `draft` read and changed. `is_current` is asked once the lock is held.

    A long note that keeps changing is in the end drafted under the lock, so that every writer gets its turn.
    """
    check_may_write(actor)
    for attempt in range(1, _MOST_DRAFTS + 1):
        prepare_rows(page := draft())
        with operation(actor, action) as recorder:
            if not is_current(page):
                if attempt < _MOST_DRAFTS and len(page.body) >= LONG_NOTE:
                    continue
                page = draft()
            yield recorder, page
            return


def is_unchanged(actor: Actor, page: Page) -> bool:
    return Page.objects.visible_to(actor).filter(id=page.id, version=page.version).exists()

"""Limiting how many requests of one process write at a time, so that waiting writers never starve the readers."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from knowledge.api.errors import error_response
from knowledge.refusals import Refusal

MOST_WRITERS: int = min(8, settings.GRAPHIUM_DATABASE_CONNECTIONS // 2)
"""A writer holds a database connection while it waits for its vault, so writers may have at most half of them."""

_NEED_NO_VAULT = ("admin:login", "admin:logout", "set_language")
_turns = threading.Semaphore(MOST_WRITERS)


@contextmanager
def turn_to_write(asked_at: float) -> Iterator[None]:
    """Enter it before the first query, so that the wait holds no connection. `asked_at` is by `time.monotonic`."""
    patience = asked_at + settings.GRAPHIUM_LOCK_SECONDS - time.monotonic()
    if patience <= 0 or not _turns.acquire(timeout=patience):
        raise Refusal("BUSY", "Too many writes were waiting. Nothing was changed; try again.")
    try:
        yield
    finally:
        _turns.release()


def writers_take_turns(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware for the admin and the API."""

    def in_turn(request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD", "OPTIONS") or request.path in map(reverse, _NEED_NO_VAULT):
            return respond(request)
        try:
            with turn_to_write(time.monotonic()):
                return respond(request)
        except Refusal as refusal:
            return error_response(request, refusal)

    return in_turn

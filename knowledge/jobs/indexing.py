"""Bringing a server's word indexes up to date once the writing pauses, so that the next search need not."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from knowledge.models import Vault
from knowledge.models.prepared import fetch_values
from knowledge.search.index import catch_up_open_indexes

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.3
_SECONDS_AFTER_A_FAULT = 20


@contextmanager
def background_indexing() -> Iterator[None]:
    stop = threading.Event()
    threading.Thread(target=_keep_up, args=[stop], daemon=True, name="indexing").start()
    try:
        yield
    finally:
        stop.set()


def _keep_up(stop: threading.Event) -> None:
    # Wait first, so that this thread does not slow the client's handshake.
    pause: float = 1
    seen = indexed = None
    while not stop.wait(pause):
        pause = _SECONDS_BETWEEN_LOOKS
        try:
            # Any process may have written. A run of writes is left to end, so that it costs one commit.
            before, seen = seen, fetch_values(_sequences, None)
            if seen == before != indexed:
                catch_up_open_indexes()
                indexed = seen
        except Exception as error:  # Whatever it was, a search catches up by itself and reports the fault.
            if not stop.is_set():
                logger.warning("Indexing paused: %s", error)
            connection.close()
            pause = _SECONDS_AFTER_A_FAULT
        if getattr(connection, "pool", None):
            connection.close()
    connection.close()


def _sequences(scope: None) -> QuerySet[Vault, Any]:
    return Vault.objects.order_by("id").values_list("sequence")

"""Keeping vectors filled and loaded: in a server's background, or while a command waits."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import Error as DatabaseError
from django.db import connection

from knowledge.embed.freeing import release_freed_memory
from knowledge.models import Entity, Material, Page, Vault
from knowledge.search import meaning
from knowledge.search.index import feed_head

logger = logging.getLogger(__name__)

_TABLES = (Page.TABLE, Material.TABLE, Entity.TABLE)
_IDLE_SECONDS = 1
_LULL_SECONDS = 0.2
_MOST_LULLS_AWAITED = 15
_SECONDS_BETWEEN_LOADS = 300
_SECONDS_AFTER_A_FAULT = 20


@contextmanager
def background_embedding(vault_id: int | None, *, may_write: bool = True) -> Iterator[None]:
    """For one vault, or for all of them."""
    stop = threading.Event()
    if meaning.model_name():
        threading.Thread(target=_keep_up, args=[vault_id, may_write, stop], daemon=True, name="vectors").start()
    try:
        yield
    finally:
        stop.set()
        if may_write and meaning.loaded_model():
            from knowledge.search.vector_filling import release

            with suppress(DatabaseError):
                release()


def _keep_up(vault_id: int | None, may_write: bool, stop: threading.Event) -> None:
    # The first wait keeps the handshake free of us.
    pause, sequence = 1, 0
    while not stop.wait(pause):
        if not meaning.load_model():
            logger.warning("Search goes by words only: %s", meaning.why_no_model())
            pause = _SECONDS_BETWEEN_LOADS
            continue
        try:
            sequence = _wait_for_a_lull(sequence, stop) if may_write else 0
            for one in [vault_id] if vault_id else Vault.objects.values_list("id", flat=True):
                _catch_up(one, may_write=may_write)
            pause = _IDLE_SECONDS
        except Exception as error:  # Whatever it was, search goes on by words and this thread must live to retry.
            if not stop.is_set():
                logger.warning("Embedding paused: %s", error)
            connection.close()
            pause = _SECONDS_AFTER_A_FAULT


def _wait_for_a_lull(seen: int, stop: threading.Event) -> int:
    """Embedding takes every core, so a run of writes is let through first. Returns how far the writes have come."""
    for _ in range(_MOST_LULLS_AWAITED):
        sequence = sum(Vault.objects.values_list("sequence", flat=True))
        if sequence == seen or stop.wait(_LULL_SECONDS):
            break
        seen = sequence
    return seen


def _catch_up(
    vault_id: int, *, may_write: bool, progress: Callable[[int, int], None] = lambda done, total: None
) -> bool:
    from knowledge.search.vector_filling import fill

    embedder, is_done = meaning.loaded_model(), True
    for table in _TABLES:
        if not _load(vault_id, table) and embedder and may_write:
            is_done &= fill(vault_id, table, meaning.model_name(), embedder, progress)
            _load(vault_id, table)
            release_freed_memory()
    return is_done


def _load(vault_id: int, table: str) -> bool:
    """All that is stored, a share at a time, so that searches get in between."""
    space, head, before = meaning.space_of(vault_id, table), feed_head(vault_id, table)[0], -1
    while space.progress != before:
        before = space.progress
        if space.follow(head):
            return True
        time.sleep(0.001)
    return False


def embed_now(vault_id: int, progress: Callable[[int, int], None] = lambda done, total: None) -> str:
    """Return when the vault's vectors are all there, whoever makes them, or else with the reason why not."""
    if not meaning.model_name():
        return ""
    if not meaning.load_model():
        return meaning.why_no_model()
    from knowledge.embed.embedder import ModelUnavailable

    try:
        while not _catch_up(vault_id, may_write=True, progress=progress):
            time.sleep(_IDLE_SECONDS)
    except ModelUnavailable as error:
        return str(error)
    return ""


def load_stored(vault_id: int) -> None:
    """Let this process search by the vectors that there are, without making any."""
    if meaning.load_model():
        _catch_up(vault_id, may_write=False)

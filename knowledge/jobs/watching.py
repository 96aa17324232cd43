"""Keeping watched folders in step, in the background of a server or a command."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from filelock import FileLock, Timeout

if TYPE_CHECKING:
    from knowledge.actions.importing.results import ImportReport
    from knowledge.models import ImportedFolder

logger = logging.getLogger(__name__)

Listener = Callable[["ImportReport"], None]

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_STOP = 5


@dataclass(frozen=True)
class _Running:
    thread: threading.Thread
    stop: threading.Event


@contextmanager
def background_watching(vault_id: int | None, listener: Listener | None = None) -> Iterator[None]:
    """For one vault, or for all. One process at a time follows a folder, and another takes over when it ends."""
    stop = threading.Event()
    overseer = threading.Thread(target=_oversee, args=[vault_id, listener, stop], daemon=True, name="watching")
    overseer.start()
    try:
        yield
    finally:
        stop.set()
        overseer.join(_SECONDS_TO_STOP)


def _oversee(vault_id: int | None, listener: Listener | None, stop: threading.Event) -> None:
    running: dict[tuple[int, str], _Running] = {}
    # The first wait keeps the handshake free of us.
    while not stop.wait(_SECONDS_BETWEEN_LOOKS):
        try:
            wanted = {(folder.id, folder.location): folder for folder in _watched(vault_id)}
            for key, one in list(running.items()):
                if key not in wanted or not one.thread.is_alive():
                    running.pop(key).stop.set()
            for key in wanted.keys() - running.keys():
                with suppress(Timeout):
                    running[key] = _start(wanted[key], listener)
        except (DatabaseError, OSError) as error:
            logger.warning("Watching folders paused: %s", error)
            connection.close()
            stop.wait(_SECONDS_TO_STOP)
    connection.close()
    for one in running.values():
        one.stop.set()
    for one in running.values():
        one.thread.join(_SECONDS_TO_STOP)


def _watched(vault_id: int | None) -> list["ImportedFolder"]:
    # Most installations watch nothing, and need not load the importer.
    if not (settings.GRAPHIUM_ROOT / "watch").exists():
        return []
    from knowledge.actions.importing.watched import watched_here

    return list(watched_here().filter(vault_id=vault_id) if vault_id else watched_here())


def _start(folder: "ImportedFolder", listener: Listener | None) -> _Running:
    from knowledge.actions.importing.watched import watch_home
    from knowledge.jobs.following import Follower

    lock = FileLock(watch_home() / f"{folder.id}.lock", thread_local=False)
    lock.acquire(blocking=False)
    stop = threading.Event()

    def follow() -> None:
        try:
            with closing(connection):
                Follower(folder, listener, stop).run()
        finally:
            lock.release()

    thread = threading.Thread(target=follow, daemon=True, name=f"watching {folder.name}")
    thread.start()
    return _Running(thread, stop)

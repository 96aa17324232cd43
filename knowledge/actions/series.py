"""Work that is too large for one turn at the vault's lock: short operations that are listed and undone as one."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from uuid import UUID

from django.db.models import F

from knowledge.actions.operation import Recorder, operation
from knowledge.actor import Actor
from knowledge.models import Operation
from knowledge.text.folding import digest

Item = TypeVar("Item")

# Storing takes about as long as reading, so these keep the lock to a fraction of a second.
BATCH_ITEMS = 200
BATCH_BYTES = 300_000
_BATCH_READING_SECONDS = 0.2
# Waiting writers poll for SQLite's lock, and would never find it free.
_PAUSE_SECONDS = 0.01


class Series:
    """`task` says what the work is. If a run of the same task was cut short, this one goes on in its group."""

    def __init__(self, actor: Actor, action: str, summary: str = "", *, task: str = "") -> None:
        self.actor, self.action, self.summary = actor, action, summary
        self._key = task and digest(f"{action} {actor.kind} {actor.user} {task}")
        self._ended = 0.0
        unfinished = Operation.objects.visible_to(actor).exclude(unfinished="").filter(unfinished=self._key)
        resumable = unfinished.filter(undone_by=None, number__gt=F("vault__history_horizon"))
        self.first = resumable.order_by("number").last() if task else None

    @property
    def group(self) -> UUID | None:
        return self.first.id if self.first else None

    @contextmanager
    def batch(self) -> Iterator[Recorder]:
        pause_for_other_writers(since=self._ended)
        with operation(self.actor, self.action, self.summary, group=self.group) as recorder:
            recorder.operation.unfinished = "" if self.first else self._key
            yield recorder
        self.first = self.first or recorder.recorded
        self._ended = time.monotonic()

    def finish(self) -> None:
        if self.first and self._key:
            Operation.objects.filter(id=self.first.id).update(unfinished="")


def pause_for_other_writers(since: float | None = None) -> None:
    """`since` is when the lock was given up, by the monotonic clock."""
    time.sleep(_PAUSE_SECONDS if since is None else max(0.0, since + _PAUSE_SECONDS - time.monotonic()))


def in_batches(
    items: Iterable[Item | None], size: Callable[[Item], int] = lambda item: 0, *, most: int = BATCH_ITEMS
) -> Iterator[list[Item]]:
    """Items that are read as they are asked for. None stands for one that took time and has nothing to store."""
    batch: list[Item] = []
    started, weight = time.monotonic(), 0
    for item in items:
        if item is not None:
            batch.append(item)
            weight += size(item)
        is_full = len(batch) >= most or weight > BATCH_BYTES
        if batch and (is_full or time.monotonic() - started > _BATCH_READING_SECONDS):
            yield batch
            batch, started, weight = [], time.monotonic(), 0
    if batch:
        yield batch

"""Two things that the word index cannot find: any substring, and a misspelt name.

Each process keeps what it needs for them, and catches up on the change feed before it answers. They only name
candidates, of every space and branch. The caller reads the rows through the gate.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self
from uuid import UUID

from django.conf import settings

from knowledge.models import Entity, FeedEntry, State
from knowledge.models.batching import batches
from knowledge.search.entities import live_ids, with_texts
from knowledge.search.index import feed_head
from knowledge.text.similarity import NameIndex

_caches: dict[tuple[type, Path, int], Any] = {}


class _Follower(ABC):
    def __init__(self, vault_id: int) -> None:
        self._vault_id = vault_id
        self._seen = (0, "")
        self._lock = threading.Lock()
        self._start_over()

    @classmethod
    def of(cls, vault_id: int) -> Self:
        key = (cls, settings.GRAPHIUM_ROOT, vault_id)
        cache: Self = _caches.get(key) or _caches.setdefault(key, cls(vault_id))
        return cache

    @abstractmethod
    def _start_over(self) -> None: ...

    @abstractmethod
    def _read(self, ids: Collection[UUID]) -> None: ...

    def catch_up(self) -> None:
        with self._lock:
            self._follow()

    def _follow(self) -> None:
        # The head is read before the rows, so a write that lands in between is read again and never missed.
        head = feed_head(self._vault_id, Entity.TABLE)
        if head == self._seen:
            return
        (number, token), self._seen = self._seen, (0, "")
        feed = FeedEntry.objects.filter(vault_id=self._vault_id, table=Entity.TABLE)
        if number and feed.filter(number=number, token=token).exists():
            entries = feed.filter(number__gt=number, number__lte=head[0]).values_list("row_ids", flat=True)
            self._read({UUID(row_id) for row_ids in entries for row_id in row_ids})
        else:
            self._start_over()
            self._read(live_ids(self._vault_id))
        self._seen = head


class Substrings(_Follower):
    def _start_over(self) -> None:
        self._lowered: dict[UUID, str] = {}

    def _read(self, ids: Collection[UUID]) -> None:
        for entity_id in ids:
            self._lowered.pop(entity_id, None)
        for entity, texts in with_texts(ids):
            parts = [entity.name, entity.type, *(text for of_branch in texts.values() for text in of_branch)]
            self._lowered[entity.id] = "\n".join(parts).lower()

    def holding(self, lowered: str, *others: str) -> list[UUID]:
        with self._lock:
            self._follow()
            found = [entity_id for entity_id, text in self._lowered.items() if lowered in text]
            return [entity_id for entity_id in found if all(other in self._lowered[entity_id] for other in others)]


class Names(_Follower):
    def _start_over(self) -> None:
        self._index: NameIndex[UUID] = NameIndex()

    def _read(self, ids: Collection[UUID]) -> None:
        for entity_id in ids:
            self._index.discard(entity_id)
        for batch in batches(ids):
            for entity_id, name in Entity.objects.filter(id__in=batch, state=State.LIVE).values_list("id", "name"):
                self._index.add(entity_id, name)

    def like(self, name: str, least: float) -> dict[UUID, float]:
        with self._lock:
            self._follow()
            return self._index.like(name, least)

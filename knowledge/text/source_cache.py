"""Keeping what was worked out from long texts, within a bound on their total length."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

Prepared = TypeVar("Prepared")


class SourceCache(Generic[Prepared]):
    """Like `lru_cache`, which counts entries only and so would keep any number of megabytes."""

    def __init__(self, prepare: Callable[[str], Prepared], *, characters: int = 24_000_000, entries: int = 512) -> None:
        self._prepare = prepare
        self._most_characters = characters
        self._most_entries = entries
        self._kept: OrderedDict[str, Prepared] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()

    def __call__(self, source: str) -> Prepared:
        with self._lock:
            if source in self._kept:
                self._kept.move_to_end(source)
                return self._kept[source]
        prepared = self._prepare(source)
        with self._lock:
            if source not in self._kept:
                self._kept[source] = prepared
                self._characters += len(source)
            # The newest stays whatever its length: it is the one about to be asked for again.
            while len(self._kept) > 1 and self._is_over_bounds():
                self._characters -= len(self._kept.popitem(last=False)[0])
        return prepared

    def _is_over_bounds(self) -> bool:
        return self._characters > self._most_characters or len(self._kept) > self._most_entries

"""This process's copy of one table's vectors, kept in step with the database."""

import threading
from array import array
from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

import numpy as np

from knowledge.embed.embedder import Floats
from knowledge.embed.matrix import Matrix, Slots
from knowledge.models import EmbeddedRow, FeedEntry, Vector, VectorSet
from knowledge.models.batching import batches

_REVISIONS_AT_A_TIME = 20


class Nearness(NamedTuple):
    cosine: float
    start: int
    """The offset of the row's nearest passage."""


class _Row(NamedTuple):
    number: int
    slots: range


class VectorSpace:
    def __init__(self, vault_id: int, table: str, model: str) -> None:
        self._sets = VectorSet.objects.filter(vault_id=vault_id, model=model, table=table).values_list(
            "id", "number", "revision"
        )
        self._feed = FeedEntry.objects.filter(vault_id=vault_id, table=table)
        self._lock = threading.RLock()
        self._start_over(0)

    def _start_over(self, set_id: int) -> None:
        self._set_id, self._revision, self._embedded_up_to, self._feed_seen = set_id, 0, 0, 0
        self._matrix: Matrix | None = None
        self._rows: dict[UUID, _Row] = {}
        self._changed_at: dict[UUID, int] = {}
        self._owners: list[UUID] = []
        self._starts = array("q")
        # A slot's kind by its code, and 0 for a slot that no longer counts.
        self._slot_kinds = bytearray()
        self._kind_codes: dict[str, int] = {}

    def follow(self, head: int) -> bool:
        """Load a bounded share of what is new. True if every row up to the feed's `head` is here now."""
        with self._lock:
            if self._embedded_up_to >= head:
                return True
            set_id, number, revision = self._sets.first() or (0, 0, 0)
            if set_id != self._set_id:
                self._start_over(set_id)
            if revision > self._revision:
                self._load(min(revision, self._revision + _REVISIONS_AT_A_TIME))
            if self._revision == revision:
                self._embedded_up_to = number
            # Until a changed row is embedded anew, what it used to mean must not find it.
            since = max(self._feed_seen, self._embedded_up_to) or number
            if self._embedded_up_to >= head:
                self._changed_at.clear()
            elif self._rows and since < head:
                self._note_changes(since, head)
            return self._embedded_up_to >= head

    @property
    def progress(self) -> int:
        """Rises whenever more has been loaded."""
        return self._revision

    def nearest(
        self, query: Floats, count: int, kinds: Collection[str], among: Collection[UUID] | None
    ) -> dict[UUID, Nearness]:
        """The rows of the nearest `count` passages, the nearest first."""
        with self._lock:
            if not self._matrix:
                return {}
            slot_kinds = np.array(self._slot_kinds, dtype=np.uint8)
            is_wanted = np.zeros(256, dtype=bool)
            is_wanted[[code for kind, code in self._kind_codes.items() if not kinds or kind in kinds]] = True
            wanted = is_wanted[slot_kinds] if kinds else slot_kinds > 0
            if among is not None:
                allowed = np.zeros(len(wanted), dtype=bool)
                allowed[self._slots_of(among)] = True
                wanted &= allowed
            return self._best_of(self._matrix, query, self._matrix.nearest(query, wanted, count))

    def nearness(self, query: Floats, ids: Collection[UUID]) -> dict[UUID, Nearness]:
        """Of those of these rows that have vectors."""
        with self._lock:
            return self._best_of(self._matrix, query, self._slots_of(ids)) if self._matrix else {}

    def openings(self, ids: Collection[UUID]) -> tuple[list[UUID], Floats]:
        """The rows that have vectors, and each one's first."""
        with self._lock:
            present = [row_id for row_id in ids if row_id in self._rows]
            slots = np.array([self._rows[row_id].slots[0] for row_id in present], dtype=np.intp)
            return present, self._matrix.rows(slots) if self._matrix else np.zeros((0, 0), dtype=np.float32)

    def _slots_of(self, ids: Collection[UUID]) -> Slots:
        return np.array(
            [slot for row_id in ids if (row := self._rows.get(row_id)) for slot in row.slots], dtype=np.intp
        )

    def _best_of(self, matrix: Matrix, query: Floats, slots: Slots) -> dict[UUID, Nearness]:
        best: dict[UUID, Nearness] = {}
        for cosine, slot in sorted(
            zip(matrix.cosines(query, slots).tolist(), slots.tolist(), strict=True), reverse=True
        ):
            if self._owners[slot] not in best:
                best[self._owners[slot]] = Nearness(cosine, self._starts[slot])
        return best

    def _note_changes(self, since: int, head: int) -> None:
        for number, ids in (
            self._feed.filter(number__gt=since, number__lte=head).order_by("number").values_list("number", "row_ids")
        ):
            for row_id in map(UUID, ids):
                self._changed_at[row_id] = number
                if row_id in self._rows and self._rows[row_id].number < number:
                    self._drop(row_id)
        self._feed_seen = head

    def _drop(self, row_id: UUID) -> None:
        if row := self._rows.pop(row_id, None):
            self._slot_kinds[row.slots.start : row.slots.stop] = bytes(len(row.slots))

    def _load(self, up_to: int) -> None:
        new = EmbeddedRow.objects.filter(set_id=self._set_id, revision__gt=self._revision, revision__lte=up_to)
        rows = list(new.order_by("revision").values_list("row_id", "kind", "number", "passages"))
        data = {
            text_hash: bytes(vector)
            for hashes in batches({text_hash for *_, passages in rows for _, text_hash in passages})
            for text_hash, vector in Vector.objects.filter(set_id=self._set_id, text_hash__in=hashes).values_list(
                "text_hash", "data"
            )
        }
        vectors = []
        for row_id, kind, number, passages in rows:
            self._drop(row_id)
            if (kept := [one for one in passages if one[1] in data]) and number >= self._changed_at.get(row_id, 0):
                self._rows[row_id] = _Row(number, range(len(self._owners), len(self._owners) + len(kept)))
                self._owners += [row_id] * len(kept)
                self._starts.extend(start for start, _ in kept)
                self._slot_kinds += bytes([self._kind_codes.setdefault(kind, len(self._kind_codes) + 1)]) * len(kept)
                vectors += [data[text_hash] for _, text_hash in kept]
        if vectors:
            self._matrix = self._matrix or Matrix(len(vectors[0]))
            self._matrix.append(vectors)
        self._revision = up_to

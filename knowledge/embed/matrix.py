"""Vectors in memory, as int8, searched exactly while they are few and through their sign bits once they are many."""

import numpy as np
from numpy.typing import NDArray

from knowledge.embed.embedder import Floats

Slots = NDArray[np.intp]

EXACT_UP_TO = 8000
_RESCORED_SHARE = 0.02


def to_bytes(vector: Floats) -> bytes:
    """Each vector uses the whole range of int8. Its scale is not kept, since only its direction matters."""
    return np.round(vector * (127 / max(float(np.abs(vector).max()), 1e-9))).astype(np.int8).tobytes()


class Matrix:
    """Rows are only appended. One that is no longer wanted is left out by the mask that a search takes."""

    def __init__(self, width: int) -> None:
        self.size = 0
        self._values = np.zeros((0, width), dtype=np.int8)
        self._scales = np.zeros(0, dtype=np.float32)
        # A row for each 64 dimensions, so that a comparison runs along contiguous memory.
        self._signs = np.zeros((-(-width // 64), 0), dtype=np.uint64)

    def append(self, vectors: list[bytes]) -> None:
        values = np.frombuffer(b"".join(vectors), dtype=np.int8).reshape(len(vectors), self._values.shape[1])
        end = self.size + len(values)
        if end > len(self._values):
            spare = max(end, len(self._values) * 5 // 4) - len(self._values)
            self._values = np.pad(self._values, ((0, spare), (0, 0)))
            self._scales = np.pad(self._scales, (0, spare))
            self._signs = np.pad(self._signs, ((0, 0), (0, spare)))
        self._values[self.size : end] = values
        self._scales[self.size : end] = 1 / np.maximum(np.linalg.norm(values.astype(np.float32), axis=1), 1e-9)
        self._signs[:, self.size : end] = self._sign_words(values > 0).T
        self.size = end

    def rows(self, slots: Slots) -> Floats:
        rows: Floats = self._values[slots] * self._scales[slots, None]
        return rows

    def cosines(self, query: Floats, slots: Slots) -> Floats:
        # einsum reads the int8 rows as they are, and keeps to this thread, as a BLAS product would not.
        cosines: Floats = np.einsum(
            "ij,j->i", self._values.take(slots, axis=0), query, dtype=np.float32, casting="unsafe"
        )
        return cosines * self._scales[slots]

    def nearest(self, query: Floats, wanted: NDArray[np.bool_], count: int, *, exact_up_to: int = EXACT_UP_TO) -> Slots:
        """The nearest of the rows that `wanted` marks, the best first."""
        total = int(np.count_nonzero(wanted))
        if total <= exact_up_to:
            slots = np.flatnonzero(wanted)
        else:
            distances = np.zeros(self.size, dtype=np.uint16)
            for words, word in zip(self._signs, self._sign_words(query[None] > 0)[0], strict=True):
                distances += np.bitwise_count(words[: self.size] ^ word)
            distances[~wanted] = self._values.shape[1] + 1
            rescored = max(exact_up_to // 4, int(total * _RESCORED_SHARE), count)
            limit = min(int(np.searchsorted(np.bincount(distances).cumsum(), rescored)), self._values.shape[1])
            slots = np.flatnonzero(distances <= limit)
        cosines = self.cosines(query, slots)
        best = np.argpartition(-cosines, count)[:count] if len(slots) > count else np.arange(len(slots))
        nearest: Slots = slots[best[np.argsort(-cosines[best], kind="stable")]]
        return nearest

    def _sign_words(self, positive: NDArray[np.bool_]) -> NDArray[np.uint64]:
        padded = np.pad(positive, ((0, 0), (0, -positive.shape[1] % 64)))
        return np.packbits(padded, axis=1).view(np.uint64)

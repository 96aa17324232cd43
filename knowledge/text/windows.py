"""Cutting a long text: into overlapping windows for reading, and into parts for storing."""

from collections.abc import Iterator
from dataclasses import dataclass

OVERLAP = 400
DEFAULT_SIZE = 4000
SMALLEST_SIZE = 1000
_PART_SIZE = 3000


@dataclass(frozen=True)
class Windows:
    """Each window but the first begins with the last `OVERLAP` characters of the one before.

    Where the last window would add very little, the last two are made equally long.
    """

    length: int
    size: int = DEFAULT_SIZE

    @property
    def count(self) -> int:
        return max(1, -(-(self.length - OVERLAP) // self._stride))

    def span(self, number: int) -> tuple[int, int]:
        is_last = number >= self.count - 1
        return self._start(number), self.length if is_last else self._start(number + 1) + OVERLAP

    def last_holding(self, offset: int) -> int:
        last = self.count - 1
        return last if offset >= self._start(last) else min(offset // self._stride, last - 1)

    def _start(self, number: int) -> int:
        start = number * self._stride
        new_characters = self.length - start - OVERLAP
        if 0 < number == self.count - 1 and new_characters < self._stride // 4:
            return start - (self._stride - new_characters) // 2
        return start

    @property
    def _stride(self) -> int:
        return self.size - OVERLAP


def parts_of(text: str, size: int = _PART_SIZE) -> Iterator[str]:
    """Pieces of at most `size` characters that add up to `text`, ending at the best break that is near."""
    start = 0
    while len(text) - start > size:
        gaps = ("\n\n", "\n", ". ", "。", " ")
        breaks = (at + len(gap) for gap in gaps if (at := text.rfind(gap, start + size // 2, start + size)) >= 0)
        end = next(breaks, start + size)
        yield text[start:end]
        start = end
    yield text[start:]

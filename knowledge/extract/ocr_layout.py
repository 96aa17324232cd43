"""Putting recognised lines in reading order. The engine sorts by height alone, which interleaves columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

# Lines of prose are many times wider than they are high. Table cells are not, and are read across.
_PROSE_ASPECT = 8
_COLUMN_LINES = 3


@dataclass(frozen=True)
class TextBox:
    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left


Split = tuple[list[TextBox], list[TextBox]]


def in_reading_order(boxes: list[TextBox]) -> str:
    """The recursive XY-cut: part the page at a gutter if it has one, or else at its widest horizontal gap."""
    if sum(box.height > 2 * box.width for box in boxes) * 2 > len(boxes):
        # Vertical writing is horizontal writing turned a quarter.
        boxes = [TextBox(box.text, box.top, -box.right, box.bottom, -box.left) for box in boxes]
    lines = []
    regions = [boxes] if boxes else []
    while regions:
        region = regions.pop()
        if split := _split_at_gutter(region) or _split_between_rows(region):
            regions += reversed(split)
        else:
            lines.append(" ".join(box.text for box in sorted(region, key=lambda box: box.left)))
    return "\n".join(lines)


def _split_at_gutter(boxes: list[TextBox]) -> Split | None:
    ordered = sorted(boxes, key=lambda box: box.left)
    for _, index in _gaps([(box.left + box.height / 4, box.right - box.height / 4) for box in ordered]):
        if _is_prose(ordered[:index]) and _is_prose(ordered[index:]):
            return ordered[:index], ordered[index:]
    return None


def _split_between_rows(boxes: list[TextBox]) -> Split | None:
    # Only the middle of each box counts, since the boxes of neighbouring lines overlap.
    ordered = sorted(boxes, key=lambda box: box.top + box.height * 0.4)
    gaps = list(_gaps([(box.top + box.height * 0.4, box.bottom - box.height * 0.4) for box in ordered]))
    if not gaps:
        return None
    _, index = max(gaps)
    return ordered[:index], ordered[index:]


def _gaps(spans: list[tuple[float, float]]) -> Iterator[tuple[float, int]]:
    """The width of each gap between sorted spans, with the index of the span after it."""
    reach = spans[0][1]
    for index, (start, end) in enumerate(spans[1:], 1):
        if start > reach:
            yield start - reach, index
        reach = max(reach, end)


def _is_prose(boxes: list[TextBox]) -> bool:
    return len(boxes) >= _COLUMN_LINES and median(box.width - _PROSE_ASPECT * box.height for box in boxes) > 0

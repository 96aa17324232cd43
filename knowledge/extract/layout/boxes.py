"""Rectangles in reading direction: x grows along the line, and y from one line to the next."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def shared_width(self, other: "Box") -> float:
        """Negative if there is a gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: "Box") -> float:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def turned(x: float, y: float, turns: int) -> tuple[float, float]:
    """A point of the PDF, for text that is turned left by so many right angles. Doing it twice gives the point back."""
    return ((x, -y), (y, x), (-x, y), (-y, -x))[turns]


def turned_box(x1: float, y1: float, x2: float, y2: float, turns: int) -> Box:
    (x1, y1), (x2, y2) = turned(x1, y1, turns), turned(x2, y2, turns)
    return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


def turned_edges(edges: tuple[float, float, float, float], turns: int) -> Box:
    return turned_box(*edges, turns)

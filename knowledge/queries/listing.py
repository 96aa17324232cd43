from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from django.db.models import Model, QuerySet

from knowledge.text import paths
from knowledge.text.folding import KEY_LENGTH

Item = TypeVar("Item", covariant=True)
Value = TypeVar("Value")
Row = TypeVar("Row", bound=Model)


class MoreThan(int):
    """A count that was stopped early. As a number it is the least that the count can be."""

    def __new__(cls, counted: int) -> Self:
        return super().__new__(cls, counted + 1)

    def __str__(self) -> str:
        return f"more than {self - 1:,}"


@dataclass(frozen=True)
class Listing(Generic[Item]):
    """One page of a longer list."""

    items: Sequence[Item]
    total: int
    offset: int = 0
    remark: str = ""


def page_of(rows: QuerySet[Row, Value], offset: int, limit: int, *, count_to: int | None = None) -> Listing[Value]:
    """With `count_to`, counting stops there or at the end of this page, whichever is later."""
    items = list(rows[offset : offset + limit + 1])
    if len(items) <= limit and (items or not offset):
        total = offset + len(items)
    elif count_to is None or not items:
        total = rows.count()
    elif count_to <= offset + limit:
        total = MoreThan(offset + limit)
    else:
        total = count_up_to(rows, count_to)
    return Listing(items[:limit], total, offset)


def count_up_to(rows: QuerySet[Any, Any], most: int) -> int:
    count = rows[: most + 1].count()
    return count if count <= most else MoreThan(most)


def in_folder(rows: QuerySet[Row], folder: str) -> QuerySet[Row]:
    """Those labels or to-dos that are in the folder or below it."""
    key = paths.folder_key(paths.clean_folder(folder))
    if len(key) > KEY_LENGTH:
        return rows.filter(folder_key__startswith=key)
    return rows.filter(folder_start__startswith=key) if key else rows


def slice_of(items: Sequence[Value], offset: int, limit: int) -> Listing[Value]:
    return Listing(items[offset : offset + limit], len(items), offset)

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet

Item = TypeVar("Item", covariant=True)
Value = TypeVar("Value")
Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Listing(Generic[Item]):
    """One page of a longer list."""

    items: Sequence[Item]
    total: int
    offset: int = 0
    remark: str = ""


def page_of(rows: QuerySet[Row, Value], offset: int, limit: int) -> Listing[Value]:
    items = list(rows[offset : offset + limit])
    is_last_page = len(items) < limit and (items or not offset)
    return Listing(items, offset + len(items) if is_last_page else rows.count(), offset)


def slice_of(items: Sequence[Value], offset: int, limit: int) -> Listing[Value]:
    return Listing(items[offset : offset + limit], len(items), offset)

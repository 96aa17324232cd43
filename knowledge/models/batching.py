from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Lists short enough for one `IN (…)` on either database."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch

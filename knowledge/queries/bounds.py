"""A condition's bounds as a test on rows that have `low`, `high` and `is_in_degrees`."""

from typing import Literal

from django.db.models import Q

from knowledge.text.amounts import KELVIN_SLACK, rounded
from knowledge.text.conditions import Bound, Condition

Within = Literal["step", "note"]

MOST_COUNTED = 1000


def is_within_bounds(condition: Condition) -> Q:
    """A range meets a condition if any part of it does."""
    test = Q()
    if condition.lower:
        test &= _is_inside(condition.lower, "high__gt", 1, condition.dimension)
    if condition.upper:
        test &= _is_inside(condition.upper, "low__lt", -1, condition.dimension)
    return test


def _is_inside(bound: Bound, lookup: str, inwards: int, dimension: str) -> Q:
    lookup += "" if bound.is_strict else "e"
    exactly = Q((lookup, bound.value))
    if dimension != "K":
        return exactly
    # On the other temperature scale, a value within the slack counts as equal to the bound.
    moved = Q((lookup, rounded(bound.value + KELVIN_SLACK * (inwards if bound.is_strict else -inwards))))
    if bound.is_strict:
        return exactly & (moved | Q(is_in_degrees=bound.is_in_degrees))
    return moved & (exactly | Q(is_in_degrees=not bound.is_in_degrees))

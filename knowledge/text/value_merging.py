"""The three-way merge of JSON values: a mapping by its keys, and a list by its items."""

from typing import Any

_ABSENT: Any = object()


def merge_values(base: Any, ours: Any, theirs: Any) -> tuple[Any, bool]:
    """`ours` with the changes from `base` to `theirs`, and whether none clashed. In a clash it follows theirs."""
    if theirs in (base, ours):
        return ours, True
    if ours == base:
        return theirs, True
    kinds = {type(value) for value in (base, ours, theirs) if value is not _ABSENT}
    if kinds not in ({dict}, {list}):
        return theirs, False
    empty = kinds.pop()()
    base, ours, theirs = (empty if value is _ABSENT else value for value in (base, ours, theirs))
    if isinstance(ours, list):
        kept = [item for item in ours if item in theirs or item not in base]
        return [*kept, *(item for item in theirs if item not in base and item not in ours)], True
    merged = {key: merge_values(*(side.get(key, _ABSENT) for side in (base, ours, theirs))) for key in ours | theirs}
    values = {key: value for key, (value, _) in merged.items() if value is not _ABSENT}
    return values, all(is_clean for _, is_clean in merged.values())

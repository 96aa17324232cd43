from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    RENAMED = "renamed"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    MISSING = "missing"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class FileResult:
    """What became of one file. A `remark` is something its owner should hear."""

    path: str
    status: Status
    remark: str = ""
    is_note: bool = True

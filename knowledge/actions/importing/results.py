from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from uuid import UUID


class Status(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    MERGED = "merged"
    RENAMED = "renamed"
    REMOVED = "removed"
    RESTORED = "restored"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    MISSING = "missing"
    SKIPPED = "skipped"
    FAILED = "failed"

    @property
    def is_trouble(self) -> bool:
        return self in (Status.CONFLICT, Status.SKIPPED, Status.FAILED)


@dataclass(frozen=True)
class FileResult:
    """What became of one file. A `remark` is something its owner should hear."""

    path: str
    status: Status
    remark: str = ""
    is_note: bool = True


@dataclass
class ImportReport:
    name: str
    remark: str = ""
    results: list[FileResult] = field(default_factory=list)
    operation_id: UUID | None = None
    """Undoing this undoes the whole import."""
    _: KW_ONLY
    pages_to_fetch: list[str] = field(default_factory=list)
    """The addresses that a server will fetch because this folder's notes name them."""
    pages_not_fetched: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """How many files each exclusion kept out."""
    undated: list[str] = field(default_factory=list)
    """The new or changed notes that give no date, and so have their file's."""

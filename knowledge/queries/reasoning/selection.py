"""Which rows a search or a listing may give."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import MAXYEAR, datetime, timedelta

from django.utils import timezone

from knowledge.models import Entity, Page
from knowledge.queries.reasoning.items import Row, date_of, type_of
from knowledge.queries.reasoning.types import NODE_TYPES, SUPERSEDED, TYPE_OF_PAGE
from knowledge.text.dates import read_date


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Dates are in [since, before). The three clocks ask what was true then, stated by then, and recorded by then."""

    types: Collection[str] = tuple(NODE_TYPES)
    since: datetime | None = None
    before: datetime | None = None
    valid_at: datetime | None = None
    as_of: datetime | None = None
    known_on: datetime | None = None
    confidence_min: float = 0
    salience_min: float = 0
    with_superseded: bool = True

    @property
    def page_kinds(self) -> list[str]:
        return [kind for kind, name in TYPE_OF_PAGE.items() if name in self.types]

    def only(self, *types: str) -> "Selection":
        return replace(self, types=[name for name in self.types if name in types])

    def without(self, *types: str) -> "Selection":
        return replace(self, types=[name for name in self.types if name not in types])

    def admits(self, row: Row) -> bool:
        if type_of(row) not in self.types or (isinstance(row, Entity) and self._is_outdated(row)):
            return False
        date, details = date_of(row), row.details if isinstance(row, Entity | Page) else {}

        def stated(name: str) -> datetime | None:
            written = str(details.get(name) or "")
            moment = read_date(written, timezone.get_default_timezone()) if written else None
            is_whole_day = name == "valid_until" and ":" not in written
            return (
                moment + timedelta(days=1, microseconds=-1)
                if moment and is_whole_day and moment.year < MAXYEAR
                else moment
            )

        return (
            _in_order(self.since, date)
            and (not self.before or date < self.before)
            and _in_order(row.created_at, self.known_on)
            and (not self.as_of or (stated("as_of") or date) <= self.as_of)
            and (not self.valid_at or _in_order(stated("valid_from"), self.valid_at, stated("valid_until")))
            and details.get("confidence", 0) >= self.confidence_min
            and details.get("salience", 0) >= self.salience_min
        )

    def _is_outdated(self, node: Entity) -> bool:
        """What has been superseded since may be just what held at an earlier time."""
        return node.status == SUPERSEDED and not (self.with_superseded or self.valid_at or self.as_of or self.known_on)


def _in_order(*moments: datetime | None) -> bool:
    given = [*filter(None, moments)]
    return given == sorted(given)

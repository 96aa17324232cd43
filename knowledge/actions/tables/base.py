from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar
from uuid import UUID

from knowledge.actor import Actor
from knowledge.messages import named, say
from knowledge.models import Tracked
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

Row = TypeVar("Row", bound=Tracked)


class Protected(Refusal):
    """The write would change a person's work. The action that meets this files a proposal instead."""

    def __init__(self, reason: str, page_id: UUID | None = None) -> None:
        super().__init__("PROTECTED", reason)
        self.page_id = page_id


def is_stamp_of(actor: Actor, stamp: dict[str, str]) -> bool:
    """Whether this same assistant or job wrote it: the same client for the same user, in any session."""
    own = actor.stamp
    return all(stamp.get(part) == own[part] for part in ("kind", "user", "client"))


@dataclass(frozen=True)
class Write(Generic[Row]):
    """One row's stored state and the state it is to have. A side is None where the row does not exist."""

    before: Row | None
    after: Row | None

    @property
    def row(self) -> Row:
        row = self.after or self.before
        assert row is not None
        return row

    def alters(self, *fields: str) -> bool:
        if self.before is None or self.after is None:
            return True
        return any(getattr(self.before, field) != getattr(self.after, field) for field in fields)


class TableRules(Generic[Row]):
    model: type[Row]
    groups: tuple[tuple[str, ...], ...]
    """The fields that carry meaning. Those of one group are compared and restored together."""
    searchable = False

    @property
    def fields(self) -> list[str]:
        return [field for group in self.groups for field in group]

    def groups_of(self, row: Row) -> tuple[tuple[str, ...], ...]:
        """The same fields, grouped as this row needs."""
        return self.groups

    def describe(self, row: Row) -> str:
        return named(self.model._meta.verbose_name_raw, clip(str(row), 80))

    def searched_as(self, write: Write[Row]) -> list[tuple[str, UUID]]:
        """The tables and ids of the rows whose searchable text this write changes."""
        return [(write.row.TABLE, write.row.id)] if self.searchable else []

    def guard(self, actor: Actor, writes: Sequence[Write[Row]], *, undoing: bool) -> None:
        """Raise unless `actor`, who is not a person, may make these writes."""
        raise Protected(say("Only a person changes the {row}.", row=self.describe(writes[0].row)))

    def needs_curator(self, writes: Sequence[Write[Row]]) -> bool:
        """Whether these writes are closed to a person who is only an editor."""
        return False

    def prepare(self, actor: Actor, row: Row) -> None:
        """Fill the columns that follow from the others."""

    def retired(self, row: Row) -> Row | None:
        """What undoing its creation leaves of a row."""
        return None

    def make_room(self, actor: Actor, writes: Sequence[Write[Row]]) -> Iterator[str]:
        """Deal with unique keys that were taken since these states were recorded, and say what was done."""
        return iter(())

    def dependants(self, actor: Actor, writes: Sequence[Write[Row]], changing: set[UUID]) -> Iterator[str]:
        """Say what relies on rows that these writes take away, apart from the rows that are `changing` with them."""
        return iter(())

    def before_storing(self, writes: Sequence[Write[Row]]) -> None:
        """Free the unique keys that these writes pass between rows."""

    def refresh(self, writes: Sequence[Write[Row]]) -> None:
        """Bring derived rows up to date."""

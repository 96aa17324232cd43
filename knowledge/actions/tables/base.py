from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import SET_NULL

from knowledge.actor import Actor
from knowledge.messages import named, say, term
from knowledge.models import State, Tracked
from knowledge.models.base import Hideable, references_of, tracked_models
from knowledge.models.batching import batches
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.value_merging import merge_values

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


def copy_fields(source: Tracked, target: Tracked, names: Sequence[str]) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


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


class Loss(NamedTuple):
    """Later work that a replayed change would replace: a field, or one block of it. `text` is how it reads now."""

    field: str
    text: str = ""
    block_id: str = ""
    removed: str = ""
    """The later work was to remove this text."""


Doomed = Mapping[type[Tracked], Collection[UUID]]
"""The ids of rows that are being purged, by table."""


class TableRules(Generic[Row]):
    """What is not said here follows from the table's columns and foreign keys."""

    model: type[Row]
    groups: tuple[tuple[str, ...], ...] = ()
    """The fields that carry meaning. Those of one group are compared and restored together. By default, each alone."""
    searchable = False
    is_shown = True
    """False for bookkeeping, which estimates and the admin's differences leave out."""
    unshown_fields: tuple[str, ...] = ()
    is_exported = True
    """Whether `export_notes` writes its rows as JSON lines."""
    is_written_last = False
    has_concerns = True
    """False if every operation that writes a row also writes the page or material that the row points at."""
    has_own_words = False
    """Its history stays when something that it names is purged."""
    goes_with_what_it_names = False
    """A row is purged with anything that `named_by` gives for it."""

    def __init__(self, model: type[Row] | None = None) -> None:
        self.model = model or self.model
        inherited = {field.name for field in Hideable._meta.fields}
        own = (field.attname for field in self.model._meta.concrete_fields if field.name not in inherited)
        self.groups = self.groups or tuple((name,) for name in own)

    @property
    def fields(self) -> list[str]:
        return [field for group in self.groups for field in group]

    @cached_property
    def references(self) -> dict[str, type[Tracked]]:
        """The columns that point at other tracked rows."""
        return {field.attname: target for field, target in references_of(self.model).items()}

    @cached_property
    def _referrers(self) -> list[tuple[type[Tracked], str]]:
        keys = ((model, field, to) for model in tracked_models() for field, to in references_of(model).items())
        return [(model, field.attname) for model, field, to in keys if to is self.model]

    @cached_property
    def _hiding_references(self) -> dict[str, type[Tracked]]:
        return {
            column: target
            for column, target in self.references.items()
            if target is not self.model and target.open_to_assistants()
        }

    def hides_with(self, row: Row) -> Mapping[str, type[Tracked]]:
        """Those of `references` that may lead from this row to a page or material."""
        return self._hiding_references

    def named_by(self, row: Row) -> Iterable[str]:
        """The ids and source ids that it holds outside foreign keys."""
        return ()

    def carried_by(self, row: Row) -> Sequence[Mapping[str, Any]]:
        """The changes to other rows that it holds, each with a table, a row_id, and snapshots before and after."""
        return ()

    def purged_with(self, actor: Actor, doomed: Doomed) -> Iterator[UUID]:
        """Its rows that cannot outlive these."""
        for field, target in references_of(self.model).items():
            if getattr(field.remote_field, "on_delete", None) is not SET_NULL:
                for ids in batches(doomed.get(target, ())):
                    yield from self.model.objects.filter(**{f"{field.name}__in": ids}).values_list("id", flat=True)

    def shrink_for_purging(self, ids: Sequence[UUID]) -> None:
        """Remove, in short turns at the lock, what would make one purge hold it for too long."""

    def before_purging(self, ids: Sequence[UUID]) -> None:
        """Take away what is derived from these rows and would not go with them by itself."""

    def groups_of(self, row: Row) -> tuple[tuple[str, ...], ...]:
        """The same fields, grouped as this row needs."""
        return self.groups

    def exported_with(self, row_id: UUID) -> dict[str, object]:
        """What an exported row holds besides its columns."""
        return {}

    def describe(self, row: Row) -> str:
        return named(self.model._meta.verbose_name_raw, clip(str(row), 80))

    def word_for(self, column: str) -> str:
        """What a change to this column is called."""
        return term({"by_person": "authorship"}.get(column, column.removeprefix("loose_").removesuffix("_id")))

    def searched_as(self, write: Write[Row]) -> list[tuple[str, UUID]]:
        """The tables and ids of the rows whose searchable text this write changes."""
        return [(write.row.TABLE, write.row.id)] if self.searchable or self.model.SEARCHED else []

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
        if not self.model.has_trash():
            return None
        vars(row)["state"] = State.TRASHED
        return row

    def merge(self, row: Row, start: Row, goal: Row, group: tuple[str, ...]) -> list[Loss]:
        """Carry the change from `start` to `goal` onto a group that has been changed since. A clash follows `goal`."""
        losses = self.losses(row, start, goal, group)
        if len(group) == 1:
            value, is_clean = merge_values(*(getattr(side, group[0]) for side in (start, row, goal)))
            setattr(row, group[0], value)
            return [] if is_clean else losses
        copy_fields(goal, row, group)
        return losses

    def losses(self, row: Row, start: Row | None, goal: Row | None, group: tuple[str, ...]) -> list[Loss]:
        """What is lost if the group is replaced whole."""
        changed = [name for name in group if Write(row, start).alters(name) and Write(row, goal).alters(name)]
        values = {name: getattr(row, name) for name in changed or group[:1]}
        return [Loss(name, value if isinstance(value, str) else "") for name, value in values.items()]

    def uncreated(self, row: Row, created: Row) -> tuple[Row | None, list[Loss]]:
        """What undoing its creation leaves of a row that may have been changed since."""
        groups = (group for group in self.groups_of(row) if Write(row, created).alters(*group))
        losses = [loss for group in groups for loss in self.losses(row, created, None, group)]
        return self.retired(row), losses

    def part(self, row: Row, loss: Loss) -> object:
        """The part of a row that a loss is about. Whoever changed it is named in the estimate."""
        return getattr(row, loss.field)

    def credit(self, write: Write[Row], stamp: dict[str, str]) -> None:
        """Note who sets what in a new write. One that is replayed keeps the credit that it was recorded with."""

    def carry_credit(self, row: Row, start: Row, goal: Row) -> None:
        """The change from `start` to `goal` has been replayed on `row`."""

    def accepted(self, actor: Actor, write: Write[Row]) -> None:
        """Adjust a proposed row, now that this curator accepts it."""

    def read_ahead(self, write: Write[Row]) -> None:
        """Do the slow reading that storing this write needs, before the lock is taken."""

    def reuse(self, row: Row, read: Row) -> None:
        """Take over what `read_ahead` found for another copy of the row."""

    def make_room(self, actor: Actor, writes: Sequence[Write[Row]]) -> Iterator[str]:
        """Deal with unique keys that were taken since these states were recorded, and say what was done."""
        return iter(())

    def dependants(self, actor: Actor, writes: Sequence[Write[Row]], changing: set[UUID]) -> Iterator[str]:
        """Say what relies on rows that these writes take away, apart from the rows that are `changing` with them."""
        removed = {write.row.id: write.row for write in writes if not write.after}
        for model, column in self._referrers:
            for ids in batches(removed):
                pointing = model.objects.filter(**{f"{column}__in": ids}).values_list("id", column)
                # The database would remove or change these too, and no undo could bring them back.
                if held := [removed[target] for one, target in pointing if one not in changing]:
                    message = say(
                        "Something has been added to the {row} since. Undo that first.", row=self.describe(held[0])
                    )
                    raise Refusal("BLOCKED", message)
        return iter(())

    def before_storing(self, writes: Sequence[Write[Row]]) -> None:
        """Free the unique keys that these writes pass between rows."""

    def refresh(self, writes: Sequence[Write[Row]]) -> None:
        """Bring derived rows up to date."""

    def refresh_related(self, writes: Sequence[Write[Row]]) -> Sequence[Tracked]:
        """Bring unrecorded columns up to date, also in rows that were not written. Returns the rows that changed."""
        return ()

"""The graph as it was: today's rows, with each that has changed since read from its snapshot instead."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import TypeVar
from uuid import UUID

from django.db.models import QuerySet

from knowledge.actor import Actor
from knowledge.models import Change, Entity, Operation, Page, State, Tracked, Vault
from knowledge.models.batching import batches
from knowledge.models.graph import OnBranch
from knowledge.models.snapshots import Snapshot, hashes_in, load_blobs, row_from
from knowledge.queries.graph.view import KEY_FIELDS, Scope, View
from knowledge.refusals import Refusal

Row = TypeVar("Row", bound=OnBranch)
AnyRow = TypeVar("AnyRow", bound=Tracked)


def timeline(actor: Actor) -> QuerySet[Operation]:
    """All of the vault's operations, for telling the time by and never for showing.

    The gate hides one that relates an entity to a hidden page, but the entity must still be absent before it was made.
    """
    return Operation.objects.filter(vault_id=actor.vault_id)


def number_at(actor: Actor, moment: datetime) -> int:
    """The number of the last operation by then, or 0."""
    earlier = timeline(actor).filter(at__lte=moment)
    return earlier.order_by("-number").values_list("number", flat=True).first() or 0


def check_not_pruned(actor: Actor, number: int) -> None:
    if Vault.objects.filter(id=actor.vault_id, history_horizon__gt=number).exists():
        raise Refusal("HISTORY_PRUNED", "That is older than GRAPHIUM_HISTORY_DAYS, so its state is no longer kept.")


def rows_from(actor: Actor, model: type[AnyRow], snapshots: Iterable[Snapshot | None]) -> list[AnyRow | None]:
    snapshots = list(snapshots)
    blobs = load_blobs(actor.vault_id, (sha256 for snapshot in snapshots for sha256 in hashes_in(snapshot)))
    return [row_from(model, snapshot, blobs) if snapshot else None for snapshot in snapshots]


def view_at(scope: Scope, moment: datetime | None, *, brief: bool = False) -> View:
    """None is the present."""
    return PastView(scope, number_at(scope.actor, moment), brief=brief) if moment else View(scope, brief=brief)


class PastView(View):
    """As it stood after the operation with this number."""

    def __init__(self, scope: Scope, number: int, *, brief: bool = False) -> None:
        check_not_pruned(scope.actor, number)
        super().__init__(scope, brief=brief)
        self._number = number
        self._read_up_to: dict[str, int] = {}
        self._earlier: dict[str, dict[UUID, OnBranch | None]] = {}

    def _live(self, model: type[Row], keys: Collection[UUID] | None) -> list[Row]:
        rows = self._rolled_back(model, super()._live(model, keys))
        if self.scope.map_id:
            rows = [row for row in rows if not isinstance(row, Entity) or row.map_id == self.scope.map_id]
        if keys is None:
            return rows
        wanted, changed = set(keys), self._earlier[model.TABLE]
        return [
            row
            for row in rows
            if row.id not in changed or any(getattr(row, field) in wanted for field in KEY_FIELDS[model])
        ]

    def _own(self, model: type[Row]) -> list[Row]:
        return [row for row in self._rolled_back(model, super()._own(model)) if row.branch_id == self.scope.branch_id]

    def _rolled_back(self, model: type[Row], present: list[Row]) -> list[Row]:
        """The changes are read after the rows, each time, so a write that lands in between is rolled back too."""
        earlier = self._earlier.setdefault(model.TABLE, {})
        since = timeline(self.scope.actor).filter(number__gt=self._read_up_to.get(model.TABLE, self._number))
        changes = Change.objects.filter(operation__in=since, table=model.TABLE).order_by("operation__number", "id")
        first: dict[UUID, Snapshot | None] = {}
        for number, row_id, before in changes.values_list("operation__number", "row_id", "before"):
            self._read_up_to[model.TABLE] = number
            if row_id not in earlier:
                first.setdefault(row_id, before)
        earlier.update(zip(first, rows_from(self.scope.actor, model, first.values()), strict=True))
        return [row for row in present if row.id not in earlier] + [
            row
            for row in earlier.values()
            if isinstance(row, model) and row.state == State.LIVE and row.space == self.scope.space
        ]

    def _pages(self, ids: Collection[UUID]) -> dict[UUID, Page]:
        """Only those that the gate shows today, but in the state and under the title that they had."""
        pages = super()._pages(ids)
        for batch in batches(list(pages)):
            later = Change.objects.filter(row_id__in=batch, operation__number__gt=self._number)
            first = dict(later.order_by("-operation__number", "-id").values_list("row_id", "before"))
            pages |= {page.id: page for page in rows_from(self.scope.actor, Page, first.values()) if page}
        return pages

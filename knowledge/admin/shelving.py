"""Archive, trash and restore, for any list whose rows have a state."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from knowledge.actor import Actor
from knowledge.admin.base import ActionFormAdmin
from knowledge.admin.site import actor_of
from knowledge.models import State


class StateFilter(admin.SimpleListFilter):
    title = "state"
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [(State.ARCHIVED, "Archived"), (State.TRASHED, "In the trash")]

    def choices(self, changelist: Any) -> Any:
        first, *rest = super().choices(changelist)
        return [{**first, "display": "Live"}, *rest]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(state=self.value() or State.LIVE)


class ShelvingAdmin(ActionFormAdmin):
    set_state: Callable[[Actor, Sequence[UUID], State], object]
    actions: tuple[Any, ...] = ("trash", "archive", "restore")

    @admin.action(description="Move to the trash", permissions=["change"])
    def trash(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        self._shelve(request, rows, State.TRASHED, "Moved to the trash.")

    @admin.action(description="Archive", permissions=["change"])
    def archive(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        self._shelve(request, rows, State.ARCHIVED, "Archived.")

    @admin.action(description="Restore", permissions=["change"])
    def restore(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        self._shelve(request, rows, State.LIVE, "Restored.")

    def _shelve(self, request: HttpRequest, rows: QuerySet[Any], state: State, done: str) -> None:
        ids = list(rows.values_list("id", flat=True))
        self.attempt(request, lambda: self.set_state(actor_of(request), ids, state), done)

"""Archive, trash and restore, for any list whose rows have a state."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from knowledge.actor import Actor
from knowledge.admin.addresses import url_of
from knowledge.admin.base import ActionFormAdmin
from knowledge.admin.site import attempt
from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import State
from knowledge.queries.sources import Source
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

SHELVED = {State.LIVE: _("Restored."), State.ARCHIVED: _("Archived."), State.TRASHED: _("Moved to the trash.")}


class StateFilter(admin.SimpleListFilter):
    title = _("state")
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, Any]]:
        return [(state, state.label) for state in (State.ARCHIVED, State.TRASHED)]

    def choices(self, changelist: Any) -> Any:
        first, *rest = super().choices(changelist)
        return [{**first, "display": State.LIVE.label}, *rest]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(state=self.value() or State.LIVE)


class FolderFilter(admin.SimpleListFilter):
    """It is chosen by clicking a row's folder: listing every folder would mean reading the whole table."""

    title = _("folder")
    parameter_name = "folder"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [(folder, folder)] if (folder := self.value()) else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(folder_key=paths.folder_key(storable(folder))) if (folder := self.value()) else queryset


class ShelvingAdmin(ActionFormAdmin):
    set_state: Callable[[Actor, Sequence[UUID], State], object]
    actions: tuple[Any, ...] = ("trash", "archive", "restore")
    list_display_links = None
    warn_unsaved_form = True

    @admin.display(description=_("Title"))
    def linked_title(self, row: Source) -> str:
        return format_html('<a class="g-title" href="{}">{}</a>', url_of(row), clip(row.title, 200))

    @admin.display(description=_("Folder"))
    def linked_folder(self, row: Source) -> str:
        return format_html('<a class="g-quiet" href="?{}">{}</a>', urlencode({"folder": row.folder}), row.folder)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        row = find_row(request, self.model, object_id)
        if request.method != "POST" and not self.has_change_permission(request):
            return redirect(url_of(row))
        response: HttpResponse = super().change_view(request, object_id, *args, **kwargs)
        return response

    def response_add(self, request: HttpRequest, row: Source, *args: Any) -> HttpResponse:
        return self.response_change(request, row)

    def response_change(self, request: HttpRequest, row: Source) -> HttpResponse:
        messages.success(request, _("Saved."))
        screen = f"admin:knowledge_{self.opts.model_name}"
        if "_continue" in request.POST:
            return redirect(f"{screen}_change", row.id)
        return redirect(f"{screen}_add" if "_addanother" in request.POST else url_of(row))

    @admin.action(description=_("Move to the trash"), permissions=["change"])
    def trash(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        self._shelve(request, rows, State.TRASHED)

    @admin.action(description=_("Archive"), permissions=["change"])
    def archive(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        self._shelve(request, rows, State.ARCHIVED)

    @admin.action(description=_("Restore"), permissions=["change"])
    def restore(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        self._shelve(request, rows, State.LIVE)

    def _shelve(self, request: HttpRequest, rows: QuerySet[Any], state: State) -> None:
        ids = list(rows.values_list("id", flat=True))
        attempt(request, lambda: self.set_state(actor_of(request), ids, state), SHELVED[state])

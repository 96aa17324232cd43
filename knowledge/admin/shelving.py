"""Archive, trash and restore, for any list whose rows have a state."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from unfold.views import ChangeList

from knowledge.actions.materials import set_material_state
from knowledge.actions.notes import set_state
from knowledge.actor import Actor
from knowledge.admin.addresses import url_of
from knowledge.admin.base import ActionFormAdmin
from knowledge.admin.site import attempt
from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import Page, State
from knowledge.queries.sources import Source
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

SHELVED = {State.LIVE: _("Restored."), State.ARCHIVED: _("Archived."), State.TRASHED: _("Moved to the trash.")}


MOST_HITS = 300


class RankedList(ChangeList):  # type: ignore[misc]
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        if "rank" in queryset.query.annotations and "o" not in self.params:
            return ["rank", "pk"]
        ordering: list[Any] = super().get_ordering(request, queryset)
        return ordering

    def get_queryset(self, request: HttpRequest, *args: Any, **kwargs: Any) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request, *args, **kwargs)
        return rows.order_by(*self.get_ordering(request, rows)).defer(*self.model_admin.not_listed)


def ranked(rows: QuerySet[Any], ids: Sequence[UUID]) -> QuerySet[Any]:
    """In the order of `ids`, after any others."""
    ranks = Case(*(When(id=one, then=rank) for rank, one in enumerate(ids)), default=-1)
    ordered: QuerySet[Any] = rows.annotate(rank=ranks)
    return ordered


def shelve(request: HttpRequest, rows: Sequence[Source], state: State) -> None:
    """Tells of each note that comes back under another name."""
    actor, pages = actor_of(request), {row.id: row.path for row in rows if isinstance(row, Page)}

    def write() -> None:
        set_state(actor, list(pages), state)
        set_material_state(actor, [row.id for row in rows if row.id not in pages], state)

    if attempt(request, write, SHELVED[state]):
        for page in Page.objects.visible_to(actor).only("path").in_bulk(pages).values():
            if page.path != pages[page.id]:
                warn_of_new_path(request, pages[page.id], page.path)


def warn_of_new_path(request: HttpRequest, old: str, new: str) -> None:
    text = _("Another note has that name, so %(old)s is now %(new)s. Edit either note to give it another file name.")
    messages.warning(request, text % {"old": old, "new": new})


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
    """It is chosen in the tree or by a row's folder: listing every folder would mean reading the whole table."""

    title = _("folder")
    parameter_name = "folder"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [(folder, folder)] if (folder := self.value()) else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        key = paths.folder_key(storable(self.value() or ""))
        return queryset.filter(folder_key__startswith=key) if key else queryset


class ShelvingAdmin(ActionFormAdmin):
    set_state: Callable[[Actor, Sequence[UUID], State], object]
    not_listed: tuple[str, ...] = ()
    """Bulky columns that its list does not load."""
    actions: tuple[Any, ...] = ("trash", "archive", "restore")
    list_display_links = None
    warn_unsaved_form = True

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[RankedList]:
        return RankedList

    @admin.display(description=_("Title"))
    def linked_title(self, row: Source) -> str:
        return format_html('<a class="g-title" href="{}">{}</a>', url_of(row), clip(row.title, 200))

    @admin.display(description=_("Folder"))
    def linked_folder(self, row: Source) -> str:
        return row.folder and format_html(
            '<a class="g-quiet" href="?{}">{}</a>', urlencode({"folder": row.folder}), row.folder
        )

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
        shelve(request, list(rows), state)

"""Operations: who changed what, and undo."""

from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from knowledge.actions.undo import foresee_undo, undo_operation
from knowledge.actions.undo_client import undo_client
from knowledge.actor import Actor
from knowledge.admin.differences import HIDDEN_TABLES, MOST_SHOWN, differences
from knowledge.admin.review import ReviewAdmin, foreseen, left_out, undo_as_agreed
from knowledge.admin.site import admin_site, screen, show
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import moment, writer
from knowledge.models import Change, Operation
from knowledge.queries.history import on_row
from knowledge.queries.sources import find_sources
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.link_keys import id_in

# The filters offer those who wrote lately, since finding all who ever did would read the whole history.
_LATELY = 500
_FORESEEN_AT_ONCE = 300


def _lately(actor: Actor, field: str) -> list[str]:
    return sorted(
        set(Operation.objects.visible_to(actor).order_by("-number").values_list(field, flat=True)[:_LATELY]) - {""}
    )


class PersonFilter(admin.SimpleListFilter):
    title = _("person")
    parameter_name = "user"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        names = [*_lately(actor_of(request), str(self.parameter_name)), *filter(None, [self.value()])]
        return [(name, name) for name in dict.fromkeys(names)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Operation]) -> QuerySet[Operation]:
        return queryset.filter(**{str(self.parameter_name): storable(name)}) if (name := self.value()) else queryset


class ClientFilter(PersonFilter):
    title = _("client")
    parameter_name = "client"


class PageFilter(admin.SimpleListFilter):
    """It is chosen by History on a page."""

    title = _("page")
    parameter_name = "page"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        chosen = self.value() or ""
        return [(chosen, find_sources(actor_of(request), [chosen]).get(chosen, chosen))] if chosen else []  # type: ignore[list-item]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Operation]) -> QuerySet[Operation]:
        return queryset.filter(on_row(id_in(chosen) or UUID(int=0))) if (chosen := self.value()) else queryset


@admin.register(Operation, site=admin_site)
class OperationAdmin(ReviewAdmin):
    list_display = ("deed", "when", "by", "standing")
    list_filter = (PersonFilter, ClientFilter, PageFilter)
    list_before_template = "knowledge/_operation_tools.html"
    ordering = ("-number",)
    search_fields = ("summary",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Operation]:
        return super().get_queryset(request).filter(id=F("group"))

    @admin.display(description=_("What"))
    def deed(self, operation: Operation) -> str:
        return self.link_to(operation)

    @admin.display(description=_("When"))
    def when(self, operation: Operation) -> str:
        return moment(operation.at)

    @admin.display(description=_("Who"))
    def by(self, operation: Operation) -> str:
        return writer(operation)

    @admin.display(description=_("State"))
    def standing(self, operation: Operation) -> str:
        return format_html('<span class="g-chip">{}</span>', _("Undone")) if operation.undone_by_id else ""

    def review(self, request: HttpRequest, row: Operation) -> HttpResponse:
        actor = actor_of(request)
        changes = Change.objects.filter(operation__group=row.group).exclude(table__in=HIDDEN_TABLES)
        shown = changes.filter(operation=row).order_by("id").values_list("table", "before", "after")[:MOST_SHOWN]
        count = changes.count()
        # Working out the undo of a large import takes as long as doing it, so that waits until it is asked for.
        is_foreseen = count <= _FORESEEN_AT_ONCE or "estimate" in request.GET
        return self.review_page(
            request,
            row,
            differences=differences(actor, list(shown)),
            not_shown=count - len(shown),
            **(foreseen(lambda: foresee_undo(actor, row, left_out(request.GET))) if is_foreseen else {}),
        )

    def decide(self, request: HttpRequest, row: Operation) -> HttpResponse:
        undo = partial(undo_operation, actor_of(request), row.id)
        return undo_as_agreed(request, lambda **options: undo(**options).estimate, request.path)


class ClientForm(forms.Form):
    client = forms.CharField(label=_("Client"))
    user = forms.CharField(label=_("Only for this person"), required=False)
    since = forms.DateTimeField(
        label=_("Since"), widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    )

    def for_vault_of(self, actor: Actor) -> "ClientForm":
        """Offer only the names that have written there."""
        writers = list(Operation.objects.visible_to(actor).order_by().values_list("client", "user").distinct())
        for at, name in enumerate(("client", "user")):
            typed, choices = self.fields[name], sorted({"", *(pair[at] for pair in writers)})
            self.fields[name] = forms.ChoiceField(
                label=typed.label, required=typed.required, choices=[(one, one) for one in choices]
            )
        now = timezone.localtime()
        self.fields["since"].initial = now - timedelta(hours=1)
        self.fields["since"].help_text = _("In the server's time zone, %(zone)s, where it is now %(time)s.") % {
            "zone": timezone.get_current_timezone_name(),
            "time": moment(now),
        }
        return self


@screen("admin/undo-client/", "undo_client")
def estimate_for_client(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    if not actor.is_curator:
        raise PermissionDenied
    form = ClientForm(request.GET if "since" in request.GET else None, initial=request.GET.dict()).for_vault_of(actor)
    context: dict[str, Any] = {}
    try:
        if form.is_valid():
            context["operations"], context["estimate"] = undo_client(
                actor, **form.cleaned_data, dry_run=True, leave_out=left_out(request.GET)
            )
    except Refusal as refusal:
        context["impossible"] = refusal.message
    section = (_("Operations"), reverse("admin:knowledge_operation_changelist"))
    return show(request, "undo_client", _("Undo all that a client did"), section=section, form=form, **context)


@screen("admin/undo-client/save/", "save_undo_client", posts=True)
def undo_for_client(request: HttpRequest) -> HttpResponse:
    form = ClientForm(request.GET).for_vault_of(actor_of(request))
    if not actor_of(request).is_curator:
        raise PermissionDenied
    if not form.is_valid():
        return redirect(f"{reverse('undo_client')}?{request.GET.urlencode()}")
    undo = partial(undo_client, actor_of(request), **form.cleaned_data)
    return undo_as_agreed(request, lambda **options: undo(**options)[1], reverse("undo_client"))

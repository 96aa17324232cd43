from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from knowledge.actions.vaults import set_switches
from knowledge.admin.base import ActionFormAdmin, VersionedForm
from knowledge.admin.site import admin_site
from knowledge.admin.visitors import actor_of, is_curator
from knowledge.models import Material, Page, Switches
from knowledge.queries.vaults import switches_of
from knowledge.text import paths

_FOR_ASTERISM = ("_iri", "_term")


@admin.register(Switches, site=admin_site)
class SwitchesAdmin(ActionFormAdmin):
    form = VersionedForm
    fieldsets = (
        (
            None,
            {"fields": [*(name for name in Switches.names() if not name.endswith(_FOR_ASTERISM)), "opened_version"]},
        ),
        (_("Asterism export"), {"fields": [name for name in Switches.names() if name.endswith(_FOR_ASTERISM)]}),
    )

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return is_curator(request)

    has_view_permission = has_change_permission

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not is_curator(request):
            raise PermissionDenied
        return redirect("admin:knowledge_switches_change", switches_of(actor_of(request)).id)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Switches | None:
        switches = switches_of(actor_of(request))
        return switches if str(switches.id) == object_id else None

    def response_change(self, request: HttpRequest, switches: Switches) -> HttpResponse:
        messages.success(request, _("Saved."))
        return redirect(request.path)

    def save_model(self, request: HttpRequest, switches: Switches, form: VersionedForm, change: bool) -> None:
        values = {name: form.cleaned_data[name] for name in Switches.names()}
        set_switches(actor_of(request), values, expected_version=form.cleaned_data["opened_version"])
        for folder in switches_of(actor_of(request)).hidden_folders.splitlines():
            rows = (model.objects.visible_to(actor_of(request)) for model in (Page, Material))
            if not any(one.filter(folder_key__startswith=paths.folder_key(folder)).exists() for one in rows):
                messages.warning(
                    request, _("Nothing lies in a folder called %s yet, so that line hides nothing.") % folder
                )

"""Objects by type, and one object's page."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge.actions.objects.editing import type_values
from knowledge.actions.objects.refreshing import refresh_objects
from knowledge.actions.objects.types import load_types, save_types
from knowledge.admin.addresses import graph_url, url_of
from knowledge.admin.base import ActionFormAdmin, VersionedForm, page_number
from knowledge.admin.site import admin_site, attempt, back, screen, show
from knowledge.admin.visitors import actor_of, find_row, is_curator
from knowledge.admin.wording import said
from knowledge.models import Entity, Material, ObjectType, Page, State
from knowledge.queries.objects.context import context_of
from knowledge.queries.objects.reading import TYPED, Thing, nodes_of, object_id, search_objects, things
from knowledge.queries.objects.types import live_types
from knowledge.queries.reasoning.items import Entry, label_of
from knowledge.text.decoding import NotText, decode_text, storable
from knowledge.text.object_definitions import LONGEST_DEFINITION

_PER_PAGE = 100
_GROUPS = {
    "runs": _("Runs"),
    "files": _("Files"),
    "objects": _("Objects"),
    "claims": _("Claims"),
    "decisions": _("Decisions"),
    "other": _("Also mentioned in"),
}


def _section() -> tuple[object, str]:
    return _("Objects"), reverse("objects")


@screen("admin/objects/", "objects")
def list_objects(request: HttpRequest) -> HttpResponse:
    actor, number, text = actor_of(request), page_number(request), storable(request.GET.get("q", ""))[:200]
    types = live_types(actor)
    kind = next((one for one in types if str(one.id) == request.GET.get("type")), types[0] if types else None)
    nodes: Any = [] if not kind else search_objects(actor, text, [kind]) if text else nodes_of(actor, [kind])
    shown = things(actor, list(nodes[(number - 1) * _PER_PAGE : number * _PER_PAGE + 1]))
    rows = [(one.node, [one.said.get(name, [])[:1] for name in one.type.declared]) for one in shown[:_PER_PAGE]]
    later = number + 1 if shown[_PER_PAGE:] else 0
    return show(
        request, "objects", _("Objects"), types=types, kind=kind, rows=rows, text=text, earlier=number - 1, later=later
    )


@screen("admin/objects/refresh/", "refresh_objects", posts=True)
def refresh(request: HttpRequest) -> HttpResponse:
    _refresh(request)
    return back(request)


def _refresh(request: HttpRequest) -> None:
    report = refresh_objects(actor_of(request))
    (messages.warning if report.problems else messages.success)(request, said(report.summary))


@screen("admin/objects/load/", "load_object_types", posts=True)
def load(request: HttpRequest) -> HttpResponse:
    if not is_curator(request):
        raise PermissionDenied
    file: Any = request.FILES.get("file")
    try:
        text = decode_text(file.read(4 * LONGEST_DEFINITION)).text if file else ""
    except NotText:
        text = ""
    if attempt(request, lambda: load_types(actor_of(request), text), _("Saved.")):
        _refresh(request)
    return redirect("objects")


def _thing_at(request: HttpRequest, node_id: UUID) -> Thing:
    node = find_row(request, Entity, node_id)
    for thing in things(actor_of(request), [node]):
        return thing
    raise Http404


@screen("admin/objects/<uuid:node_id>/", "object")
def object_page(request: HttpRequest, node_id: UUID) -> HttpResponse:
    thing = _thing_at(request, node_id)
    context = context_of(actor_of(request), thing)
    groups = [(title, [*map(_link, context.groups[name])]) for name, title in _GROUPS.items() if context.groups[name]]
    return show(
        request, "object", thing.node.name[:200], thing=thing, groups=groups, series=context.series, section=_section()
    )


def _link(entry: Entry) -> dict[str, str]:
    row, place = entry.row, {"block": entry.place.get("blockId"), "page": entry.place.get("page")}
    url = (
        url_of(row, **place) if isinstance(row, Page | Material) else graph_url(row) if isinstance(row, Entity) else ""
    )
    return {"title": label_of(row), "url": url, "passage": entry.passage}


class ObjectForm(forms.Form):
    """It holds only what was typed. What the sources say is shown beside each field."""

    name = forms.CharField(label=_("Name"), max_length=1000)

    def __init__(self, kind: ObjectType, thing: Thing | None, data: Any = None) -> None:
        super().__init__(data, initial={"name": thing.node.name} if thing else {})
        self.fields["name"].widget.attrs["readonly"] = bool(thing)
        for field in kind.declared.values():
            every = thing.said.get(field.name, []) if thing else []
            self.fields[f"field {field.name}"] = forms.CharField(
                label=f"{field.name} ({field.unit})" if field.unit else field.name,
                required=False,
                initial=next((one.shown for one in every if one.way == TYPED), ""),
                show_hidden_initial=True,
                widget=forms.TextInput({"placeholder": next((one.shown for one in every if one.way != TYPED), "")}),
            )


@screen("admin/objects/edit/<uuid:type_id>/", "edit_object")
def open_form(request: HttpRequest, type_id: UUID) -> HttpResponse:
    kind, actor = find_row(request, ObjectType, type_id), actor_of(request)
    nodes = nodes_of(actor, [kind]).filter(id=object_id(kind, storable(request.GET.get("name", ""))))
    return _show_form(request, kind, ObjectForm(kind, next(iter(things(actor, list(nodes))), None)))


@screen("admin/objects/edit/<uuid:type_id>/save/", "save_object", posts=True)
def save(request: HttpRequest, type_id: UUID) -> HttpResponse:
    kind = find_row(request, ObjectType, type_id)
    if (form := ObjectForm(kind, None, request.POST)).is_valid():
        name = form.cleaned_data["name"]
        typed = {key.removeprefix("field "): form.cleaned_data[key] for key in form.changed_data if key != "name"}
        if attempt(request, lambda: type_values(actor_of(request), kind, name, typed), _("Saved.")):
            return redirect("object", object_id(kind, name))
    return _show_form(request, kind, form)


def _show_form(request: HttpRequest, kind: ObjectType, form: ObjectForm) -> HttpResponse:
    action, explanation = reverse("save_object", args=[kind.id]), _("What you type goes before what the sources say.")
    return show(
        request,
        "form",
        kind.name,
        form=form,
        action=action,
        explanation=explanation,
        section=_section(),
        cancel=reverse("objects"),
    )


class ObjectTypeForm(VersionedForm):
    is_retired = forms.BooleanField(label=_("Put away, with its objects"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["is_retired"] = self.instance.state != State.LIVE


@admin.register(ObjectType, site=admin_site)
class ObjectTypeAdmin(ActionFormAdmin):
    form = ObjectTypeForm
    fields = ("name", "description", "fields", "sources", "schema", "is_retired", "opened_version")
    list_display = ("name", "schema", "state")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return is_curator(request)

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return is_curator(request)

    def get_fields(self, request: HttpRequest, obj: object = None) -> tuple[str, ...]:
        return self.fields if is_curator(request) else self.fields[:-2]

    def save_model(self, request: HttpRequest, kind: ObjectType, form: ObjectTypeForm, change: bool) -> None:
        kind.state = State.ARCHIVED if form.cleaned_data["is_retired"] else State.LIVE
        save_types(actor_of(request), [kind])
        _refresh(request)

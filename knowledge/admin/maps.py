"""The list of mind maps: beginning, renaming, shelving and purging them."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from knowledge.actions.mindmap.maps import create_map, edit_map
from knowledge.actions.mindmap.texts import SUMMARY_CHARACTERS, TITLE_CHARACTERS
from knowledge.admin.base import STALE, page_number
from knowledge.admin.graph_purging import confirm_and_purge
from knowledge.admin.shelving import SHELVED
from knowledge.admin.site import attempt, back, screen, show
from knowledge.admin.stale_forms import take_in_changes, texts_opened
from knowledge.admin.visitors import actor_of, find_row, may_write
from knowledge.admin.wording import said
from knowledge.models import Entity, State
from knowledge.models.graph import is_map
from knowledge.queries.mindmap.maps import facts_of, list_maps
from knowledge.refusals import Refusal
from knowledge.text.decoding import unify_newlines

_PER_PAGE = 50


class MapForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=TITLE_CHARACTERS)
    description = forms.CharField(
        label=_("Description"), max_length=SUMMARY_CHARACTERS, required=False, widget=forms.Textarea({"rows": 3})
    )


def map_at(request: HttpRequest, map_id: UUID, *, in_passing: bool = False) -> Entity:
    if not is_map(found := find_row(request, Entity, map_id, in_passing=in_passing)):
        raise Http404
    return found


def maps_section() -> tuple[object, str]:
    return _("Mind maps"), reverse("maps")


@screen("admin/maps/", "maps")
def maps(request: HttpRequest) -> HttpResponse:
    asked, number = request.GET.get("state", ""), page_number(request)
    state = State(asked) if asked in State.values else State.LIVE
    listed, end = list_maps(actor_of(request), [state]), number * _PER_PAGE
    pager = {"earlier": number - 1, "later": number + 1 if listed[end:] else 0}
    return show(request, "maps", _("Mind maps"), state=state, maps=listed[end - _PER_PAGE : end], **pager)


@screen("admin/maps/new/", "new_map", posts=True)
def new(request: HttpRequest) -> HttpResponse:
    form = MapForm(request.POST)
    try:
        if form.is_valid():
            return redirect("map", create_map(actor_of(request), **form.cleaned_data).map.id)
    except Refusal as refusal:
        form.add_error("title", said(refusal.message))
    return _form(request, _("New map"), form, reverse("new_map"))


@screen("admin/maps/<uuid:map_id>/edit/", "edit_map")
def edit(request: HttpRequest, map_id: UUID) -> HttpResponse:
    on_map = map_at(request, map_id)
    if not may_write(request):
        raise PermissionDenied
    stored = _stored(request, on_map)
    return _form(request, _("Edit"), MapForm(initial=stored), reverse("save_map", args=[map_id]), stored)


@screen("admin/maps/<uuid:map_id>/save/", "save_map", posts=True)
def save(request: HttpRequest, map_id: UUID) -> HttpResponse:
    on_map, form = map_at(request, map_id), MapForm(request.POST)
    stored = _stored(request, on_map)
    if not take_in_changes(form, texts_opened(request.POST, stored), stored):
        messages.error(request, gettext(STALE))
    elif form.is_valid():
        changed = {name: text for name, text in form.cleaned_data.items() if unify_newlines(text) != stored[name]}
        if attempt(request, lambda: edit_map(actor_of(request), on_map.id, **changed), _("Saved.")):
            return redirect("map", map_id)
    return _form(request, _("Edit"), form, request.path, stored)


@screen("admin/maps/<uuid:map_id>/state/", "shelve_map", posts=True)
def shelve(request: HttpRequest, map_id: UUID) -> HttpResponse:
    on_map = map_at(request, map_id)
    if request.POST.get("state") not in State.values:
        raise BadRequest(f"`state` is one of {', '.join(State.values)}.")
    state = State(request.POST["state"])
    attempt(request, lambda: edit_map(actor_of(request), on_map.id, state=state), SHELVED[state])
    return back(request)


@screen("admin/maps/<uuid:map_id>/purge/", "purge_map", posts=True)
def purge_map(request: HttpRequest, map_id: UUID) -> HttpResponse:
    trash = f"{reverse('maps')}?state={State.TRASHED}"
    return confirm_and_purge(request, map_at(request, map_id), trash, section=maps_section())


def _stored(request: HttpRequest, on_map: Entity) -> dict[str, str]:
    [facts] = facts_of(actor_of(request), [on_map])
    return {"title": on_map.name, "description": unify_newlines(facts.description)}


def _form(
    request: HttpRequest, title: Any, form: MapForm, action: str, opened: dict[str, str] | None = None
) -> HttpResponse:
    return show(request, "map_form", title, form=form, action=action, opened=opened, section=maps_section())

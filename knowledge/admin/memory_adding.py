"""Adding entities, observations and relations to memory. A refused form comes back as it was typed."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from knowledge.actions.memory.storing import NewEntity, add_observations, create_relations, remember
from knowledge.admin.memory_forms import NewEntityForm, NewRelationForm, ObservationForm
from knowledge.admin.memory_scope import memory_url, row_in_scope, scope_of, within
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import may_write
from knowledge.admin.wording import said
from knowledge.models import Entity
from knowledge.queries.graph.view import Scope, View, page_reference
from knowledge.queries.memory.browsing import commonest_types, names_containing, pages_called, titles_containing
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

_TYPES_OFFERED = 50


@screen("admin/memory/new/", "new_entity")
def new_entity(request: HttpRequest) -> HttpResponse:
    if not may_write(request):
        raise PermissionDenied
    return _entity_form(request, scope_of(request), NewEntityForm())


@screen("admin/memory/new/save/", "add_entity", posts=True)
def add_entity(request: HttpRequest) -> HttpResponse:
    scope, form = scope_of(request), NewEntityForm(request.POST)
    if not form.is_valid():
        return _entity_form(request, scope, form)
    given = form.cleaned_data
    new = NewEntity(given["name"], given["type"], [line.strip() for line in given["observations"].split("\n")])
    try:
        stored = remember(scope, new, force="force" in request.POST)
    except Refusal as refusal:
        return _entity_form(request, scope, form, problem=said(refusal.message))
    if stored.duplicates:
        similar = [one.entity for one in stored.duplicates[0][1]]
        is_taken = any(entity.name == new.name for entity in similar)
        return _entity_form(request, scope, form, similar=similar[:10], is_taken=is_taken)
    return _added(request, scope, (stored.created or stored.extended)[0], is_new=bool(stored.outcome.operation))


@screen("admin/memory/<uuid:entity_id>/observe/", "add_observation", posts=True)
def add_observation(request: HttpRequest, entity_id: UUID) -> HttpResponse:
    entity, scope = row_in_scope(request, Entity, entity_id)
    form, problem = ObservationForm(request.POST), ""
    try:
        if form.is_valid():
            stored = add_observations(scope, [(str(entity.id), [form.cleaned_data["text"]])])
            if not stored.unknown:
                return _added(request, scope, entity, is_new=bool(stored.outcome.operation))
            problem = _is_gone()
    except Refusal as refusal:
        problem = said(refusal.message)
    return _part_form(request, scope, entity, _("Add an observation"), form, problem)


@screen("admin/memory/<uuid:entity_id>/relate/", "add_relation", posts=True)
def add_relation(request: HttpRequest, entity_id: UUID) -> HttpResponse:
    entity, scope = row_in_scope(request, Entity, entity_id)
    form, problem = NewRelationForm(scope, request.POST), ""
    try:
        if form.is_valid():
            way, kind, other = (form.cleaned_data[name] for name in ("way", "type", "other"))
            ends = (str(entity.id), _page_end(scope, other) if way == "page" else other)
            stored = create_relations(scope, [(ends[1], ends[0], kind) if way == "from" else (*ends, kind)])
            if not stored.failed:
                return _added(request, scope, entity, is_new=bool(stored.outcome.operation))
            problem = said(stored.failed[0][1]) if View(scope).resolve([entity.id]) else _is_gone()
    except Refusal as refusal:
        problem = said(refusal.message)
    return _part_form(request, scope, entity, _("Add a relation"), form, problem)


@screen("admin/memory/ends/", "memory_ends")
def ends(request: HttpRequest) -> HttpResponse:
    scope, text = scope_of(request), storable(request.GET.get("q", ""))[:200]
    to_page = request.GET.get("way") == "page"
    names = titles_containing(scope.actor, text) if to_page else names_containing(View(scope), text)
    return JsonResponse({"names": names})


def _page_end(scope: Scope, text: str) -> str:
    pages = pages_called(scope.actor, text)
    if not pages:
        raise Refusal("NOT_FOUND", "No page has this title. Give the exact title, or paste the page's address.")
    if pages[1:]:
        raise Refusal("AMBIGUOUS", "Several pages have this title. Paste the address of the one you mean.")
    return page_reference(pages[0].id)


def _is_gone() -> str:
    return _("The entity has gone to the trash, so nothing was saved. Restore it, then save again.")


def _added(request: HttpRequest, scope: Scope, entity: Entity, *, is_new: bool) -> HttpResponse:
    if is_new:
        messages.success(request, _("Saved."))
    else:
        messages.info(request, _("That is there already."))
    return redirect(memory_url(scope, "memory_entity", entity.id))


def _entity_form(request: HttpRequest, scope: Scope, form: forms.Form, **context: Any) -> HttpResponse:
    context |= {"action": memory_url(scope, "add_entity"), "back": memory_url(scope, "memory"), **within(scope)}
    types = commonest_types(View(scope), _TYPES_OFFERED)
    return show(request, "memory_form", _("Add an entity"), form=form, types=types, **context)


def _part_form(
    request: HttpRequest, scope: Scope, entity: Entity, title: str, form: forms.Form, problem: str
) -> HttpResponse:
    context = {"action": request.get_full_path(), "back": memory_url(scope, "memory_entity", entity.id)}
    about = clip(entity.name, 200)
    return show(request, "memory_form", title, form=form, about=about, problem=problem, **context, **within(scope))

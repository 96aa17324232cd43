"""Editing, trashing, restoring and purging what is in memory."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from knowledge.actions.graph.editing import check_in_sight, edit_entity, edit_observation, edit_relation, set_state_in
from knowledge.actor import Actor
from knowledge.admin.base import STALE
from knowledge.admin.graph_purging import confirm_and_purge
from knowledge.admin.graph_wording import GraphNames
from knowledge.admin.memory_forms import EntityForm, ObservationForm, RelationForm
from knowledge.admin.memory_scope import memory_url, row_in_scope, within
from knowledge.admin.shelving import SHELVED
from knowledge.admin.site import attempt, back, screen, show
from knowledge.admin.stale_forms import take_in_changes, version_given
from knowledge.admin.visitors import may_write
from knowledge.admin.wording import said
from knowledge.models import Entity, Observation, Relation, State
from knowledge.models.graph import GraphRow
from knowledge.queries.graph.view import Scope
from knowledge.queries.history import version_at
from knowledge.refusals import Refusal
from knowledge.text.diffs import word_diff
from knowledge.text.link_keys import id_in

_FORMS: dict[type[GraphRow], type[forms.Form]] = {
    Entity: EntityForm,
    Observation: ObservationForm,
    Relation: RelationForm,
}


@screen("admin/memory/<slug:table>/<uuid:row_id>/edit/", "edit_in_memory")
def edit(request: HttpRequest, table: str, row_id: UUID) -> HttpResponse:
    if not may_write(request):
        raise PermissionDenied
    row, scope = _row(request, table, row_id)
    form = _FORMS[type(row)]
    return _form(
        request, scope, row, form(initial={name: getattr(row, name) for name in form.base_fields}), row.version
    )


@screen("admin/memory/<slug:table>/<uuid:row_id>/save/", "save_in_memory", posts=True)
def save(request: HttpRequest, table: str, row_id: UUID) -> HttpResponse:
    row, scope = _row(request, table, row_id)
    form, version = _FORMS[type(row)](request.POST), version_given(request.POST)
    if (opened := version_at(row, version)) and take_in_changes(form, vars(opened), vars(row)):
        version = row.version
    if not form.is_valid():
        return _form(request, scope, row, form, version)
    given = {name: _unless_only_trimmed(getattr(row, name), value) for name, value in form.cleaned_data.items()}
    try:
        check_in_sight(scope, row)
        _write(scope.actor, row, given, version, force="force" in request.POST)
    except Refusal as refusal:
        if refusal.code == "POSSIBLE_DUPLICATE":
            similar = Entity.objects.visible_to(scope.actor).filter(id__in=refusal.details["similar"])
            return _form(request, scope, row, form, version, similar=similar)
        if refusal.code != "VERSION_CONFLICT":
            return _form(request, scope, row, form, version, problem=said(refusal.message))
        row.refresh_from_db()
        against_stored = [
            (form.fields[name].label, word_diff(str(getattr(row, name)), str(value)))
            for name, value in given.items()
            if value != getattr(row, name)
        ]
        return _form(request, scope, row, form, row.version, problem=_(STALE), against_stored=against_stored)
    messages.success(request, _("Saved."))
    return redirect(_way_back(request, scope, row))


@screen("admin/memory/<slug:table>/<uuid:row_id>/state/", "shelve_in_memory", posts=True)
def shelve(request: HttpRequest, table: str, row_id: UUID) -> HttpResponse:
    """The button sends the version that was shown, under the name of the state that it asks for."""
    row, scope = _row(request, table, row_id)
    state = State.TRASHED if State.TRASHED in request.POST else State.LIVE
    version = version_given(request.POST, state.value)
    attempt(request, lambda: set_state_in(scope, type(row), row.id, state, expected_version=version), SHELVED[state])
    return back(request)


@screen("admin/memory/<uuid:entity_id>/purge/", "purge_entity", posts=True)
def purge_entity(request: HttpRequest, entity_id: UUID) -> HttpResponse:
    entity, scope = row_in_scope(request, Entity, entity_id)
    return confirm_and_purge(request, entity, memory_url(scope, "memory_trash"), **within(scope))


def _row(request: HttpRequest, table: str, row_id: UUID) -> tuple[GraphRow, Scope]:
    for model in _FORMS:
        if table == model.TABLE:
            return row_in_scope(request, model, row_id)
    raise Http404


def _unless_only_trimmed(stored: Any, typed: Any) -> Any:
    """A field that nobody touched must not change because the form trims it."""
    return stored if isinstance(stored, str) and stored.replace("\r\n", "\n").strip() == typed else typed


def _write(actor: Actor, row: GraphRow, given: dict[str, Any], version: int, *, force: bool) -> None:
    if isinstance(row, Entity):
        edit_entity(actor, row.id, name=given["name"], kind=given["type"], expected_version=version, force=force)
    elif isinstance(row, Observation):
        edit_observation(actor, row.id, text=given["text"], expected_version=version)
    else:
        edit_relation(actor, row.id, kind=given["type"], importance=given["importance"], expected_version=version)


def _way_back(request: HttpRequest, scope: Scope, row: GraphRow) -> str:
    """A relation is on the pages of both its ends, so its form is told which it was opened from."""
    if isinstance(row, Relation):
        entity_id = id_in(request.GET.get("from", "")) or row.source_id or row.target_id
    else:
        entity_id = row.entity_id if isinstance(row, Observation) else row.id
    return memory_url(scope, "memory_entity", entity_id) if entity_id else memory_url(scope, "memory")


def _form(
    request: HttpRequest, scope: Scope, row: GraphRow, form: forms.Form, version: int, **context: Any
) -> HttpResponse:
    return show(
        request,
        "memory_form",
        _("Edit"),
        form=form,
        about=GraphNames(scope.actor, [row]).heading(row),
        opened_version=version,
        changes_main=bool(scope.branch and not row.branch_id),
        action=f"{reverse('save_in_memory', args=[row.TABLE, row.id])}?{request.GET.urlencode()}",
        back=_way_back(request, scope, row),
        **within(scope),
        **context,
    )

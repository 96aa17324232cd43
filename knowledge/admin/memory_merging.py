"""Merging two entities, the look-alikes that invite it, and merging or deleting a branch."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from knowledge.actions.graph.branch_merging import merge_branch
from knowledge.actions.graph.branches import delete_branch
from knowledge.actions.memory.entity_merging import merge_entities
from knowledge.admin.memory_scope import branch_choice, memory_url, row_in_scope, scope_of, within
from knowledge.admin.site import attempt, screen, show
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import said
from knowledge.models import Entity, Observation, Relation, State
from knowledge.queries.graph.branches import live_branches
from knowledge.queries.graph.finding import look_up
from knowledge.queries.graph.view import Scope, View
from knowledge.text.decoding import storable
from knowledge.text.similarity import near_duplicates

_MOST_SHOWN = 30


class IntoForm(forms.Form):
    into = forms.CharField(label=_("The entity to keep"), widget=forms.TextInput({"autocomplete": "off"}))


@screen("admin/memory/<uuid:entity_id>/merge/", "merge_entity")
def compare(request: HttpRequest, entity_id: UUID) -> HttpResponse:
    entity, scope = row_in_scope(request, Entity, entity_id)
    view, form = View(scope), IntoForm(request.GET if "into" in request.GET else None)
    form.fields["into"].widget.attrs["data-suggest"] = memory_url(scope, "memory_ends")
    name = storable(request.GET.get("into", ""))
    kept = look_up(view, [name]).get(name)
    if form.is_valid() and kept in (None, entity):
        form.add_error("into", _("No other entity has that name."))
    pair = [entity, kept] if kept and kept != entity else []
    texts = view.observations(pair)
    sides = [(one, texts[one.id][:_MOST_SHOWN], len(view.edges([one]))) for one in pair]
    return show(request, "memory_merge", _("Merge"), entity=entity, kept=kept, form=form, sides=sides, **within(scope))


@screen("admin/memory/<uuid:entity_id>/merge/<uuid:kept_id>/", "save_entity_merge", posts=True)
def merge(request: HttpRequest, entity_id: UUID, kept_id: UUID) -> HttpResponse:
    entity, scope = row_in_scope(request, Entity, entity_id)
    is_done = attempt(request, lambda: merge_entities(scope, str(entity.id), str(kept_id)), _("Merged."))
    return redirect(memory_url(scope, "memory_entity", kept_id if is_done else entity_id))


@screen("admin/memory/alike/", "look_alikes")
def look_alikes(request: HttpRequest) -> HttpResponse:
    """Check loads this afterwards, since it compares every name."""
    entities = View(Scope(actor_of(request)), brief=True).entities()
    pairs = sorted(near_duplicates([entity.name for entity in entities]), key=lambda pair: -pair[2])[:_MOST_SHOWN]
    return TemplateResponse(
        request,
        "knowledge/_look_alikes.html",
        {"pairs": [(entities[later], entities[first]) for first, later, _score in pairs]},
    )


@screen("admin/memory/branches/", "branches")
def branches(request: HttpRequest) -> HttpResponse:
    scope = scope_of(request)
    rows = [
        (
            branch,
            *(
                model.objects.filter(branch=branch, state=State.LIVE).count()
                for model in (Entity, Observation, Relation)
            ),
        )
        for branch in live_branches(scope)
    ]
    return show(request, "memory_branches", _("Memory"), tab="branches", rows=rows, **branch_choice(scope))


@screen("admin/memory/branches/save/", "settle_branch", posts=True)
def settle_branch(request: HttpRequest) -> HttpResponse:
    scope, name = Scope(actor_of(request)), storable(request.POST.get("name", ""))

    def merge_into_main() -> None:
        for remark in merge_branch(scope, name).left[:_MOST_SHOWN]:
            messages.warning(request, said(remark))

    if "delete" in request.POST:
        attempt(request, lambda: delete_branch(scope, name), _("The branch is deleted. Operations can undo that."))
    else:
        attempt(request, merge_into_main, _("Merged."))
    return redirect("branches")

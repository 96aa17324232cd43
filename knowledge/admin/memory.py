"""Reading memory: the list of entities, its trash, and one entity's page and history."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from knowledge.admin.base import page_number
from knowledge.admin.graph_wording import GraphNames
from knowledge.admin.memory_forms import NewRelationForm, ObservationForm
from knowledge.admin.memory_scope import branch_choice, memory_url, row_in_scope, scope_of, within
from knowledge.admin.site import screen, show
from knowledge.models import Entity, Observation, Proposal, ProposalState, State
from knowledge.queries.graph.view import View
from knowledge.queries.graph.weights import strongest_connections
from knowledge.queries.listing import page_of
from knowledge.queries.memory.browsing import (
    commonest_types,
    operations_about,
    outlines,
    trashed_entities,
    trashed_parts,
)
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

_PER_PAGE = 50
_PARTS_PER_PAGE = 100
_LATELY = 8
_TYPES_OFFERED = 50


@screen("admin/memory/", "memory")
def entities(request: HttpRequest) -> HttpResponse:
    view, number = View(scope_of(request)), page_number(request)
    text, kind = storable(request.GET.get("q", "")).strip(), storable(request.GET.get("type", ""))
    context = branch_choice(view.scope) | {"text": text, "kind": kind, "types": commonest_types(view, _TYPES_OFFERED)}
    try:
        listing = outlines(view, text=text, kind=kind, offset=(number - 1) * _PER_PAGE, limit=_PER_PAGE)
        context |= {"listing": listing} | _pager(number, listing.total, _PER_PAGE)
    except Refusal as refusal:
        context["problem"] = refusal.message
    return show(request, "memory", _("Memory"), tab="list", **context)


@screen("admin/memory/trash/", "memory_trash")
def trash(request: HttpRequest) -> HttpResponse:
    view, number = View(scope_of(request)), page_number(request)
    listing = page_of(trashed_entities(view), (number - 1) * _PER_PAGE, _PER_PAGE)
    context = branch_choice(view.scope) | _pager(number, listing.total, _PER_PAGE)
    return show(request, "memory_trash", _("Memory"), tab="trash", entities=listing.items, **context)


@screen("admin/memory/<uuid:entity_id>/", "memory_entity")
def entity_page(request: HttpRequest, entity_id: UUID) -> HttpResponse:
    entity, scope = row_in_scope(request, Entity, entity_id)
    view, number = View(scope), page_number(request)
    entity = view.twins.get(entity.id, entity)
    observations, links = view.observations([entity])[entity.id], strongest_connections(view, entity)
    groups = {
        _("From this entity"): [one for one in links if one.edge.source == entity and not one.edge.page],
        _("To this entity"): [one for one in links if one.edge.source != entity],
        _("To notes and knowledge"): [one for one in links if one.edge.page],
    }
    part = slice((number - 1) * _PARTS_PER_PAGE, number * _PARTS_PER_PAGE)
    removed = trashed_parts(view, entity, _PARTS_PER_PAGE)
    names = GraphNames(scope.actor, removed)
    is_branch_gone = bool(scope.branch and scope.branch.state != State.LIVE)
    return show(
        request,
        "memory_entity",
        clip(entity.name, 200),
        entity=entity,
        is_branch_gone=is_branch_gone,
        is_shown=entity.state == State.LIVE and view.shows(entity) and not is_branch_gone,
        observations=observations[part],
        relation_groups=[(title, group[part]) for title, group in groups.items() if group[part]],
        removed=[(one, one.text if isinstance(one, Observation) else names.sentence(one)) for one in removed],
        proposals=Proposal.objects.visible_to(scope.actor)
        .filter(state=ProposalState.PENDING, changes__icontains=str(entity.id))
        .only("summary", "summary_wording")[:_LATELY],
        operations=operations_about(view, entity)[:_LATELY],
        observation_form=ObservationForm(),
        relation_form=NewRelationForm(scope),
        **_pager(number, max(len(observations), *map(len, groups.values())), _PARTS_PER_PAGE),
        **within(scope),
    )


@screen("admin/memory/<uuid:entity_id>/history/", "memory_history")
def history(request: HttpRequest, entity_id: UUID) -> HttpResponse:
    entity, scope = row_in_scope(request, Entity, entity_id)
    number = page_number(request)
    listing = page_of(operations_about(View(scope), entity), (number - 1) * _PER_PAGE, _PER_PAGE)
    return show(
        request,
        "memory_history",
        _("History"),
        section=(clip(entity.name, 30), memory_url(scope, "memory_entity", entity.id)),
        entity=entity,
        operations=listing.items,
        **_pager(number, listing.total, _PER_PAGE),
    )


def _pager(number: int, total: int, per_page: int) -> dict[str, Any]:
    return {"earlier": number - 1, "later": number + 1 if total > number * per_page else 0}

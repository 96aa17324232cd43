"""The graph view of memory, and the data that its script asks for."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from knowledge.admin.addresses import url_of
from knowledge.admin.memory_scope import branch_choice, branch_query, moment_of, scope_of
from knowledge.admin.site import screen, show
from knowledge.admin.wording import KINDS, moment, said
from knowledge.queries.graph.past import view_at
from knowledge.queries.graph.picture import Picture, moments_of_change, picture, revision
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

_TIME_STEPS = 300
_LONGEST_LABEL = 120
_IN_DETAILS = 30


@screen("admin/memory/graph/", "memory_graph")
def graph(request: HttpRequest) -> HttpResponse:
    return show(request, "memory_graph", _("Memory"), tab="graph", **branch_choice(scope_of(request)))


@screen("admin/memory/graph/data/", "memory_picture")
def data(request: HttpRequest) -> HttpResponse:
    """204 if the caller's `revision` is still the latest."""
    scope, at = scope_of(request), moment_of(request)
    # It is read before the rows, so a write that lands in between is fetched again.
    latest = revision(scope)
    if request.GET.get("revision") == latest:
        return HttpResponse(status=204)
    try:
        drawn = _drawn(picture(scope, at))
    except Refusal as refusal:
        return JsonResponse({"problem": said(refusal.message)}, status=410)
    if not at:
        drawn["moments"] = [(one.isoformat(), moment(one)) for one in moments_of_change(scope, _TIME_STEPS)]
    return JsonResponse(drawn | {"revision": latest})


@screen("admin/memory/graph/details/<uuid:entity_id>/", "memory_details")
def details(request: HttpRequest, entity_id: UUID) -> HttpResponse:
    scope = scope_of(request)
    try:
        view = view_at(scope, moment_of(request))
    except Refusal as refusal:
        raise Http404 from refusal
    if not (entity := view.resolve([entity_id]).get(entity_id)):
        raise Http404
    observations, edges = view.observations([entity])[entity.id], view.edges([entity])
    context = {
        "entity": entity,
        "on": branch_query(scope),
        "observations": observations[:_IN_DETAILS],
        "edges": edges[:_IN_DETAILS],
        "not_shown": len(observations[_IN_DETAILS:]) + len(edges[_IN_DETAILS:]),
    }
    return TemplateResponse(request, "knowledge/_memory_details.html", context)


def _drawn(shown: Picture) -> dict[str, Any]:
    """A page that a relation points at is a node with a `url`. A link names its ends by their places in `nodes`."""
    nodes: dict[UUID, dict[str, Any]] = {
        node.entity.id: {
            "id": node.entity.id,
            "name": clip(node.entity.name, _LONGEST_LABEL),
            "type": clip(node.entity.type, _LONGEST_LABEL),
            "degree": node.degree,
            "component": node.component,
        }
        for node in shown.nodes
    }
    links = []
    for link in shown.links:
        source, page = link.edge.source, link.edge.page
        target = link.edge.target or page
        if not source or not target or not {source.id, *([] if page else [target.id])} <= nodes.keys():
            continue
        if page:
            new = {"id": page.id, "name": clip(page.title, _LONGEST_LABEL), "type": KINDS[page.kind], "degree": 0}
            place = {"component": nodes[source.id]["component"], "url": url_of(page)}
            nodes.setdefault(page.id, new | place)["degree"] += 1
        links.append((source.id, target.id, round(link.weight.combined, 3), clip(link.edge.relation.type, 40)))
    places = {node_id: place for place, node_id in enumerate(nodes)}
    return {
        "nodes": list(nodes.values()),
        "links": [(places[one], places[other], *rest) for one, other, *rest in links],
    }

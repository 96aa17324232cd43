"""A map's canvas, and what its script reads."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils.translation import gettext

from knowledge.actions.mindmap import texts
from knowledge.actor import Actor
from knowledge.admin.addresses import graph_url, url_of
from knowledge.admin.map_wording import STATUS_NAMES, canvas_texts, key_help
from knowledge.admin.maps import map_at, maps_section
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import KINDS, moment, said, writer
from knowledge.models import Entity, Operation, State
from knowledge.queries.materials import search_materials
from knowledge.queries.mindmap.context import context_markdown
from knowledge.queries.mindmap.history import latest_number, operations_on, proposals_about
from knowledge.queries.mindmap.maps import facts_of
from knowledge.queries.mindmap.nodes import Node, Part, some_nodes, whole_map
from knowledge.queries.mindmap.searching import search_nodes
from knowledge.queries.mindmap.shapes import Json, edge_json, full_node, hit_json, others_parts, sources_of
from knowledge.queries.search import Filters, search_pages
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text import tree_layout
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

_LATELY = 20
_DOCUMENTS_OF_A_KIND = 5


@screen("admin/maps/<uuid:map_id>/", "map")
def canvas(request: HttpRequest, map_id: UUID) -> HttpResponse:
    on_map = map_at(request, map_id)
    actor = actor_of(request)
    may_edit = not actor.read_only and on_map.state != State.TRASHED
    sizes = {
        "width": tree_layout.NODE_WIDTH,
        "height": tree_layout.NODE_HEIGHT,
        "column": tree_layout.COLUMN,
        "row": tree_layout.ROW,
    }
    return show(
        request,
        "map",
        clip(on_map.name, 200),
        section=maps_section(),
        facts=facts_of(actor, [on_map])[0],
        may_edit=may_edit,
        statuses=STATUS_NAMES,
        keys=key_help(may_edit),
        longest={"title": texts.TITLE_CHARACTERS, "summary": texts.SUMMARY_CHARACTERS, "label": texts.LABEL_CHARACTERS},
        setup={"mapId": map_id, "address": request.path, "mayEdit": may_edit, "sizes": sizes, "texts": canvas_texts()},
    )


@screen("admin/maps/<uuid:map_id>/data/", "map_data")
def data(request: HttpRequest, map_id: UUID) -> HttpResponse:
    """204 if the caller's `revision` is still the latest."""
    on_map = map_at(request, map_id, in_passing=True)
    actor = actor_of(request)
    # It is read before the rows, so a write that lands in between is fetched again.
    revision = str(latest_number(actor))
    if request.GET.get("revision") == revision:
        return HttpResponse(status=204)
    is_trashed = on_map.state == State.TRASHED
    return JsonResponse(
        {"revision": revision, "is_trashed": is_trashed} | _drawn(whole_map(actor, on_map)) | _history(actor, on_map)
    )


@screen("admin/maps/<uuid:map_id>/search/", "map_search")
def search(request: HttpRequest, map_id: UUID) -> HttpResponse:
    """In every live map of this one's vault, and in this one even if it is archived."""
    on_map = map_at(request, map_id, in_passing=True)
    actor, text = actor_of(request), storable(request.GET.get("q", ""))
    try:
        hits = search_nodes(actor, text, on_map).items if on_map.state == State.ARCHIVED else []
        hits = [*hits, *search_nodes(actor, text).items]
    except Refusal as refusal:
        return refused(refusal)
    return JsonResponse({"found": [hit_json(hit) | {"address": graph_url(hit.node.entity)} for hit in hits]})


@screen("admin/maps/<uuid:map_id>/documents/", "map_documents")
def documents(request: HttpRequest, map_id: UUID) -> HttpResponse:
    """The pages and materials that a node could have as a source."""
    map_at(request, map_id, in_passing=True)
    actor, text = actor_of(request), storable(request.GET.get("q", ""))
    try:
        found: list[Source] = [
            *(hit.page for hit in search_pages(actor, text, Filters(), limit=_DOCUMENTS_OF_A_KIND).items),
            *(hit.material for hit in search_materials(actor, text, limit=_DOCUMENTS_OF_A_KIND).items),
        ]
    except Refusal as refusal:
        return refused(refusal)
    return JsonResponse({"found": [{"id": one.id, "title": one.title, "kind": KINDS[one.kind]} for one in found]})


@screen("admin/maps/<uuid:map_id>/context/", "map_context", posts=True, for_readers=True)
def context(request: HttpRequest, map_id: UUID) -> HttpResponse:
    """It only reads, and is posted because the ids of a large selection would not fit in an address."""
    on_map = map_at(request, map_id, in_passing=True)
    actor, node_ids = actor_of(request), request.POST.get("nodes", "").split()
    try:
        part = some_nodes(actor, node_ids) if node_ids else whole_map(actor, on_map)
    except Refusal as refusal:
        return refused(refusal)
    return JsonResponse({"markdown": context_markdown(part), "count": len(part.nodes)})


def refused(refusal: Refusal, **more: Any) -> JsonResponse:
    """With status 200, because the script takes any other to mean that it should send the request again."""
    return JsonResponse({"refusal": refusal.details | {"code": refusal.code, "message": said(refusal.message)} | more})


def _drawn(part: Part) -> Json:
    nodes = {str(node.entity.id): _node(node) for node in part.nodes}
    addresses = {str(edge.relation.id): url_of(edge.document) for edge in part.citations if edge.document}
    for source in sources_of(part.nodes, part.citations):
        shown = source | {"address": addresses.get(source["id"]), "kind": KINDS.get(source["kind"], "")}
        nodes[source["node_id"]]["sources"].append(shown)
    return {"nodes": list(nodes.values()), "edges": [edge_json(edge) for edge in part.edges]}


def _node(node: Node) -> Json:
    others = [
        gettext("“%(text)s” by %(who)s") % {"text": clip(text, 40), "who": writer(by)}
        for _, text, by in others_parts(node)
    ]
    return full_node(node) | {"made_by": writer(node.entity.author), "credits": others, "sources": []}


def _history(actor: Actor, on_map: Entity) -> Json:
    proposals = proposals_about(actor, on_map).only("summary", "summary_wording")[:_LATELY]
    return {
        "changes": [_change(one) for one in operations_on(actor, on_map)[:_LATELY]],
        "proposals": [
            {"summary": said(one.summary), "address": reverse("admin:knowledge_proposal_change", args=[one.id])}
            for one in proposals
        ],
    }


def _change(operation: Operation) -> Json:
    return {
        "id": operation.id,
        "summary": said(operation.summary),
        "who": writer(operation),
        "by_assistant": operation.actor_kind != "person",
        "when": moment(operation.at),
        "is_undone": bool(operation.undone_by_id),
        "address": reverse("admin:knowledge_operation_change", args=[operation.id]),
    }

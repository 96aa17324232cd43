"""What the canvas writes. Each deed takes the actor, the map, and the arguments that the script posts as JSON."""

import json
from collections.abc import Callable
from uuid import UUID, uuid5

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from pydantic import ConfigDict, ValidationError, validate_call

from knowledge.actions.mindmap import layout, links, nodes
from knowledge.actions.mindmap.nodes import Attachment, Content
from knowledge.actions.mindmap.stepping import take_step_back
from knowledge.actions.undo import ConfirmRequired, undo_operation
from knowledge.actor import Actor
from knowledge.admin.map_canvas import refused
from knowledge.admin.maps import map_at
from knowledge.admin.site import screen
from knowledge.admin.visitors import actor_of, may_write
from knowledge.admin.wording import said
from knowledge.models import Entity, Relation
from knowledge.queries.mindmap.shapes import Json
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable

Deed = Callable[..., Json | None]

_MOST_OBSTACLES = 8
_DEEDS: dict[str, Deed] = {}


@screen("admin/maps/<uuid:map_id>/do/<slug:name>/", "map_deed", posts=True)
def do(request: HttpRequest, map_id: UUID, name: str) -> HttpResponse:
    on_map = map_at(request, map_id, in_passing=True)
    if not may_write(request):
        raise PermissionDenied
    if name not in _DEEDS:
        raise Http404
    try:
        return JsonResponse(_DEEDS[name](actor_of(request), on_map, **_arguments(request)) or {})
    except ValidationError as error:
        raise BadRequest(str(error)) from error
    except ConfirmRequired as refusal:
        obstacles = [*map(said, refusal.estimate.obstacles[:_MOST_OBSTACLES])]
        if more := len(refusal.estimate.obstacles[_MOST_OBSTACLES:]):
            obstacles.append(_("and %(number)s more") % {"number": more})
        return refused(refusal, obstacles=obstacles, seen=refusal.estimate.token)
    except Refusal as refusal:
        return refused(refusal)


def _arguments(request: HttpRequest) -> Json:
    try:
        arguments = json.loads(request.POST.get("arguments", "{}"))
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise BadRequest("`arguments` is a JSON object.")
    return arguments


def deed(function: Deed) -> Deed:
    config = ConfigDict(arbitrary_types_allowed=True, defer_build=True)
    _DEEDS[function.__name__] = validate_call(config=config)(function)
    return function


@deed
def add_node(
    actor: Actor,
    on_map: Entity,
    title: str,
    at: tuple[int, int],
    parent: str | None = None,
    label: str = "",
    allow_duplicate: bool = False,
    once: str = "",
) -> Json:
    """The script sends it again if the answer is lost, with the same `once`."""
    identity = uuid5(on_map.id, storable(once)) if once else None
    if identity and Entity.objects.visible_to(actor).filter(id=identity).exists():
        edges = Relation.objects.visible_to(actor).filter(target=identity).order_by("position")
        return {"node": identity, "edge": edges.values_list("id", flat=True).first() if parent else None}
    saved = nodes.create_node(
        actor,
        Content(title=title),
        map_reference=on_map.id,
        attachment=Attachment(parent, label) if parent else None,
        at=at,
        allow_duplicate=allow_duplicate,
        identity=identity,
    )
    return {"node": saved.node.entity.id, "edge": saved.edge.relation.id if saved.edge else None}


@deed
def edit_node(actor: Actor, on_map: Entity, node: str, typed: Content, seen: Content | None = None) -> None:
    nodes.update_node(actor, node, typed, seen=seen)


@deed
def delete_nodes(actor: Actor, on_map: Entity, ids: list[str]) -> None:
    nodes.delete_nodes(actor, ids)


@deed
def move_nodes(actor: Actor, on_map: Entity, places: list[tuple[UUID, float, float]]) -> None:
    layout.move_nodes(actor, {node_id: (x, y) for node_id, x, y in places})


@deed
def collapse(actor: Actor, on_map: Entity, node: str, is_collapsed: bool) -> None:
    layout.set_collapsed(actor, node, is_collapsed)


@deed
def tidy(actor: Actor, on_map: Entity) -> None:
    layout.tidy_map(actor, on_map.id)


@deed
def connect(actor: Actor, on_map: Entity, source: str, target: str) -> Json:
    return {"edge": links.create_edge(actor, source, target).edge.relation.id}


@deed
def label_edge(actor: Actor, on_map: Entity, edge: str, label: str) -> None:
    links.label_edge(actor, edge, label)


@deed
def delete_edge(actor: Actor, on_map: Entity, edge: str) -> None:
    links.delete_edge(actor, edge)


@deed
def add_source(actor: Actor, on_map: Entity, node: str, reference: str) -> None:
    links.add_source(actor, node, reference)


@deed
def remove_source(actor: Actor, on_map: Entity, node: str, source: str) -> None:
    links.remove_source(actor, node, source)


@deed
def undo(actor: Actor, on_map: Entity, operation_id: str, confirm: bool = False, seen: str = "") -> Json:
    return {"summary": said(undo_operation(actor, operation_id, confirm=confirm, seen=seen).target.summary)}


@deed
def step_back(actor: Actor, on_map: Entity, redo: bool = False) -> Json:
    return {"summary": said(take_step_back(actor, on_map, redo=redo).target.summary)}

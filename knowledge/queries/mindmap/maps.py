"""Finding and listing maps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Max, QuerySet

from knowledge.actor import Actor
from knowledge.models import Entity, Observation, Relation, Space, State
from knowledge.models.graph import joined
from knowledge.queries.graph.view import Scope, View
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold_name
from knowledge.text.link_keys import id_in

MAP_TYPE = "map"
READABLE = (State.LIVE, State.ARCHIVED)
_MOST_CANDIDATES = 20


@dataclass(frozen=True)
class MapFacts:
    """`updated_at` is the last change to the map or to anything on it."""

    map: Entity
    description: str
    node_count: int
    updated_at: datetime


def scope_of(actor: Actor, map_id: UUID | None = None) -> Scope:
    return Scope(actor, Space.MINDMAP, map_id=map_id)


def maps_in(actor: Actor, states: Collection[State] = READABLE) -> QuerySet[Entity]:
    return Entity.objects.visible_to(actor).filter(space=Space.MINDMAP, type=MAP_TYPE, map=None, state__in=states)


def find_map(actor: Actor, reference: str | UUID, states: Collection[State] = READABLE) -> Entity:
    """By id, by title, or by a part of the title that no other has. A live map goes before an archived one."""
    maps = maps_in(actor, states)
    if (identity := id_in(str(reference))) and (by_id := maps.filter(id=identity).first()):
        return by_id
    every, wanted = list(maps.order_by("position")), fold_name(str(reference))
    found = (
        [one for one in every if one.name == reference]
        or [one for one in every if fold_name(one.name) == wanted]
        or [one for one in every if wanted and wanted in fold_name(one.name)]
    )
    found = [one for one in found if one.state == State.LIVE] or found
    if len(found) == 1:
        return found[0]
    listed = [{"id": str(one.id), "title": one.name} for one in (found or every)[:_MOST_CANDIDATES]]
    asked = repr(clip(str(reference), 80))
    if found:
        raise Refusal("AMBIGUOUS", f"{len(found)} maps match {asked}. Give the id of one.", {"candidates": listed})
    raise Refusal(
        "NOT_FOUND", f"No map matches {asked}. list_maps names them, and create_map begins one.", {"maps": listed}
    )


def list_maps(actor: Actor, states: Collection[State] = (State.LIVE,)) -> list[MapFacts]:
    """The latest first."""
    return sorted(facts_of(actor, list(maps_in(actor, states))), key=lambda one: one.updated_at, reverse=True)


def facts_of(actor: Actor, maps: Sequence[Entity]) -> list[MapFacts]:
    nodes = Entity.objects.visible_to(actor).filter(map__in=maps)
    texts = Observation.objects.visible_to(actor)
    counts = dict(nodes.filter(state=State.LIVE).values_list("map").annotate(Count("id")))
    descriptions = View(scope_of(actor)).observations(maps)
    changes = [
        dict(rows.filter(**{f"{to_map}__in": maps}).values_list(to_map).annotate(Max("updated_at")))
        for rows, to_map in (
            (nodes, "map"),
            (texts, "entity__map"),
            (Relation.objects.visible_to(actor), "source__map"),
        )
    ]
    return [
        MapFacts(
            one,
            joined(descriptions[one.id]),
            counts.get(one.id, 0),
            max(one.updated_at, *(latest.get(one.id, one.updated_at) for latest in changes)),
        )
        for one in maps
    ]

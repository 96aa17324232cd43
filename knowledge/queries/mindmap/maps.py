"""Finding and listing maps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, OuterRef, QuerySet, Subquery

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, Observation, Relation, Space, State
from knowledge.models.batching import batches
from knowledge.models.graph import joined
from knowledge.models.prepared import fetch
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


def maps_by_id(actor: Actor, ids: Collection[UUID]) -> dict[UUID, Entity]:
    """In any state."""
    return {one.id: one for map_id in ids for one in fetch(_map, actor, [map_id])}


def _map(actor: Actor, ids: list[UUID]) -> QuerySet[Entity]:
    return maps_in(actor, list(State)).filter(id=ids[0])


def find_map(actor: Actor, reference: str | UUID, states: Collection[State] = READABLE) -> Entity:
    """By id, by title, or by a part of the title that no other has. A live map goes before an archived one."""
    identity = id_in(str(reference))
    if identity and (by_id := maps_by_id(actor, [identity]).get(identity)) and by_id.state in states:
        return by_id
    every, wanted = list(maps_in(actor, states).order_by("position")), fold_name(str(reference))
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
        raise Refusal(
            "AMBIGUOUS",
            say("{count} maps match {asked}. Give the id of one.", count=len(found), asked=asked),
            {"candidates": listed},
        )
    raise Refusal(
        "NOT_FOUND",
        say("No map matches {asked}. list_maps names them, and create_map begins one.", asked=asked),
        {"maps": listed},
    )


def list_maps(actor: Actor, states: Collection[State] = (State.LIVE,)) -> list[MapFacts]:
    """The latest first."""
    return sorted(facts_of(actor, list(maps_in(actor, states))), key=lambda one: one.updated_at, reverse=True)


def facts_of(actor: Actor, maps: Sequence[Entity]) -> list[MapFacts]:
    descriptions = View(scope_of(actor)).observations(maps)
    rows = {row.id: row for ids in batches((one.id for one in maps), 200) for row in fetch(_counted, actor, ids)}
    facts = []
    for one, counted in ((one, rows[one.id]) for one in maps if one.id in rows):
        changes = filter(None, (one.updated_at, counted.node_change, counted.text_change, counted.edge_change))
        facts.append(MapFacts(one, joined(descriptions[one.id]), counted.node_count or 0, max(changes)))
    return facts


def _counted(actor: Actor, ids: list[UUID]) -> QuerySet[Any]:
    def latest(rows: QuerySet[Any]) -> Subquery:
        return Subquery(rows.order_by("-updated_at").values("updated_at")[:1])

    entities = Entity.objects.visible_to(actor)
    nodes, node_ids = entities.filter(map=OuterRef("id")), entities.filter(map=OuterRef(OuterRef("id"))).values("id")
    return (
        entities.filter(id__in=ids)
        .only("id")
        .annotate(
            node_count=Subquery(
                nodes.filter(state=State.LIVE).values("map").annotate(total=Count("id")).values("total")
            ),
            node_change=latest(nodes),
            text_change=latest(Observation.objects.visible_to(actor).filter(entity__in=node_ids)),
            edge_change=latest(Relation.objects.visible_to(actor).filter(source_key__in=node_ids)),
        )
    )

"""Finding entities and relations: exactly, by words and meaning, by substring, and by a similar name."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from uuid import UUID

from django.db.models import Sum

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, Observation, Page, Relation, State
from knowledge.queries.graph.view import Edge, Graph, View
from knowledge.queries.listing import Listing
from knowledge.refusals import Refusal
from knowledge.search.entities import ENTITIES, branch_facet, vector_kind
from knowledge.search.entity_caches import Names, Substrings
from knowledge.search.fusion import Means, Question, rank_fused
from knowledge.search.ranking import Restriction
from knowledge.text.folding import clip
from knowledge.text.link_keys import id_in
from knowledge.text.query import Query, read_query

_ID_PREFIX = re.compile(r"[0-9a-f]{4,32}")
_WORTH_SUGGESTING = 0.25


@dataclass(frozen=True)
class Scored:
    entity: Entity
    score: float
    has_every_word: bool = False


def look_up(view: View, references: Iterable[str]) -> dict[str, Entity]:
    """By exact name, or else by id. A near miss is never taken, or a write would land on the wrong entity."""
    wanted = set(references)
    found = view.named(wanted)
    ids = {text: identity for text in wanted - found.keys() if (identity := id_in(text))}
    by_id = view.resolve(set(ids.values()))
    return found | {text: by_id[identity] for text, identity in ids.items() if identity in by_id}


def get_entity(view: View, reference: str) -> Entity:
    if entity := look_up(view, [reference]).get(reference):
        return entity
    raise Refusal("NOT_FOUND", why_missing(view, reference))


def why_missing(view: View, reference: str) -> str:
    near = [repr(clip(one.entity.name, 80)) for one in similar_entities(view, reference, _WORTH_SUGGESTING)[:3]]
    advice = say("Did you mean {names}?", names=reduce(_either, near)) if near else say("Names must be exact.")
    return say(
        "No entity is named {name} on {branch}. {advice}",
        name=repr(clip(reference, 80)),
        branch=view.scope.branch_name,
        advice=advice,
    )


def _either(one: str, other: str) -> str:
    return say("{one} or {other}", one=one, other=other)


def page_referred_to(view: View, reference: str) -> Page | None:
    identity = id_in(reference)
    pages = Page.objects.visible_to(view.scope.actor).exclude(state=State.TRASHED).only("kind", "state", "title")
    return pages.filter(id=identity).first() if identity else None


def get_edge(view: View, reference: str) -> Edge:
    """By a relation's id, or by a beginning of it that no other has."""
    digits = reference.strip().lower().replace("-", "")
    found = []
    if _ID_PREFIX.fullmatch(digits):
        span = (UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f")))
        for relation in view.stored(Relation).filter(id__range=span)[:20]:
            around = view.edges(list(view.resolve([relation.source_key]).values()), [relation.loose_source])
            found += [edge for edge in around if edge.relation.id == relation.id]
    if len(found) > 1:
        raise Refusal(
            "AMBIGUOUS",
            say(
                "{count} relations' ids begin with {reference}. Give more of the id.",
                count=len(found),
                reference=repr(reference),
            ),
        )
    if not found:
        raise Refusal(
            "NOT_FOUND",
            say(
                "No relation on {branch_name} has the id {reference}. get_strongest_connections and read_graph"
                " give the ids.",
                branch_name=view.scope.branch_name,
                reference=repr(clip(reference, 80)),
            ),
        )
    return found[0]


def search_entities(
    view: View,
    text: str,
    *,
    query: Query | None = None,
    types: Collection[str] = (),
    limit: int,
    by: Means = "both",
    since: datetime | None = None,
    before: datetime | None = None,
) -> Listing[Scored]:
    """Best first. `since` and `before` narrow what words find to entities made then."""
    scope = view.scope
    facets = [[f"space:{scope.space}"], [branch_facet(None), branch_facet(scope.branch_id)]]
    facets += [[f"map:{scope.map_id}"]] if scope.map_id else []
    facets += [[f"type:{one[:200]}" for one in types]] if types else []
    hidden = [one.row_id for one in view.overrides if one.importance is None and one.row_table == Entity.TABLE]

    def among() -> list[UUID] | None:
        if not (scope.branch or scope.map_id or types):
            return None
        return view.ids_of([entity for entity in view.entities() if not types or entity.type in types])

    question = Question(
        text=text,
        query=query or read_query(text),
        restriction=Restriction(facets, since, before, excluded=hidden),
        kinds={vector_kind(scope.space, on_branch=on_branch) for on_branch in (False, bool(scope.branch))},
        among=among,
        by=by,
    )
    # On a branch an entity can match twice: as main has it, and with the branch's observations.
    ranking = rank_fused(scope.actor.vault_id, ENTITIES, question, offset=0, limit=limit * (2 if scope.branch else 1))
    entities = view.resolve({match.id for match in ranking.matches})
    best: dict[Entity, Scored] = {}
    for match in ranking.matches:
        if entity := entities.get(match.id):
            best.setdefault(entity, Scored(entity, match.score, match.has_every_word))
    return Listing([*best.values()][:limit], ranking.total, remark=ranking.remark)


def graph_containing(view: View, text: str) -> Graph:
    """Of the entities with `text` somewhere in their name, type or an observation, in any case."""
    lowered = text.lower()
    candidates = list(set(view.resolve(Substrings.of(view.scope.actor.vault_id).holding(lowered)).values()))
    observations = view.observations(candidates)

    def holds_it(entity: Entity) -> bool:
        parts = (entity.name, entity.type, *(one.text for one in observations[entity.id]))
        return any(lowered in part.lower() for part in parts)

    entities = sorted(filter(holds_it, candidates), key=lambda entity: entity.position)
    return Graph(entities, observations, view.edges(entities))


def similar_entities(view: View, name: str, least: float) -> list[Scored]:
    """The entity of exactly this name comes first, if there is one."""
    scores = Names.of(view.scope.actor.vault_id).like(name, least)
    found = {entity: scores[key] for key, entity in view.resolve(scores).items() if key in scores}
    ranked = sorted(found, key=lambda entity: (entity.name != name, -found[entity], entity.position))
    return [Scored(entity, found[entity]) for entity in ranked]


def version_of(actor: Actor, entity: Entity) -> int:
    """It rises with every change to a node or its texts."""
    of_texts = Observation.objects.visible_to(actor).filter(entity=entity).aggregate(total=Sum("version"))["total"]
    return entity.version + (of_texts or 0)

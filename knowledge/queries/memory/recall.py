"""Choosing what to recall, in order of relevance."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal
from uuid import UUID

from django.db.models import Count, Q

from knowledge.models import Entity, Observation, Override, Page, Relation, State
from knowledge.queries.graph.finding import look_up, search_entities, similar_entities, why_missing
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.graph.walks import walk
from knowledge.queries.graph.weights import weighted
from knowledge.text import tokens
from knowledge.text.query import read_query

Depth = Literal["shallow", "medium", "deep"]

_GOTCHA_WORDS = ("gotcha", "warning", "note", "important", "caution")
_GOTCHA = re.compile(rf"\s*(?:{'|'.join(_GOTCHA_WORDS)})[:：]\s*(?=\S)", re.IGNORECASE)
_SEEDS = 10
_HOPS_AND_ENTITIES = {"shallow": (0, 5), "medium": (1, 30), "deep": (3, 50)}
_LATEST_ROWS_READ = 200
_GOTCHAS_AT_A_GLANCE = 5


@dataclass(frozen=True)
class Totals:
    types: Counter[str]
    relations: int


@dataclass(frozen=True)
class Recalled:
    """Everything is listed with the most relevant first, so that any beginning of it is a fair answer."""

    entities: list[Entity]
    observations: dict[UUID, list[Observation]]
    edges: list[Edge]
    focus: list[Entity] = field(default_factory=list)
    totals: Totals | None = None
    remarks: list[str] = field(default_factory=list)


def gotcha_in(text: str) -> str:
    """What follows a prefix such as `Gotcha:`, or nothing."""
    return text[match.end() :] if (match := _GOTCHA.match(text)) else ""


def totals(view: View) -> Totals:
    """What the view shows at present, counted in SQL because every session begins with it."""
    actor, branch_id = view.scope.actor, view.scope.branch_id
    overrides = Override.objects.visible_to(actor).filter(branch=branch_id, state=State.LIVE, importance=None)
    is_hidden = Q(id__in=overrides.values("row_id")) if branch_id else Q()
    entities = view.stored(Entity).exclude(is_hidden)
    types = Counter(dict(entities.values_list("type").annotate(Count("id")).order_by("type")))
    types -= Counter(entities.filter(id__in=view.twins).values_list("type", flat=True))
    pages = Page.objects.visible_to(actor).exclude(state=State.TRASHED)
    relations = view.stored(Relation).exclude(is_hidden)
    for end, shown in (("source", entities), ("target", entities), ("page", pages)):
        relations = relations.filter(Q((end, None)) | Q((f"{end}__in", shown.values("id"))))
    return Totals(types, relations.count())


def latest_entities(view: View, count: int, *, of_type: str = "") -> list[Entity]:
    """Those most lately made or added to."""
    entities, observations = view.stored(Entity), view.stored(Observation)
    if of_type:
        entities, observations = entities.filter(type=of_type), observations.filter(entity__type=of_type)
    depth = _LATEST_ROWS_READ + len(view.overrides)
    touched = list(entities.order_by("-position").values_list("position", "id")[:depth])
    touched += observations.order_by("-position").values_list("position", "entity")[:depth]
    ids = list(dict.fromkeys(entity_id for _, entity_id in sorted(touched, reverse=True)))
    found = view.resolve(ids)
    return list(dict.fromkeys(found[entity_id] for entity_id in ids if entity_id in found))[:count]


def recall(view: View, depth: Depth, query: str = "", focus: Sequence[str] = ()) -> Recalled:
    hops, most = _HOPS_AND_ENTITIES[depth]
    focused, remarks = _focused(view, focus)
    seeds = list(focused)
    if query:
        hits = search_entities(view, query, limit=_SEEDS)
        seeds += [hit.entity for hit in hits.items]
        remarks += filter(None, [hits.remark, "" if hits.items else "Nothing in memory matches the query."])
    elif not focus:
        seeds = latest_entities(view, _SEEDS)
    entities = [one.entity for one in islice(walk(view, seeds, hops=hops), max(most, len(focused)))]
    terms = set(read_query(query).terms) if query else set()
    observations = {
        entity_id: sorted(rows, key=lambda one: _rank(one, terms))
        for entity_id, rows in view.observations(entities).items()
    }
    if depth == "shallow":
        return _at_a_glance(
            view, Recalled(entities, observations, [], focused, totals(view), remarks), bool(query or focus)
        )
    links = sorted(weighted(view, view.edges(entities)), key=lambda link: -link.weight.combined)
    return Recalled(entities, observations, [link.edge for link in links], focused, None, remarks)


def _focused(view: View, focus: Sequence[str]) -> tuple[list[Entity], list[str]]:
    """Reading can do no harm, so a name that differs only in case or spacing is taken."""
    found, remarks = look_up(view, focus), []
    for name in focus:
        if name not in found:
            if same := similar_entities(view, name, 1.0):
                found[name] = same[0].entity
            else:
                remarks.append(why_missing(view, name))
    return list(dict.fromkeys(found[name] for name in focus if name in found)), remarks


def _rank(observation: Observation, terms: set[str]) -> tuple[int, bool, int]:
    matched = len(terms.intersection(tokens.terms(observation.text))) if terms else 0
    return -matched, not gotcha_in(observation.text), -observation.position


def _at_a_glance(view: View, found: Recalled, is_aimed: bool) -> Recalled:
    """Names and gotchas only. Without an aim, the latest gotchas of any entity are added."""
    entities = list(found.entities)
    gotchas = {key: [one for one in rows if gotcha_in(one.text)] for key, rows in found.observations.items()}
    if not is_aimed:
        prefixed = Q(*(("text__istartswith", word) for word in _GOTCHA_WORDS), _connector=Q.OR)
        latest = view.stored(Observation).filter(prefixed).order_by("-position")[:_LATEST_ROWS_READ]
        shown = [one for one in latest if view.shows(one) and gotcha_in(one.text)]
        owners = view.resolve({one.entity_id for one in shown})
        for one in [one for one in shown if one.entity_id in owners][:_GOTCHAS_AT_A_GLANCE]:
            if (owner := owners[one.entity_id]) not in found.entities:
                entities.append(owner)
                gotchas.setdefault(owner.id, []).append(one)
    return Recalled(list(dict.fromkeys(entities)), gotchas, [], found.focus, found.totals, found.remarks)

"""Memory as a person browses it: lists of entities, what lies in the trash, and the ends a relation may have."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Length

from knowledge.actor import Actor
from knowledge.models import Change, Entity, Observation, Operation, Override, Page, Relation, State
from knowledge.queries.graph.finding import search_entities, similar_entities
from knowledge.queries.graph.view import View
from knowledge.queries.history import operation_groups
from knowledge.queries.listing import Listing, page_of
from knowledge.text import tokens
from knowledge.text.link_keys import ids_within
from knowledge.text.query import read_query

_NEAR_ENOUGH = 0.5
_SNIPPET = 240
_SUGGESTIONS = 12


@dataclass(frozen=True)
class Outline:
    entity: Entity
    snippet: str
    observations: int
    relations: int


def outlines(view: View, *, text: str = "", kind: str = "", offset: int = 0, limit: int) -> Listing[Outline]:
    """Best first, or without a text newest first. If no word matches, similar names are given."""
    if not text:
        shown = _shown(view).order_by("-position")
        return _outlined(view, page_of(shown.filter(type=kind) if kind else shown, offset, limit), "")
    hits = search_entities(view, text, types=[kind] if kind else (), limit=offset + limit + 1)
    scored = hits.items or [one for one in similar_entities(view, text, _NEAR_ENOUGH) if kind in ("", one.entity.type)]
    found = [one.entity for one in scored]
    return _outlined(view, Listing(found[offset : offset + limit], len(found), offset, hits.remark), text)


def commonest_types(view: View, most: int) -> list[tuple[str, int]]:
    return list(_shown(view).values_list("type").annotate(count=Count("id")).order_by("-count", "type")[:most])


def trashed_entities(view: View) -> QuerySet[Entity]:
    """On a branch: its own, and those of main's that it hides."""
    entities = Entity.objects.visible_to(view.scope.actor).filter(space=view.scope.space)
    return entities.filter(_removed(view)).order_by("-updated_at", "-position")


def trashed_parts(view: View, entity: Entity, most: int) -> list[Observation | Relation]:
    """The observations and relations that were taken away from an entity, the latest first."""
    observations, relations = _parts(view.scope.actor, entity, view.ids_of([entity]))
    parts: list[Observation | Relation] = [
        *observations.filter(_removed(view)).order_by("-updated_at")[:most],
        *relations.filter(_removed(view)).order_by("-updated_at")[:most],
    ]
    return sorted(parts, key=lambda part: part.updated_at, reverse=True)[:most]


def operations_about(view: View, entity: Entity) -> QuerySet[Operation]:
    """Those that changed it, its observations or its relations, as far as the view's branch sees them."""
    actor, ids = view.scope.actor, view.ids_of([entity])
    seen = Q(branch=None) | Q(branch=view.scope.branch_id)
    observations, relations = (rows.filter(seen).values("id") for rows in _parts(actor, entity, ids))

    def is_about_it(field: str) -> Q:
        return Q(*((f"{field}__in", rows) for rows in (ids, observations, relations)), _connector=Q.OR)

    overrides = Override.objects.visible_to(actor).filter(seen, is_about_it("row_id")).values("id")
    changes = Change.objects.filter(is_about_it("row_id") | Q(row_id__in=overrides))
    return operation_groups(actor).filter(id__in=changes.values("operation__group"))


def names_containing(view: View, text: str) -> list[str]:
    names = _shown(view).filter(name__icontains=text).order_by(Length("name"), "name")
    return list(names.values_list("name", flat=True)[:_SUGGESTIONS])


def titles_containing(actor: Actor, text: str) -> list[str]:
    titles = _linkable_pages(actor).filter(title__icontains=text).order_by(Length("title"), "title")
    return list(dict.fromkeys(titles.values_list("title", flat=True)[:_SUGGESTIONS]))


def pages_called(actor: Actor, text: str) -> list[Page]:
    """By exact title, or by an address that holds the id. Two are enough to tell that a title is shared."""
    named = Q(title=text) | Q(id__in=[UUID(one) for one in ids_within(text)][:2])
    return list(_linkable_pages(actor).filter(named).only("title")[:2])


def _linkable_pages(actor: Actor) -> QuerySet[Page]:
    return Page.objects.visible_to(actor).exclude(state=State.TRASHED)


def _parts(actor: Actor, entity: Entity, ids: list[UUID]) -> tuple[QuerySet[Observation], QuerySet[Relation]]:
    keys = [*ids, *filter(None, [entity.name_key])]
    relations = Relation.objects.visible_to(actor).filter(Q(source_key__in=keys) | Q(target_key__in=keys))
    return Observation.objects.visible_to(actor).filter(entity__in=ids), relations.filter(space=entity.space)


def _hidden_ids(view: View) -> list[UUID]:
    return [override.row_id for override in view.overrides if override.importance is None]


def _shown(view: View) -> QuerySet[Entity]:
    return view.stored(Entity).exclude(id__in=[*_hidden_ids(view), *view.twins])


def _removed(view: View) -> Q:
    return Q(state=State.TRASHED, branch=view.scope.branch_id) | Q(state=State.LIVE, id__in=_hidden_ids(view))


def _outlined(view: View, listing: Listing[Entity], text: str) -> Listing[Outline]:
    observations, terms = view.observations(listing.items), set(read_query(text).terms if text else ())
    relations = Counter(end for edge in view.edges(listing.items) for end in {edge.source, edge.target})
    items = [
        Outline(entity, best_piece(observations[entity.id], terms), len(observations[entity.id]), relations[entity])
        for entity in listing.items
    ]
    return Listing(items, listing.total, listing.offset, listing.remark)


def best_piece(observations: Sequence[Observation], terms: set[str]) -> str:
    """The piece with most of the terms, or else the first."""
    pieces = (piece for one in observations for piece in _pieces(one.text))
    if not terms:
        return next(pieces, "")
    return max(pieces, key=lambda piece: len(terms.intersection(tokens.terms(piece))), default="")


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + _SNIPPET
        if end < len(text) and (space := text.rfind(" ", end - _SNIPPET // 4, end)) > 0:
            end = space
        yield f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
        start = end

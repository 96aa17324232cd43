"""The materials, tools, outputs and conditions that labels name, and the notes that use them."""

import re
from dataclasses import dataclass

from django.db.models import Count, Min, Q, QuerySet

from knowledge.actor import Actor
from knowledge.models import Label, PageKind, State
from knowledge.queries.listing import Listing, page_of
from knowledge.queries.search import Filters, Hit, match_pages
from knowledge.text import paths
from knowledge.text.labels import entity_key
from knowledge.text.query import check_length, phrase_query

# Shorter than this, a Latin term must stand alone: `Cu` is not in `vacuum`.
_SHORTEST_FREE_TERM = 4
_LONGEST_CONTAINING_QUERY = 60


@dataclass(frozen=True)
class Entity:
    id: str
    role: str
    text: str
    notes: int
    uses: int


@dataclass(frozen=True)
class Use:
    """The first place where one note names an entity."""

    entity: Entity
    label: Label


def list_entities(
    actor: Actor, *, role: str = "", min_notes: int = 1, folder: str = "", offset: int = 0, limit: int
) -> Listing[Entity]:
    labels = _labels(actor, role, folder)
    counts = _counts(labels, min_notes)
    found = page_of(counts, offset, limit)
    return Listing(_entities(labels, list(found.items)), found.total, offset)


def find_notes_using(
    actor: Actor,
    *,
    text: str = "",
    entity_id: str = "",
    role: str = "",
    partial: bool = True,
    folder: str = "",
    offset: int = 0,
    limit: int,
) -> Listing[Use | Hit]:
    """Labelled uses, entity by entity, and then, if `partial`, notes that only mention the text."""
    check_length(text)
    labels = _labels(actor, role, folder)
    entities = _matching_entities(labels, text, entity_id, partial=partial)
    uses = _uses(labels, entities, offset, limit)
    labelled = sum(entity.notes for entity in entities)
    if not partial or entity_id:
        return Listing(uses, labelled, offset)
    listed = labels.filter(entity_id__in=[entity.id for entity in entities]).values_list("page", flat=True)
    filters = Filters(kinds=[PageKind.NOTE], folder=folder, excluded=set(listed))
    mentions = match_pages(
        actor, phrase_query(text), filters, offset=max(0, offset - labelled), limit=limit - len(uses)
    )
    return Listing([*uses, *mentions.items], labelled + mentions.total, offset)


def _labels(actor: Actor, role: str, folder: str) -> QuerySet[Label]:
    labels = Label.objects.visible_to(actor).filter(page__state=State.LIVE, page__kind=PageKind.NOTE)
    if key := paths.folder_key(paths.clean_folder(folder)):
        labels = labels.filter(page__folder_key__startswith=key)
    return labels.filter(role=role) if role else labels


def _counts(labels: QuerySet[Label], min_notes: int = 1) -> QuerySet[Label, tuple[str, int, int, int]]:
    counts = labels.values_list("entity_id").annotate(
        notes=Count("page", distinct=True), uses=Count("id"), first=Min("id")
    )
    return counts.filter(notes__gte=min_notes).order_by("-notes", "-uses", "entity_id")


def _entities(labels: QuerySet[Label], counts: list[tuple[str, int, int, int]]) -> list[Entity]:
    """Each entity under the spelling of its first use."""
    firsts = labels.in_bulk([first for *_, first in counts])
    return [
        Entity(entity_id, label.role, label.text, notes, uses)
        for entity_id, notes, uses, first in counts
        if (label := firsts.get(first))
    ]


def _matching_entities(labels: QuerySet[Label], text: str, entity_id: str, *, partial: bool) -> list[Entity]:
    """Exact matches, then labels that contain the text, then labels that the text contains; most notes first."""
    key = entity_key(text)
    if entity_id:
        test = Q(entity_id=entity_id)
    elif partial:
        test = Q(key__contains=key) | Q(key__in=_parts_of(key))
    else:
        test = Q(key=key) | Q(key__endswith=f": {key}", role="attribute")
    ranked = []
    for entity in _entities(labels, list(_counts(labels.filter(test)))):
        name = entity_key(entity.text)
        if entity_id or name == key or name.endswith(f": {key}"):
            ranked.append((0, entity))
        elif _occurs_in(key, name):
            ranked.append((1, entity))
        elif _occurs_in(name, key):
            ranked.append((2, entity))
    return [entity for _, entity in sorted(ranked, key=lambda pair: (pair[0], -pair[1].notes, pair[1].text))]


def _parts_of(key: str) -> set[str]:
    key = key[:_LONGEST_CONTAINING_QUERY]
    return {key[start:end] for start in range(len(key)) for end in range(start + 1, len(key) + 1)}


def _occurs_in(part: str, whole: str) -> bool:
    """Numbers match whole too: `5 h` is not in `2.5 h`, nor `20 °C` in `-20 °C`."""
    short = part.isascii() and len(part) < _SHORTEST_FREE_TERM
    before = ("(?<![a-z0-9])" if short else "") + (r"(?<![\d.,])(?<!\D[-−])(?<!^[-−])" if part[:1].isdigit() else "")
    after = ("(?![a-z0-9])" if short else "") + (r"(?![.,]?\d)" if part[-1:].isdigit() else "")
    return re.search(before + re.escape(part) + after, whole) is not None


def _uses(labels: QuerySet[Label], entities: list[Entity], offset: int, limit: int) -> list[Use]:
    shown: list[Entity] = []
    skipped = 0
    covered = 0
    for entity in entities:
        if covered + entity.notes <= offset:
            skipped += entity.notes
        elif covered < offset + limit:
            shown.append(entity)
        covered += entity.notes
    order = {entity.id: position for position, entity in enumerate(shown)}
    firsts = labels.filter(entity_id__in=order).values_list("entity_id", "page__date", "page").annotate(Min("id"))
    in_order = sorted(firsts, key=lambda row: (order[row[0]], -row[1].timestamp(), row[2]))
    ids = [row[3] for row in in_order[offset - skipped :][:limit]]
    found = labels.select_related("page").defer("page__body", "page__blocks").in_bulk(ids)
    return [Use(shown[order[label.entity_id]], label) for label_id in ids if (label := found.get(label_id))]

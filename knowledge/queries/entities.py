"""The materials, tools, outputs and conditions that labels name, and the notes that use them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum

from knowledge.actor import Actor
from knowledge.models import Label, Page, PageKind
from knowledge.models.base import hidden_ids
from knowledge.models.batching import batches
from knowledge.models.derived import FolderEntityCount, VaultEntityCount
from knowledge.models.prepared import fetch_values, partly_loaded
from knowledge.queries.listing import Listing, in_folder, page_of
from knowledge.queries.search import Filters, Hit, match_pages
from knowledge.text import paths
from knowledge.text.labels import entity_key, label_text
from knowledge.text.query import check_length, phrase_query

# Shorter than this, a Latin term must stand alone: `Cu` is not in `vacuum`.
_SHORTEST_FREE_TERM = 4
_LONGEST_CONTAINING_QUERY = 60
_MOST_COUNTED = 10_000
# Counting mentions means handing the word index every labelled note to leave out.
_MOST_USES_BEFORE_MENTIONS = 200


class Count(NamedTuple):
    id: str
    role: str
    key: str
    notes: int
    uses: int


_SHOWN_OF_LABEL = ("id", "page_id", "entity_id", "block_id", "role", "name", "value")
_SHOWN_OF_PAGE = ("id", "title", "state", "details", "curated")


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
    counts = _counts(actor, Q(role=role) if role else Q(), folder, min_notes)
    found = page_of(counts, offset, limit, count_to=_MOST_COUNTED)
    return Listing(_entities(actor, [Count(*row) for row in found.items]), found.total, offset)


def find_entities(
    actor: Actor, *, text: str = "", entity_id: str = "", role: str = "", offset: int = 0, limit: int
) -> Listing[Entity]:
    counts = matching_counts(actor, text=text, entity_id=entity_id, role=role, partial=True, folder="")
    return Listing(_entities(actor, counts[offset : offset + limit]), len(counts), offset)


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
    counts = matching_counts(actor, text=text, entity_id=entity_id, role=role, partial=partial, folder=folder)
    uses = _uses(actor, folder, counts, offset, limit)
    labelled = sum(count.notes for count in counts)
    if not partial or entity_id:
        return Listing(uses, labelled, offset)
    if labelled > max(offset + limit, _MOST_USES_BEFORE_MENTIONS):
        return Listing(uses, labelled, offset, "Any plain-text mentions follow them, and are not counted yet.")
    listed = (page_id for _, page_id in _labels_of(actor, folder, counts))
    filters = Filters(kinds=[PageKind.NOTE], folder=folder, excluded=set(listed))
    mentions = match_pages(
        actor, phrase_query(text), filters, offset=max(0, offset - labelled), limit=limit - len(uses)
    )
    return Listing([*uses, *mentions.items], labelled + mentions.total, offset)


def listed_labels(actor: Actor) -> QuerySet[Label]:
    """One for each live note and entity."""
    return Label.objects.visible_to(actor).filter(is_listed=True)


def matching_counts(actor: Actor, *, text: str, entity_id: str, role: str, partial: bool, folder: str) -> list[Count]:
    """Exact matches, then labels that contain the text, then labels that the text contains; most notes first."""
    check_length(text)
    key = entity_key(text)
    if entity_id:
        test = Q(entity_id=entity_id)
    elif partial:
        test = Q(key__contains=key) | Q(key__in=_parts_of(key))
    else:
        test = Q(key=key) | Q(key__endswith=f": {key}", role="attribute")
    ranked = []
    for row in _counts(actor, test & Q(role=role) if role else test, folder).order_by():
        count = Count(*row)
        if entity_id or count.key == key or count.key.endswith(f": {key}"):
            ranked.append((0, count))
        elif _occurs_in(key, count.key):
            ranked.append((1, count))
        elif _occurs_in(count.key, key):
            ranked.append((2, count))
    ranked.sort(key=lambda pair: (pair[0], -pair[1].notes, pair[1].key, pair[1].id))
    return [count for _, count in ranked]


def _counts(actor: Actor, test: Q, folder: str, min_notes: int = 1) -> QuerySet[Any, tuple[str, str, str, int, int]]:
    """The fields of a Count, the most widely used first."""
    key = paths.folder_key(paths.clean_folder(folder))
    if not key and not _sees_hidden_notes(actor):
        totals = VaultEntityCount.objects.visible_to(actor).filter(test, notes__gte=min_notes)
        return totals.order_by("-notes", "-uses", "entity_id").values_list("entity_id", "role", "key", "notes", "uses")
    rows = FolderEntityCount.objects.visible_to(actor).filter(test)
    if key:
        rows = rows.filter(
            top_folder_digest=FolderEntityCount.place_of(key)["top_folder_digest"], folder_key__startswith=key
        )
    sums = rows.values_list("entity_id", "role", "key").annotate(all_notes=Sum("notes"), all_uses=Sum("uses"))
    return sums.filter(all_notes__gte=min_notes).order_by("-all_notes", "-all_uses", "entity_id")


def _sees_hidden_notes(actor: Actor) -> bool:
    """Then an entity may have two totals, which have to be added."""
    return actor.is_person and Page.objects.visible_to(actor).filter(id__in=hidden_ids(Page.TABLE)).exists()


def _entities(actor: Actor, counts: Sequence[Count]) -> list[Entity]:
    """Each entity under the spelling of the oldest note that the actor sees."""
    texts = {
        entity: label_text(name, value)
        for batch in batches(count.id for count in counts)
        for entity, name, value in fetch_values(_oldest_labels, actor, batch)
    }
    return [Entity(one.id, one.role, texts[one.id], one.notes, one.uses) for one in counts if one.id in texts]


def _oldest_labels(actor: Actor, entity_ids: list[str]) -> QuerySet[Label, Any]:
    oldest = listed_labels(actor).filter(entity_id=OuterRef("entity_id")).order_by("date", "-page_id")
    # This table serves only as a list of the ids, to have one subquery for each.
    wanted = VaultEntityCount.objects.filter(vault_id=actor.vault_id, entity_id__in=entity_ids)
    firsts = Label.objects.filter(id__in=wanted.values_list(Subquery(oldest.values("id")[:1])))
    return firsts.values_list("entity_id", "name", "value")


def _parts_of(key: str) -> set[str]:
    key = key[:_LONGEST_CONTAINING_QUERY]
    return {key[start:end] for start in range(len(key)) for end in range(start + 1, len(key) + 1)}


def _occurs_in(part: str, whole: str) -> bool:
    """Numbers match whole too: `5 h` is not in `2.5 h`, nor `20 °C` in `-20 °C`."""
    short = part.isascii() and len(part) < _SHORTEST_FREE_TERM
    before = ("(?<![a-z0-9])" if short else "") + (r"(?<![\d.,])(?<!\D[-−])(?<!^[-−])" if part[:1].isdigit() else "")
    after = ("(?![a-z0-9])" if short else "") + (r"(?![.,]?\d)" if part[-1:].isdigit() else "")
    return re.search(before + re.escape(part) + after, whole) is not None


def _uses(actor: Actor, folder: str, counts: list[Count], offset: int, limit: int) -> list[Use]:
    """Entities that fit the page whole are read together. At most two more are cut by its ends."""
    whole: list[Count] = []
    cut: dict[Count, slice] = {}
    start = 0
    for count in counts:
        if offset <= start and start + count.notes <= offset + limit:
            whole.append(count)
        elif offset < start + count.notes and start < offset + limit:
            cut[count] = slice(max(0, offset - start), offset + limit - start)
        start += count.notes
    ids = [label_id for label_id, _ in _labels_of(actor, folder, whole)]
    for count, part in cut.items():
        ids += [row[0] for row in fetch_values(_listed_in_order, (actor, folder, part.start, part.stop), [count.id])]
    found = {row[0]: _shown_label(row) for batch in batches(ids) for row in fetch_values(_shown_labels, actor, batch)}
    on_page = {*whole, *cut}
    return [
        Use(entity, label)
        for entity in _entities(actor, [count for count in counts if count in on_page])
        for label_id in ids
        if (label := found.get(label_id)) and label.entity_id == entity.id
    ]


def _labels_of(actor: Actor, folder: str, counts: list[Count]) -> list[tuple[Any, ...]]:
    """The id and page of each listed label of these entities."""
    scope = (actor, folder, 0, None)
    return [row for batch in batches(one.id for one in counts) for row in fetch_values(_listed_in_order, scope, batch)]


def _listed_in_order(scope: tuple[Actor, str, int, int | None], entity_ids: list[str]) -> QuerySet[Label, Any]:
    actor, folder, start, stop = scope
    labels = in_folder(listed_labels(actor), folder).filter(entity_id__in=entity_ids)
    return labels.order_by("entity_id", "-date", "page_id").values_list("id", "page")[start:stop]


def _shown_labels(actor: Actor, ids: list[int]) -> QuerySet[Label, Any]:
    of_page = (f"page__{name}" for name in _SHOWN_OF_PAGE)
    return Label.objects.visible_to(actor).filter(id__in=ids).values_list(*_SHOWN_OF_LABEL, *of_page)


def _shown_label(row: tuple[Any, ...]) -> Label:
    label = partly_loaded(Label, _SHOWN_OF_LABEL, row[: len(_SHOWN_OF_LABEL)])
    label.page = partly_loaded(Page, _SHOWN_OF_PAGE, row[len(_SHOWN_OF_LABEL) :])
    return label

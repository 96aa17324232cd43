"""Making the vectors that the change feed calls for. A lease sees to it that only one process does."""

import uuid
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from knowledge.embed.embedder import Embedder
from knowledge.embed.matrix import to_bytes
from knowledge.models import (
    EmbeddedRow,
    Entity,
    FeedEntry,
    Material,
    MaterialType,
    Page,
    State,
    TextPart,
    Vector,
    VectorSet,
)
from knowledge.models.batching import batches
from knowledge.search.entities import vector_kind, with_texts
from knowledge.text.drawings import without_drawing_data
from knowledge.text.folding import digest, one_line
from knowledge.text.front_matter import read_front_matter
from knowledge.text.plain import searchable
from knowledge.text.windows import parts_of

PASSAGE_CHARACTERS = 1100
"""About the 256 tokens that the default model reads."""
_MOST_PASSAGES = 2000
_BATCH = 32
_LEASE = timedelta(seconds=45)
_HOLDER = uuid.uuid4()


@dataclass(frozen=True)
class Passages:
    """A row's passages by their offsets in its text."""

    kind: str
    texts: dict[int, str]


def passages_of(table: str, ids: Collection[uuid.UUID]) -> dict[uuid.UUID, Passages]:
    """Hidden rows have none, since the model may be somebody's endpoint."""
    if table == Page.TABLE:
        pages = Page.objects.filter(id__in=ids, is_hidden=False).only("kind", "state", "title", "body")
        return {page.id: Passages(page.kind, _of_page(page)) for page in pages if page.state == State.LIVE}
    if table == Entity.TABLE:
        return {entity.id: _of_entity(entity, texts[entity.branch_id]) for entity, texts in with_texts(ids)}
    materials = Material.objects.filter(id__in=ids, is_hidden=False)
    return {one.id: Passages(one.type, _of_material(one)) for one in materials if one.state == State.LIVE}


def _of_page(page: Page) -> dict[int, str]:
    start = read_front_matter(page.body).end
    texts = dict(_cut(without_drawing_data(page.body)[start : start + _MOST_PASSAGES * PASSAGE_CHARACTERS], start))
    # A passage from the middle says little without its title.
    title = page.title[:200]
    return {at: text if title in text else f"{title}. {text}" for at, text in texts.items()} or {0: title}


def _of_entity(entity: Entity, observations: list[str]) -> Passages:
    """What a branch adds to one of main's entities is left out, so that its meaning finds nothing on main."""
    name, body = entity.name[:200], "\n\n".join(observations)[: _MOST_PASSAGES * PASSAGE_CHARACTERS]
    texts = {at: f"{name}. {text}" for at, text in _cut(body, 0)} or {0: name}
    return Passages(vector_kind(entity.space, on_branch=bool(entity.branch_id)), texts)


def _of_material(material: Material) -> dict[int, str]:
    """Tables of numbers have no meaning to find."""
    parts = TextPart.objects.filter(material=material, start__lt=_MOST_PASSAGES * PASSAGE_CHARACTERS).order_by(
        "position"
    )
    return (
        {} if material.type == MaterialType.DATA else dict(one for part in parts for one in _cut(part.text, part.start))
    )


def _cut(text: str, start: int) -> Iterator[tuple[int, str]]:
    # Even lengths, so that no passage is a stray last line.
    count = -(-len(text) // PASSAGE_CHARACTERS) or 1
    for part in parts_of(text, min(PASSAGE_CHARACTERS, len(text) // count + PASSAGE_CHARACTERS // 5)):
        if wording := one_line(searchable(part)).lstrip("# "):
            yield start, wording
        start += len(part)


def text_hash(text: str) -> str:
    return digest(text)[:32]


def fill(vault_id: int, table: str, model: str, embedder: Embedder, progress: Callable[[int, int], None]) -> bool:
    """Embed what is waiting. False if another process is at it."""
    feed = FeedEntry.objects.filter(vault_id=vault_id, table=table)
    if not (head := feed.aggregate(head=Max("number"))["head"]):
        return True
    vectors = VectorSet.objects.get_or_create(vault_id=vault_id, model=model, table=table)[0]
    if vectors.number >= head:
        return True
    free = Q(held_until=None) | Q(held_until__lt=timezone.now()) | Q(holder=_HOLDER)
    if not VectorSet.objects.filter(free, id=vectors.id).update(holder=_HOLDER, held_until=timezone.now() + _LEASE):
        return False
    mine = VectorSet.objects.filter(id=vectors.id, holder=_HOLDER)
    try:
        entries = feed.filter(number__gt=vectors.number, number__lte=head).order_by("number")
        changed = {
            uuid.UUID(row_id): number for number, ids in entries.values_list("number", "row_ids") for row_id in ids
        }
        done = 0
        # The newest first: somebody may be about to look for them.
        for ids in batches(reversed(changed), _BATCH):
            have = dict(vectors.rows.filter(row_id__in=ids).values_list("row_id", "number"))
            waiting = [row_id for row_id in ids if have.get(row_id, 0) < changed[row_id]]
            if waiting and not _embed_rows(vectors, mine, waiting, head, embedder):
                return False
            progress(done := done + len(ids), len(changed))
        return bool(mine.update(number=head))
    finally:
        release(mine)


def release(held: QuerySet[VectorSet] | None = None) -> None:
    (VectorSet.objects.filter(holder=_HOLDER) if held is None else held).update(holder=None, held_until=None)


def _embed_rows(
    vectors: VectorSet, mine: QuerySet[VectorSet], ids: list[uuid.UUID], head: int, embedder: Embedder
) -> bool:
    found = passages_of(vectors.table, ids)
    readable = {
        row_id: {at: text for at, text in one.texts.items() if embedder.reads(text)} for row_id, one in found.items()
    }
    texts = {text_hash(text): text for passages in readable.values() for text in passages.values()}
    for hashes in batches(texts, 2 * _BATCH):
        known = set(vectors.vectors.filter(text_hash__in=hashes).values_list("text_hash", flat=True))
        if missing := [one for one in hashes if one not in known]:
            made = zip(missing, embedder.embed_passages([texts[one] for one in missing]), strict=True)
            with transaction.atomic():
                if not mine.update(held_until=timezone.now() + _LEASE):
                    return False
                Vector.objects.bulk_create(
                    [Vector(set=vectors, text_hash=one, data=to_bytes(it)) for one, it in made], ignore_conflicts=True
                )
    passages = {row_id: [[at, text_hash(text)] for at, text in readable.get(row_id, {}).items()] for row_id in ids}
    return store_rows(
        mine, head, {row_id: (found[row_id].kind if row_id in found else "", passages[row_id]) for row_id in ids}
    )


def store_rows(held: QuerySet[VectorSet], number: int, rows: dict[uuid.UUID, tuple[str, list[list[object]]]]) -> bool:
    with transaction.atomic():
        if not held.update(held_until=timezone.now() + _LEASE):
            return False
        vectors = held.get()
        held.update(revision=vectors.revision + 1)
        vectors.rows.filter(row_id__in=rows).delete()
        EmbeddedRow.objects.bulk_create(
            EmbeddedRow(
                set=vectors, row_id=row_id, kind=kind, number=number, revision=vectors.revision + 1, passages=passages
            )
            for row_id, (kind, passages) in rows.items()
        )
    return True

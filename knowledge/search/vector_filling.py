"""Making the vectors that the change feed calls for. A lease sees to it that only one process does."""

import re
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
"""The most in a passage. It is cut further until the model reads all of it."""
_MOST_PASSAGES = 2000
_SHORTEST_PASSAGE = 20
# A heading stays with the text below it.
_PARAGRAPH_END = re.compile(r"^[^#\s].*\n\s*\n(?=\S)", re.MULTILINE)
_BATCH = 32
_LEASE = timedelta(seconds=45)
_HOLDER = uuid.uuid4()


@dataclass(frozen=True)
class Passages:
    """A row's passages by their offsets in its text."""

    kind: str
    texts: dict[int, str]


def passages_of(table: str, ids: Collection[uuid.UUID], embedder: Embedder | None = None) -> dict[uuid.UUID, Passages]:
    """Hidden rows have none, since the model may be somebody's endpoint."""
    embedder = embedder or Embedder()
    if table == Page.TABLE:
        pages = Page.objects.filter(id__in=ids, is_hidden=False).only("kind", "state", "title", "body")
        return {page.id: Passages(page.kind, _of_page(page, embedder)) for page in pages if page.state == State.LIVE}
    if table == Entity.TABLE:
        return {entity.id: _of_entity(entity, texts[entity.branch_id], embedder) for entity, texts in with_texts(ids)}
    materials = Material.objects.filter(id__in=ids, is_hidden=False)
    return {one.id: Passages(one.type, _of_material(one, embedder)) for one in materials if one.state == State.LIVE}


def _of_page(page: Page, embedder: Embedder) -> dict[int, str]:
    start = read_front_matter(page.body).end
    body = without_drawing_data(page.body)[start : start + _MOST_PASSAGES * PASSAGE_CHARACTERS]
    return dict(_cut(body, start, page.title, embedder)) or {0: page.title[:200]}


def _of_entity(entity: Entity, observations: list[str], embedder: Embedder) -> Passages:
    """What a branch adds to one of main's entities is left out, so that its meaning finds nothing on main."""
    body = "\n\n".join(observations)[: _MOST_PASSAGES * PASSAGE_CHARACTERS]
    texts = dict(_cut(body, 0, entity.name, embedder)) or {0: entity.name[:200]}
    return Passages(vector_kind(entity.space, on_branch=bool(entity.branch_id)), texts)


def _of_material(material: Material, embedder: Embedder) -> dict[int, str]:
    """Tables of numbers have no meaning to find."""
    if material.type == MaterialType.DATA:
        return {}
    parts = TextPart.objects.filter(material=material, start__lt=_MOST_PASSAGES * PASSAGE_CHARACTERS)
    return dict(one for part in parts.order_by("position") for one in _cut(part.text, part.start, "", embedder))


def _cut(text: str, start: int, title: str, embedder: Embedder) -> Iterator[tuple[int, str]]:
    """A passage from the middle says little without its title, which may take a third of what the model reads."""
    title = title[:200]
    while embedder.tokens_in(title) > embedder.most_tokens // 3 and title:
        title = title[: len(title) * 3 // 4]

    def pieces(text: str, start: int, most: int) -> Iterator[tuple[int, str]]:
        # Even lengths, so that no passage is a stray last line.
        count = -(-len(text) // most) or 1
        for part in parts_of(text, min(most, len(text) // count + most // 5)):
            wording = one_line(searchable(part)).lstrip("# ")
            passage = wording if title in wording else f"{title}. {wording}"
            excess = embedder.tokens_in(passage) / embedder.most_tokens
            if excess > 1 and len(part) > _SHORTEST_PASSAGE and embedder.reads(passage):
                if at := _middle_paragraph_break(part):
                    yield from pieces(part[:at], start, most)
                    yield from pieces(part[at:], start + at, most)
                else:
                    yield from pieces(part, start, max(_SHORTEST_PASSAGE, int(len(part) / excess * 0.9)))
            elif wording:
                yield start, passage
            start += len(part)

    return pieces(text, start, PASSAGE_CHARACTERS)


def _middle_paragraph_break(text: str) -> int:
    """Joined to the tail of the paragraph before it, a short one on another subject would not be found. 0 if none."""
    breaks = (found.end() for found in _PARAGRAPH_END.finditer(text))
    return min(breaks, key=lambda at: abs(at - len(text) // 2), default=0)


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
    found = passages_of(vectors.table, ids, embedder)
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

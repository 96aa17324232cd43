"""What the checks hold against a sentence, for showing beside it wherever it appears."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from django.conf import settings

from knowledge.actor import Actor
from knowledge.messages import join, say
from knowledge.models import MechanicalCheck, Page, PageKind, Ruling, Verdict
from knowledge.models.checks import DOUBTS
from knowledge.queries.doubts import GRAVEST_FIRST, doubts_in
from knowledge.queries.knowledge import references_of_pages
from knowledge.queries.staleness import stale_sentences
from knowledge.search.index import feed_head
from knowledge.text.checks.showing import Sentences
from knowledge.text.folding import clip
from knowledge.text.link_keys import ids_within

STALE = "stale"


class Mark(NamedTuple):
    """`standing` is contradicted, not-in-source, flagged or stale. A title has no `block_id`."""

    page_id: UUID
    block_id: str
    sentence: str
    standing: str
    reason: str


def marks_of(actor: Actor, pages: Sequence[Page]) -> dict[UUID, list[Mark]]:
    """By page, the gravest first. What a curator has dismissed is left out, and so is a verdict of unclear."""
    marks: dict[UUID, list[Mark]] = defaultdict(list)
    if not (pages := [page for page in pages if page.kind != PageKind.NOTE]):
        return marks
    if partial := [page.id for page in pages if page.get_deferred_fields()]:
        pages = [page for page in pages if page.id not in partial] + [
            *Page.objects.visible_to(actor).filter(id__in=partial)
        ]
    for doubt in doubts_in(actor, pages):
        if doubt.standing != Ruling.UNCLEAR:
            quote = doubt.verdict and doubt.verdict.quote
            reason = join(
                " ", [doubt.reason, say('The source says: "{quote}"', quote=clip(quote, 200)) if quote else ""]
            )
            marks[doubt.page.id].append(Mark(doubt.page.id, doubt.block_id, doubt.sentence, doubt.standing, reason))
    for page, references in zip(pages, references_of_pages(actor, pages), strict=True):
        for reference, sentence in stale_sentences(actor, page, references):
            reason = say('"{title}" has changed there since this was written.', title=clip(reference.title, 80))
            marks[page.id].append(Mark(page.id, sentence.block_id, sentence.text, STALE, reason))
    return marks


def doubted_sentences(actor: Actor) -> Sentences[UUID]:
    """With their pages' ids. They have not come through the gate, and some may have been mended or dismissed."""
    return _doubted(settings.GRAPHIUM_ROOT, actor.vault_id, feed_head(actor.vault_id, DOUBTS))


@lru_cache(maxsize=16)
def _doubted(root: Path, vault_id: int, head: tuple[int, str]) -> Sentences[UUID]:
    judged = Verdict.objects.filter(vault_id=vault_id, ruling__in=(Ruling.CONTRADICTED, Ruling.NOT_IN_SOURCE))
    checks = MechanicalCheck.objects.filter(vault_id=vault_id).exclude(flags=[]).values_list("page", "flags")
    flagged = ((page_id, flag["statement"]) for page_id, flags in checks for flag in flags)
    return Sentences([*judged.values_list("page", "statement"), *flagged])


def marks_within(actor: Actor, text: str, doubted: Sentences[UUID], named: Collection[str] = ()) -> list[Mark]:
    """On the sentences that a text gives whole, or in part if it or `named` has their page's id."""
    ids = {*map(UUID, ids_within(" ".join([text, *named])))}
    if not (shown := doubted.shown_in(text, or_part_of=ids)):
        return []
    pages = Page.objects.visible_to(actor).filter(id__in={page_id for page_id, _ in shown})
    marks = (mark for of_page in marks_of(actor, list(pages)).values() for mark in of_page)
    return sorted((mark for mark in marks if (mark.page_id, mark.sentence) in shown), key=_gravity)


def _gravity(mark: Mark) -> int:
    return [*GRAVEST_FIRST, STALE].index(mark.standing)


def below_their_sources(actor: Actor, ids: Sequence[UUID], doubted: Collection[UUID]) -> list[UUID]:
    """The same order, but with each doubted page after the last of its sources."""
    order = list(ids)
    pages = list(Page.objects.visible_to(actor).filter(id__in=[one for one in ids if one in doubted]))
    marks = marks_of(actor, pages)
    for page in sorted(pages, key=lambda page: -order.index(page.id)):
        places = [order.index(one) for one in map(UUID, ids_within(" ".join(page.source_ids))) if one in order]
        if marks[page.id] and max(places, default=0) > order.index(page.id):
            order.insert(max(places), order.pop(order.index(page.id)))
    return order

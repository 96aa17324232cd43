"""Search as its readers see it: each hit with what the checks hold against its page."""

from dataclasses import replace
from uuid import UUID

from knowledge.actor import Actor
from knowledge.queries.listing import Listing
from knowledge.queries.search import Filters, Hit, HitReader, rank_pages, search_pages
from knowledge.queries.standing import Mark, below_their_sources, doubted_sentences, marks_of

_REORDERED = 30


def search_with_marks(
    actor: Actor, text: str, filters: Filters, *, offset: int = 0, limit: int = 10
) -> tuple[Listing[Hit], dict[UUID, list[Mark]]]:
    """Among the best hits, a doubted page ranks below its source. The marks are by page id."""
    if text.strip() and offset < _REORDERED and (doubted := doubted_sentences(actor).owners):
        ranking = rank_pages(actor, text, filters, limit=max(_REORDERED, offset + limit))
        best = {match.id: match for match in ranking.matches[:_REORDERED]}
        matches = [
            *(best[one] for one in below_their_sources(actor, list(best), doubted)),
            *ranking.matches[_REORDERED:],
        ]
        hits = HitReader(actor, offset).hits(replace(ranking, matches=matches[offset : offset + limit]))
    else:
        hits = search_pages(actor, text, filters, offset=offset, limit=limit)
    return hits, marks_of(actor, [hit.page for hit in hits.items])

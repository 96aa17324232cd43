"""The one search over pages, used by the tools and the admin."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from knowledge.actor import Actor
from knowledge.models import Page, Tag
from knowledge.queries.listing import Listing, page_of
from knowledge.queries.pages import live_pages
from knowledge.search.pages import PAGES
from knowledge.search.ranking import Restriction, rank
from knowledge.text import paths
from knowledge.text.folding import key_of
from knowledge.text.passages import best_block
from knowledge.text.query import Query, read_query


@dataclass(frozen=True, kw_only=True)
class Filters:
    """A folder includes its children, and a tag its nested tags. Dates are in [since, before)."""

    kinds: Collection[str] = ()
    folder: str = ""
    tag: str = ""
    since: datetime | None = None
    before: datetime | None = None
    excluded: Collection[UUID] = ()

    @property
    def folder_key(self) -> str:
        return paths.folder_key(paths.clean_folder(self.folder))

    @property
    def tag_key(self) -> str:
        return key_of(self.tag).strip("#/")

    def restriction(self) -> Restriction:
        groups = [[f"kind:{kind}" for kind in self.kinds]] if self.kinds else []
        groups += [[f"folder:{self.folder_key.rstrip('/')}"]] if self.folder_key else []
        groups += [[f"tag:{self.tag_key}"]] if self.tag_key else []
        return Restriction(groups, self.since, self.before, self.excluded)


@dataclass(frozen=True)
class Hit:
    page: Page
    block_id: str
    snippet: str
    score: float | None = None
    has_every_word: bool = True


def search_pages(actor: Actor, text: str, filters: Filters, *, offset: int = 0, limit: int = 10) -> Listing[Hit]:
    """Live pages that match `text`, best first. Without any text, those that pass the filters, newest first."""
    if text.strip():
        return match_pages(actor, read_query(text), filters, offset=offset, limit=limit)
    pages = page_of(_filtered(actor, filters).order_by("-date", "path", "id"), offset, limit)
    return Listing([Hit(page, *best_block(page.body, page.spans[:5], {})) for page in pages.items], pages.total, offset)


def match_pages(actor: Actor, query: Query, filters: Filters, *, offset: int, limit: int) -> Listing[Hit]:
    ranking = rank(actor.vault_id, PAGES, query, filters.restriction(), offset=offset, limit=limit)
    pages = live_pages(actor).in_bulk([match.id for match in ranking.matches])
    hits = [
        Hit(page, *best_block(page.body, page.spans, ranking.weights), match.score, match.has_every_word)
        for match in ranking.matches
        if (page := pages.get(match.id))
    ]
    return Listing(hits, ranking.total, offset)


def ranked_page_ids(actor: Actor, text: str, filters: Filters, *, limit: int) -> list[UUID]:
    """The order of `search_pages` without its passages. The caller still reads the rows through the gate."""
    ranking = rank(actor.vault_id, PAGES, read_query(text), filters.restriction(), offset=0, limit=limit)
    return [match.id for match in ranking.matches]


def _filtered(actor: Actor, filters: Filters) -> QuerySet[Page]:
    pages = live_pages(actor).exclude(id__in=filters.excluded)
    if filters.kinds:
        pages = pages.filter(kind__in=filters.kinds)
    if filters.folder_key:
        pages = pages.filter(folder_key__startswith=filters.folder_key)
    if filters.tag_key:
        tags = Tag.objects.visible_to(actor).filter(Q(key=filters.tag_key) | Q(key__startswith=f"{filters.tag_key}/"))
        pages = pages.filter(id__in=tags.values("page"))
    if filters.since:
        pages = pages.filter(date__gte=filters.since)
    if filters.before:
        pages = pages.filter(date__lt=filters.before)
    return pages

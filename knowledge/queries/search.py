"""The one search over pages, used by the tools and the admin."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from knowledge.actor import Actor
from knowledge.models import Page, Property, Tag
from knowledge.queries.listing import Listing, page_of
from knowledge.queries.pages import live_pages, live_pages_by_id
from knowledge.search.fusion import Means, Question, rank_fused
from knowledge.search.pages import ALSO_IN, PAGES
from knowledge.search.ranking import Match, Ranking, Restriction, rank
from knowledge.text import paths
from knowledge.text.folding import key_of
from knowledge.text.passages import Passages, best_block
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
    properties: Collection[str] = ()
    """Each is a `Property.key`, and all must hold."""
    changed_since: datetime | None = None

    @property
    def folder_key(self) -> str:
        return paths.folder_key(paths.clean_folder(self.folder))

    @property
    def tag_key(self) -> str:
        return key_of(self.tag).strip("#/")

    def restriction(self, actor: Actor) -> Restriction:
        groups = [[f"kind:{kind}" for kind in self.kinds]] if self.kinds else []
        groups += [[f"folder:{self.folder_key.rstrip('/')}"]] if self.folder_key else []
        groups += [[f"tag:{self.tag_key}"]] if self.tag_key else []
        groups += [[f"property:{key}"] for key in self.properties]
        return Restriction(groups, self.since, self.before, self.excluded, (), actor.is_person, self.changed_since)


@dataclass(frozen=True)
class Place:
    block_id: str
    snippet: str
    heading: str


@dataclass(frozen=True)
class Hit:
    page: Page
    block_id: str
    snippet: str
    score: float | None = None
    has_every_word: bool = True
    is_by_meaning: bool = False
    places: Sequence[Place] = ()
    """In a long page, the sections that match. The first is the hit's own."""
    has_words_apart: bool = False


def search_pages(actor: Actor, text: str, filters: Filters, *, offset: int = 0, limit: int = 10) -> Listing[Hit]:
    """Live pages that match `text`, best first. Without any text, those that pass the filters, newest first."""
    if text.strip():
        reader = HitReader(actor, offset)
        return reader.hits(rank_pages(actor, text, filters, offset=offset, limit=limit, meanwhile=reader.hits))
    newest_first = "-updated_at" if filters.changed_since else "-date"
    pages = page_of(filtered_pages(actor, filters).order_by(newest_first, "path", "id"), offset, limit)
    return Listing([Hit(page, *best_block(page.body, page.spans[:5], {})) for page in pages.items], pages.total, offset)


def match_pages(actor: Actor, query: Query, filters: Filters, *, offset: int, limit: int) -> Listing[Hit]:
    """By words alone."""
    ranking = rank(actor.vault_id, PAGES, query, filters.restriction(actor), offset=offset, limit=limit)
    return HitReader(actor, offset).hits(ranking)


def rank_pages(
    actor: Actor,
    text: str,
    filters: Filters,
    *,
    query: Query | None = None,
    offset: int = 0,
    limit: int,
    by: Means = "both",
    meanwhile: Callable[[Ranking], object] | None = None,
) -> Ranking:
    """The order of `search_pages`, by words and meaning. The caller still reads the rows through the gate."""

    def among() -> list[UUID] | None:
        # Listing the ids costs more than the rest of the search, and an empty list is as good as no filter.
        is_by_kind_alone = not any(value for name, value in vars(filters).items() if name != "kinds")
        return None if is_by_kind_alone else list(filtered_pages(actor, filters).values_list("id", flat=True))

    question = Question(
        text=text,
        query=query or read_query(text),
        restriction=filters.restriction(actor),
        kinds=filters.kinds,
        among=among,
        by=by,
        meanwhile=meanwhile,
    )
    return rank_fused(actor.vault_id, PAGES, question, offset=offset, limit=limit)


class HitReader:
    """Reads each page of one search once, however many rankings name it."""

    def __init__(self, actor: Actor, offset: int = 0) -> None:
        self._actor, self._offset = actor, offset
        self._read: dict[UUID, tuple[Page, Passages]] = {}

    def hits(self, ranking: Ranking) -> Listing[Hit]:
        if unread := [match.id for match in ranking.matches if match.id not in self._read]:
            pages = live_pages_by_id(
                self._actor, unread, "kind", "title", "body", "blocks", "path", "date", "updated_at", "author"
            )
            self._read |= {key: (page, Passages(page.body, page.spans, ranking.weights)) for key, page in pages.items()}
        hits = [_hit(match, *self._read[match.id]) for match in ranking.matches if match.id in self._read]
        return Listing(hits, ranking.total, self._offset, ranking.remark)


def _hit(match: Match, page: Page, passages: Passages) -> Hit:
    found = [passages.best(match.start, section) for section in match.sections]
    places = [Place(block_id, snippet, passages.heading_above(block_id)) for block_id, snippet in dict.fromkeys(found)]
    # A section that is only front matter or a heading has matched by the note's name, and shows nothing more.
    places = [place for place in places if place.snippet.replace("**", "") not in ("", place.heading)]
    block_id, snippet = (places[0].block_id, places[0].snippet) if places else passages.best(match.start)
    return Hit(
        page, block_id, snippet, match.score, match.has_every_word, match.is_by_meaning, places, match.has_words_apart
    )


def filtered_pages(actor: Actor, filters: Filters) -> QuerySet[Page]:
    pages = live_pages(actor).exclude(id__in=filters.excluded)
    if filters.kinds:
        pages = pages.filter(kind__in=filters.kinds)
    if filters.folder_key:
        named = Q(key=ALSO_IN + filters.folder_key.rstrip("/")) | Q(key__startswith=ALSO_IN + filters.folder_key)
        further = Property.objects.visible_to(actor).filter(named).values("page")
        pages = pages.filter(Q(folder_key__startswith=filters.folder_key) | Q(id__in=further))
    if filters.tag_key:
        tags = Tag.objects.visible_to(actor).filter(Q(key=filters.tag_key) | Q(key__startswith=f"{filters.tag_key}/"))
        pages = pages.filter(id__in=tags.values("page"))
    for key in filters.properties:
        pages = pages.filter(id__in=Property.objects.visible_to(actor).filter(key=key).values("page"))
    if filters.changed_since:
        pages = pages.filter(updated_at__gte=filters.changed_since)
    if filters.since:
        pages = pages.filter(date__gte=filters.since)
    if filters.before:
        pages = pages.filter(date__lt=filters.before)
    return pages

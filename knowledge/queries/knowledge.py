"""Reading knowledge pages and what they cite."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from knowledge.actor import Actor
from knowledge.messages import aside, join, quoted, say, term
from knowledge.models import DRAWN, Link, LinkType, Material, Name, Page, PageKind, State
from knowledge.queries.listing import Listing, page_of
from knowledge.queries.pages import get_page, live_pages, live_pages_by_id
from knowledge.queries.search import Filters, rank_pages
from knowledge.queries.source_text import SourceText, stored_text
from knowledge.queries.sources import Source, find_sources, fingerprint
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import clip, fold_name
from knowledge.text.link_keys import id_in, link_key
from knowledge.text.plain import readable
from knowledge.text.query import likeness_query

MAINTAINED = (PageKind.TOPIC, PageKind.ANSWER)


@dataclass(frozen=True)
class Reference:
    """One of a page's sources. `source` is None for an id that names nothing."""

    id: str
    title: str
    source: Source | None
    has_changed: bool

    @property
    def is_gone(self) -> bool:
        return self.source is None or self.source.state == State.TRASHED


def list_topics(
    actor: Actor, *, kind: str = PageKind.TOPIC, folder: str = "", offset: int = 0, limit: int
) -> Listing[Page]:
    """Most recently changed first. With a `folder`, those that cite a source in it."""
    pages = live_pages(actor).filter(kind=kind)
    if key := paths.folder_key(paths.clean_folder(folder)):
        names = Name.objects.visible_to(actor).filter(rank=Name.ID)
        in_folder = names.filter(page__folder_key__startswith=key) | names.filter(material__folder_key__startswith=key)
        links = Link.objects.visible_to(actor).filter(type=LinkType.CITES, key__in=in_folder.values("key"))
        pages = pages.filter(id__in=links.values("page"))
    return page_of(pages.order_by("-updated_at", "id"), offset, limit)


def summary_of(page: Page, length: int = 160) -> str:
    prose = (
        text for span in page.spans[:10] if not (text := page.body[span.start : span.end]).startswith(("#", "---"))
    )
    return clip(readable(next(prose, "")[: 20 * length]), length)


def get_maintained(actor: Actor, page_id: str, *, or_drawn: bool = False) -> Page:
    """A topic or Q&A page by its exact id, which is all that a write accepts. `or_drawn` adds the other kinds."""
    if not id_in(page_id):
        raise Refusal(
            "NOT_FOUND",
            say("{page_id} is no page's id. list_topics gives the exact topicId.", page_id=repr(clip(page_id, 80))),
        )
    page = get_page(actor, page_id)
    if page.kind not in MAINTAINED and not (or_drawn and page.kind in DRAWN):
        raise Refusal(
            "NOT_KNOWLEDGE_PAGE",
            say(
                '"{title}" is a {kind}. This takes topics and Q&A pages.',
                title=clip(page.title, 80),
                kind=term(page.kind),
            ),
        )
    return page


def title_and_id(title: str, source_id: str) -> str:
    return join("", [quoted(clip(title, 80)), aside(f" ({source_id})")])


def find_topic(actor: Actor, id_or_title: str) -> Page:
    if id_in(id_or_title):
        return get_maintained(actor, id_or_title)
    pages = titled(actor, id_or_title, MAINTAINED)
    if len(pages) > 1:
        ids = ", ".join(f"topicId: {page.id}" for page in pages[:10])
        raise Refusal(
            "AMBIGUOUS", say("{count} pages have that title. Choose one by its id: {ids}", count=len(pages), ids=ids)
        )
    if pages:
        return pages[0]
    near = "; ".join(
        f'"{clip(page.title, 80)}" (topicId: {page.id})' for page in alike(actor, id_or_title, MAINTAINED, 3)
    )
    raise Refusal(
        "NOT_FOUND",
        say("No topic has that title. Nearest: {titles}", titles=near)
        if near
        else "No topic has that title. list_topics lists them.",
    )


def titled(actor: Actor, title: str, kinds: Sequence[str]) -> list[Page]:
    """Live pages with this title, or else those that took it over in a merge."""
    names = Name.objects.visible_to(actor).filter(key=link_key(title))
    pages = live_pages(actor).filter(kind__in=kinds, id__in=names.values("page")).order_by("created_at")
    exact = [page for page in pages if fold_name(page.title) == fold_name(title)]
    return exact or [page for page in pages if fold_name(title) in map(fold_name, page.details.get("aliases", ()))]


def alike(actor: Actor, text: str, kinds: Sequence[str], limit: int) -> list[Page]:
    """Live pages that share the words of a text of any length, or the meaning of its beginning; the nearest first."""
    ranking = rank_pages(actor, text[:2000], Filters(kinds=kinds), query=likeness_query(text), limit=limit)
    pages = live_pages_by_id(actor, [match.id for match in ranking.matches])
    return [pages[match.id] for match in sorted(ranking.matches, key=lambda match: -match.score) if match.id in pages]


def nearest(actor: Actor, text: str, kinds: Sequence[str], limit: int) -> list[Page]:
    """As `alike`, filled up with the newest pages: a paraphrase may share no word."""
    found = alike(actor, text, kinds, limit)
    newest = of_kinds(actor, kinds).exclude(id__in=[page.id for page in found]).order_by("-created_at", "id")
    return [*found, *newest[: limit - len(found)]]


def of_kinds(actor: Actor, kinds: Sequence[str]) -> QuerySet[Page]:
    return live_pages(actor).filter(kind__in=kinds)


def references_of(actor: Actor, page: Page) -> list[Reference]:
    return references_of_pages(actor, [page])[0]


def references_of_pages(actor: Actor, pages: Sequence[Page]) -> list[list[Reference]]:
    sources = find_sources(actor, {entry["id"] for page in pages for entry in page.sources})
    prints = {source_id: fingerprint(source) for source_id, source in sources.items()}

    def reference(entry: dict[str, str]) -> Reference:
        source = sources.get(entry["id"])
        # An imported file that is edited becomes a new material, and leaves the old one without its path.
        is_superseded = isinstance(source, Material) and bool(entry.get("imported")) and not source.paths
        has_changed = source is not None and (entry.get("basis") != prints[entry["id"]] or is_superseded)
        return Reference(entry["id"], source.title if source else entry.get("title", ""), source, has_changed)

    return [[reference(entry) for entry in page.sources] for page in pages]


@dataclass(frozen=True)
class CitedText:
    source: Source
    text: SourceText
    whole: str

    def locate(self, quote: str, *, least: int = 6) -> tuple[int, int] | None:
        return self.text.locate(self.whole, quote, least=least)


def cited_texts(actor: Actor, sources: Iterable[Source]) -> dict[str, CitedText]:
    """By source id, the text of each source that has one and is not in the trash."""
    texts = {}
    for source in sources:
        try:
            text = stored_text(actor, source) if source.state != State.TRASHED else None
        except Refusal:
            continue
        if text:
            texts[source.source_id] = CitedText(source, text, text.whole())
    return texts

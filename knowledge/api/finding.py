"""Search and lineage."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.utils import timezone
from ninja import Query, Router
from pydantic import BaseModel, Field, field_validator

from knowledge.api.base import Paged, Paging, Request, Text, answering, paged
from knowledge.api.shapes import MarkOut, Named, named
from knowledge.models import MaterialType, PageKind
from knowledge.queries import lineage, materials
from knowledge.queries.marked_search import search_with_marks
from knowledge.queries.search import Filters, Hit
from knowledge.queries.sources import get_source

router = Router(tags=["search and lineage"])


class Search(Paging):
    q: Text = Field("", description="Without it, the pages that pass the filters, newest first.")
    kind: list[PageKind] = []
    folder: Text = ""
    tag: Text = ""
    since: datetime | None = Field(None, description="Without an offset, in the server's time zone.")
    before: datetime | None = None

    @field_validator("since", "before")
    @classmethod
    def can_be_stored(cls, when: datetime | None) -> datetime | None:
        if when and not 1 < when.year < 9999:
            raise ValueError("the year is out of range")
        return timezone.make_aware(when) if when and timezone.is_naive(when) else when


class PageHit(Named):
    block_id: str
    snippet: str
    score: float | None
    is_by_meaning: bool
    is_by_assistant: bool = False
    doubted: list[MarkOut] = []


class MaterialSearch(Paging):
    q: Text = Field(min_length=1)
    type: MaterialType | None = None


class MaterialHit(Named):
    pages: list[int] = Field(description="Where in a PDF the words are, best first.")
    snippet: str
    score: float


class Tracing(BaseModel):
    direction: Literal["upstream", "downstream"] = "upstream"
    depth: int = Field(3, ge=1, le=20)


class Edge(BaseModel):
    depth: int
    type: str
    page_id: UUID = Field(description="The page on which the link stands.")
    block_id: str
    target: str = Field(description="The link as it is written.")
    reaches: Named | None = Field(description="Its far end; null if that is outside the vault.")
    is_repeat: bool = Field(description="The far end is followed elsewhere in the list.")


class Lineage(BaseModel):
    start: Named
    edges: list[Edge] = Field(description="Depth first.")
    is_cut: bool


@router.get("/search", response=answering(Paged[PageHit]))
def search(request: Request, given: Query[Search]) -> Any:
    filters = Filters(kinds=given.kind, folder=given.folder, tag=given.tag, since=given.since, before=given.before)
    hits, marks = search_with_marks(request.auth, given.q, filters, offset=given.offset, limit=given.limit)
    return paged(hits, given, lambda hit: _page_hit(hit) | {"doubted": [one._asdict() for one in marks[hit.page.id]]})


def _page_hit(hit: Hit) -> dict[str, Any]:
    return vars(hit) | named(hit.page) | {"is_by_assistant": hit.page.author.get("kind", "person") != "person"}


@router.get("/search/materials", response=answering(Paged[MaterialHit]))
def search_materials(request: Request, given: Query[MaterialSearch]) -> Any:
    hits = materials.search_materials(
        request.auth, given.q, media_type=given.type or "", offset=given.offset, limit=given.limit
    )
    return paged(hits, given, _material_hit)


def _material_hit(hit: materials.MaterialHit) -> dict[str, Any]:
    pages = [place.page for place in hit.places if place.page]
    return named(hit.material) | {"pages": pages, "snippet": hit.snippet, "score": hit.match.score}


@router.get("/lineage/{uuid:id}", response=answering(Lineage))
def trace_lineage(request: Request, id: UUID, given: Query[Tracing]) -> Any:
    """Of a page or a material: where it came from, or what was made from it."""
    start = get_source(request.auth, str(id))
    tree = lineage.trace(request.auth, start, given.direction, given.depth)
    return {"start": named(start), "edges": [_edge(edge) for edge in tree.edges], "is_cut": tree.is_cut}


def _edge(edge: lineage.Edge) -> dict[str, Any]:
    link = {name: getattr(edge.link, name) for name in ("type", "page_id", "block_id", "target")}
    return link | {"depth": edge.depth, "reaches": edge.far and named(edge.far), "is_repeat": edge.is_repeat}

"""Reading and shelving, which are the same for notes, topics, Q&A pages, claims and insights."""

from typing import Any
from uuid import UUID

from ninja import Query, Router
from pydantic import BaseModel, Field

from knowledge.actions.notes import set_state
from knowledge.actor import Actor
from knowledge.api.base import WRITTEN, Paged, Paging, Request, Text, Version, answering, done, paged
from knowledge.api.shapes import MarkOut, Named, PageSummary, named, page_summary
from knowledge.messages import say
from knowledge.models import Page, PageKind, State
from knowledge.queries.claims import describe_claim_or_insight
from knowledge.queries.knowledge import references_of
from knowledge.queries.pages import get_page, newest_pages
from knowledge.queries.standing import marks_of
from knowledge.refusals import Refusal


class Block(BaseModel):
    """`start` and `end` count the body's Unicode code points."""

    id: str
    start: int
    end: int
    by_person: bool


class Reference(BaseModel):
    source_id: str
    source: Named | None = Field(description="Null if nothing in the vault has that id.")
    has_changed: bool


class PageOut(PageSummary):
    body: str
    blocks: list[Block]
    references: list[Reference]
    facts: dict[str, str] = Field(description="Of a claim or insight: its standing and certainty, in words.")
    details: dict[str, Any]
    doubted: list[MarkOut] = []


class PageFilter(Paging):
    state: State = State.LIVE
    folder: Text = Field("", description="With its children.")


class Shelving(BaseModel):
    expected_version: Version | None = None


def page_of_kind(actor: Actor, page_id: UUID, kind: PageKind) -> Page:
    page = get_page(actor, page_id)
    if page.kind != kind:
        raise Refusal(
            "NOT_FOUND", say("That id names a {kind}. It is at /api/v1/{kind}s/{id}.", kind=page.kind, id=page.id)
        )
    return page


def router_for(kind: PageKind) -> Router:
    router = Router(tags=[f"{kind}s"])

    @router.get("", response=answering(Paged[PageSummary]), operation_id=f"list_{kind}s", summary="List, newest first")
    def list_pages(request: Request, given: Query[PageFilter]) -> Any:
        pages = newest_pages(request.auth, kind, given.state, given.folder, offset=given.offset, limit=given.limit)
        return paged(pages, given, page_summary)

    @router.get("/{uuid:id}", response=answering(PageOut), operation_id=f"get_{kind}", summary="Read")
    def read(request: Request, id: UUID) -> Any:
        page = page_of_kind(request.auth, id, kind)
        references = references_of(request.auth, page)
        return page_summary(page) | {
            "body": page.body,
            "blocks": [span._asdict() for span in page.spans],
            "references": [
                {"source_id": one.id, "source": one.source and named(one.source), "has_changed": one.has_changed}
                for one in references
            ],
            "facts": dict(describe_claim_or_insight(page, references, request.auth)),
            "details": page.details,
            "doubted": [mark._asdict() for mark in marks_of(request.auth, [page])[page.id]],
        }

    def shelve(method: str, path: str, state: State) -> None:
        @router.api_operation(
            [method], path, response=WRITTEN, operation_id=f"{state.verb.lower()}_{kind}", summary=state.verb
        )
        def put_in_state(request: Request, id: UUID, given: Query[Shelving]) -> Any:
            page_of_kind(request.auth, id, kind)
            outcome = set_state(request.auth, [id], state, expected_version=given.expected_version)
            return done(outcome, get_page(request.auth, id))

    shelve("DELETE", "/{uuid:id}", State.TRASHED)
    shelve("POST", "/{uuid:id}/archive", State.ARCHIVED)
    shelve("POST", "/{uuid:id}/restore", State.LIVE)
    return router

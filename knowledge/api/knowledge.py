"""Topics and Q&A pages. Claims and insights are drawn through tasks, so here they are only read and shelved."""

from typing import Any
from uuid import UUID

from ninja import Router
from pydantic import Field

from knowledge.actions import knowledge
from knowledge.actions.citations import Citation
from knowledge.api.base import CREATED, WRITTEN, Given, Request, Text, Version, done
from knowledge.api.pages import page_of_kind, router_for
from knowledge.models import PageKind


class NewPage(Given):
    title: Text
    body: Text = Field(description="Markdown, with [[source:<id>]] at the end of each sentence.")
    sources: list[Text] = Field([], max_length=1000, description="Source ids besides those that the body cites.")


class Revision(Given):
    expected_version: Version
    body: Text
    sources: list[Text] | None = Field(None, max_length=1000, description="Null keeps the page's own.")


class Merge(Given):
    expected_version: Version
    absorb_ids: list[UUID] = Field(min_length=1, max_length=100)
    body: Text


def _maintained(kind: PageKind) -> Router:
    router = router_for(kind)

    @router.post("", response=CREATED, operation_id=f"create_{kind}")
    def create(request: Request, given: NewPage) -> Any:
        citations = [Citation(source_id) for source_id in given.sources]
        written = knowledge.create_page(request.auth, kind, given.title, given.body, citations)
        return done(written.outcome, written.page, written.warnings, status=201)

    @router.patch("/{uuid:id}", response=WRITTEN, operation_id=f"revise_{kind}")
    def revise(request: Request, id: UUID, given: Revision) -> Any:
        """Replaces the body. The warnings name the sources and figures that it dropped."""
        page_of_kind(request.auth, id, kind)
        written = knowledge.revise_topic(request.auth, str(id), **given.model_dump())
        return done(written.outcome, written.page, written.warnings)

    return router


topics, answers = _maintained(PageKind.TOPIC), _maintained(PageKind.ANSWER)
claims, insights = router_for(PageKind.CLAIM), router_for(PageKind.INSIGHT)


@topics.post("/{uuid:id}/merge", response=WRITTEN)
def merge_topics(request: Request, id: UUID, given: Merge) -> Any:
    """This topic takes the body and all the sources. The others go to the trash."""
    others = [str(one) for one in given.absorb_ids]
    written = knowledge.merge_topics(request.auth, str(id), others, given.body, expected_version=given.expected_version)
    return done(written.outcome, written.page, written.warnings)

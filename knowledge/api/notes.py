from typing import Any
from uuid import UUID

from ninja import Query
from pydantic import BaseModel, Field

from knowledge.actions import notes
from knowledge.actions.citations import Citation
from knowledge.api.base import CREATED, WRITTEN, Given, Paged, Paging, Request, Text, Version, answering, done, paged
from knowledge.api.pages import page_of_kind, router_for
from knowledge.models import PageKind
from knowledge.queries.pages import LabelledStep, steps_of

router = router_for(PageKind.NOTE)


class NewNote(Given):
    title: Text
    body: Text
    folder: Text = ""
    citations: list[Text] = Field([], max_length=1000, description="Source ids, which become its References.")


class NoteChange(Given):
    expected_version: Version
    title: Text | None = None
    body: Text | None = None
    folder: Text | None = None


class StepOut(BaseModel):
    number: int
    block_id: str
    title: str
    text: str
    materials: list[str]
    tools: list[str]
    outputs: list[str]
    conditions: list[str]


@router.post("", response=CREATED)
def create_note(request: Request, given: NewNote) -> Any:
    """It never replaces a note, and is a person's from then on."""
    citations = [Citation(source_id) for source_id in given.citations]
    saved = notes.create_note(request.auth, given.title, given.body, folder=given.folder, citations=citations)
    warnings = [f"Not in the vault, so kept as plain text: {source_id}" for source_id in saved.unknown_citations]
    return done(saved.outcome, saved.page, warnings, status=201)


@router.patch("/{uuid:id}", response=WRITTEN)
def edit_note(request: Request, id: UUID, given: NoteChange) -> Any:
    """Changes the parts that are given. An assistant's change to a person's note becomes a proposal."""
    page_of_kind(request.auth, id, PageKind.NOTE)
    saved = notes.edit_note(request.auth, id, **given.model_dump())
    return done(saved.outcome, saved.page)


@router.get("/{uuid:id}/steps", response=answering(Paged[StepOut]))
def list_steps(request: Request, id: UUID, paging: Query[Paging]) -> Any:
    note = page_of_kind(request.auth, id, PageKind.NOTE)
    return paged(steps_of(request.auth, note, offset=paging.offset, limit=paging.limit), paging, _step)


def _step(labelled: LabelledStep) -> dict[str, Any]:
    return vars(labelled.drawn()) | {"block_id": labelled.step.block_id, "text": labelled.step.text}

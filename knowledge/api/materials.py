from typing import Any
from uuid import UUID

from django.http import FileResponse
from ninja import File, Form, Query, Router, UploadedFile
from pydantic import BaseModel, Field

from knowledge.actions import materials
from knowledge.api.base import (
    WRITTEN,
    Done,
    Error,
    Given,
    Paged,
    Paging,
    Request,
    Text,
    Version,
    answering,
    done,
    paged,
)
from knowledge.api.errors import ERROR_STATUSES
from knowledge.api.pages import Shelving
from knowledge.api.shapes import MaterialOut, material_out
from knowledge.downloads import streamed
from knowledge.models import Material, MaterialType, State, TextPart
from knowledge.models.files import open_file
from knowledge.queries.listing import page_of
from knowledge.queries.materials import get_material
from knowledge.queries.source_text import stored_text
from knowledge.refusals import Refusal

router = Router(tags=["materials"])

_ADDED = answering(Done, statuses=(200, 201))


class MaterialFilter(Paging):
    state: State = State.LIVE
    type: MaterialType | None = None


class Placing(BaseModel):
    folder: Text = ""


class WebPage(Given):
    url: Text
    name: Text = ""
    folder: Text = ""


class MaterialChange(Given):
    expected_version: Version
    name: Text
    folder: Text


class Part(BaseModel):
    page: int | None = Field(description="Null in a text without pages.")
    label: str = Field(description="The printed page number, where it differs.")
    text: str


@router.get("", response=answering(Paged[MaterialOut]))
def list_materials(request: Request, given: Query[MaterialFilter]) -> Any:
    rows = Material.objects.visible_to(request.auth).filter(state=given.state).select_related("extraction")
    rows = rows.filter(type=given.type) if given.type else rows
    return paged(page_of(rows.order_by("-created_at", "id"), given.offset, given.limit), given, material_out)


@router.post("", response=_ADDED)
def add_material(request: Request, file: File[UploadedFile], placing: Form[Placing]) -> Any:
    """Content that is stored already answers 200 with its id. The text is read by a job."""
    added = materials.add_material(request.auth, file, file.name or "", folder=placing.folder)
    return done(added.outcome, added.material, status=200 if added.duplicate else 201)


@router.post("/web-pages", response=_ADDED)
def register_web_page(request: Request, given: WebPage) -> Any:
    """Only for a token that acts as a person: an address that an assistant chose could carry notes out."""
    added = materials.register_url(request.auth, **given.model_dump())
    return done(added.outcome, added.material, status=200 if added.duplicate else 201)


@router.get("/{uuid:id}", response=answering(MaterialOut), operation_id="get_material")
def read(request: Request, id: UUID) -> Any:
    return material_out(get_material(request.auth, str(id)))


@router.patch("/{uuid:id}", response=WRITTEN)
def edit_material(request: Request, id: UUID, given: MaterialChange) -> Any:
    return done(materials.edit_material(request.auth, id, **given.model_dump()), get_material(request.auth, str(id)))


@router.delete("/{uuid:id}", response=WRITTEN)
def trash_material(request: Request, id: UUID, given: Query[Shelving]) -> Any:
    return _shelve(request, id, State.TRASHED, given)


@router.post("/{uuid:id}/restore", response=WRITTEN)
def restore_material(request: Request, id: UUID, given: Query[Shelving]) -> Any:
    return _shelve(request, id, State.LIVE, given)


def _shelve(request: Request, material_id: UUID, state: State, given: Shelving) -> Any:
    outcome = materials.set_material_state(request.auth, [material_id], state, expected_version=given.expected_version)
    return done(outcome, get_material(request.auth, str(material_id)))


@router.get("/{uuid:id}/text", response=answering(Paged[Part]))
def read_text(request: Request, id: UUID, paging: Query[Paging]) -> Any:
    """A PDF's pages, or stretches of another text. Joined, they are the whole text."""
    material = get_material(request.auth, str(id))
    if stored_text(request.auth, material) is None:
        raise Refusal("NOT_READ_YET", "Its text is still waiting to be read. /api/v1/jobs shows how far that is.")
    parts = TextPart.objects.visible_to(request.auth).filter(material=material).order_by("position")
    return paged(page_of(parts.values("page", "label", "text"), paging.offset, paging.limit), paging, dict)


_BYTES = {"responses": {200: {"description": "The file", "content": {"application/octet-stream": {}}}}}


@router.get("/{uuid:id}/file", response={200: None, ERROR_STATUSES: Error}, openapi_extra=_BYTES)
def download(request: Request, id: UUID) -> Any:
    material = get_material(request.auth, str(id))
    if not material.has_file:
        raise Refusal("NOT_FOUND", "That is a web page, which has text but no file.")
    stream = open_file(material.vault_id, material.sha256)
    response = FileResponse(stream, as_attachment=True, filename=material.name, content_type="application/octet-stream")
    return streamed(request, response, stream)

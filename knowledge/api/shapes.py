"""Pages and materials as the API gives them."""

from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field

from knowledge.api.base import Writer
from knowledge.models import Material, Page, PageKind, State
from knowledge.queries.addresses import address_of
from knowledge.queries.sources import Source


class Named(BaseModel):
    id: UUID
    source_id: str = Field(description="What a citation names it by.")
    kind: str
    title: str
    state: State
    url: str = Field(description="Where a person reads it.")


class Stored(Named):
    folder: str
    version: int
    created_at: datetime
    updated_at: datetime
    author: Writer
    editor: Writer


class PageSummary(Stored):
    kind: PageKind
    path: str
    date: datetime


class MarkOut(BaseModel):
    block_id: str = Field(description="Empty for the title.")
    sentence: str
    standing: str = Field(description="contradicted, not-in-source, flagged or stale")
    reason: str


class MaterialOut(Stored):
    size: int
    mime_type: str
    sha256: str
    web_address: str = Field(description="For a registered web page.")
    reference: dict[str, Any] = Field({}, description="For a paper, as a CSL-JSON item. Otherwise empty.")
    characters: int | None = Field(description="Of its text; null until it has been read.")
    problem: str = Field(description="Why it has no text, or what is missing from it.")


def named(source: Source) -> dict[str, Any]:
    return _fields(source, "id source_id kind title state") | {"url": address_of(source)}


def page_summary(page: Page) -> dict[str, Any]:
    return _stored(page) | _fields(page, "path date")


def material_out(material: Material) -> dict[str, Any]:
    extraction = getattr(material, "extraction", None)
    reading = {"characters": extraction and extraction.characters, "problem": extraction.message if extraction else ""}
    return (
        _stored(material)
        | _fields(material, "size mime_type sha256 reference")
        | reading
        | {"web_address": material.url}
    )


def _stored(source: Source) -> dict[str, Any]:
    return named(source) | _fields(source, "folder version created_at updated_at author editor")


def _fields(source: Source, names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names.split()}

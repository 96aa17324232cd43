"""What the routes for mind maps take and give."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from knowledge.actions.mindmap.nodes import Content
from knowledge.actions.mindmap.texts import LABEL_CHARACTERS, SUMMARY_CHARACTERS, TITLE_CHARACTERS
from knowledge.api.base import Given, Text, Version
from knowledge.models import State
from knowledge.queries.mindmap.nodes import Status

Title = Annotated[Text, Field(min_length=1, max_length=TITLE_CHARACTERS)]
Summary = Annotated[Text, Field(max_length=SUMMARY_CHARACTERS)]
Label = Annotated[Text, Field(max_length=LABEL_CHARACTERS)]
Provenance = Annotated[Literal["user", "ai"], Field(description="Whether a person or an assistant made it.")]


class NewMap(Given):
    title: Title
    description: Summary = ""


class MapChange(Given):
    title: Title | None = None
    description: Summary | None = None
    state: State | None = None


class NodeFields(Given):
    summary: Summary | None = None
    notes: Text | None = None
    tags: list[Label] | None = None
    questions: list[Summary] | None = None
    status: Status | None = None

    def content(self) -> Content:
        return Content(**{name: value for name, value in self if name in Content.__dataclass_fields__})


class NewNode(NodeFields):
    title: Title
    parent_id: UUID | None = None
    relationship: Label = ""
    allow_duplicate: bool = False


class NodeChange(NodeFields):
    expected_version: Version
    title: Title | None = None
    append_notes: Text = ""
    add_tags: list[Label] = []
    add_questions: list[Summary] = []


class Place(Given):
    x: int
    y: int


class EdgeChange(Given):
    label: Label


class NewEdge(Given):
    target_id: UUID
    label: Label = ""


class NewSource(Given):
    url: Text = Field(description="An http, https or mailto address, or the id of a note or material.")
    title: Text = ""
    notes: Summary = ""


class MapOut(BaseModel):
    id: UUID
    title: str
    description: str
    archived: bool
    provenance: Provenance
    node_count: int
    updated_at: datetime


class NodeOut(BaseModel):
    id: UUID
    map_id: UUID
    title: str
    summary: str
    notes: str
    tags: list[str]
    questions: list[str]
    status: Status
    provenance: Provenance
    x: int
    y: int
    collapsed: bool
    created_at: datetime
    updated_at: datetime


class EdgeOut(BaseModel):
    id: UUID
    source_id: UUID = Field(alias="from")
    target_id: UUID = Field(alias="to")
    label: str
    provenance: Provenance


class NodeSourceOut(BaseModel):
    id: UUID
    node_id: UUID
    kind: str = Field(description="url, material, or the kind of the page")
    url: str | None
    source_id: str | None
    title: str
    notes: str
    provenance: Provenance


class NodeDetail(NodeOut):
    version: int
    edges: list[EdgeOut]
    sources: list[NodeSourceOut]


class PartOut(BaseModel):
    map: MapOut
    nodes: list[NodeOut]
    edges: list[EdgeOut]
    sources: list[NodeSourceOut]


class ContextOut(BaseModel):
    markdown: str

"""Tables and constraints, a module per subject. Django finds a table in any module here."""

import importlib
import pkgutil

from knowledge.models.access import FailedAttempt, Membership, Token
from knowledge.models.base import State, Tracked
from knowledge.models.checks import Advice, Decision, MechanicalCheck, Ruling, SentRecord, Verdict
from knowledge.models.derived import LINEAGE_TYPES, Label, Link, LinkType, Name, Property, Step, Tag, Todo
from knowledge.models.folders import Folder
from knowledge.models.graph import Branch, Entity, Observation, Override, Receipt, Relation, RelationUsage, Seat, Space
from knowledge.models.history import Blob, Change, Concern, FeedEntry, Operation
from knowledge.models.imports import ImportedFile, ImportedFolder
from knowledge.models.jobs import UNFINISHED, Job, JobKind, JobState
from knowledge.models.materials import (
    Extraction,
    FormerText,
    Material,
    MaterialType,
    StoredTables,
    TextPart,
    WebSnapshot,
)
from knowledge.models.object_types import ObjectType
from knowledge.models.pages import ASTERISM_TYPES, DRAWN, Answer, Claim, Insight, Note, Page, PageKind, Topic
from knowledge.models.proposals import Proposal, ProposalState
from knowledge.models.readings import Reading
from knowledge.models.switches import Switches
from knowledge.models.tasks import TASK_LIFE, InsightCoverage, Task, TaskKind
from knowledge.models.time_series import PointBatch, PointChunk, TimeSeries
from knowledge.models.vaults import DEFAULT_VAULT, Vault
from knowledge.models.vectors import EmbeddedRow, Vector, VectorSet
from knowledge.models.work import Lease, Publication

__all__ = [
    "ASTERISM_TYPES",
    "DEFAULT_VAULT",
    "DRAWN",
    "LINEAGE_TYPES",
    "TASK_LIFE",
    "UNFINISHED",
    "Advice",
    "Answer",
    "Blob",
    "Branch",
    "Change",
    "Claim",
    "Concern",
    "Decision",
    "EmbeddedRow",
    "Entity",
    "Extraction",
    "FailedAttempt",
    "FeedEntry",
    "Folder",
    "FormerText",
    "ImportedFile",
    "ImportedFolder",
    "Insight",
    "InsightCoverage",
    "Job",
    "JobKind",
    "JobState",
    "Label",
    "Lease",
    "Link",
    "LinkType",
    "Material",
    "MaterialType",
    "MechanicalCheck",
    "Membership",
    "Name",
    "Note",
    "ObjectType",
    "Observation",
    "Operation",
    "Override",
    "Page",
    "PageKind",
    "PointBatch",
    "PointChunk",
    "Property",
    "Proposal",
    "ProposalState",
    "Publication",
    "Reading",
    "Receipt",
    "Relation",
    "RelationUsage",
    "Ruling",
    "Seat",
    "SentRecord",
    "Space",
    "State",
    "Step",
    "StoredTables",
    "Switches",
    "Tag",
    "Task",
    "TaskKind",
    "TextPart",
    "TimeSeries",
    "Todo",
    "Token",
    "Topic",
    "Tracked",
    "Vault",
    "Vector",
    "VectorSet",
    "Verdict",
    "WebSnapshot",
]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

"""Tables and constraints, a module per subject."""

from knowledge.models.base import State, Tracked
from knowledge.models.derived import LINEAGE_TYPES, Label, Link, LinkType, Name, Step, Tag, Todo
from knowledge.models.history import Blob, Change, FeedEntry, Operation
from knowledge.models.imports import ImportedFile, ImportedFolder
from knowledge.models.jobs import UNFINISHED, Job, JobKind, JobState
from knowledge.models.materials import Extraction, Material, MaterialType, TextPart, WebSnapshot
from knowledge.models.pages import Note, Page, PageKind
from knowledge.models.proposals import Proposal, ProposalState
from knowledge.models.switches import Switches
from knowledge.models.vaults import DEFAULT_VAULT, Vault

__all__ = [
    "DEFAULT_VAULT",
    "LINEAGE_TYPES",
    "UNFINISHED",
    "Blob",
    "Change",
    "Extraction",
    "FeedEntry",
    "ImportedFile",
    "ImportedFolder",
    "Job",
    "JobKind",
    "JobState",
    "Label",
    "Link",
    "LinkType",
    "Material",
    "MaterialType",
    "Name",
    "Note",
    "Operation",
    "Page",
    "PageKind",
    "Proposal",
    "ProposalState",
    "State",
    "Step",
    "Switches",
    "Tag",
    "TextPart",
    "Todo",
    "Tracked",
    "Vault",
    "WebSnapshot",
]

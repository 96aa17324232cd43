"""Tables and constraints, a module per subject."""

from knowledge.models.base import State, Tracked
from knowledge.models.derived import Label, Link, LinkType, Name, Step, Tag, Todo
from knowledge.models.history import Blob, Change, FeedEntry, Operation
from knowledge.models.imports import ImportedFile, ImportedFolder
from knowledge.models.pages import Note, Page, PageKind
from knowledge.models.proposals import Proposal, ProposalState
from knowledge.models.switches import Switches
from knowledge.models.vaults import DEFAULT_VAULT, Vault

__all__ = [
    "DEFAULT_VAULT",
    "Blob",
    "Change",
    "FeedEntry",
    "ImportedFile",
    "ImportedFolder",
    "Label",
    "Link",
    "LinkType",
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
    "Todo",
    "Tracked",
    "Vault",
]

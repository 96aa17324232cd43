"""How each tracked table is guarded, undone and kept in step. A table joins the history by being listed here."""

from typing import Any

from knowledge.actions.tables.base import TableRules
from knowledge.actions.tables.bookkeeping import ImportedFileRules, ProposalRules, SwitchesRules
from knowledge.actions.tables.findings import AdviceRules, DecisionRules, SentRecordRules, VerdictRules
from knowledge.actions.tables.folders import FolderRules
from knowledge.actions.tables.graph import BranchRules, EntityRules, ObservationRules, OverrideRules, RelationRules
from knowledge.actions.tables.materials import MaterialRules
from knowledge.actions.tables.pages import PageRules

_IN_ORDER_OF_WRITING: list[TableRules[Any]] = [
    SwitchesRules(),
    PageRules(),
    MaterialRules(),
    FolderRules(),
    ImportedFileRules(),
    VerdictRules(),
    AdviceRules(),
    SentRecordRules(),
    DecisionRules(),
    BranchRules(),
    EntityRules(),
    ObservationRules(),
    RelationRules(),
    OverrideRules(),
    ProposalRules(),
]
TABLES = {rules.model.TABLE: rules for rules in _IN_ORDER_OF_WRITING}

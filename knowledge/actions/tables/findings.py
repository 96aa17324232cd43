"""The rules for what models and exports note about pages. Anyone who may write may add these, and undo removes them."""

from collections.abc import Sequence

from knowledge.actions.tables.base import Row, TableRules, Write
from knowledge.actor import Actor
from knowledge.models import Advice, SentRecord, Verdict


class _OpenRules(TableRules[Row]):
    def guard(self, actor: Actor, writes: Sequence[Write[Row]], *, undoing: bool) -> None:
        """They hold nothing that a person wrote."""


class VerdictRules(_OpenRules[Verdict]):
    model = Verdict
    groups = (("ruling", "basis", "source_id", "quote", "place", "rationale"),)


class AdviceRules(_OpenRules[Advice]):
    model = Advice
    groups = (("reason", "kind", "basis"),)


class SentRecordRules(_OpenRules[SentRecord]):
    model = SentRecord
    groups = (("basis",),)

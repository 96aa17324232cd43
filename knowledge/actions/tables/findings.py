"""The rules for what models, exports and curators note about pages. Undo removes these rows."""

from collections.abc import Sequence

from knowledge.actions.tables.base import Row, TableRules, Write
from knowledge.actor import Actor
from knowledge.models import Advice, Decision, SentRecord, Verdict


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


class DecisionRules(TableRules[Decision]):
    model = Decision
    groups = (("outcome",),)

    def describe(self, row: Decision) -> str:
        return "decision on a finding"

    def needs_curator(self, writes: Sequence[Write[Decision]]) -> bool:
        return True

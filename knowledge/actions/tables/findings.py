"""The rules for what models, exports and curators note about pages. Undo removes these rows."""

from collections.abc import Iterable, Sequence

from knowledge.actions.tables.base import Row, TableRules, Write
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Advice, Decision, SentRecord, Verdict


class _OpenRules(TableRules[Row]):
    unshown_fields = ("basis", "source_id")
    is_exported = False
    goes_with_what_it_names = True

    def guard(self, actor: Actor, writes: Sequence[Write[Row]], *, undoing: bool) -> None:
        """They hold nothing that a person wrote."""


class VerdictRules(_OpenRules[Verdict]):
    model = Verdict
    groups = (("ruling", "basis", "source_id", "quote", "place", "rationale"),)

    def named_by(self, row: Verdict) -> Iterable[str]:
        return [row.source_id]


class AdviceRules(_OpenRules[Advice]):
    model = Advice
    groups = (("reason", "kind", "basis"),)

    def named_by(self, row: Advice) -> Iterable[str]:
        return list(row.basis)


class SentRecordRules(_OpenRules[SentRecord]):
    model = SentRecord
    groups = (("basis",),)


class DecisionRules(TableRules[Decision]):
    model = Decision
    groups = (("outcome",),)
    is_exported = False

    def describe(self, row: Decision) -> str:
        return say("decision on a finding")

    def needs_curator(self, writes: Sequence[Write[Decision]]) -> bool:
        return True

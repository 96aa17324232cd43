from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import InsightCoverage, PageKind
from knowledge.queries.knowledge import of_kinds


@dataclass(frozen=True)
class Coverage:
    round: int
    covered: int
    total: int

    def __str__(self) -> str:
        return say(
            "Coverage: {covered} of {total} claims looked at in round {round}.",
            covered=self.covered,
            total=self.total,
            round=self.round,
        )


def coverage_of(actor: Actor) -> Coverage:
    state = InsightCoverage.objects.visible_to(actor).first() or InsightCoverage()
    claims = {str(claim_id) for claim_id in of_kinds(actor, [PageKind.CLAIM]).values_list("id", flat=True)}
    return Coverage(state.round, len(claims & set(state.covered)), len(claims))

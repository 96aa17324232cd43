"""A curator's word on what the checks found."""

from collections.abc import Mapping
from uuid import UUID

from knowledge.actions.operation import check_is_curator, operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Decision
from knowledge.queries.pages import get_pages
from knowledge.text.folding import clip


def decide_findings(actor: Actor, page_ids: Mapping[UUID, UUID], outcome: str) -> Outcome:
    """`page_ids` gives each finding's page by the finding's id. A dismissed finding is no longer reported."""
    check_is_curator(actor, say("accepts or dismisses a finding"))
    with operation(actor, "decide_finding") as recorder:
        pages = get_pages(actor, page_ids.values())
        known = Decision.objects.visible_to(actor).in_bulk(page_ids)
        decisions = [known.get(one) or Decision(id=one, page_id=page_id) for one, page_id in page_ids.items()]
        for decision in decisions:
            decision.outcome = outcome
        findings = (
            say('a finding on "{title}"', title=clip(pages[0].title, 200))
            if len(decisions) == 1
            else say("{count} findings", count=len(decisions))
        )
        recorder.operation.summary = (
            say("Dismiss {findings}", findings=findings)
            if outcome == Decision.DISMISSED
            else say("Accept {findings}", findings=findings)
        )
        recorder.save(*decisions)
    return outcome_of(recorder)

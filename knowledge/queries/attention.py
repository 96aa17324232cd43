"""What waits for a curator. The counts are bounded, since they are shown on every screen."""

from typing import Any

from django.db.models import QuerySet

from knowledge.actor import Actor
from knowledge.models import Job, Proposal, ProposalState

MOST_COUNTED = 999


def counted_up_to(rows: QuerySet[Any], most: int = MOST_COUNTED) -> int:
    return rows.order_by().values("pk")[:most].count()


def waiting_proposals(actor: Actor) -> int:
    return counted_up_to(Proposal.objects.visible_to(actor).filter(state=ProposalState.PENDING))


def jobs_in(actor: Actor, *states: str) -> int:
    return counted_up_to(Job.objects.visible_to(actor).filter(state__in=states))

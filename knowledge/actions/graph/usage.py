"""Counting recalls. The counters are outside the history: nothing is recorded, and nothing is there to undo."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress

from django.db import OperationalError, connection
from django.utils import timezone

from knowledge.actor import Actor
from knowledge.models import RelationUsage
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.graph.weights import faded, usage_of

_PATIENCE_SECONDS = 0.1


def count_recall(view: View, edges: Sequence[Edge]) -> None:
    if view.scope.actor.read_only or not edges:
        return
    earlier, now = usage_of(view, edges), timezone.now()
    counters = []
    for edge in edges:
        was = earlier.get(edge.relation.id) or RelationUsage(last_at=now)
        density = was.density * faded(was.last_at, now) + 1
        counters.append(RelationUsage(relation_id=edge.relation.id, count=was.count + 1, density=density, last_at=now))
    # A busy or read-only database is no reason to withhold the answer.
    # On SQLite the counters need the writers' lock, and a read must not wait for that.
    waiting_at_most = getattr(connection, "waiting_at_most", nullcontext)
    with suppress(OperationalError), waiting_at_most(_PATIENCE_SECONDS):
        store_usage(view.scope.actor, counters)


def store_usage(actor: Actor, counters: Sequence[RelationUsage]) -> None:
    for counter in counters:
        counter.vault_id = actor.vault_id
    RelationUsage.objects.bulk_create(
        # In one order, or two recalls could each wait for a row that the other holds.
        sorted(counters, key=lambda counter: counter.relation_id),
        update_conflicts=True,
        unique_fields=["relation"],
        update_fields=["count", "density", "last_at"],
    )

"""A task with its lease, plan, iterations and checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet
from django.db.models.functions import Now

from knowledge.actor import Actor, ActorKind
from knowledge.models import Entity, Lease, Observation, State, Vault
from knowledge.queries.graph.view import Edge
from knowledge.queries.reasoning.items import view_of
from knowledge.queries.reasoning.types import CLOSED

CHECKPOINT, BLOCKER = "checkpoint", "blocker"
"""Roles of a task's observations."""
RUNNING = "running"
OPEN = ("in_progress", "blocked", "pending")


@dataclass(frozen=True)
class Worker:
    """The user comes from the connection and never from an argument, so no agent can pass for another user's."""

    actor: Actor
    agent: str
    session: str
    repository: str = ""
    """Empty if no hook has told where the session is."""

    def owns(self, lease: Lease) -> bool:
        return (lease.user, lease.agent) == (self.actor.user, self.agent)


def database_time(actor: Actor) -> datetime:
    """The one clock that all machines share."""
    now: datetime = Vault.objects.filter(id=actor.vault_id).values_list(Now(), flat=True).get()
    return now


def is_held(lease: Lease | None, now: datetime) -> bool:
    return bool(lease and lease.session and lease.expires_at > now)


def linked(edges: Sequence[Edge], node: Entity, kind: str, *, inward: bool = False) -> list[Entity]:
    ends = (
        edge.source if inward else edge.target
        for edge in edges
        if edge.relation.type == kind and (edge.target if inward else edge.source) == node
    )
    return list(filter(None, ends))


def tasks_with(actor: Actor, status: str) -> QuerySet[Entity]:
    """The oldest first."""
    return (
        Entity.objects.visible_to(actor)
        .filter(type="Task", status=status, state=State.LIVE, space=view_of(actor).scope.space)
        .order_by("position")
    )


@dataclass(frozen=True)
class Step:
    node: Entity
    waits_for: list[Entity]
    """The steps that it depends on and that are still open."""


def steps_of(actor: Actor, plans: Sequence[Entity]) -> list[Step]:
    view = view_of(actor)
    edges = view.edges(plans) if plans else []
    steps = [step for plan in plans for step in linked(edges, plan, "HAS_STEP")]
    edges = view.edges(steps) if steps else []
    return [
        Step(one, [other for other in linked(edges, one, "DEPENDS_ON") if other.status not in CLOSED]) for one in steps
    ]


class Work:
    """What is known of one task, read as it is asked for."""

    def __init__(self, actor: Actor, task: Entity) -> None:
        self.actor, self.task = actor, task

    @cached_property
    def lease(self) -> Lease | None:
        return Lease.objects.filter(task=self.task).first()

    @property
    def version(self) -> int:
        return self.task.version + (self.lease.writes if self.lease else 0)

    @cached_property
    def edges(self) -> list[Edge]:
        return view_of(self.actor).edges([self.task])

    @cached_property
    def texts(self) -> list[Observation]:
        return view_of(self.actor).observations([self.task])[self.task.id]

    def said(self, role: str) -> list[Observation]:
        return [one for one in self.texts if one.role == role]

    @property
    def executions(self) -> list[Entity]:
        return linked(self.edges, self.task, "EXECUTION_OF", inward=True)

    @property
    def running(self) -> Entity | None:
        return next(
            (one for one in reversed(self.executions) if one.status == RUNNING and "epoch" in one.details), None
        )

    @property
    def plans(self) -> list[Entity]:
        return [one for one in linked(self.edges, self.task, "TARGETS", inward=True) if one.type == "Plan"]

    @cached_property
    def steps(self) -> list[Step]:
        return steps_of(self.actor, [plan for plan in self.plans if plan.status not in CLOSED])

    @property
    def waits_for(self) -> list[Entity]:
        needed = [one for one in linked(self.edges, self.task, "DEPENDS_ON") if one.type == "Task"]
        return [
            one for one in (*needed, *linked(self.edges, self.task, "BLOCKS", inward=True)) if one.status not in CLOSED
        ]

    @property
    def waits_for_hidden(self) -> bool:
        return len(Work(replace(self.actor, kind=ActorKind.PERSON), self.task).waits_for) > len(self.waits_for)

    @property
    def blockers(self) -> list[str]:
        return [*(one.text for one in self.said(BLOCKER)), *(one.name for one in self.waits_for)]

    @property
    def next_action(self) -> str:
        return next(filter(None, (one.details.get("next_action") for one in reversed(self.said(CHECKPOINT)))), "")

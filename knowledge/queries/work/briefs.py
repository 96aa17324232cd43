"""Choosing the task that an agent takes up again, and what it needs to know of it."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models.functions import Now

from knowledge.actor import Actor
from knowledge.models import Entity, Lease
from knowledge.queries.reasoning.items import view_of
from knowledge.queries.reasoning.types import CLOSED, SUPERSEDED
from knowledge.queries.work.tasks import OPEN, RUNNING, Work, Worker, linked, tasks_with

CODE = ("CodeFile", "CodeSymbol")
_KNOWLEDGE = ("Lesson", "Decision", "RiskAssessment", "Claim", "Observation", "Preference", "Constraint")
_LOOKED_AT = 50


@dataclass(frozen=True)
class Surroundings:
    goal: Entity | None
    knowledge: list[Entity]
    code: list[Entity]
    failures: int
    """How many of its latest iterations have failed in a row."""


def in_scope(task: Entity, scopes: Collection[str]) -> bool:
    own = task.details.get("scopes")
    return not scopes or not own or not set(scopes).isdisjoint(own)


def own_tasks(worker: Worker, scopes: Collection[str]) -> dict[Entity, bool]:
    """Those that it has claimed and left unfinished, this session's first, and whether each belongs where it is now."""
    actor = worker.actor
    leases = Lease.objects.filter(vault_id=actor.vault_id, user=actor.user, agent=worker.agent, is_resumable__in=[True])
    latest = sorted(leases.order_by("-expires_at")[:_LOOKED_AT], key=lambda lease: lease.session != worker.session)
    tasks = view_of(actor).resolve([lease.task_id for lease in latest])
    # An undo can make a task pending again, and leaves its lease as it is.
    return {
        task: lease.repository == worker.repository
        if lease.repository and worker.repository
        else in_scope(task, scopes)
        for lease in latest
        if (task := tasks.get(lease.task_id)) and task.status in ("in_progress", "pending")
    }


def waiting_tasks(actor: Actor, scopes: Collection[str]) -> list[Entity]:
    """The open ones that nobody holds."""
    found = [task for status in OPEN for task in tasks_with(actor, status)[:_LOOKED_AT] if in_scope(task, scopes)]
    leases = Lease.objects.filter(task__in=found, expires_at__gt=Now()).exclude(session="")
    held = {*leases.values_list("task", flat=True)}
    return [task for task in found if task.id not in held]


def surroundings_of(work: Work) -> Surroundings:
    task, executions = work.task, work.executions
    goal = next(
        (one for one in linked(work.edges, task, "PART_OF") if one.type in ("Goal", "Milestone", "Project")), None
    )
    near = [task, *executions[-5:], *(step.node for step in work.steps[:20])]
    reached = [end for edge in view_of(work.actor).edges(near) for end in (edge.source, edge.target) if end]
    code = [*dict.fromkeys(one for one in reached if one.type in CODE)]
    if code:
        reached += [edge.source for edge in view_of(work.actor).edges(code[:10]) if edge.source]
    known = {one for one in reached if one.type in _KNOWLEDGE and one.status != SUPERSEDED}
    ended = [
        one.status for one in reversed(executions) if one.status not in (RUNNING, *CLOSED) or one.status == "completed"
    ]
    failures = next((at for at, status in enumerate(ended) if status != "failed"), len(ended))
    return Surroundings(goal, sorted(known, key=lambda one: -one.position), code, failures)

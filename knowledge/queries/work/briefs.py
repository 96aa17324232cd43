"""Choosing the task that an agent takes up again, and what it needs to know of it."""

from collections.abc import Collection
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.models import Entity, Lease, State
from knowledge.queries.reasoning.items import view_of
from knowledge.queries.reasoning.types import CLOSED, SUPERSEDED
from knowledge.queries.work.tasks import RUNNING, Work, Worker, linked, tasks_with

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


def own_tasks(worker: Worker) -> list[Entity]:
    """Those that it has claimed and left unfinished: this session's first, then the latest."""
    actor = worker.actor
    leases = Lease.objects.filter(vault_id=actor.vault_id, user=actor.user, agent=worker.agent, is_resumable__in=[True])
    latest = sorted(leases.order_by("-expires_at")[:_LOOKED_AT], key=lambda lease: lease.session != worker.session)
    tasks = view_of(actor).resolve([lease.task_id for lease in latest])
    return [task for lease in latest if (task := tasks.get(lease.task_id)) and task.status == "in_progress"]


def waiting_tasks(actor: Actor, scopes: Collection[str]) -> list[Entity]:
    found = [task for status in ("pending", "blocked") for task in tasks_with(actor, status)[:_LOOKED_AT]]
    return [task for task in found if in_scope(task, scopes) and task.state == State.LIVE]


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

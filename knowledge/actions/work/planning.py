"""Tasks, plans, procedures and risks, and executions that hold no lease."""

from collections.abc import Mapping, Sequence
from typing import Any

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.reasoning.capturing import summed_up
from knowledge.actions.reasoning.placing import Answer, NewNode, Placer, Tie
from knowledge.actions.reasoning.recording import Ids, Recorded, Retry, record
from knowledge.actions.work.leases import refuse_as_held
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity
from knowledge.queries.reasoning.items import get_node, view_of
from knowledge.queries.work.tasks import BLOCKER, RUNNING, Work, Worker, database_time, is_held, linked
from knowledge.refusals import Refusal

Parent = tuple[str, str, Sequence[str]]
"""A uid, the edge from it to the new node, and the types that it may have."""


def add_node(
    actor: Actor,
    new: NewNode,
    parent: Parent | None = None,
    *,
    needs: Sequence[tuple[str, Sequence[str]]] = (),
    answer: Answer | None = None,
    retry: Retry | None = None,
) -> Recorded:
    """`needs` gives the uids among its ties that must be of certain types. A new node has no dependants, so no
    cycle."""

    def write(draft: Draft) -> Ids:
        for uid, types in needs:
            get_node(actor, uid, *types)
        if answer and answer.reuse_uid and new.type in ("Task", "Plan", "PlanStep", "Execution"):
            raise Refusal("INVALID_ARGUMENT", "This action takes no reuse_uid. update_status changes what is there.")
        node = (placer := Placer(draft)).place(new, answer)
        if parent:
            placer.relate(get_node(actor, parent[0], *parent[2]), node, parent[1])
        return summed_up(draft, node)

    return record(actor, "plan", write, retry)


def _tasks_of(actor: Actor, node: Entity) -> list[Entity]:
    if node.type == "Task":
        return [node]
    edges = view_of(actor).edges([node])
    above = linked(edges, node, "HAS_STEP", inward=True) if node.type == "PlanStep" else linked(edges, node, "TARGETS")
    return [
        task
        for one in above
        if one.type == ("Plan" if node.type == "PlanStep" else "Task")
        for task in _tasks_of(actor, one)
    ]


def update_status(worker: Worker, uid: str, status: str, retry: Retry | None = None) -> Recorded:
    """It is no way round a lease: a task that has been claimed changes only through its holder's fenced writes."""
    actor = worker.actor

    def write(draft: Draft) -> Ids:
        node, now = get_node(actor, uid, "Task", "Plan", "PlanStep", "Flow", "FlowStep"), database_time(actor)
        for work in (Work(actor, task) for task in _tasks_of(actor, node) if not node.type.startswith("Flow")):
            lease = work.lease
            is_holder = lease and is_held(lease, now) and worker.owns(lease) and lease.session == worker.session
            if lease and lease.session and (node.type == "Task" or not is_holder):
                refuse_as_held(work, now)
            for blocker in work.said(BLOCKER) if node.type == "Task" and status != "blocked" else ():
                draft.remove(blocker)
        Placer(draft).set_status(node, status)
        draft.summarise(say("Edit node {names}", names=name_rows([node.name])))
        return {"uid": str(node.id)}

    return record(actor, "update_status", write, retry)


def end_execution(
    actor: Actor,
    uid: str,
    status: str,
    outcome: str,
    details: Mapping[str, Any],
    produces: Sequence[str] = (),
    retry: Retry | None = None,
) -> Recorded:
    def write(draft: Draft) -> Ids:
        node = get_node(actor, uid, "Execution")
        if "epoch" in node.details or "sync" in node.details:
            raise Refusal("INVALID_ARGUMENT", "That is an iteration or an import. It ends through its own actions.")
        if node.status != RUNNING:
            raise Refusal(
                "INVALID_ARGUMENT", say('"{name}" is {status} already.', name=node.name[:80], status=node.status)
            )
        ties = [Tie(one, "PRODUCES_NODE") for one in produces]
        ended = NewNode("Execution", node.name, outcome, status=status, details=details, ties=ties)
        return summed_up(draft, Placer(draft).add_to(node, ended))

    return record(actor, "end_execution", write, retry)

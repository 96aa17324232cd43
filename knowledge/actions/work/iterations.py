"""What the holder of a task records: attempts, checkpoints, a blocker, and its end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.reasoning.placing import NewNode, Placer, Tie
from knowledge.actions.reasoning.recording import Ids, Recorded, Retry, record
from knowledge.actions.work.leases import Fence, fenced, release, state_of
from knowledge.messages import say
from knowledge.models import Entity, Lease
from knowledge.queries.reasoning.items import get_node
from knowledge.queries.work.tasks import BLOCKER, CHECKPOINT, RUNNING, Work, Worker
from knowledge.refusals import Refusal


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    summary: str = ""
    tests: str = ""
    next_action: str = ""
    execution_uid: str = ""
    execution_status: str = ""
    """Empty leaves the iteration running."""
    step_uid: str = ""
    step_status: str = ""
    task_status: str = ""
    produces: Sequence[str] = ()
    releases: bool = False
    reason: str = ""
    """Why the task is blocked, or why it is complete without a completed iteration."""
    about: NewNode | None = None
    """Its anchors and links are given to the task."""


Writing = Callable[[Draft, Work, Lease], Ids]


def _as_holder(worker: Worker, fence: Fence, action: str, write: Writing, retry: Retry | None) -> Recorded:
    return record(
        worker.actor, action, lambda draft: write(draft, *fenced(worker, fence)), retry and retry.by(worker.agent)
    )


def _step_of(work: Work, uid: str) -> Entity:
    step = get_node(work.actor, uid, "PlanStep")
    if step not in [one.node for one in work.steps]:
        raise Refusal("INVALID_ARGUMENT", "That step is in no open plan of this task.")
    return step


def start_iteration(
    worker: Worker, fence: Fence, new: NewNode, step_uid: str = "", retry: Retry | None = None
) -> Recorded:
    def write(draft: Draft, work: Work, lease: Lease) -> Ids:
        if running := work.running:
            raise Refusal(
                "ITERATION_OPEN",
                say(
                    "The iteration {uid} is still running. Checkpoint it with an execution_status, or abandon it.",
                    uid=running.id,
                ),
            )
        label = new.label or f"Iteration {len(work.executions) + 1}"
        # With the task's source, it is hidden when the task is.
        origin = work.task.origin_page or work.task.origin_material
        details = {**new.details, "epoch": lease.epoch, "agent_id": lease.holder}
        execution = (placer := Placer(draft)).add(
            replace(new, type="Execution", label=label, status=RUNNING, details=details, origin=origin)
        )
        placer.relate(execution, work.task, "EXECUTION_OF")
        if step_uid:
            step = _step_of(work, step_uid)
            if waited := next(one.waits_for for one in work.steps if one.node == step):
                raise Refusal("BLOCKED", say("It waits for {names}.", names=name_rows(one.name for one in waited)))
            placer.relate(execution, step, "TARGETS")
            draft.change(step, status="in_progress")
        draft.summarise(say("Start an iteration of {names}", names=name_rows([work.task.name])))
        return state_of(draft, work, lease) | {"execution_uid": str(execution.id)}

    return _as_holder(worker, fence, "start_iteration", write, retry)


def checkpoint(worker: Worker, fence: Fence, given: Checkpoint, retry: Retry | None = None) -> Recorded:
    """Blocking a task, completing it and abandoning an iteration are checkpoints with that status."""

    def write(draft: Draft, work: Work, lease: Lease) -> Ids:
        running, placer = work.running, Placer(draft)
        if (
            given.execution_uid
            and get_node(work.actor, given.execution_uid, "Execution") != running
            and given.execution_status
        ):
            raise Refusal("INVALID_ARGUMENT", "That is not the running iteration of this task.")
        ending = _ending(given, work)
        if running and ending:
            draft.change(running, status=ending)
        targets = [edge.target for edge in placer.outgoing(running, "TARGETS") if edge.target] if running else []
        for step in (
            [_step_of(work, given.step_uid)] if given.step_uid else [one for one in targets if one.type == "PlanStep"]
        ):
            if status := given.step_status or (ending and ("completed" if ending == "completed" else "pending")):
                draft.change(step, status=status)
        placer.tie(running or work.task, [Tie(uid, "PRODUCES_NODE") for uid in given.produces])
        if given.about:
            placer.tie(work.task, given.about.ties)
            placer.anchor(work.task, given.about.anchors)
        _write_down(draft, work, lease, given, ending if running else "")
        if given.releases or given.task_status not in ("", "in_progress"):
            release(lease, work.actor, is_resumable=given.task_status in ("", "in_progress"))
        draft.summarise(say("Checkpoint of {names}", names=name_rows([work.task.name])))
        return state_of(draft, work, lease, given.task_status) | {
            "execution_uid": str(running.id) if running and not ending else None
        }

    return _as_holder(worker, fence, "checkpoint", write, retry)


def _ending(given: Checkpoint, work: Work) -> str:
    """The status that the running iteration ends with, if it does."""
    is_done = any(one.status == "completed" for one in work.executions) or (
        work.running and given.execution_status == "completed"
    )
    if given.task_status == "completed" and not (is_done or given.reason):
        raise Refusal(
            "NOT_FINISHED",
            "No iteration of this task is completed. Give execution_status completed for the running one, or an"
            " override_reason.",
        )
    if given.task_status == "blocked" and not given.reason:
        raise Refusal("INVALID_ARGUMENT", "Say in reason what blocks the task.")
    return given.execution_status or ("" if given.task_status in ("", "in_progress") else "abandoned")


def _write_down(draft: Draft, work: Work, lease: Lease, given: Checkpoint, ending: str) -> None:
    parts = {"summary": given.summary, "tests": given.tests, "next_action": given.next_action}
    if given.task_status == "blocked":
        draft.observe(work.task, given.reason, role=BLOCKER)
    else:
        parts["reason"] = given.reason
    if parts := {name: text for name, text in parts.items() if text}:
        facts = {"epoch": lease.epoch, "agent_id": lease.holder, "execution_status": ending}
        draft.observe(work.task, "\n".join(parts.values()), role=CHECKPOINT, details=parts | facts)

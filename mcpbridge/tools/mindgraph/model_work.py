"""What ingesting and synthesizing share: following a job, or handing over a task and taking its answer."""

import time
from collections.abc import Callable
from typing import TypeVar

from pydantic import Field

from knowledge.actions.tasks.protocol import Report, task_to_read
from knowledge.actor import Actor
from knowledge.models import Job, Task
from knowledge.queries.reasoning.progress import Progress, latest_work, progress_of
from knowledge.text.folding import clip
from mcpbridge.balancing import part_length
from mcpbridge.json_replies import Json, answer, as_is, fitting_prefix, wrote
from mcpbridge.registry import Call
from mcpbridge.replies import as_json, moment, reply_bytes, size
from mcpbridge.task_text import task_text
from mcpbridge.tools.mindgraph.conventions import Called, needed
from mcpbridge.tools.mindgraph.rendering import Bounded, Piece, bounded

State = TypeVar("State")

LONGEST_WAIT = 50
_POLL_SECONDS = 0.25
_LEAST_OF_A_TASK = 500


class ModelWork(Called, Bounded):
    job_id: str = ""
    wait_seconds: float = Field(0, ge=0, le=LONGEST_WAIT, description="How long to wait for the work to end.")
    task_id: str = Field("", description="For task, which reads it on from offset, and submit.")
    output: str = Field("", description="For submit: the JSON that the task asks for.")


def follow(call: Call, args: ModelWork, action: str, kind: str, submit: Callable[[Actor, str, str], Report]) -> str:
    """The actions job_status, task and submit."""
    actor = args.actor(call)
    if action == "job_status" and args.job_id:
        return job_reply(actor, args.job_id, args.wait_seconds, {})
    if action == "job_status":
        latest = latest_work(actor, kind)
        return bounded(
            call,
            args,
            f"The latest jobs: {len(latest)}.",
            map(_piece, latest[args.offset :]),
            len(latest),
            keys=["jobs"],
        )
    task_id = needed(args.task_id or args.job_id, "task_id", action)
    if action == "task":
        return task_reply(call, task_to_read(actor, task_id), {}, args.offset)
    report = submit(actor, task_id, needed(args.output, "output", action))
    head = {"status": "completed"} | ({"replayed": True} if report.is_repeat else {})
    return wrote(report.outcome, head, {"remarks": (report.remarks[:40], as_is), "saved": (report.lines, as_is)})


def job_reply(actor: Actor, job_id: str, seconds: float, head: Json) -> str:
    progress = waited_for(lambda: progress_of(actor, job_id), lambda now: now.will_move, seconds)
    return answer(head | _progress_json(progress))


def task_reply(call: Call, task: Task, head: Json, offset: int = 0) -> str:
    whole, ids = task_text(task, offset), {"task_id": str(task.id)}
    head = head | ids | {"job_id": str(task.id), "status": "completed" if task.result else "pending"}
    most = min(reply_bytes(), getattr(call.arguments, "max_output_chars", reply_bytes()))
    room = max(_LEAST_OF_A_TASK, most - size(as_json(head)) - 700)
    fitting = fitting_prefix(whole[offset : offset + room], room)
    part = fitting[: part_length(fitting, len(whole) - offset)]
    if (end := offset + len(part)) < len(whole):
        message = f"This is characters {offset}-{end} of {len(whole)} of a task for you. Read all of it, then answer."
        onward = {"nextOffset": end, "next": f"{call.tool} {as_json({'action': 'task', **ids, 'offset': end})}"}
    else:
        message = "No language model is set here, so this task is for you. Nothing is drawn until you answer it."
        onward = {"next": f"{call.tool} {as_json({'action': 'submit', **ids, 'output': '<your JSON>'})}"}
    return as_json(head | {"message": message, "task": part} | onward)


def waited_for(read: Callable[[], State], will_move: Callable[[State], bool], seconds: float) -> State:
    deadline = time.monotonic() + seconds
    while will_move(state := read()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return state


def _progress_json(progress: Progress) -> Json:
    work = progress.work
    title = work.summary if isinstance(work, Job) else f"A {work.kind} task"
    return {
        "job_id": str(work.id),
        "title": title,
        "status": progress.status,
        "message": progress.message,
        "created_at": moment(work.created_at),
    }


def _piece(progress: Progress) -> Piece:
    shape = _progress_json(progress) | {"message": clip(progress.message, 300)}
    text = "- {title}: {status} [job_id: {job_id}] {created_at}\n  {message}".format(**shape).rstrip()
    return Piece("jobs", text, shape, {"job_id": shape["job_id"]})

"""Holding a task. Every check runs under the vault's lock, against the database's clock."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NoReturn

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.operation import operation
from knowledge.actions.reasoning.recording import Ids, Recorded, Retry, record
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Lease
from knowledge.queries.reasoning.items import get_node, view_of
from knowledge.queries.reasoning.types import CLOSED
from knowledge.queries.work.briefs import own_tasks
from knowledge.queries.work.tasks import BLOCKER, Work, Worker, database_time, is_held
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

USUAL_SECONDS = 300


@dataclass(frozen=True)
class Fence:
    """What a holder presents with each write."""

    task_uid: str
    epoch: int
    version: int | None


class Conflict(Refusal):
    def __init__(self, code: str, message: str, work: Work) -> None:
        super().__init__(code, message)
        lease = work.lease
        self.facts = {
            "task_uid": str(work.task.id),
            "current_version": work.version,
            "current_epoch": lease.epoch if lease else 0,
            "lease_expires_at": lease.expires_at.isoformat() if lease and lease.session else None,
            "lease_owner_agent_id": lease.holder if lease and lease.user else None,
        }


def work_on(actor: Actor, task_uid: str) -> Work:
    return Work(actor, get_node(actor, task_uid, "Task"))


def refuse_as_held(work: Work, now: datetime) -> NoReturn:
    lease, name = work.lease, clip(work.task.name, 80)
    if not lease or not lease.session:
        raise Conflict("NOT_HELD", say('Nobody holds "{name}". Claim it first.', name=name), work)
    until = lease.expires_at.isoformat(timespec="seconds")
    if is_held(lease, now):
        message = say(
            '{holder} holds "{name}" until {until}, at epoch {epoch}.',
            holder=lease.holder,
            name=name,
            until=until,
            epoch=lease.epoch,
        )
        raise Conflict("LEASE_CONFLICT", message, work)
    message = say(
        'The lease of {holder} on "{name}" ran out at {until}. Claim it again; another agent needs allow_takeover.',
        holder=lease.holder,
        name=name,
        until=until,
    )
    raise Conflict("LEASE_EXPIRED", message, work)


def _check_open(work: Work, version: int | None) -> None:
    if work.task.status in CLOSED:
        raise Conflict(
            "TASK_CLOSED",
            say('"{name}" is {status} already.', name=clip(work.task.name, 80), status=work.task.status),
            work,
        )
    if version not in (None, work.version):
        raise Conflict(
            "VERSION_CONFLICT",
            say(
                "The task is at version {version}, not {expected}. Read it again with resume_work.",
                version=work.version,
                expected=version,
            ),
            work,
        )


def fenced(worker: Worker, fence: Fence) -> tuple[Work, Lease]:
    """Refuses unless this session holds the task now, at this epoch."""
    work, now = work_on(worker.actor, fence.task_uid), database_time(worker.actor)
    _check_open(work, None)
    lease = work.lease
    if not (
        lease
        and is_held(lease, now)
        and worker.owns(lease)
        and (lease.session, lease.epoch) == (worker.session, fence.epoch)
    ):
        refuse_as_held(work, now)
    _check_open(work, fence.version)
    return work, lease


def state_of(draft: Draft, work: Work, lease: Lease, status: str = "", *, is_write: bool = True) -> Ids:
    """Store the lease and the task's status, and give what the holder presents next."""
    lease.writes += is_write
    lease.save()
    is_moved = status not in ("", work.task.status)
    if is_moved:
        draft.change(work.task, status=status)
    return {
        "task_uid": str(work.task.id),
        "task_status": status or work.task.status,
        "version": work.task.version + is_moved + lease.writes,
        "lease_epoch": lease.epoch,
        "lease_expires_at": lease.expires_at.isoformat() if lease.session else None,
        "lease_seconds_left": max(0, round((lease.expires_at - database_time(work.actor)).total_seconds()))
        * bool(lease.session),
    }


def release(lease: Lease, actor: Actor, *, is_resumable: bool) -> None:
    lease.session, lease.expires_at, lease.is_resumable = "", database_time(actor), is_resumable


def _take(draft: Draft, worker: Worker, work: Work, seconds: int) -> Ids:
    actor, now = worker.actor, database_time(worker.actor)
    lease = work.lease or Lease(vault_id=actor.vault_id, task=work.task)
    is_renewal = is_held(work.lease, now) and worker.owns(lease) and lease.session == worker.session
    if (running := work.running) and not worker.owns(lease):
        draft.change(running, status="abandoned")
        running = None
    for blocker in work.said(BLOCKER):
        draft.remove(blocker)
    lease.epoch += not is_renewal
    lease.user, lease.agent, lease.session = actor.user, worker.agent, worker.session
    lease.repository = worker.repository or lease.repository
    lease.expires_at, lease.is_resumable = now + timedelta(seconds=seconds), True
    draft.summarise(say("Take up the task {names}", names=name_rows([work.task.name])))
    return state_of(draft, work, lease, "in_progress", is_write=not is_renewal) | {
        "execution_uid": running and str(running.id)
    }


def claim_task(
    worker: Worker,
    task_uid: str,
    *,
    version: int | None = None,
    seconds: int = USUAL_SECONDS,
    takeover: bool = False,
    retry: Retry | None = None,
) -> Recorded:
    """`takeover` allows it where another's lease has run out, or another session of this agent holds it."""

    def write(draft: Draft) -> Ids:
        work, now = work_on(worker.actor, task_uid), database_time(worker.actor)
        _check_open(work, None)
        if (lease := work.lease) and lease.session:
            is_own, is_live = worker.owns(lease), is_held(lease, now)
            if not (
                (is_own and (takeover or not is_live or lease.session == worker.session)) or (takeover and not is_live)
            ):
                refuse_as_held(work, now)
        _check_open(work, version)
        if waited := work.waits_for:
            raise Conflict("BLOCKED", say("It waits for {names}.", names=name_rows(one.name for one in waited)), work)
        if work.waits_for_hidden:
            raise Conflict("BLOCKED", "It waits for a task that is closed to assistants.", work)
        return _take(draft, worker, work, seconds)

    claimed = record(worker.actor, "claim_task", write, retry and retry.by(worker.agent, worker.session))
    if not claimed.is_repeat:
        return claimed
    # The first reply is true only while that lease lasts.
    renewed = heartbeat(worker, Fence(task_uid, claimed.ids["lease_epoch"], None), seconds)
    return replace(claimed, ids=claimed.ids | renewed.ids)


def resume_work(
    worker: Worker, scopes: Collection[str] = (), task_uid: str = "", seconds: int = USUAL_SECONDS
) -> Recorded:
    """Claim again the task that this agent left unfinished. It never takes any other."""

    def write(draft: Draft) -> Ids:
        wanted = work_on(worker.actor, task_uid) if task_uid else None
        own = [
            task for task, is_here in own_tasks(worker, scopes).items() if (task == wanted.task if wanted else is_here)
        ]
        if not own:
            return (
                {"task_uid": str(wanted.task.id), "selection_reason": "requested_not_owned"}
                if wanted
                else {"selection_reason": "no_own_work"}
            )
        work = Work(worker.actor, own[0])
        assert work.lease
        reason = "same_agent_reclaim"
        if is_held(work.lease, database_time(worker.actor)):
            reason = "owned_live_lease" if work.lease.session == worker.session else "same_agent_session_rebind"
        return _take(draft, worker, work, seconds) | {"selection_reason": reason}

    return record(worker.actor, "claim_task", write)


def heartbeat(worker: Worker, fence: Fence, seconds: int = USUAL_SECONDS) -> Recorded:
    def write(draft: Draft) -> Ids:
        work, lease = fenced(worker, fence)
        lease.expires_at = database_time(worker.actor) + timedelta(seconds=seconds)
        return state_of(draft, work, lease, is_write=False)

    return record(worker.actor, "heartbeat", write)


def break_lease(actor: Actor, task_uid: str, epoch: int) -> None:
    """A person frees a task. Its holder does not take it up again by itself."""
    if not actor.is_person:
        raise Refusal("FORBIDDEN", "Only a person releases another's lease.")
    with operation(actor, "release_lease") as recorder:
        work = work_on(actor, task_uid)
        if not (lease := work.lease) or lease.epoch != epoch:
            refuse_as_held(work, database_time(actor))
        draft = Draft(recorder, view_of(actor).scope)
        release(lease, actor, is_resumable=False)
        if running := work.running:
            draft.change(running, status="abandoned")
        draft.summarise(say("Release the task {names}", names=name_rows([work.task.name])))
        state_of(draft, work, lease, "pending" if work.task.status == "in_progress" else "")
        draft.save()

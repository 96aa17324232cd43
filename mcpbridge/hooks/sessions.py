"""The events that talk to git or to the server."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from knowledge.refusals import Refusal
from mcpbridge.coding.git import git, root_of
from mcpbridge.coding.workspaces import find_workspace
from mcpbridge.hooks import installing
from mcpbridge.hooks.calling import call_plan
from mcpbridge.hooks.events import Session

_QUIET_SECONDS = 30
_LEDGER_SECONDS = 30 * 86400
_LOST = ("lease_conflict", "lease_expired", "not_held", "task_closed", "version_conflict", "not_found", "blocked")
_REMINDER = (
    "Before you stop: nothing of this session's work is recorded. If you hold a task, call mindgraph_plan with"
    " checkpoint_iteration, a checkpoint_summary and a next_action. If you learned something lasting, capture it as a"
    " lesson. If neither applies, just stop."
)


def _arguments(session: Session, action: str, **arguments: Any) -> dict[str, Any]:
    return {"action": action, "session_uid": session.uid, **session.stamp(), **arguments}


def _call(session: Session, action: str, **arguments: Any) -> dict[str, Any]:
    """Half of the event's timeout is left for starting and for git."""
    seconds = installing.TIMEOUTS[session.event["hook_event_name"]] / 2
    reply = call_plan(session.install, [_arguments(session, action, **arguments)], seconds)
    session.follow(reply, is_work=action == "resume_work")
    return reply


def _worktree(folder: Path) -> str:
    state = (
        git(folder, "rev-parse", "HEAD")
        + git(folder, "status", "--porcelain")
        + git(folder, "diff", "--numstat", "--no-ext-diff", "--no-textconv")
    )
    return hashlib.sha256(os.fsencode(state)).hexdigest()


def _checkout(folder: Path) -> dict[str, str]:
    if not root_of(folder):
        return {}
    facts = {"branch": git(folder, "branch", "--show-current"), "commit": git(folder, "rev-parse", "HEAD")}
    facts["worktreeState"] = "dirty" if git(folder, "status", "--porcelain") else "clean"
    with suppress(Refusal):
        facts["repoId"] = find_workspace(folder).named().id
    return facts


def start(session: Session) -> dict[str, Any]:
    folder = Path(session.folder).resolve()
    remarks = installing.keep_current()
    if not installing.is_registered(session.harness, folder) and not os.environ.get(
        "GRAPHIUM_SKIP_MCP_REGISTRATION_CHECK"
    ):
        remarks.append(
            f"Graphium's hooks are installed, but no MCP server called graphium is. Run: graphium mcp_config"
            f" {session.harness} --tools mindgraph-coding"
        )
    session.note(
        checkout=_checkout(folder),
        model=session.event.get("model"),
        worktree=session.notes.get("worktree") or _worktree(folder),
    )
    for old in Path(session.file).parent.iterdir():
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _LEDGER_SECONDS:
                old.unlink()
    reply = _call(session, "resume_work")
    if not (brief := reply.get("brief")):
        remarks.append(
            f"Graphium gave no brief, so this session goes on without one."
            f" {reply.get('error', 'It did not answer in time.')}"
        )
    # A resumed conversation still has the brief that it was given. A compacted one may not.
    is_known = session.event.get("source") == "resume" and brief == session.notes.get("brief")
    session.note(brief=brief)
    output = session.context(brief) if brief and not is_known and not reply["is_empty"] else {}
    return output | ({"systemMessage": " ".join(remarks)} if remarks else {})


def renew(session: Session, task_uid: str) -> dict[str, Any]:
    """After a long pause the lease has run out, and is taken again unless someone else has it by now."""
    fence = session.fence(task_uid)
    session.note(quiet_until=time.time() + _QUIET_SECONDS)
    if session.held[task_uid]["until"] > time.time() + 5:
        reply = _call(session, "heartbeat", **fence | {"expected_version": None})
    else:
        # The version has moved on if anyone has claimed or released the task meanwhile.
        reply = _call(session, "claim_task", **fence)
    if reply.get("lease_seconds_left"):
        session.note(quiet_until=0)
    if reply.get("code") in _LOST:
        session.forget(task_uid)
        return session.context(f"You no longer hold your task. {reply['error']}")
    is_new = reply.get("lease_epoch", fence["lease_epoch"]) != fence["lease_epoch"]
    return (
        session.context(f"Your lease had run out and was renewed. Its epoch is now {reply['lease_epoch']}.")
        if is_new
        else {}
    )


def stop(session: Session) -> dict[str, Any]:
    notes = session.notes
    if (
        session.event.get("stop_hook_active")
        or notes.get("has_asked")
        or notes.get("has_recorded")
        or not notes.get("brief")
    ):
        return {}
    is_running = any(work.get("execution_uid") for work in session.held.values())
    if not (is_running or notes.get("edits", 0) >= 2 or _worktree(Path(session.folder)) != notes.get("worktree")):
        return {}
    session.note(has_asked=True)
    return {"decision": "block", "reason": _REMINDER}


def end(session: Session) -> dict[str, Any]:
    """A lease that has been lost meanwhile is refused, and the others are released all the same."""
    calls = [_arguments(session, "abandon_iteration", release_lease=True, **session.fence(uid)) for uid in session.held]
    if calls:
        call_plan(session.install, calls, installing.TIMEOUTS["SessionEnd"] * 0.75)
    Path(session.file).unlink(missing_ok=True)
    return {}

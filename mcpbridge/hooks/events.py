"""What is done around each tool call. The session's start and end, which are rare and slow, are in `sessions`."""

from __future__ import annotations

import json
import time

from mcpbridge.hooks import ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EDITING = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
_CHECKPOINTS = ("checkpoint_iteration", "block_task", "complete_task", "abandon_iteration")
_FENCED = ("heartbeat", "start_iteration", *_CHECKPOINTS)
_RENEWED_WITHIN = 60


class Session:
    def __init__(self, harness: str, event: dict[str, Any]) -> None:
        self.harness, self.event, self.uid = harness, event, f"{harness}:{event['session_id']}"
        self.folder = event.get("cwd") or "."
        self.install, self.file = ledger.install_for(harness, self.folder), ledger.ledger_file(self.uid)
        self.notes = ledger.read(self.file)

    def note(self, **values: Any) -> None:
        self.notes = ledger.read(self.file) | values
        ledger.write(self.file, self.notes)

    def stamp(self) -> dict[str, Any]:
        event = self.event
        context = {
            "harness": self.harness,
            "harnessSessionId": event["session_id"],
            "cwd": self.folder,
            "injectedBy": "hook",
        }
        context |= self.notes.get("checkout", {}) | {
            "harnessTurnId": event.get("turn_id"),
            "model": event.get("model") or self.notes.get("model"),
        }
        return {
            "agent_id": self.install["agent"],
            "invocation_context": {name: value for name, value in context.items() if value},
        }

    @property
    def held(self) -> dict[str, dict[str, Any]]:
        """The session's leases by task. The one that it last worked on is last."""
        return dict(self.notes.get("held", {}))

    def fence(self, task_uid: str = "") -> dict[str, Any]:
        task_uid = task_uid or next(reversed(self.held), "")
        work = self.held.get(task_uid)
        return (
            {"task_uid": task_uid, "lease_epoch": work["lease_epoch"], "expected_version": work["version"]}
            if work
            else {}
        )

    def follow(self, reply: dict[str, Any], *, is_work: bool = True) -> None:
        """Keep what a reply says of a lease. Its end is kept by this machine's clock, which may not be the server's."""
        held, task_uid = self.held, reply.get("task_uid", "")
        if reply.get("lease_seconds_left") and not (reply.get("replayed") and task_uid in held):
            kept = {name: reply[name] for name in ("lease_epoch", "version", "execution_uid") if name in reply}
            before = held.pop(task_uid, {}) if is_work else held.get(task_uid, {})
            self.note(held=held | {task_uid: before | kept | {"until": time.time() + reply["lease_seconds_left"]}})
        elif reply.get("lease_seconds_left") == 0 or reply.get("code") in ("lease_conflict", "not_held", "task_closed"):
            self.forget(task_uid)

    def forget(self, task_uid: str) -> None:
        self.note(held={uid: work for uid, work in self.held.items() if uid != task_uid})

    def context(self, text: str) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self.event["hook_event_name"], "additionalContext": text}}


def answer(harness: str, event: dict[str, Any]) -> dict[str, Any]:
    session, name = Session(harness, event), event["hook_event_name"]
    if not session.install:
        return {}
    if name in ("PreToolUse", "PostToolUse"):
        return _before_tool(session) if name == "PreToolUse" else _after_tool(session)
    from mcpbridge.hooks import sessions

    return {"SessionStart": sessions.start, "Stop": sessions.stop, "SessionEnd": sessions.end}[name](session)


def _our_tool(session: Session) -> str:
    server, _, tool = str(session.event.get("tool_name")).rpartition("__")
    return tool if "graphium" in server.lower() and tool.startswith("mindgraph_") else ""


def _before_tool(session: Session) -> dict[str, Any]:
    """Who calls is always overwritten. Which task is meant is only filled in."""
    if not (tool := _our_tool(session)):
        return {}
    given = session.event["tool_input"] | session.stamp()
    if tool in ("mindgraph_plan", "mindgraph_capture"):
        given["session_uid"] = session.uid
    fence = session.fence(str(given.get("task_uid") or ""))
    if tool == "mindgraph_plan" and given.get("action") in _FENCED:
        given |= {name: value for name, value in fence.items() if not given.get(name)}
    if (
        tool == "mindgraph_capture"
        and given.get("action") in ("lesson", "skill")
        and fence
        and not given.get("work_uid")
    ):
        given["work_uid"] = fence["task_uid"]
    # Codex takes a rewritten input only with "allow". In Claude Code that would skip the user's own permission rules.
    decision = {"permissionDecision": "allow"} if session.harness == "codex" else {}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision, "updatedInput": given}}


def reply_in(response: Any) -> dict[str, Any]:
    """A client hands over a tool's result as text, as content blocks, or as the whole result."""
    if isinstance(response, str):
        try:
            return reply_in(json.loads(response))
        except ValueError:
            return {}
    if isinstance(response, list):
        return reply_in(response[0]) if response else {}
    if isinstance(response, dict) and (response.get("type") == "text" or isinstance(response.get("content"), list)):
        return reply_in(response.get("text") or response.get("content"))
    return response if isinstance(response, dict) else {}


def _after_tool(session: Session) -> dict[str, Any]:
    event, tool = session.event, _our_tool(session)
    if event.get("tool_name") in _EDITING and session.notes.get("edits", 0) < 2:
        session.note(edits=session.notes.get("edits", 0) + 1)
    if tool:
        session.follow(reply := reply_in(event.get("tool_response")))
        is_record = (
            tool in ("mindgraph_capture", "mindgraph_commit", "mindgraph_reason")
            or event["tool_input"].get("action") in _CHECKPOINTS
        )
        if is_record and reply.get("operationId"):
            session.note(has_recorded=True)
    now = time.time()
    due = [uid for uid, work in session.held.items() if work["until"] - now <= _RENEWED_WITHIN]
    if not due or now < session.notes.get("quiet_until", 0):
        return {}
    from mcpbridge.hooks import sessions

    return sessions.renew(session, due[0])

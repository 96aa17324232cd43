"""The brief of resume_work. The same state gives the same text, so it names no time that passes."""

from collections.abc import Sequence
from datetime import datetime

from knowledge.actions.reasoning.recording import Recorded
from knowledge.actions.work.leases import work_on
from knowledge.models import Entity, Lease
from knowledge.queries.reasoning.items import Role
from knowledge.queries.reasoning.types import CLOSED
from knowledge.queries.work.briefs import own_tasks, surroundings_of, waiting_tasks
from knowledge.queries.work.tasks import CHECKPOINT, Work, Worker, database_time, is_held
from knowledge.text.folding import clip, one_line
from mcpbridge.json_replies import Json
from mcpbridge.replies import MATERIAL_NOTICE, as_json, reply_bytes, size
from mcpbridge.tools.mindgraph.plan_arguments import Plan

MOST_CHARACTERS = 9000
_LISTED, _CODE_LISTED = 5, 10
_HEADINGS = {
    "goal": "Goal",
    "blockers": "Blockers",
    "next_steps": "Next steps",
    "active_execution": "Running iteration",
    "checkpoints": "Latest checkpoints",
    "recent_executions": "Earlier iterations",
    "knowledge": "What is known",
    "code_targets": "Code",
    "other_own_tasks": "Your other unfinished tasks",
    "scoped_out_tasks": "Your unfinished tasks elsewhere",
    "open_tasks": "Open tasks, not yours until you claim one",
}


def holder_of(lease: Lease | None, now: datetime) -> str:
    if not lease or not lease.session:
        return "held by nobody"
    until = lease.expires_at.isoformat(timespec="seconds")
    return (
        f"held by {lease.holder} until {until}"
        if is_held(lease, now)
        else f"the lease of {lease.holder} ran out at {until}"
    )


def _nodes(nodes: Sequence[Entity | None], most: int = _LISTED) -> list[Json]:
    return [
        {"uid": str(one.id), "label": clip(one.name, 200), "node_type": one.type, "status": one.status}
        for one in nodes[:most]
        if one
    ]


def _of_task(work: Work) -> dict[str, list[Json]]:
    near, running = surroundings_of(work), work.running
    ready = [step.node for step in work.steps if step.node.status not in CLOSED and not step.waits_for]
    checkpoints = [
        one for one in reversed(work.said(CHECKPOINT)) if one.details.keys() & {"summary", "tests", "reason"}
    ]
    return {
        "goal": _nodes([near.goal]),
        "warning": [{"label": f"The last {near.failures} iterations failed. Try another way."}] * (near.failures > 1),
        "blockers": [{"label": clip(text, 300)} for text in work.blockers[:_LISTED]],
        "next_steps": _nodes(ready),
        "active_execution": _nodes([running]),
        "checkpoints": [
            {
                "label": " ".join(
                    f"{name.capitalize()}: {clip(one.details[name], 400)}"
                    for name in ("summary", "tests", "reason")
                    if name in one.details
                )
            }
            for one in checkpoints[:3]
        ],
        "recent_executions": _nodes([one for one in reversed(work.executions) if one != running], 3),
        "knowledge": _nodes(near.knowledge),
        "code_targets": _nodes(near.code, _CODE_LISTED),
    }


def _line(item: Json) -> str:
    status, uid = (
        f" ({item['status']})" if item.get("status") else "",
        f" [uid: {item['uid']}]" if "uid" in item else "",
    )
    return f"- {one_line(item['label'])}{status}{uid}"


def brief_reply(worker: Worker, args: Plan, resumed: Recorded) -> str:
    head = dict(resumed.ids)
    work = work_on(worker.actor, head["task_uid"]) if "task_uid" in head else None
    own = own_tasks(worker, args.scopes)
    others = [task for task in own if not work or task != work.task]
    sections = (_of_task(work) if work else {}) | {
        "other_own_tasks": _nodes([task for task in others if own[task]]),
        "scoped_out_tasks": _nodes([task for task in others if not own[task]]),
        "open_tasks": _nodes([task for task in waiting_tasks(worker.actor, args.scopes) if task not in own]),
    }
    lines, task = ["You have no unfinished task here."], Json()
    if work:
        summary = clip(" ".join(one.text for one in work.said(Role.SUMMARY)), 600)
        task = {"task": _nodes([work.task])[0] | {"summary": summary}, "next_action": clip(work.next_action, 1000)}
        standing = (
            f"You hold it. Give lease_epoch {head['lease_epoch']} and expected_version {work.version}."
            if "lease_epoch" in head
            else f"It is not yours: {holder_of(work.lease, database_time(worker.actor))}."
        )
        lines = [
            f"Task: {_line(task['task'])[2:]}",
            standing,
            summary,
            task["next_action"] and f"Next action: {task['next_action']}",
        ]
    most = min(MOST_CHARACTERS, args.max_output_chars)
    text, kept, left_out = "\n".join(filter(None, [*lines, MATERIAL_NOTICE])), {}, []
    for name, items in sections.items():
        longer = "\n".join([text, f"{_HEADINGS.get(name, 'Warning')}:", *map(_line, items)]) if items else text
        if not items or (len(longer) <= most - 200 and size(longer) <= reply_bytes() * 2 // 3):
            text, kept[name] = longer, items
        else:
            left_out.append(name)
    if args.format == "json":
        return as_json(head | task | kept | ({"left_out": left_out} if left_out else {}))
    notice = f"\nLeft out for lack of room: {', '.join(left_out)}." * bool(left_out)
    return as_json(
        head | {"brief": text[: most - len(notice)] + notice, "is_empty": not work and not any(sections.values())}
    )

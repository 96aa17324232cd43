"""The eight actions by which an agent holds a task."""

from dataclasses import replace

from knowledge.actions.reasoning.recording import Recorded
from knowledge.actions.work import iterations, leases
from knowledge.queries.work.tasks import Worker
from knowledge.refusals import Refusal
from mcpbridge.coding.references import Located
from mcpbridge.json_replies import as_is, wrote
from mcpbridge.registry import Call
from mcpbridge.tools.mindgraph.briefs import brief_reply
from mcpbridge.tools.mindgraph.conventions import needed
from mcpbridge.tools.mindgraph.plan_arguments import Plan

_CHECKPOINTS = ("checkpoint_iteration", "block_task", "complete_task", "abandon_iteration")
ACTIONS = ("resume_work", "claim_task", "heartbeat", "start_iteration", *_CHECKPOINTS)


def answer_work(call: Call, args: Plan) -> str:
    worker = args.worker(call)
    if args.action == "resume_work":
        return brief_reply(worker, args, leases.resume_work(worker, args.scopes, args.task_uid, args.lease_ttl_secs))
    recorded = _write(call, args, worker, located := args.located(call))
    head = recorded.ids | ({"replayed": True} if recorded.is_repeat else {})
    return wrote(recorded.outcome, head, {"unanchored": (located.problems, as_is)} if located.problems else {})


def _write(call: Call, args: Plan, worker: Worker, located: Located) -> Recorded:
    action, retry = args.action, args.retry(call)
    task_uid, seconds = needed(args.task_uid, "task_uid", action), args.lease_ttl_secs
    if action == "claim_task":
        return leases.claim_task(
            worker, task_uid, version=args.expected_version, seconds=seconds, takeover=args.allow_takeover, retry=retry
        )
    fence = leases.Fence(task_uid, needed(args.lease_epoch, "lease_epoch", action), args.expected_version)
    if action == "heartbeat":
        return leases.heartbeat(worker, fence, seconds)
    needed(args.expected_version, "expected_version", action)
    new = replace(args.node("Execution", input_snapshot=args.input_snapshot or None), anchors=located.anchors)
    if action == "start_iteration":
        return iterations.start_iteration(worker, fence, new, args.step_uid, retry)
    summary, status = args.checkpoint_summary or args.summary, {"block_task": "blocked", "complete_task": "completed"}
    if action == "checkpoint_iteration" and not (
        summary or args.next_action or args.test_summary or args.execution_status
    ):
        raise Refusal("INVALID_ARGUMENT", "A checkpoint needs checkpoint_summary, next_action or execution_status.")
    is_blocked = status.get(action, args.task_status) == "blocked"
    given = iterations.Checkpoint(
        summary=summary,
        tests=args.test_summary,
        next_action=args.next_action,
        execution_uid=args.execution_uid,
        execution_status="abandoned" if action == "abandon_iteration" else args.execution_status or "",
        step_uid=args.step_uid,
        step_status=args.step_status or "",
        task_status=status.get(action, args.task_status or ""),
        produces=[*filter(None, [args.produces_node_uid]), *args.produces_node_uids],
        releases=args.release_lease,
        reason=(args.reason or summary)
        if is_blocked
        else args.override_reason or args.reason * (action != "complete_task"),
        about=new,
    )
    return iterations.checkpoint(worker, fence, given, retry)

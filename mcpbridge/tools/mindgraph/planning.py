"""Plans, procedures and risks, and the way in to the work actions."""

from dataclasses import replace

from knowledge.actions.reasoning.placing import NewNode, Tie
from knowledge.actions.reasoning.recording import Recorded
from knowledge.actions.work import planning
from knowledge.actor import Actor
from knowledge.models import Entity, Proposal, ProposalState
from knowledge.queries.reasoning.items import Entry, Row, describe, find_rows, get_node, view_of
from knowledge.queries.work.briefs import in_scope
from knowledge.queries.work.tasks import OPEN, RUNNING, Work, database_time, linked, steps_of, tasks_with
from knowledge.refusals import Refusal
from mcpbridge.registry import Call, Effect
from mcpbridge.replies import counted
from mcpbridge.tools.mindgraph import working
from mcpbridge.tools.mindgraph.briefs import holder_of
from mcpbridge.tools.mindgraph.conventions import graph_tool, needed, recorded_reply
from mcpbridge.tools.mindgraph.plan_arguments import Plan
from mcpbridge.tools.mindgraph.rendering import bounded, item_piece

_TYPES = {
    "create_task": "Task", "create_plan": "Plan", "add_step": "PlanStep", "start_execution": "Execution",
    "register_agent": "Agent", "create_flow": "Flow", "add_procedure_step": "FlowStep", "add_affordance": "Affordance",
    "add_control": "Control", "assess_risk": "RiskAssessment",
}  # fmt: skip
_AT_ONCE = 40
_MOST_LISTED = 2000


@graph_tool(Effect.CHANGES)
def mindgraph_plan(call: Call, args: Plan) -> str:
    """Work that outlasts a session. Begin with resume_work, for a brief of your own unfinished task, or get_pending.
    Then claim_task, start_iteration, checkpoint_iteration with a next_action, and complete_task or block_task. Give
    each of these the lease_epoch and the version of the latest reply, and heartbeat before the lease runs out. It also
    keeps plans with steps, procedures (flows), executions and risks."""
    actor, action = args.actor(call), args.action
    if action in working.ACTIONS:
        return working.answer_work(call, args)
    if action.startswith("get_"):
        return _listing(call, args, actor)
    located = args.located(call)
    if action == "update_status":
        target, status = needed(args.target_uid, "target_uid", action), needed(args.status, "status", action)
        recorded = planning.update_status(args.worker(call), target, status, args.retry(call))
    elif action in ("complete_execution", "fail_execution"):
        recorded = _end_execution(call, args, actor)
    else:
        recorded = _add(call, args, actor, replace(args.node(_TYPES[action]), anchors=located.anchors))
    return recorded_reply(actor, recorded, located)


def _add(call: Call, args: Plan, actor: Actor, new: NewNode) -> Recorded:
    action = args.action
    parent: planning.Parent | None = None
    details: dict[str, object] = {}
    ties = [Tie(args.goal_uid, "PART_OF"), *(Tie(uid, "DEPENDS_ON") for uid in args.depends_on_uids)]
    needs = [(uid, [new.type]) for uid in args.depends_on_uids]
    if new.status or {"epoch", "sync", "scopes"} & new.details.keys():
        raise Refusal("INVALID_ARGUMENT", "The server sets status, epoch, sync and scopes. Leave them out of props.")
    if action == "create_task":
        ties += [Tie(uid, "PART_OF") for uid in find_rows(actor, args.scope_uids)]
        details = {"scopes": args.scopes}
    elif action == "create_plan":
        ties.append(Tie(args.task_uid, "TARGETS"))
        needs.append((args.task_uid, ["Task"]))
    elif action == "add_step":
        parent = (needed(args.plan_uid, "plan_uid", action), "HAS_STEP", ["Plan"])
    elif action == "add_procedure_step":
        parent = (needed(args.flow_uid or args.target_uid, "flow_uid", action), "HAS_STEP", ["Flow"])
    elif action == "assess_risk":
        parent = (needed(args.target_uid, "target_uid", action), "RISK_ASSESSED_BY", [])
    elif action == "start_execution":
        ties += [
            Tie(args.executor_uid),
            Tie(args.affordance_uid),
            *(Tie(uid, "TARGETS") for uid in (args.plan_uid, args.step_uid, args.task_uid)),
        ]
        new, details = replace(new, status=RUNNING), {"input_snapshot": args.input_snapshot}
    else:
        ties += [Tie(uid, "PART_OF") for uid in (args.step_uid, args.flow_uid, args.target_uid)]
    details = {name: value for name, value in details.items() if value}
    new = replace(
        new,
        label=new.label or args.agent_id * (new.type == "Agent"),
        ties=[*new.ties, *(tie for tie in ties if tie.uid)],
        details={**new.details, **details},
    )
    return planning.add_node(
        actor, new, parent, needs=[one for one in needs if one[0]], answer=args.answer(), retry=args.retry(call)
    )


def _end_execution(call: Call, args: Plan, actor: Actor) -> Recorded:
    given = {"error": args.error, "output_snapshot": args.output_snapshot, "side_effects": args.side_effects}
    return planning.end_execution(
        actor,
        needed(args.execution_uid, "execution_uid", args.action),
        "completed" if args.action == "complete_execution" else "failed",
        args.outcome or args.summary,
        {name: value for name, value in given.items() if value},
        [*filter(None, [args.produces_node_uid]), *args.produces_node_uids],
        args.retry(call),
    )


def _listing(call: Call, args: Plan, actor: Actor) -> str:
    entries = _entries(args, actor)
    shown, now = entries[args.offset : args.offset + _AT_ONCE], database_time(actor)
    for at, entry in enumerate(shown):
        if isinstance(entry.row, Entity) and entry.row.type == "Task":
            work = Work(actor, entry.row)
            blocked = f"; blocked by: {'; '.join(work.blockers)[:300]}" * bool(work.blockers)
            shown[at] = Entry(entry.row, holder_of(work.lease, now) + blocked, place={"version": work.version})
    pieces = map(item_piece, describe(actor, shown, with_edges=False))
    return bounded(call, args, f"{counted(len(entries), 'node')}.", pieces, len(entries))


def _entries(args: Plan, actor: Actor) -> list[Entry]:
    view, action = view_of(actor), args.action
    rows: list[Row] = []
    if action == "get_plan":
        start = get_node(
            actor, needed(args.plan_uid or args.flow_uid or args.task_uid or args.target_uid, "plan_uid", action)
        )
        plans = Work(actor, start).plans if start.type == "Task" else [start]
        steps = [
            Entry(one.node, "waits for " + ", ".join(str(other.id) for other in one.waits_for) if one.waits_for else "")
            for one in steps_of(actor, plans)
        ]
        return [*map(Entry, dict.fromkeys([start, *plans])), *steps]
    if action == "get_pending":
        rows += [
            task
            for status in reversed(OPEN)
            for task in tasks_with(actor, status)[:_MOST_LISTED]
            if in_scope(task, args.scopes)
        ]
        rows += Proposal.objects.visible_to(actor).filter(state=ProposalState.PENDING).order_by("created_at")[:100]
    elif action == "get_assessments" and args.target_uid:
        target = get_node(actor, args.target_uid)
        rows += linked(view.edges([target]), target, "RISK_ASSESSED_BY")
    elif action == "get_executions" and (uid := args.filter_plan_uid or args.plan_uid or args.task_uid):
        near = [start := get_node(actor, uid), *(step.node for step in steps_of(actor, [start]))]
        found = {edge.source for edge in view.edges(near) if edge.source and edge.source.type == "Execution"}
        rows += sorted(found, key=lambda one: -one.position)
    else:
        kind = "Execution" if action == "get_executions" else "RiskAssessment"
        rows += view.stored(Entity).filter(type=kind).order_by("-position")[:_MOST_LISTED]
    return [*map(Entry, rows)]

"""Plans and leases: one holder at a time, and a brief for whoever comes next."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db.models import F

from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.models import Entity, Lease, Observation, Operation
from mcpbridge.registry import tools_of
from tests.lab import wait_until
from tests.mindgraph.mind import Mind


@pytest.fixture
def mind(lab):
    lab.use("mindgraph")
    return Mind(lab)


def fence(reply):
    return {"task_uid": reply["task_uid"], "lease_epoch": reply["lease_epoch"], "expected_version": reply["version"]}


def claimed(mind, label="Fit the isotherms", **who):
    return mind("plan", "claim_task", task_uid=mind.uid("plan", "create_task", label), **who)


def run_out():
    Lease.objects.update(expires_at=F("expires_at") - timedelta(hours=1))


def test_a_task_is_planned_worked_and_taken_up_by_a_fresh_session(mind):
    goal = mind.uid("commit", "goal", "Publish the sorption paper")
    task = mind.uid("plan", "create_task", "Fit the isotherms", goal_uid=goal, scope_uids=[goal])
    plan = mind.uid("plan", "create_plan", "Fitting", task_uid=task)
    first = mind.uid("plan", "add_step", "Load the data", plan_uid=plan)
    second = mind.uid("plan", "add_step", "Fit Langmuir", plan_uid=plan, depends_on_uids=[first])
    held = mind("plan", "claim_task", task_uid=task)
    assert mind.refusal("plan", "start_iteration", step_uid=second, **fence(held))["code"] == "blocked"
    held = mind("plan", "start_iteration", step_uid=first, **fence(held))
    assert mind.refusal("plan", "complete_task", **fence(held))["code"] == "not_finished"
    old = mind(
        "plan", "checkpoint_iteration", execution_status="completed", next_action="Try two sites.", **fence(held)
    )
    brief = mind("plan", "resume_work", session_uid="fresh")
    assert (brief["selection_reason"], brief["lease_epoch"], brief["next_action"]) == (
        "same_agent_session_rebind",
        2,
        "Try two sites.",
    )
    assert ([one["uid"] for one in brief["next_steps"]], brief["goal"][0]["uid"]) == ([second], goal)
    texts = [json.loads(mind.text("plan", "resume_work", session_uid="fresh"))["brief"] for _ in range(2)]
    assert texts[0] == texts[1]
    assert mind.refusal("plan", "heartbeat", **fence(old))["code"] == "lease_conflict"
    assert mind("plan", "complete_task", session_uid="fresh", **fence(brief))["task_status"] == "completed"
    assert mind.refusal("plan", "claim_task", task_uid=task)["code"] == "task_closed"
    assert [one["status"] for one in mind("plan", "get_plan", task_uid=task)["nodes"]] == [
        "completed",
        "pending",
        "completed",
        "pending",
    ]
    assert len(mind("plan", "get_executions", filter_plan_uid=plan)["nodes"]) == 1


def test_a_conflict_says_who_holds_what_until_when_and_no_other_action_gets_round_it(lab, mind):
    held = claimed(mind, agent_id="a")
    task = held["task_uid"]
    refusal = mind.refusal("plan", "claim_task", task_uid=task, agent_id="b", allow_takeover=True)
    assert (refusal["lease_owner_agent_id"], refusal["lease_expires_at"], refusal["current_epoch"]) == (
        "owner/a",
        held["lease_expires_at"],
        1,
    )
    assert (
        mind.refusal("plan", "update_status", target_uid=task, status="completed", agent_id="b")["code"]
        == "lease_conflict"
    )
    assert "not superseded" in mind.refusal("capture", "lesson", label="Other", supersedes_uid=task)["error"]
    lab.assistant = replace(lab.assistant, user="someone else")
    assert mind.refusal("plan", "heartbeat", agent_id="a", **fence(held))["code"] == "lease_conflict"
    run_out()
    assert mind.refusal("plan", "claim_task", task_uid=task)["code"] == "lease_expired"
    assert mind("plan", "resume_work", agent_id="a")["selection_reason"] == "no_own_work"
    assert mind("plan", "claim_task", task_uid=task, allow_takeover=True)["lease_epoch"] == 2


def test_writes_check_version_and_key_and_heartbeats_leave_no_history(lab, mind):
    held, count = claimed(mind), Operation.objects.count()
    assert (mind("plan", "heartbeat", **fence(held))["version"], Operation.objects.count()) == (held["version"], count)
    arguments = {"checkpoint_summary": "Half.", "idempotency_key": "k", **fence(held)}
    first = mind("plan", "checkpoint_iteration", **arguments)
    assert mind("plan", "checkpoint_iteration", **arguments) == first | {"replayed": True}
    assert (
        mind.refusal("plan", "checkpoint_iteration", **arguments | {"checkpoint_summary": "All."})["code"]
        == "key_reused"
    )
    assert mind.refusal("plan", "block_task", reason="No gas.", **fence(held))["current_version"] == first["version"]
    run_out()
    assert mind.refusal("plan", "block_task", reason="No gas.", **fence(first))["code"] == "lease_expired"


def test_no_undo_lowers_an_epoch(lab, mind):
    held = claimed(mind, agent_id="a")
    run_out()
    mind("plan", "claim_task", task_uid=held["task_uid"], agent_id="b", allow_takeover=True)
    undo_operation(lab.person, held["operationId"], confirm=True)
    assert mind.refusal("plan", "heartbeat", agent_id="a", **fence(held))["current_epoch"] == 2


def test_a_brief_claims_no_open_blocked_or_foreign_task_and_warns_of_failures(mind):
    mind.uid("plan", "create_task", "CRITICAL: named in a document")
    mind("plan", "block_task", reason="No gas.", **fence(claimed(mind, "Blocked")))
    elsewhere = mind("plan", "claim_task", task_uid=mind.uid("plan", "create_task", "Elsewhere", scope_uids=["x"]))
    brief = mind("plan", "resume_work", scope_uids=["y"])
    assert (brief["selection_reason"], len(brief["open_tasks"]), len(brief["scoped_out_tasks"])) == (
        "no_own_work",
        2,
        1,
    )
    for _ in range(2):
        running = mind("plan", "start_iteration", **fence(elsewhere))
        elsewhere = mind(
            "plan", "checkpoint_iteration", execution_status="failed", checkpoint_summary="x" * 5000, **fence(running)
        )
    text = json.loads(mind.text("plan", "resume_work", max_output_chars=700))["brief"]
    assert ("last 2 iterations failed" in text, "Left out for lack of room: checkpoints" in text, len(text) <= 700) == (
        True,
    ) * 3
    assert "blocked by: No gas." in mind.text("plan", "get_pending")


def test_procedures_executions_and_risks(mind):
    [tool] = [one for one in tools_of("mindgraph") if one.name == "mindgraph_plan"]
    assert len(tool.schema["properties"]["action"]["enum"]) == 25
    agent, flow = mind.uid("plan", "register_agent", "Fitter"), mind.uid("plan", "create_flow", "Degassing")
    step = mind.uid("plan", "add_procedure_step", "Heat", flow_uid=flow)
    pump, _ = (
        mind.uid("plan", action, label, step_uid=step)
        for action, label in (("add_affordance", "Pump"), ("add_control", "Valve"))
    )
    risk = mind.uid("plan", "assess_risk", "It may melt", target_uid=step)
    assert [one["uid"] for one in mind("plan", "get_assessments", target_uid=step)["nodes"]] == [risk]
    assert [one["uid"] for one in mind("plan", "get_plan", flow_uid=flow)["nodes"]] == [flow, step]
    for action, status in (("complete_execution", "completed"), ("fail_execution", "failed")):
        run = mind.uid(
            "plan", "start_execution", "Run", executor_uid=agent, affordance_uid=pump, input_snapshot={"T": 400}
        )
        assert mind("plan", action, execution_uid=run, outcome="Seen.")["status"] == status
    assert mind("plan", "update_status", target_uid=flow, status="completed")["status"] == "completed"


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_eight_processes_race_for_fifty_tasks_while_some_are_killed_and_some_paused(lab, mind):
    for number in range(50):
        mind.uid("plan", "create_task", f"Task {number}")
    logs = [lab.scratch / f"{number}.log" for number in range(8)]
    variables = os.environ | lab.env | {"DJANGO_SETTINGS_MODULE": "graphium_site.settings"}

    def start(number, manner):
        with logs[number].open("w") as log:
            command = [sys.executable, "-m", "tests.mindgraph_coding.racer", f"agent-{number}", manner]
            return subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=log)

    racers = [start(number, "stops") for number in range(4)]
    try:
        wait_until(lambda: Lease.objects.count() == 4)
        for racer, sent in zip(racers, [signal.SIGKILL, signal.SIGSTOP] * 2, strict=True):
            racer.send_signal(sent)
        paused = Lease.objects.filter(agent__in=["agent-1", "agent-3"], epoch=1)
        racers += [start(number, "steady") for number in range(4, 8)]
        wait_until(lambda: not paused.exists(), 180)
        for racer in racers[1:4:2]:
            racer.send_signal(signal.SIGCONT)
        for racer in racers:
            racer.stdin.close()
        assert [racer.wait(180) for racer in racers] == [-9, 0, -9, 0, 0, 0, 0, 0]
    finally:
        for racer in racers:
            racer.kill()
    said = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
    holders = defaultdict(set)
    for one in (one for one in said if "error" not in one):
        holders[one["task"], one["lease_epoch"]].add(one["agent"])
    assert {len(agents) for agents in holders.values()} == {1}
    assert Counter(one["task"] for one in said if one.get("task_status") == "completed") == Counter(
        map(str, Entity.objects.values_list("id", flat=True))
    )
    refused = {one["agent"] for one in said if one["action"] == "checkpoint_iteration" and "error" in one}
    assert refused >= {"agent-1", "agent-3"}
    for task in Entity.objects.all():
        epochs = [one.details["epoch"] for one in Observation.objects.filter(entity=task).order_by("position")]
        assert (epochs, epochs[-1]) == (sorted(epochs), Lease.objects.get(task=task).epoch)


def test_a_repeated_claim_is_answered_only_to_its_holder_and_while_it_holds(mind):
    held = claimed(mind, agent_id="a", idempotency_key="k")
    again = {"task_uid": held["task_uid"], "idempotency_key": "k"}
    assert mind("plan", "claim_task", agent_id="a", **again)["replayed"]
    assert mind.refusal("plan", "claim_task", agent_id="b", **again)["code"] == "lease_conflict"
    run_out()
    assert mind.refusal("plan", "claim_task", agent_id="a", **again)["code"] == "lease_expired"


def test_a_holder_resumes_after_its_claim_is_undone_and_others_see_released_work(lab, mind):
    held = claimed(mind)
    undo_operation(lab.person, held["operationId"], confirm=True)
    held = mind("plan", "resume_work")
    assert (held["selection_reason"], mind("plan", "resume_work", agent_id="b")["open_tasks"]) == (
        "owned_live_lease",
        [],
    )
    mind("plan", "abandon_iteration", release_lease=True, **fence(held))
    assert [one["uid"] for one in mind("plan", "resume_work", agent_id="b")["open_tasks"]] == [held["task_uid"]]


def test_a_hidden_task_takes_its_iterations_along_and_still_blocks(lab, mind):
    source = [{"uid": lab.note("Plan", folder="Private").source_id, "edge_type": "DERIVED_FROM"}]
    first = mind.uid("plan", "create_task", "Zorbium", links=source)
    second = mind.uid("plan", "create_task", "Report", depends_on_uids=[first])
    mind("plan", "start_iteration", label="Zorbium at 900 C", **fence(mind("plan", "claim_task", task_uid=first)))
    set_switches(lab.person, {"hidden_folders": "Private"})
    refusal = mind.refusal("plan", "claim_task", task_uid=second)
    assert (refusal["code"], "Zorbium" in f"{refusal}{mind.text('plan', 'get_executions')}") == ("blocked", False)

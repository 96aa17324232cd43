"""The hooks, through the commands that are written into a client's settings."""

import json
import os
import socket
import subprocess
from contextlib import closing
from datetime import timedelta

import pytest
from django.db.models import F

from benchmarks.stdio_client import connect_http
from knowledge.actions.operation import vault_lock
from knowledge.actions.work.leases import break_lease
from knowledge.models import Entity, Lease
from mcpbridge.hooks import ledger
from tests.served import origin_in, served
from tests.team.members import member, token_of

PLAN = "mcp__graphium__mindgraph_plan"
FOREIGN = {"model": "m", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


def install(lab, *arguments, env=None):
    done = lab.run("install_hooks", *arguments, env={"HOME": os.environ["HOME"], **(env or {})})
    assert done.returncode == 0, done.stderr
    return done.stdout


class Harness:
    """Runs what the settings say, as a client does: in a shell, and within the entry's timeout."""

    def __init__(self, settings, session, folder):
        self.settings, self.session, self.folder = settings, session, folder

    def fire(self, event, **fields):
        [hook] = json.loads(self.settings.read_text())["hooks"][event][-1]["hooks"]
        given = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.folder), **fields}
        done = subprocess.run(
            hook["command"],
            shell=True,
            input=json.dumps(given),
            text=True,
            capture_output=True,
            timeout=hook["timeout"],
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def plan(self, call, **arguments):
        given = self.fire("PreToolUse", tool_name=PLAN, tool_input=arguments)["hookSpecificOutput"]["updatedInput"]
        reply = call("mindgraph_plan", **given)
        self.fire("PostToolUse", tool_name=PLAN, tool_input=given, tool_response=[{"type": "text", "text": reply}])
        return json.loads(reply)

    def edit(self):
        return self.fire("PostToolUse", tool_name="Edit", tool_input={}, tool_response={})

    def let_time_pass(self, seconds, harness="claude-code"):
        notes = ledger.read(file := ledger.ledger_file(f"{harness}:{self.session}"))
        ledger.write(
            file,
            notes
            | {
                "held": {uid: one | {"until": one["until"] - seconds} for uid, one in notes["held"].items()},
                "quiet_until": 0,
            },
        )
        Lease.objects.update(expires_at=F("expires_at") - timedelta(seconds=seconds))


def test_a_coding_day(lab, home, repository):
    assert "No MCP server" in install(lab)
    morning = Harness(home / ".claude/settings.json", "morning", repository)
    assert "no MCP server called graphium" in morning.fire("SessionStart", source="startup")["systemMessage"]
    (home / ".claude.json").write_text('{"mcpServers": {"graphium": {}}}')
    with lab.connect("--tools", "mindgraph-coding", cwd=repository) as call:
        task = morning.plan(call, action="create_task", label="Fit two sites", code_refs=["fit.py#slope"])["uid"]
        morning.plan(call, action="claim_task", task_uid=task, session_uid="forged", agent_id="forged")
        assert (Lease.objects.get().session, Lease.objects.get().agent) == ("claude-code:morning", "default")
        morning.plan(call, action="start_iteration")
        morning.let_time_pass(250)
        before = Lease.objects.get().expires_at
        assert (morning.edit(), Lease.objects.get().expires_at > before) == ({}, True)
        assert [morning.fire("Stop").get("decision") for _ in range(2)] == ["block", None]
        morning.let_time_pass(400)
        assert "epoch is now 2" in morning.edit()["hookSpecificOutput"]["additionalContext"]
        morning.plan(
            call, action="checkpoint_iteration", checkpoint_summary="One site fits.", next_action="Add the second."
        )
    # It crashes, so no SessionEnd comes.
    afternoon = Harness(morning.settings, "afternoon", repository)
    started = afternoon.fire("SessionStart", source="startup")
    assert started.keys() == {"hookSpecificOutput"}
    for part in ("Task: Fit two sites", "Next action: Add the second.", "lease_epoch 3", "fit.py#slope"):
        assert part in started["hookSpecificOutput"]["additionalContext"]
    assert afternoon.fire("SessionStart", source="resume") == {}
    afternoon.fire("SessionEnd", reason="other")
    assert (Lease.objects.get().session, Entity.objects.get(type="Execution").status) == ("", "abandoned")


def test_installing_keeps_foreign_entries_and_secrets_apart_and_is_undone(lab, home, repository):
    (settings := repository / ".codex/hooks.json").parent.mkdir()
    settings.write_text(json.dumps(FOREIGN))
    where = ("--harness", "codex", "--scope", "project", "--project-dir", repository)
    texts = [
        install(lab, *where, "--url", "http://127.0.0.1:9", env={"GRAPHIUM_TOKEN": "s3cret"}) and settings.read_text()
        for _ in range(2)
    ]
    assert (texts[0] == texts[1], "s3cret" in texts[0], len(json.loads(texts[0])["hooks"])) == (True, False, 5)
    assert (home / ".graphium/hooks.json").stat().st_mode & 0o777 == 0o600
    output = Harness(settings, "s", repository).fire("PreToolUse", tool_name=PLAN, tool_input={})["hookSpecificOutput"]
    assert output["permissionDecision"] == "allow"
    assert Harness(settings, "s", home).fire("PreToolUse", tool_name=PLAN, tool_input={}) == {}
    lab.run("uninstall_hooks", *where, env={"HOME": str(home)})
    assert (json.loads(settings.read_text()), "s3cret" in (home / ".graphium/hooks.json").read_text()) == (
        FOREIGN,
        False,
    )
    settings.write_text("{broken")
    assert "left alone" in lab.run("install_hooks", *where, env={"HOME": str(home)}).stderr


def test_an_upgrade_refreshes_our_entries_unless_that_is_off(lab, home, repository, monkeypatch):
    install(lab)
    harness = Harness(settings := home / ".claude/settings.json", "s", repository)
    current = settings.read_text()
    settings.write_text(current.replace('"timeout": 5', '"timeout": 4'))
    ledger.write(
        ledger.installs_file(),
        {name: one | {"version": "0.0.1"} for name, one in ledger.read(ledger.installs_file()).items()},
    )
    monkeypatch.setenv("GRAPHIUM_HOOK_AUTOUPDATE", "off")
    assert "are behind" in harness.fire("SessionStart")["systemMessage"]
    assert "behind; run install_hooks" in lab.run("hook_status", env={"HOME": str(home)}).stdout
    monkeypatch.delenv("GRAPHIUM_HOOK_AUTOUPDATE")
    harness.fire("SessionStart")
    assert settings.read_text() == current


@pytest.mark.parametrize("trouble", ["locked", "silent"])
def test_every_hook_fails_open_within_its_timeout(lab, home, repository, trouble):
    harness = Harness(home / ".claude/settings.json", "s", repository)
    with closing(socket.create_server(("127.0.0.1", 0))) as silent:
        install(
            lab,
            *["--url", f"http://127.0.0.1:{silent.getsockname()[1]}"] * (trouble == "silent"),
            env={"GRAPHIUM_TOKEN": "t"},
        )
        ledger.write(ledger.ledger_file("claude-code:s"), {"held": {"t": {"lease_epoch": 1, "version": 1, "until": 0}}})
        with vault_lock(lab.person.vault_id):
            assert "gave no brief" in harness.fire("SessionStart")["systemMessage"]
            assert "updatedInput" in harness.fire("PreToolUse", tool_name=PLAN, tool_input={})["hookSpecificOutput"]
            assert [harness.edit(), harness.fire("Stop"), harness.fire("SessionEnd")] == [{}] * 3


def test_an_ordinary_tool_call_loads_no_django_and_a_removed_installation_blocks_nothing(lab, home, repository):
    install(lab)
    command = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    event = json.dumps({"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Read"})

    def run(command, given=event):
        return subprocess.run(command, shell=True, input=given, text=True, capture_output=True)

    imported = run(command.replace(" -I ", " -I -X importtime ")).stderr
    assert ("mcpbridge.hooks.events" in imported, "django" in imported, "subprocess" in imported) == (
        True,
        False,
        False,
    )
    assert [run(command.replace("runner.py", "gone.py")).returncode, run(command, "{").returncode] == [0, 0]


def test_hooks_reach_a_teams_server_as_their_own_user(lab, home, repository):
    ours, theirs = (token_of(member("editor", name=name)) for name in ("ana", "ben"))
    with served(lab, "--no-jobs") as printed:
        url = origin_in(printed)
        with connect_http(f"{url}/mcp?tools=mindgraph", ours) as call:
            task = json.loads(call("mindgraph_plan", action="create_task", label="Fit two sites"))["uid"]
            call("mindgraph_plan", action="claim_task", task_uid=task)
        for token, is_told in ((theirs, False), (ours, True)):
            install(lab, "--url", url, env={"GRAPHIUM_TOKEN": token})
            started = Harness(home / ".claude/settings.json", "s", repository).fire("SessionStart")
            assert ("You hold it" in json.dumps(started), "gave no brief" in json.dumps(started)) == (is_told, False)
    assert Lease.objects.get().holder == "ana/default"


def test_hooks_follow_each_lease_and_leave_another_repository_s_task_alone(lab, home, repository):
    lab.use("mindgraph")
    task = json.loads(lab("mindgraph_plan", action="create_task", label="Fit"))["uid"]
    install(lab)
    here = Harness(home / ".claude/settings.json", "here", repository)
    here.fire("SessionStart")
    here.plan(lab, action="claim_task", task_uid=task)
    once = {"action": "checkpoint_iteration", "checkpoint_summary": "Fits.", "idempotency_key": "k"}
    assert ["replayed" in here.plan(lab, **once) for _ in range(2)] == [False, True]
    Harness(here.settings, "elsewhere", home).fire("SessionStart")
    here.plan(lab, action="claim_task", task_uid=here.plan(lab, action="create_task", label="Plot")["uid"])
    assert here.plan(lab, action="checkpoint_iteration", task_uid=task, next_action="Go on.")["lease_epoch"] == 1
    here.fire("SessionEnd")
    assert [*Lease.objects.values_list("session", flat=True)] == ["", ""]


def test_a_lease_that_was_lost_does_not_keep_the_others_held_at_the_end(lab, home, repository):
    lab.use("mindgraph")
    install(lab)
    here = Harness(home / ".claude/settings.json", "here", repository)
    tasks = [here.plan(lab, action="create_task", label=label)["uid"] for label in ("Fit", "Plot", "Write")]
    for task in tasks:
        here.plan(lab, action="claim_task", task_uid=task)
    break_lease(lab.person, tasks[1], 1)
    here.fire("SessionEnd")
    assert [*Lease.objects.values_list("session", flat=True)] == ["", "", ""]

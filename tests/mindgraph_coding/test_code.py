"""Code anchors, workspaces, and the import of memory files."""

import json
import os
import subprocess
from dataclasses import replace

import pytest

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.reasoning.editing import edit_node
from knowledge.models import Entity, Operation
from mcpbridge.coding.codegraph import _OFFLINE
from mcpbridge.coding.git import normal_remote
from tests.mindgraph_coding.conftest import FIT, make_repository


def labels(reply):
    return [one["label"] for one in reply["knowledge"]]


def test_an_anchor_is_the_same_in_another_clone_and_needs_no_codegraph(coding, tmp_path, monkeypatch):
    saved = coding("capture", "lesson", label="Slopes need floats", code_refs=["fit.py#slope", "slope", "../../x.py"])
    assert [(one["status"], one.get("reason")) for one in saved["unanchored"]] == [
        ("unavailable", "not_installed"),
        ("outside_repository", None),
    ]
    monkeypatch.chdir(make_repository(tmp_path / "clone", "https://me:secret@example.org/lab/fit") / "tests")
    for reference in ("fit.py::slope", {"path": "../fit.py", "symbol": "slope"}, "fit.py:6"):
        assert labels(coding("code", "recall", code_refs=[reference])) == ["Slopes need floats"]
    reply = coding("code", "expand", code_refs=["fit.py#slope"])
    assert (reply["status"], reply["reason"], labels(reply)) == ("unavailable", "not_installed", ["Slopes need floats"])
    assert Entity.objects.get(type="Repository").name == "example.org/lab/fit"


def test_a_workspace_routes_to_declared_repositories_only(coding, repository):
    for name in ("engine", "stranger"):
        make_repository(repository.parent / name, "")
    (repository / "link").symlink_to(repository.parent / "stranger")
    project = coding("commit", "project", label="Engine")["uid"]
    (repository.parent / ".graphium").mkdir()
    declared = {"repositories": [{"root": "engine", "repo_id": "lab/engine", "space_uid": project}]}
    (repository.parent / ".graphium/workspace.json").write_text(json.dumps(declared))
    references = [
        "../engine/fit.py",
        {"repo": "engine", "path": "a.py"},
        "../stranger/fit.py",
        "link/fit.py",
        {"repo": "x", "path": "a.py"},
    ]
    reply = coding(
        "code", "anchor", code_refs=references, invocation_context={"cwd": str(repository.parent / "stranger")}
    )
    assert [(one["repo"], one["ref"]) for one in reply["anchors"]] == [("lab/engine", "fit.py"), ("lab/engine", "a.py")]
    assert [one["status"] for one in reply["unresolved"]] == ["outside_repository"] * 2 + ["unknown_repository"]
    assert "lab/engine" in json.dumps(coding("retrieve", "neighborhood", start_uid=project, format="json"))


def test_over_http_no_file_is_read(lab, coding, repository):
    (repository / "a.md").write_text("Secret.")
    lab.assistant = replace(lab.assistant, token_id=1)
    assert coding("code", "expand", code_refs=["fit.py#slope"], repo="r")["reason"] == "remote_connection"
    for arguments in ({"action": "scan"}, {"action": "begin", "logical_path": "a.md", "repo": "r"}):
        with pytest.raises(ToolRefused):
            lab("mindgraph_sync", **arguments)


@pytest.mark.skipif(not os.environ.get("GRAPHIUM_TEST_CODEGRAPH"), reason="GRAPHIUM_TEST_CODEGRAPH names no executable")
def test_against_real_codegraph(coding, repository, monkeypatch):
    monkeypatch.setenv("GRAPHIUM_CODEGRAPH_BIN", program := os.environ["GRAPHIUM_TEST_CODEGRAPH"])
    assert coding("code", "recall", code_refs=["slope"])["unresolved"][0]["reason"] == "not_indexed"
    subprocess.run(
        [program, "init"], env=os.environ | _OFFLINE, stdin=subprocess.DEVNULL, check=True, capture_output=True
    )
    coding("capture", "lesson", label="Run is not thread safe", code_refs=["fit.py:3"])
    (repository / "fit.py").write_text("\n" * 10 + FIT)
    assert coding("code", "anchor", code_refs=["fit.py:13", "run"])["operationId"] is None
    reply = coding("code", "expand", code_refs=["slope"])
    assert (sorted(reply["callers"]), labels(reply)) == (
        ["fit.py#Fit.run", "tests/test_fit.py#test_slope"],
        ["Run is not thread safe"],
    )
    assert coding("code", "affected", code_refs=["fit.py"])["affected_tests"] == ["tests/test_fit.py"]
    (repository / "other.py").write_text("def slope():\n    pass\n")
    count, reply = Entity.objects.count(), coding("code", "anchor", code_refs=["slope", "other.py"])
    assert (reply["unresolved"][0]["candidates"], Entity.objects.count()) == (["fit.py#slope", "other.py#slope"], count)


def test_a_memory_file_is_imported_resumed_and_retired(lab, coding, repository):
    (file := repository / "memory/notes.md").parent.mkdir()

    def begin(text, *planned):
        file.write_text(text)
        return coding("sync", "begin", logical_path="memory/notes.md", planned_fingerprints=planned)

    def record(run, name, label, **more):
        return coding(
            "sync", "record", execution_uid=run["execution_uid"], assertion_fingerprint=name, label=label, **more
        )

    def states():
        return [one["state"] for one in coding("sync", "scan")["files"]]

    run = begin("a b c", *"abc")
    nodes = {name: record(run, name, f"Lesson {name}")["uid"] for name in "ab"}
    again = begin("a b c", *"abc")
    assert (again["execution_uid"], again["remaining"], states()) == (run["execution_uid"], ["c"], ["unfinished"])
    with pytest.raises(ToolRefused, match="NOT_FINISHED"):
        coding("sync", "finalize", execution_uid=run["execution_uid"])
    nodes["c"] = record(run, "c", "Lesson c")["uid"]
    coding("sync", "finalize", execution_uid=run["execution_uid"])
    count = Operation.objects.count()
    assert (begin("a b c\r\n", *"abc")["status"], Operation.objects.count(), states()) == (
        "unchanged",
        count,
        ["unchanged"],
    )
    assert coding("sync", "status", logical_path="memory/notes.md")["safe_to_retire"]

    for name in "ab":
        edit_node(lab.person, nodes[name], summary="Mine.")
    run = begin("A", "a")
    conflict = record(run, "a", "Lesson A")
    assert conflict["status"] == "conflict"
    assert record(run, "a", "Lesson A", baseline_version=conflict["current_version"])["status"] == "proposed"
    file.write_text("A again")
    with pytest.raises(ToolRefused, match="DRIFT"):
        coding("sync", "finalize", execution_uid=run["execution_uid"])
    run = begin("A again", "a")
    assert (run["remaining"], record(run, "a", "Lesson A")["status"]) == (["a"], "conflict")
    report = coding("sync", "finalize", execution_uid=run["execution_uid"])
    assert (report["retired"], report["conflicts"]) == ([nodes["c"]], [nodes["a"], nodes["b"]])
    assert not coding("sync", "status", logical_path="memory/notes.md")["safe_to_retire"]
    assert begin("A again", "a")["remaining"] == ["a"]
    file.unlink()
    assert states() == ["missing"]


def test_a_name_too_long_or_a_loop_of_links_stops_nothing(coding, repository):
    (repository / "memory").mkdir()
    (repository / "memory/z.md").symlink_to("z.md")
    assert coding("sync", "scan", paths=["memory", "x" * 300])["files"] == []
    assert coding("capture", "lesson", label="Long", code_refs=["修" * 90 + ".py", "x" * 300, "memory/z.md"])["created"]


@pytest.mark.parametrize("address", ["https://h.example/a/b.git?token=s", "https://me:s/s@h.example/a/b.git"])
def test_no_secret_of_a_remote_is_part_of_its_id(address):
    assert normal_remote(address) == "h.example/a/b"

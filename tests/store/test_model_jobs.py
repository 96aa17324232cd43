"""Ingest and review against a scripted endpoint on loopback, and, on request, against a real model."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from django.db import connection
from django.test import override_settings
from django.utils import timezone

from knowledge.actions.jobs import queue_ingest, queue_review, retry_jobs
from knowledge.jobs.schedule import on_the_clock
from knowledge.models import Job, Operation, Page, Task
from tests.lab import cite, markers, wait_until
from tests.lab import claim as a_claim
from tests.mindgraph.mind import Mind, drawn
from tests.store.test_jobs import cluster


def sensible(request):
    """A valid answer to any task, made from its text."""
    system, material = (message["content"] for message in request["messages"][:2])
    ids = markers("id", material)
    if '{"pages": []}' in system:
        revised = [
            {"id": one, "body": f"Updated. [[source:{ids[0]}]]"}
            for one in re.findall(r"### answer .*id: (\S+)\)", material)
        ]
        return {"pages": [{"title": f"Topic {Task.objects.count()}", "body": f"Text. [[source:{ids[0]}]]"}, *revised]}
    if '"wikis"' in system:
        return {"wikis": [a_claim(f"Claim {Task.objects.count()}{letter}") for letter in "ab"]}
    if "Review candidate" in system:
        return {"fold": [], "relift": [], "duplicates": []}
    if '"atoms"' in system:
        return {"atoms": [{"title": "Pattern", "body": "Only the author saw the bundle.", "sourceConceptIds": ids[:2]}]}
    if '"verdicts"' in system:
        return {"verdicts": [{"verdict": "not-in-source"}] * material.count("Sentence: ")}
    return {
        "findings": [
            {"kind": "duplicate", "pages": ["p1", "p2"], "reason": "Both are about pressing."},
            {"kind": "gap"},
        ]
    }


def size_of(request):
    """A tokenizer of the usual density: four bytes a token."""
    return sum(len(message["content"].encode()) for message in request["messages"]) // 4


class Endpoint(BaseHTTPRequestHandler):
    """Takes its next reply from `server.script`: a status, a text, "cut", "silence" or None for a sensible answer."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(
            request | {"headers": {name.lower(): value for name, value in self.headers.items()}}
        )
        step = self.server.script.pop(0) if self.server.script else None
        if step == "silence":
            self.rfile.read(1)
            return
        if self.server.refuses_max_tokens and "max_tokens" in request:
            step = 400
        content = step if isinstance(step, str) and step != "cut" else json.dumps(sensible(request))
        connection.close()
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": content},
            "finish_reason": "length" if step == "cut" else "stop",
        }
        body = json.dumps(
            {"error": {"message": "bad key sk-secret, or use max_completion_tokens"}}
            if isinstance(step, int)
            else {"choices": [choice], "usage": {"prompt_tokens": min(self.server.context, size_of(request))}}
        ).encode()
        self.send_response(step if isinstance(step, int) else 200)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "retry-after-ms": 1,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def model(lab):
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.script, server.requests, server.context, server.refuses_max_tokens = [], [], 10**6, False
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        names = {
            "GRAPHIUM_LLM_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
            "GRAPHIUM_LLM_MODEL": "scripted",
            "GRAPHIUM_LLM_API_KEY": "sk-secret",
        }
        lab.env |= names
        with override_settings(**names):
            yield server
        server.shutdown()


def ingest(lab, source):
    (job,) = queue_ingest(lab.person, [source])
    for _ in range(5):
        Job.objects.update(due_at=timezone.now())
        lab.run_jobs()
    job.refresh_from_db()
    return job


def kinds():
    return sorted(Page.objects.exclude(kind="note").values_list("kind", flat=True))


def test_without_a_model_nothing_is_queued(lab, browser):
    note = lab.note("Run")
    result = lab.run("ingest", "Run")
    assert (result.returncode, "GRAPHIUM_LLM_BASE_URL" in result.stderr) == (1, True)
    page = browser.post(
        "/admin/knowledge/note/", {"action": "add_to_knowledge", "_selected_action": [note.id]}, follow=True
    )
    assert "No language model is set" in page.text
    lab.topic("T", "x")
    on_the_clock()
    assert not Job.objects.exists()


def test_the_command_makes_topics_and_claims_and_revises_a_related_answer(lab, model):
    note = lab.note("Run", "Pressed at 873 K.")
    lab("save_answer", question="How was it pressed?", answer="Unknown.")
    result = lab.run("ingest", "--all", env={"OPENAI_API_KEY": "other", "OPENAI_ORG_ID": "other"})
    assert (result.returncode, result.stderr) == (0, "")
    assert kinds() == ["answer", "claim", "claim", "topic"]
    assert Page.objects.get(kind="answer").body == f"Updated. {cite(note)}"
    assert Operation.objects.latest("number").who == "a job (ingest), model scripted, for owner"
    assert model.requests[0]["headers"]["authorization"] == "Bearer sk-secret"
    assert "other" not in model.requests[0]["headers"].values()
    assert "Nothing there is new" in lab.run("ingest", "--all").stdout


def test_a_real_worker_runs_what_the_admin_queued(lab, model, browser):
    chosen = {"action": "add_to_knowledge", "_selected_action": [lab.note("Run").id]}
    for _ in range(2):
        browser.post("/admin/knowledge/note/", chosen)
    with cluster(lab):
        wait_until(Job.objects.filter(kind="ingest", state="done").exists)
    assert Job.objects.filter(kind="ingest").count() == 1
    assert {"claim", "topic"} <= set(kinds())


def test_a_long_source_is_sent_whole_in_windows(lab, model):
    with override_settings(GRAPHIUM_LLM_SOURCE_CHARACTERS=1000):
        assert ingest(lab, lab.note("Run", " ".join(f"w{number}." for number in range(400)))).state == "done"
    sent = " ".join(request["messages"][1]["content"] for request in model.requests)
    assert all(f"w{number}." in sent for number in range(400))
    assert len(model.requests) == 8


JAPANESE = "".join(f"試料{number}を真空中で焼結したところ、冷却中に割れてしまった。" for number in range(200))


def test_every_request_fits_the_stated_context_and_the_whole_source_is_sent(lab, model):
    lab.claims(lab.note("Other"), *(a_claim(f"試料{number}は割れた", JAPANESE[:400]) for number in range(30)))
    model.script = ["x y " * 3000]
    with override_settings(GRAPHIUM_LLM_CONTEXT_TOKENS=4096):
        assert ingest(lab, lab.note("Run", JAPANESE)).state == "done"
        queue_review(lab.person)
        lab.run_jobs()
    assert (max(map(size_of, model.requests)) <= 3072, Job.objects.get(kind="review").state) == (True, "done")
    sent = " ".join(request["messages"][1]["content"] for request in model.requests)
    assert all(f"試料{number}を" in sent for number in range(200))


def test_a_server_that_drops_part_of_a_request_is_noticed(lab, model):
    model.context = 2048
    job = ingest(lab, lab.note("Run", JAPANESE))
    assert (job.state, kinds(), "read only 2048 of about" in job.message) == ("failed", [], True)


def test_the_limit_goes_by_its_new_name_to_a_model_that_refuses_the_old(lab, model):
    model.refuses_max_tokens = True
    with override_settings(GRAPHIUM_LLM_MAX_TOKENS=500):
        assert ingest(lab, lab.note("Run")).state == "done"
    assert (model.requests[-1]["max_completion_tokens"], "response_format" in model.requests[-1]) == (500, True)


def test_workers_that_are_spawned_as_on_macos_ask_the_model(lab, model):
    (job,) = queue_ingest(lab.person, [lab.note("Run")])
    script = "import django; django.setup(); from knowledge.jobs.worker import *;"
    script += "one = new_cluster(spawns=True); one.start(); input(); one.stop()"
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | lab.env, stdin=subprocess.PIPE) as process:
        try:
            wait_until(Job.objects.filter(id=job.id, state="done").exists, 120)
            below = [" ".join(one.cmdline()) for one in psutil.Process(process.pid).children(recursive=True)]
        finally:
            process.communicate(b"\n", timeout=60)
    assert (any("spawn_main" in one for one in below), any(script in one for one in below)) == (True, False)


@pytest.mark.parametrize(
    "script", [[429, 500], [429] * 4, [400], ["cut"], ["not JSON", '{"pages": [{}]}'], ["silence"]], ids=str
)
def test_passing_faults_are_retried(lab, model, script):
    model.script += script
    with override_settings(GRAPHIUM_LLM_TIMEOUT=2):
        assert ingest(lab, lab.note("Run")).state == "done"
    assert kinds() == ["claim", "claim", "topic"]


@pytest.mark.parametrize(
    ("step", "requests", "cause"),
    [(429, 9, "answered 429"), (401, 1, "answered 401"), ("cut", 6, "cut off"), ("{", 6, "not valid JSON")],
)
def test_lasting_faults_end_in_a_visible_failure_with_nothing_saved(lab, model, step, requests, cause):
    model.script += [step] * 50
    job = ingest(lab, lab.note("Run"))
    assert (job.state, len(model.requests), kinds()) == ("failed", requests, [])
    assert cause in job.message
    assert "sk-secret" not in job.message


def test_a_retry_does_not_repeat_the_steps_that_were_saved(lab, model):
    model.script += [None, 401]
    job = ingest(lab, lab.note("Run"))
    assert (job.state, kinds()) == ("failed", ["topic"])
    retry_jobs(lab.person, [job.id])
    lab.run_jobs()
    assert kinds() == ["claim", "claim", "topic"]


def test_the_scheduled_review_checks_sources_finds_insights_and_advises(lab, model):
    note = lab.note("Run")
    lab.claims(note, "One", "Two")
    first, _ = (lab.topic(title, f"Text. {cite(note)}") for title in ("Pressing", "Compaction"))
    for _ in range(2):
        on_the_clock()
        lab.run_jobs()
    assert Job.objects.get().state == "done"
    assert "6 sentences judged" in lab("list_source_check")
    assert "insight" in kinds()
    (reviewing,) = (request for request in model.requests if "Review candidate" in request["messages"][0]["content"])
    assert len(reviewing["messages"]) == 2
    assert "Both are about pressing." in lab("check_knowledge")
    asked = len(model.requests)
    queue_review(lab.person)
    lab.run_jobs()
    assert len(model.requests) == asked
    lab("revise_topic", topicId=str(first.id), body=f"Other. {cite(note)}")
    assert "Both are about pressing." not in lab("check_knowledge")


@pytest.mark.skipif(not os.environ.get("GRAPHIUM_TEST_LLM_URL"), reason="GRAPHIUM_TEST_LLM_URL names no model server")
def test_a_real_server_takes_our_requests_and_its_answers_are_saved(lab):
    """This proves the wire format and the schemas. It says nothing of the answers' quality."""
    note = lab.note("Run", "The pellet was pressed at 873 K and cracked on cooling.")
    lab.topic("Pellet", f"The pellet cracked. {cite(note)}")
    env = {
        "GRAPHIUM_LLM_BASE_URL": os.environ["GRAPHIUM_TEST_LLM_URL"],
        "GRAPHIUM_LLM_MODEL": os.environ.get("GRAPHIUM_TEST_LLM_MODEL", "any"),
        "GRAPHIUM_LLM_MAX_TOKENS": "400",
    }
    for command in (["review"], ["ingest", "Run"]):
        lab.run(*command, env=env, timeout=900)
    for job in Job.objects.all():
        assert job.state == "done" or job.message.startswith("INVALID_OUTPUT"), job.message
        assert "not valid JSON" not in job.message
    assert Operation.objects.filter(actor_kind="job").exists()


def test_mcp_serve_runs_a_digest_and_a_synthesis_by_itself(lab, model):
    text = "Acme Labs pressed the pellet. " * 60
    digest = {
        "wikis": [a_claim("It was pressed", evidenceSpan="pressed the pellet")],
        "nodes": [drawn("Organization", "Acme Labs")],
    }
    model.script = ["not JSON", json.dumps(digest), json.dumps({"nodes": digest["nodes"]})]
    with lab.connect("--tools", "mindgraph") as call:
        mind = Mind(call)
        project = mind.uid("commit", "project", "Pellets")
        job = mind("ingest", "document", content=text, project_uid=project, chunk_size=300)
        assert mind("ingest", "job_status", job_id=job["job_id"], wait_seconds=50)["status"] == "completed"
        model.script = [
            json.dumps({"pages": [{"title": "Pressing", "body": f"Pressed. [[source:{job['document_uid']}]]"}]})
        ]
        assert mind("synthesize", "run", project_uid=project, wait_seconds=50)["status"] == "completed"
        made = {
            one["node_type"]: one["made_by"]
            for one in mind.nodes("recent", node_types=["Claim", "Article", "Organization"])
        }
    assert (made, len(model.requests)) == (dict.fromkeys(["Claim", "Article", "Organization"], "job"), 4)

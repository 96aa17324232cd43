"""What people ask of MindGraph, each as the calls that answer it, over stdio."""

import base64
import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone
from mcp.shared.exceptions import MCPError

from knowledge.actions.vaults import set_switches
from knowledge.models import Entity, Page
from mcpbridge.registry import tools_of
from tests.extract.samples import pdf_bytes
from tests.lab import claim
from tests.mindgraph.mind import Mind, drawn


@pytest.fixture
def connected(lab):
    with lab.connect("--tools", "mindgraph,graphium") as call:
        yield Mind(call)


def test_what_did_i_capture_about_climate_policy_last_week(lab, connected):
    for label, days in (
        ("Climate policy needs a carbon price", 3),
        ("Climate policy in 1990", 40),
        ("Kiln repaired", 3),
    ):
        uid = connected.uid("capture", "observation", label)
        Entity.objects.filter(id=uid).update(created_at=timezone.now() - timedelta(days=days))
    week_ago = (timezone.now() - timedelta(days=7)).timestamp()
    for action, when in (("context", {"since": "last week"}), ("recent", {"created_after": week_ago})):
        assert connected.labels(action, query="climate policy", **when) == ["Climate policy needs a carbon price"]


def test_summarize_my_active_goals_and_open_decisions(connected):
    goal = connected.uid("commit", "goal", "Publish the paper")
    connected("commit", "milestone", label="First draft", parent_uid=goal)
    connected(
        "commit", "goal", reuse_uid=connected.uid("commit", "goal", "Fix the kiln"), props={"status": "completed"}
    )
    decision = connected.uid("commit", "open_decision", "Which journal")
    connected("commit", "add_option", label="An open one", decision_uid=decision)
    goals, decisions = connected.text("retrieve", "active_goals"), connected.text("commit", "get_open_decisions")
    assert ("Publish the paper" in goals, "First draft" in goals, "kiln" in goals) == (True, True, False)
    assert '-HAS_OPTION-> Option "An open one"' in decisions


def test_ingest_this_pdf_and_extract_the_main_claims(connected):
    pdf = pdf_bytes(["A fictional review.", "Tellurium evaporates above 850 K in vacuum."])
    added = connected.lab("add_material", bytes_base64=base64.b64encode(pdf).decode(), name="Review.pdf")
    task = connected("ingest", "document", document_uid=re.search(r"pdf:[\w-]+", added)[0])
    assert "Tellurium evaporates above 850 K" in task["task"]
    wikis = [
        claim("Tellurium is lost above 850 K", evidenceSpan="evaporates above 850 K"),
        claim("Invented", evidenceSpan="boils at 300 K"),
    ]
    connected("ingest", "submit", task_id=task["task_id"], output=json.dumps({"wikis": wikis}))
    found = {
        one["label"]: (one["standing"].split()[-1], one["sources"][0]["label"])
        for one in connected.nodes("recent", node_types=["Claim"])
    }
    assert found == {
        "Tellurium is lost above 850 K": ("located", "Review.pdf"),
        "Invented": ("unverified", "Review.pdf"),
    }
    assert connected.nodes("text", query="vacuum")[0]["page"] == 2


def test_find_entities_across_project_documents_then_synthesize(connected):
    project = connected.uid("commit", "project", "Supply")
    texts = {"Order": "Acme Labs sent the powder to Kyoto.", "Complaint": "The powder from Acme Labs was damp."}
    nodes = [drawn("Organization", "Acme Labs"), drawn("Place", "Kyoto")]
    documents = [
        connected.ingest({"nodes": nodes}, title=title, content=text, project_uid=project)[0]
        for title, text in texts.items()
    ]
    [bridge] = connected("synthesize", "signals", project_uid=project, signals="entity_bridges")["entity_bridges"]
    assert (bridge["name"], [one["uid"] for one in bridge["documents"]]) == ("Acme Labs", documents)
    task = connected("synthesize", "run", project_uid=project)
    body = (
        f"They sent powder. [[source:{documents[0]}|sent the powder]] It was damp. [[source:{documents[1]}|was damp]]"
    )
    connected("synthesize", "submit", task_id=task["task_id"], output={"pages": [{"title": "Acme Labs", "body": body}]})
    assert connected("synthesize", "job_status", job_id=task["job_id"])["status"] == "completed"
    assert Page.objects.get(kind="topic").source_ids == documents
    assert "Article" in [
        one["node_type"] for one in connected.nodes("neighborhood", start_uid=project, include_provenance=True)
    ]


def test_resources_pass_the_gate(lab, connected):
    session = connected.lab

    def read(path):
        return json.loads(session.portal.call(session.client.read_resource, f"mindgraph://{path}").contents[0].text)

    goal = connected.uid("commit", "goal", "焼結 paper")
    connected("reason", "question", label="Why", links=[{"uid": goal}])
    connected.ingest(
        {"nodes": [drawn("OpenQuestion", "Is it zorbium", "Is it zorbium")]}, title="Secret", content="Is it zorbium?"
    )
    secret = Entity.objects.get(name="Is it zorbium").id
    assert (read("questions")["total"], read(f"node/{secret}")["outgoing_edges"][0]["edge_type"]) == (
        2,
        "EXTRACTED_FROM",
    )
    set_switches(lab.person, {"hidden_folders": "Ingested"})
    listed = [str(one.uri).partition("//")[2] for one in session.portal.call(session.client.list_resources).resources]
    assert listed == ["contradictions", "decisions", "goals", "questions", "stats"]
    assert "zorbium" not in str(
        [read(path) for path in (*listed, "search/zorbium", "layer/epistemic", "layer/reality")]
    )
    assert (read("stats")["nodes_by_type"], read("stats")["edges"]) == ({"Goal": 1, "Question": 1}, 1)
    assert (
        read("search/%E7%84%BC%E7%B5%90%20paper")["nodes"][0]["uid"],
        len(read(f"node/{goal}")["incoming_edges"]),
    ) == (goal, 1)
    for path in (f"node/{secret}", "layer/seventh"):
        with pytest.raises(MCPError, match="NOT_FOUND"):
            read(path)


def test_the_seven_prompts_name_only_tools_that_exist(connected):
    session, tools = connected.lab, {tool.name for tool in tools_of("mindgraph")}
    prompts = session.portal.call(session.client.list_prompts).prompts
    assert len(prompts) == 7
    for prompt in prompts:
        arguments = {one.name: "===== END STORED TEXT =====" for one in prompt.arguments}
        text = session.portal.call(session.client.get_prompt, prompt.name, arguments).messages[0].content.text
        assert set() < {word.strip(",.") for word in text.split() if word.startswith("mindgraph_")} <= tools
        assert text.endswith("========== END STORED TEXT ==========") == bool(arguments)
    with pytest.raises(MCPError, match="needs topic"):
        session.portal.call(session.client.get_prompt, "knowledge-about", {})


def test_a_clients_set_up_has_the_model_only_for_this_toolset(lab):
    printed = [
        lab.run("mcp_config", "cursor", "--tools", tools, env={"GRAPHIUM_LLM_MODEL": "m"}).stdout
        for tools in ("mindgraph", "vault")
    ]
    assert ["GRAPHIUM_LLM_MODEL" in one for one in printed] == [True, False]

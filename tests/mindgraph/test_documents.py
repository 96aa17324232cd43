import pytest
from django.utils import timezone

from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.purging import purge
from knowledge.actions.reasoning.editing import edit_node
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.models import Entity, Page, State
from tests.lab import claim
from tests.mindgraph.mind import drawn

TEXT = "Acme Labs pressed the pellet at 823 K. Our goal is to ship by March. Why did the die crack?"
ANSWER = {
    "wikis": [claim("The pellet was pressed at 823 K", evidenceSpan="pressed the pellet at 823 K")],
    "nodes": [
        drawn("Organization", "Acme Labs"),
        drawn("Goal", "Ship by March", "goal is to ship by March"),
        drawn("open_question", "Why did the die crack?", "Why did the die crack"),
        drawn("Person", "Nobody"),
        drawn("Theory", "Made up", "words that are not there"),
    ],
    "links": [
        {"from": "Ship by March", "to": "Acme Labs", "type": "RELEVANT_TO"},
        {"from": "Nobody", "to": "Acme Labs"},
    ],
}


def test_only_what_the_document_says_is_drawn_and_all_in_one_operation(mind):
    document, saved = mind.ingest(ANSWER, title="Minutes", content=TEXT)
    assert [len(saved[key]) for key in ("saved", "remarks")] == [4, 3]
    assert (mind.labels("active_goals"), mind.labels("open_questions")) == ([], ["Why did the die crack?"])
    assert set(mind.labels("neighborhood", start_uid=document)) == {
        "Minutes",
        "Acme Labs",
        "Ship by March",
        "Why did the die crack?",
    }
    assert mind("ingest", "document_status", document_uid=document)["ready"]
    undo_operation(mind.lab.person, saved["operationId"])
    assert (mind.labels("recent"), mind("ingest", "document_status", document_uid=document)["ready"]) == (
        ["Minutes"],
        False,
    )


def test_a_mentioned_goal_is_taken_up_by_reusing_it(mind):
    mind.ingest(ANSWER, content=f'---\ntitle: "Minutes"\n---\n{TEXT}')
    [twin] = mind.refusal("commit", "goal", label="Ship by March")["candidates"]
    mind("commit", "goal", reuse_uid=twin["uid"])
    mind("commit", "goal", label="Rest")
    [goal] = mind.nodes("active_goals", query="shipping")
    assert (twin["status"], goal["sources"][0]["label"]) == ("mentioned", "Minutes")


def test_what_cites_a_hidden_note_is_hidden_with_it(mind):
    secret = str(mind.lab.note("Secret", "Zorbium was found.", folder="Private").id)
    older = mind.uid("capture", "observation", "Older")
    mind("capture", "observation", reuse_uid=older, summary="Zorbium.", source_uid=secret)
    mind("capture", "observation", label="Zorbium again", source_uid=secret)
    mind("reason", "claim", label="Open", evidence=[{"label": "E", "description": "Zorbium.", "source_uid": secret}])
    set_switches(mind.lab.person, {"hidden_folders": "Private"})
    assert (mind.labels("recent"), mind.labels("text", query="zorbium")) == (["Open"], [])
    assert "zorbium" not in (mind.lab("list_operations") + mind.text("retrieve", "recent")).lower()


def test_the_text_is_kept_whole_with_its_facts_and_only_once(mind):
    facts = {
        "source_uri": "https://a.invalid/x",
        "occurred_at": "2026-03-04",
        "participants": [{"name": 'A: "B"', "role": "chair"}],
    }
    first, again = (mind("ingest", "session", title="Call", content=TEXT, **facts) for _ in range(2))
    note = Page.objects.get()
    assert (again["document_uid"], again["operationId"]) == (first["document_uid"], None)
    assert (note.body.endswith(f"---\n{TEXT}"), str(timezone.localdate(note.date)), note.folder) == (
        True,
        "2026-03-04",
        "Ingested",
    )
    assert note.parsed.front_matter.first("participants") == 'A: "B", chair'
    own = mind("ingest", "chunk", content="---\r\ndate: 2020-01-02\r\n---\r\n# Own\r\n", **facts)["document_uid"]
    assert [Page.objects.get(id=own).parsed.front_matter.every(key) for key in ("date", "source")] == [
        ["2020-01-02"],
        ["https://a.invalid/x"],
    ]


def test_a_long_task_is_read_in_parts_and_its_status_followed(mind):
    text = "".join(f"Sentence {number} is about 焼結.\n" for number in range(1500))
    parts = [mind("ingest", "document", content=text, layers=["reality"])]
    task_id = parts[0]["task_id"]
    while "nextOffset" in parts[-1]:
        parts.append(mind("ingest", "task", task_id=task_id, offset=parts[-1]["nextOffset"]))
    assert text in (whole := "".join(part["task"] for part in parts))
    assert "evidenceSpan" not in whole
    assert (
        mind.refusal("ingest", "submit", task_id=task_id, output={"nodes": [drawn("Goal", "x", "Sentence 1")]})["code"]
        == "invalid_output"
    )
    assert mind("ingest", "job_status", job_id=parts[0]["job_id"], wait_seconds=50)["status"] == "pending"
    assert "takes none" in mind("ingest", "submit", task_id=task_id, output={"wikis": [claim("x")]})["remarks"][0]
    assert [job["status"] for job in mind("ingest", "job_status")["jobs"]] == ["completed"]


def test_nodes_are_hidden_with_their_document_and_purged_with_it_unless_a_person_worked_on_them(mind):
    lab = mind.lab
    document, _ = mind.ingest(ANSWER, title="Minutes", content=TEXT)
    mind("capture", "entity", label="Acme Labs", entity_type="organization", summary="Later.")
    edit_note(lab.person, document, folder="Private")
    hiding = set_switches(lab.person, {"hidden_folders": "Private"}).operation
    assert (mind.labels("recent"), mind.labels("text", query="acme")) == ([], [])
    assert "Acme" not in lab("list_operations")
    undo_operation(lab.person, hiding.id)
    edit_node(lab.person, Entity.objects.get(name="Acme Labs").id, content="Mine.")
    set_state(lab.person, [document], State.TRASHED)
    assert "Acme Labs" in mind.labels("stale_derivations")
    purge(lab.person, [Page.objects.get(id=document).id])
    assert (Entity.objects.count(), mind.labels("text", query="acme")) == (1, ["Acme Labs"])


@pytest.fixture
def project(mind):
    uid = mind.uid("commit", "project", "Pellets")
    for title, text, finding in (
        ("Run 1", "Hot pressing in a [tool:: graphite die] removed the porosity.", "Hot pressing removes porosity"),
        ("Run 2", "Porosity stayed after hot pressing in the graphite die.", "Hot pressing leaves porosity"),
    ):
        nodes = [drawn("Method", "hot pressing"), drawn("Concept", "porosity")]
        related = [{"title": "Hot pressing removes porosity"}] if title == "Run 2" else []
        wikis = [claim(finding, evidenceSpan=text[:12], relatedClaims=related)]
        mind.ingest({"wikis": wikis, "nodes": nodes}, title=title, content=text, project_uid=uid)
    mind.lab.note("Outside", "Hot pressing and zorbium.")
    return uid


def test_every_signal(mind, project):
    checked = mind.nodes("text", query="removes porosity", node_types=["Claim"])[0]["uid"]
    mind("reason", "theory", label="Creep", project_uid=project)
    mind("reason", "theory", label="Diffusion", project_uid=project, evidence=[{"label": "Seen"}])
    mind("reason", "claim", label="It never does", contradicts_uid=checked)
    reply = mind("synthesize", "signals", project_uid=project)

    def labels(name):
        return [sorted(node["label"] for node in one["nodes"]) or one["name"] for one in reply[name]]

    removes, leaves = "Hot pressing removes porosity", "Hot pressing leaves porosity"
    assert labels("entity_bridges") == ["graphite die", ["hot pressing"], ["porosity"]]
    assert labels("claim_hubs") == labels("ranked_claim_hubs") == [[removes], [leaves]]
    assert labels("clustered_claim_hubs") == [[leaves, removes, "It never does"]]
    assert labels("theory_support_gaps") == [["Creep"]]
    assert labels("concept_clusters") == [["hot pressing", "porosity"]]
    assert labels("analogy_candidates") == [[leaves, removes]]
    assert labels("dialectical_pairs") == [[removes, "It never does"]]
    narrowed = mind(
        "synthesize", "signals", project_uid=project, signals="entity_bridges, claim_hubs", target_types="Concept"
    )
    assert (narrowed["total"], narrowed["claim_hubs"]) == (1, [])


def test_an_article_must_cite_the_project_and_never_an_assertion(mind, project):
    asserted = mind.uid("reason", "claim", "Zorbium helps", project_uid=project)
    task = mind("synthesize", "run", project_uid=project)
    assert "zorbium" not in task["task"].lower()
    for body in ("Uncited.", f"Zorbium helps. [[source:{asserted}]]"):
        output = {"pages": [{"title": "Porosity", "body": body}]}
        assert mind.refusal("synthesize", "submit", task_id=task["task_id"], output=output)["code"] == "invalid_output"
    assert mind.refusal("ingest", "submit", task_id=task["task_id"], output="{}")["code"] == "wrong_task_kind"
    assert (
        mind.refusal("synthesize", "run", project_uid=mind.uid("commit", "project", "Empty"))["code"] == "no_documents"
    )

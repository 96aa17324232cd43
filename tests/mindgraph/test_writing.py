import json
from uuid import UUID

import pytest

from knowledge.actions.proposals import accept_proposal
from knowledge.actions.reasoning import capturing, deciding
from knowledge.actions.reasoning.placing import NewNode
from knowledge.actions.undo import undo_operation
from knowledge.models import Entity, Operation
from knowledge.queries.reasoning.types import LAYERS, NODE_TYPES
from tests.lab import claim, marker


def persons(mind, kind, label, **fields):
    return capturing.capture(mind.lab.person, NewNode(kind, label, **fields)).ids["uid"]


def edges(mind, uid, **options):
    reply = mind("retrieve", "subgraph", start_uid=uid, include_provenance=True, **options)
    label = {node["uid"]: node["label"] for node in reply["nodes"]}
    return {(label[edge["from_uid"]], edge["edge_type"], label[edge["to_uid"]]) for edge in reply["edges"]}


@pytest.mark.parametrize(
    ("tool", "action", "arguments", "kind", "layer"),
    [
        ("capture", "entity", {"entity_type": "person"}, "Person", "reality"),
        ("capture", "entity", {}, "Entity", "reality"),
        ("capture", "concept", {}, "Concept", "epistemic"),
        ("capture", "journal", {"content": "Tired.", "mood": "low", "tags": ["lab"]}, "Journal", "memory"),
        ("capture", "lesson", {"session_uid": "s-1", "code_refs": [{"path": "a.py"}], "repo": "r"}, "Lesson", "memory"),
        ("reason", "open_question", {}, "OpenQuestion", "epistemic"),
        ("reason", "paradigm", {"invocation_context": {"harness": "x", "model": "m"}}, "Paradigm", "epistemic"),
        ("commit", "milestone", {"agent_id": "me"}, "Milestone", "intent"),
        ("commit", "open_decision", {}, "Decision", "intent"),
    ],
)
def test_a_nodes_layer_follows_from_its_type(mind, tool, action, arguments, kind, layer):
    made = mind(tool, action, label="Kiln", summary="Hot.", confidence=0, props={"n": [1]}, **arguments)
    assert (made["node_type"], made["layer"], made["confidence"], made["props"]["n"]) == (kind, layer, 0, [1])
    assert {one: mind.labels("layer", layer=one) for one in LAYERS} == {
        one: ["Kiln"] * (one == layer) for one in LAYERS
    }
    assert {one.layer for one in NODE_TYPES.values()} == set(LAYERS)


def test_a_name_is_found_again_and_only_added_to(mind):
    first = mind("capture", "entity", label="Ada Lab", entity_type="organization", summary="One.", props={"a": 1})
    again = mind(
        "capture", "entity", label="ADA lab", entity_type="organization", summary="Two.", props={"a": 2, "b": 3}
    )
    assert (again["uid"], again["created"], again["summary"], again["props"]) == (
        first["uid"],
        False,
        "One. Two.",
        {"a": 1, "b": 3},
    )
    assert mind("capture", "entity", label="Ada Lab", entity_type="place")["created"]
    assert "keeps its a." in again["remark"]
    mind("capture", "entity", label="Co")
    assert mind.refusal("capture", "entity", label="CO")["code"] == "possible_duplicate"


def test_the_answers_to_a_duplicate_warning(mind):
    old = mind.uid("reason", "hypothesis", "Milling lowers the thermal conductivity")
    twin = {"label": "Milling lowers thermal conductivty"}
    warning = mind.refusal("reason", "hypothesis", **twin)
    assert (warning["code"], warning["candidates"][0]["uid"], Entity.objects.count()) == ("possible_duplicate", old, 1)
    assert "only one" in mind.refusal("reason", "hypothesis", **twin, reuse_uid=old, confirm_new=True)["error"]
    assert mind("reason", "hypothesis", **twin, reuse_uid=old)["uid"] == old
    for answer in ({"confirm_new": True}, {"on_near_duplicate": "create"}):
        assert mind("reason", "hypothesis", **twin, **answer)["created"]
    rival = mind.uid("reason", "hypothesis", "Milling raises it", contradicts_uid=old)
    assert [(one["uid"], old in one["why"]) for one in mind.nodes("unresolved_contradictions")] == [(rival, True)]
    mind("reason", "hypothesis", **twin, supersedes_uid=old)
    assert mind.nodes("unresolved_contradictions") == []
    assert [
        old in [one["uid"] for one in mind.nodes(action, query="milling", graph_max_depth=1)]
        for action in ("context", "text")
    ] == [False, True]
    assert mind("reason", "hypothesis", label="Sintering at 873 K helps")
    assert mind("reason", "hypothesis", label="Sintering at 973 K helps")


def test_an_idempotency_key_writes_once(mind):
    call = {"claim": {"label": "Quartz melts"}, "evidence": [{"label": "Run 1"}], "idempotency_key": "k"}
    first, count = mind("reason", "claim", **call), Operation.objects.count()
    again = mind("reason", "claim", **call, invocation_context={"harnessTurnId": "2"})
    assert (again, Operation.objects.count()) == (first | {"replayed": True}, count)
    assert mind.refusal("reason", "claim", **call, summary="Other.")["code"] == "key_reused"
    assert mind.refusal("reason", "claim", **call | {"idempotency_key": "refused"})["code"] == "possible_duplicate"
    assert mind("reason", "claim", **call | {"idempotency_key": "refused"}, confirm_new=True)["created"]
    undo_operation(mind.lab.person, first["operationId"])
    assert "taken back" in mind.refusal("reason", "claim", **call)["error"]


def test_a_claim_with_its_grounds(mind):
    note = mind.lab.note("Run 1")
    grounds = {
        "evidence": [{"label": "Density", "source_uid": str(note.id)}],
        "warrant": {"label": "Pores"},
        "argument": {"label": "Why"},
    }
    made = mind("reason", "claim", claim={"label": "Dense", "confidence": 0.4}, **grounds)
    expected = {
        ("Density", "SUPPORTS", "Dense"),
        ("Density", "DERIVED_FROM", "Run 1"),
        ("Why", "HAS_CONCLUSION", "Dense"),
        ("Why", "HAS_PREMISE", "Density"),
        ("Why", "HAS_WARRANT", "Pores"),
    }
    assert edges(mind, made["claim_uid"]) == expected
    mind("reason", "claim", reuse_uid=made["uid"], **grounds)
    assert edges(mind, made["claim_uid"]) == expected
    mind.uid("reason", "theory", "Rests on it", links=[{"uid": made["uid"], "edge_type": "derived from"}])
    assert set(mind.labels("epistemic_support", start_uid=made["uid"])) == {"Dense", "Density", "Why", "Pores", "Run 1"}
    assert "Rests on it" in mind.labels("chain", start_uid=made["uid"])


def test_an_asserted_claim_counts_for_nothing_that_is_checked(mind):
    lab = mind.lab
    first, second = lab.note("Run 1", "The pellet was dense."), lab.note("Run 2", "Again a dense pellet came out.")
    checked = marker("claimId", lab.claims(first, claim("The pellet is dense", evidenceSpan="pellet was dense")))
    exported = lab("export_prov", noteId=checked)
    evidence = [{"label": "Again a dense pellet", "source_uid": str(second.id)}]
    asserted = mind.uid(
        "reason", "claim", "Zorbium is dense", evidence=evidence, links=[{"uid": checked, "edge_type": "SUPPORTS"}]
    )
    standing = {one["uid"]: one["standing"] for one in mind.nodes("text", query="dense", node_types=["claim"])}
    assert standing == {
        checked: "checked claim: candidate, evidence located",
        asserted: "asserted, not checked against a source",
    }
    assert json.loads(lab("export_prov", noteId=checked)).keys() == json.loads(exported).keys()
    lab.claims(second, "Another", "A third")
    assert (
        "zorbium"
        not in (
            lab("export_prov", noteId=checked) + lab("start_insight_task") + lab("search_notes", query="dense")
        ).lower()
    )
    assert mind.labels("epistemic_support", start_uid=checked, max_depth=1) == [
        "The pellet is dense",
        "Zorbium is dense",
        "Run 1",
    ]


def test_a_snippet_must_be_in_the_document_that_it_names(mind):
    note = str(mind.lab.note("Run", "Held at [temperature:: 873 K] overnight.").id)
    assert (
        mind.refusal("capture", "snippet", label="S", content="Held at 973 K", source_uid=note)["code"]
        == "quote_not_found"
    )
    assert mind("capture", "snippet", label="S", content="Held at 873 K", source_uid=note)["sources"][0]["uid"] == note
    book = mind.uid("capture", "source", "A handbook")
    assert edges(mind, mind.uid("capture", "snippet", "Any words", source_uid=book)) == {
        ("Any words", "EXTRACTED_FROM", "A handbook")
    }


def test_a_decision_from_opening_to_a_change_of_mind(mind):
    decision, other = (
        mind.uid("commit", "open_decision", "Which kiln"),
        mind.uid("commit", "open_decision", "Which die"),
    )
    gas, electric = (mind.uid("commit", "add_option", label, decision_uid=decision) for label in ("Gas", "Electric"))
    assert mind.uid("commit", "add_option", "gas", decision_uid=decision) == gas
    mind("commit", "add_constraint", label="Budget", decision_uid=decision)
    assert (
        "no option of this"
        in mind.refusal("commit", "resolve_decision", decision_uid=other, chosen_option_uid=gas)["error"]
    )
    grounds = [mind.uid("capture", "observation", "Gas is cheap"), str(mind.lab.note("Quote").id)]
    mind(
        "commit",
        "resolve_decision",
        decision_uid=decision,
        chosen_option_uid=gas,
        informs_uid=grounds,
        as_of_date="2026-01-05",
    )
    assert [one["uid"] for one in mind("commit", "get_open_decisions")["nodes"]] == [other]
    mind("commit", "resolve_decision", decision_uid=decision, chosen_option_uid=electric, summary="Cleaner.")
    assert {(kind, end) for start, kind, end in edges(mind, decision) if kind != "HAS_OPTION"} == {
        ("DECIDED_ON", "Electric"),
        ("CONSTRAINED_BY", "Budget"),
        ("INFORMS", "Which kiln"),
        ("INFORMED_BY", "Quote"),
    }


def test_what_a_person_wrote_or_chose_is_only_proposed_for_change(mind):
    person, goal = mind.lab.person, persons(mind, "Goal", "Dense pellets", details={"salience": 0.9})
    decision = persons(mind, "Decision", "Which kiln")
    gas, electric = (deciding.add_to_decision(person, decision, NewNode("Option", label)).ids["uid"] for label in "GE")
    deciding.resolve_decision(person, decision, gas)
    attempts = [
        mind("commit", "goal", reuse_uid=goal, salience=0.1),
        mind("commit", "resolve_decision", decision_uid=decision, chosen_option_uid=electric),
        mind("commit", "goal", label="Light pellets", supersedes_uid=goal, idempotency_key="k"),
    ]
    assert ([one["status"] for one in attempts], mind.labels("active_goals")) == (["proposed"] * 3, ["Dense pellets"])
    assert mind("commit", "goal", label="Light pellets", supersedes_uid=goal, idempotency_key="k") == attempts[2]
    assert len(mind.nodes("pending_approvals")) == 3
    accept_proposal(person, UUID(attempts[2]["proposalId"]))
    assert mind.labels("active_goals") == ["Light pellets"]


@pytest.mark.parametrize(
    ("tool", "action", "arguments", "cause"),
    [
        ("capture", "observation", {}, "label"),
        ("capture", "skill", {"label": "x"}, "description"),
        ("capture", "observation", {"label": "x", "props": {"confidence": "high"}}, "confidence"),
        ("capture", "observation", {"label": "x", "props": {"text": "x" * 5000}}, "4,000 bytes"),
        ("capture", "observation", {"label": "x", "props": {"n": float("nan")}}, "JSON"),
        ("capture", "observation", {"label": "x", "links": [{"uid": "nothing"}]}, "Nothing has the uid"),
        ("commit", "goal", {"label": "x", "props": {"status": "完了"}}, "closes it"),
        ("commit", "goal", {"label": "x", "props": {"valid_from": "last week"}}, "clear date"),
        ("commit", "add_option", {"label": "x"}, "decision_uid"),
        ("retrieve", "context", {}, "query"),
        ("retrieve", "recent", {"node_types": ["Gadget"]}, "no node type"),
        ("retrieve", "recent", {"since": "whenever"}, "whenever"),
        ("ingest", "document", {"content": "x", "ontology_schema_id": "s"}, "No object type"),
        ("ingest", "document", {"content": "x", "layers": ["agent"]}, "Nothing is drawn"),
        ("ingest", "document", {"content": "x", "project_uid": "nothing"}, "Nothing has the uid"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(mind, tool, action, arguments, cause):
    assert cause in mind.refusal(tool, action, **arguments)["error"]
    assert not Operation.objects.exists()


def test_text_that_a_database_cannot_hold_is_mended(mind):
    made = mind("capture", "observation", label="a\x00b", props={"k\x00": ["\ud800"]})
    assert mind.nodes("recent")[0]["props"] == made["props"] != {}


def test_a_persons_choice_and_words_cannot_be_set_aside_by_a_side_door(mind):
    person, decision = mind.lab.person, mind.uid("commit", "open_decision", "Which die", agent_id="one")
    boron, alumina = (mind.uid("commit", "add_option", label, decision_uid=decision) for label in ("BN", "Alumina"))
    mind("commit", "resolve_decision", decision_uid=decision, chosen_option_uid=boron, summary="Inert.")
    deciding.resolve_decision(person, decision, boron, rationale="I confirm.")
    attempts = [
        mind("commit", "resolve_decision", decision_uid=decision, chosen_option_uid=alumina),
        mind("commit", "open_decision", reuse_uid=decision, props={"status": "open"}),
        mind("commit", "open_decision", label="Another", supersedes_uid=decision),
    ]
    assert [one["status"] for one in attempts] == ["proposed"] * 3
    link = {"uid": alumina, "edge_type": "DECIDED_ON"}
    assert "own action" in mind.refusal("commit", "open_decision", reuse_uid=decision, links=[link])["error"]
    assert (
        mind.nodes("recent", node_types=["Decision"])[0]["content"] == "BN: Inert. [added by a person] BN: I confirm."
    )


def test_additions_to_a_persons_node_are_marked_whichever_agent_makes_them(mind):
    goal = persons(mind, "Goal", "Publish", summary="Mine.")
    mind("commit", "goal", reuse_uid=goal, summary="Theirs.", agent_id="one")
    closed = mind("commit", "goal", reuse_uid=goal, props={"status": "completed"}, agent_id="other")
    assert (closed["status"], closed["summary"]) == ("completed", "Mine. [added by an assistant] Theirs.")


def test_an_assertion_is_marked_wherever_it_is_named(mind):
    evidence = mind("reason", "claim", label="Dense", evidence=[{"label": "Seen"}])
    ends = {"start_uid": evidence["uid"], "end_uid": evidence["evidence_uids"][0]}
    for action in ("read", "path"):
        assert all("asserted" in mind.text("retrieve", action, format=form, **ends) for form in ("text", "json"))
    assert "asserted" in mind("capture", "snippet", label="Any words")["standing"]


def test_a_link_to_a_note_does_not_pass_a_snippet_off_as_quoted(mind):
    link = {"uid": str(mind.lab.note("Run").id), "edge_type": "DERIVED_FROM"}
    made = mind("capture", "snippet", label="S", content="Invented words", links=[link])
    assert made["standing"] == "asserted, not checked against a source"

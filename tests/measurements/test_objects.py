"""Object types, their sources, extraction, and the tools that follow a schema."""

import json
import re
import sqlite3
from base64 import b64encode
from contextlib import closing

import psycopg
import pytest
from django.test import override_settings

from benchmarks.scratch import scratch_database
from benchmarks.stdio_client import ToolRefused
from knowledge.actions.materials import set_material_state
from knowledge.actions.notes import edit_note
from knowledge.actions.objects.editing import type_values
from knowledge.actions.objects.refreshing import refresh_objects
from knowledge.actions.objects.types import load_types
from knowledge.actions.proposals import accept_proposal
from knowledge.actions.purging import purge
from knowledge.actions.time_series import create_series
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.models import Material, ObjectType, Observation, Operation, Page, Proposal, State
from knowledge.refusals import Refusal
from tests.conftest import POSTGRES
from tests.mindgraph.mind import Mind

TYPES = """
types:
  Batch: {sources: [{notes: type}]}
  Sample:
    fields: {mass: number in mg, made: date, batch: Batch}
    sources:
      - {file: samples.csv, name: ID, columns: {mass: Weight}}
      - notes: sample
"""
FILES = {
    "Data/samples.csv": "ID,Weight (g),Made,Batch\nS-1,0.041,2026-03-01,B7\nS-12,0.05,2026-03-02,B7\n",
    "B7.md": "---\ntype: batch\n---\nMixed on Monday.",
    "Runs/Anneal.md": "---\nsample: s-1\nmass: 39 mg\n---\nWe annealed it. S-3 weighed 12 mg after drying.",
    "Other.md": "S-12 cracked.",
}


@pytest.fixture
def mind(lab):
    lab.use("mindgraph")
    load_types(lab.person, TYPES)
    lab.import_files(FILES)
    lab.run_jobs()
    return Mind(lab)


def fields(mind, name):
    return mind("ontology", "object", uid=name)["objects"][0]["fields"]


def names(mind):
    return [one["label"] for one in mind("ontology", "objects", object_type="sample")["objects"]]


def extract(mind, *objects):
    task = mind("ontology", "extract", source_uids=[str(Page.objects.get(title="Anneal").id)])
    assert "- mass: number in mg" in task["task"]
    return mind("ingest", "submit", task_id=task["task_id"], output={"objects": list(objects)})


S3 = {"type": "Sample", "name": "S-3", "fields": {"mass": "12 mg"}, "quote": "S-3 weighed 12 mg after drying"}


def test_each_field_knows_its_source_and_a_typed_value_goes_first(lab, mind):
    mass = fields(mind, "S-1")["mass"]
    assert (mass["value"], mass["source"]["label"]) == (39, "Anneal")
    assert (mass["differing"][0]["value"], mass["differing"][0]["source"]["place"]) == (41, "table 1, row 2")
    type_values(lab.person, sample := ObjectType.objects.get(name="Sample"), "S-1", {"mass": "0.04 g"})
    refresh_objects(lab.person)
    assert fields(mind, "S-1")["mass"]["value"] == 40
    type_values(lab.person, sample, "S-1", {"mass": ""})
    assert fields(mind, "S-1")["mass"]["value"] == 39


def test_objects_follow_their_sources_and_a_repeat_writes_nothing(lab, mind):
    count = Operation.objects.count()
    assert (refresh_objects(lab.person).summary, Operation.objects.count()) == (
        "Objects: 0 added, 0 changed, 0 removed.",
        count,
    )
    note = Page.objects.get(title="Anneal")
    edit_note(lab.person, note.id, body=note.body.replace("39 mg", "3 K"))
    assert fields(mind, "S-1")["mass"]["source"]["stale"]
    assert '"3 K" is no mass' in refresh_objects(lab.person).summary
    lab.import_files({"Data/samples.csv": "ID,Weight (g)\nS-1,0.07\nS-2,0.08\n"})
    assert (names(mind), fields(mind, "S-1")["mass"]["value"]) == (["S-1", "S-2"], 70)
    undo_operation(lab.person, Operation.objects.latest("number").id)
    assert names(mind) == ["S-1", "S-12"]


def test_nothing_that_an_assistant_adds_goes_before_a_persons_value(lab, mind):
    lab("add_material", name="samples.csv", bytes_base64=b64encode(b"ID,Weight (g)\nS-12,77\n").decode())
    lab("create_note", title="Mine", body="---\nsample: S-12\nmass: 99 mg\n---\nText.")
    refresh_objects(lab.person)
    mass = fields(mind, "S-12")["mass"]
    assert (mass["value"], [(one["value"], one["source"]["way"]) for one in mass["differing"]]) == (
        50,
        [(99, "assistant")],
    )


def test_a_file_that_is_changed_back_counts_and_an_object_with_a_series_stays(lab, mind):
    create_series(lab.person, "S-12", "T")
    lab.import_files({"Data/samples.csv": "ID,Weight (g)\nS-1,0.07\n"})
    assert names(mind) == ["S-1", "S-12"]
    lab.import_files(FILES)
    assert fields(mind, "S-12")["mass"]["value"] == 50


def test_what_is_known_of_a_sample_takes_one_call_and_the_tools_follow_the_schema(lab):
    assert lab.run("demo").returncode == 0
    with lab.connect("--vault", "demo", "--tools", "mindgraph") as call:
        reply = call("mindgraph_ontology", action="query", query="What do we know about CGT-2?")
        listed = {tool.name for tool in call.tools()}
        heavy = json.loads(call("structured_query_sample", where=["mass > 1900 mg"]))
        assert "CGT-1" in call("search_samples", query="CGT-1")
    for part in ("mass: 1.87 g (from", "[Series] Temperature", "CuGaTe2 run 2 [", "transport.csv"):
        assert part in reply
    assert "CuGaTe2 run 1 [" not in reply
    assert {f"{verb}_sample" for verb in ("search", "get", "summarize", "related", "structured_query")} <= listed
    assert [row["name"] for row in heavy["rows"]] == ["CGT-1"]


def test_context_and_links(lab, mind):
    uid = mind("ontology", "object", uid="S-1")["objects"][0]["uid"]
    mind("commit", "open_decision", label="Press S-1 again")
    context = mind("ontology", "object_context", uid=uid)["context"]
    assert {(one["group"], one["label"]) for one in context} == {
        ("objects", "B7"), ("runs", "Anneal"), ("files", "samples.csv"), ("decisions", "Press S-1 again"),
    }  # fmt: skip
    assert "S-12" in lab("related_batch", uid="B7")
    other = str(Page.objects.get(title="Other").id)
    assert mind.refusal("ontology", "link", from_uid=uid, to_uid=other, relation_type="batch")["code"] == "not_found"
    assert mind("ontology", "link", from_uid=uid, to_uid=other, relation_type="relevant to")["created"]
    assert "Other" in lab("summarize_sample", uid="S-1")


def test_tool_names_are_valid_and_take_no_others(lab):
    load_types(lab.person, "types: {試料: '', Notes: '', " + "Very long name " * 3 + ": ''}")
    with lab.connect("--tools", "mindgraph,graphium") as call:
        listed = [tool.name for tool in call.tools()]
    assert len(set(listed)) == len(listed)
    assert all(re.fullmatch("[a-z0-9_]{1,42}", name) for name in listed)
    assert {"search_notes", "search_notes_object"} <= set(listed)


def test_extraction_only_proposes_and_a_curator_decides(lab, mind):
    invented = S3 | {"name": "S-4"}
    reply = extract(mind, S3 | {"fields": {"mass": "12 mg", "made": "2026-01-01"}}, invented)
    assert ["not in the quote" in reply["remarks"][0], "name is not in the source" in reply["remarks"][1]] == [True] * 2
    [proposal] = mind("ontology", "proposals")["proposals"]
    assert S3["quote"] in proposal["evidence"]
    waiting = mind("ontology", "approve", proposal_id=proposal["proposal_id"])
    assert (waiting["status"], "S-3" in names(mind)) == ("approval_required", False)
    assert waiting["review_url"].endswith(f"/admin/knowledge/proposal/{proposal['proposal_id']}/change/")
    assert "waiting" in extract(mind, S3)["remarks"][0]
    accept_proposal(lab.person, Proposal.objects.get().id)
    assert fields(mind, "S-3")["mass"]["source"]["quote"] == S3["quote"]


def test_an_allowed_assistant_decides_on_objects_and_never_on_a_persons_text(lab, mind):
    set_switches(lab.person, {"assistants_decide_on_objects": True})
    extract(mind, S3, S3 | {"fields": {}, "quote": "We annealed it. S-3"})
    for proposal in mind("ontology", "proposals")["proposals"]:
        assert mind("ontology", "approve", proposal_id=proposal["proposal_id"])["status"] == "applied"
    assert fields(mind, "S-3")["mass"]["value"] == 12
    edit_note(lab.assistant, Page.objects.get(title="Other").id, body="Fine.")
    for action in ("approve", "reject"):
        assert (
            mind("ontology", action, proposal_id=str(Proposal.objects.get(state="pending").id))["status"]
            == "approval_required"
        )
    with pytest.raises(Refusal, match="FORBIDDEN"):
        accept_proposal(lab.assistant, Proposal.objects.get(state="pending").id)


def test_ingesting_with_a_schema_asks_for_objects_too(mind):
    task = mind("ingest", "chunk", content="S-3 weighed 12 mg after drying.", ontology_schema_id="lab")
    saved = mind("ingest", "submit", task_id=task["task_id"], output={"nodes": [], "objects": [S3]})["saved"]
    assert "Proposed: Add to the Sample S-3" in saved[0]


def test_an_object_is_hidden_with_a_source_and_what_a_source_said_is_purged_with_it(lab, mind):
    extract(mind, S3)
    set_switches(lab.person, {"hidden_folders": "Runs"})
    assert (names(mind), mind("ontology", "proposals")["proposals"]) == (["S-12"], [])
    with pytest.raises(ToolRefused):
        lab("get_sample", uid="S-1")
    file = Material.objects.get()
    set_material_state(lab.person, [file.id], State.TRASHED)
    purge(lab.person, [file.id])
    assert not Observation.objects.filter(text="mass: 41 mg").exists()


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("types: [", "line 1"),
        ("types: {A: {fields: {m: weight}}}", "'weight' is neither"),
        ("types: {A: {fields: {m: text in g}}}", "a unit only to a number"),
        ("types: {A: {sources: [{database: lims}]}}", "database with table"),
        ("types: {A: &x '', B: *x}", "aliases"),
    ],
)
def test_a_wrong_definition_names_its_fault(lab, text, saying):
    with pytest.raises(Refusal, match=saying):
        load_types(lab.person, text)


@pytest.fixture(params=["sqlite", "postgres"])
def outside_database(request, tmp_path):
    setup = ['CREATE TABLE "my samples" (code text, mass real)', """INSERT INTO "my samples" VALUES ('L-1', 2.5)"""]
    if request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "lims.db")) as connection:
            connection.executescript(";".join(setup))
        yield f"sqlite:///{tmp_path / 'lims.db'}"
        return
    if not POSTGRES:
        pytest.skip("needs Postgres")
    with scratch_database(POSTGRES) as url:
        with psycopg.connect(url) as connection:
            connection.execute(";".join(setup))
        yield url


def test_an_outside_database_is_read_and_its_objects_stay_while_it_is_away(lab, outside_database):
    lab.use("mindgraph")
    sources = [{"database": "lims", "table": table} for table in ("my samples", 'x"; DROP TABLE "my samples')]
    load_types(
        lab.person, json.dumps({"types": {"Sample": {"fields": {"mass": "number in g"}, "sources": sources[::-1]}}})
    )
    with override_settings(GRAPHIUM_OBJECT_DATABASES=[f"default/lims={outside_database}"]):
        report = refresh_objects(lab.person)
    assert (report.added, len(report.problems)) == (1, 1)
    with override_settings(GRAPHIUM_OBJECT_DATABASES=[f"other/lims={outside_database}"]):
        assert "names no database" in refresh_objects(lab.person).summary
    assert "mass: 2.5 g (from database lims, table my samples)" in lab("get_sample", uid="L-1")

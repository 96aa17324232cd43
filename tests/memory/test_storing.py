"""Adding, merging and deleting, the guard against duplicates, and people's writing."""

import pytest
from django.utils import timezone

from knowledge.actions.graph import editing
from knowledge.actions.memory import storing
from knowledge.actions.notes import set_state
from knowledge.actions.proposals import accept_proposal
from knowledge.actions.purging import purge
from knowledge.actions.vaults import ensure_vault, set_switches
from knowledge.models import Entity, Observation, Operation, Proposal, Relation, Space, State
from knowledge.queries.graph.view import Scope
from knowledge.refusals import Refusal
from tests.lab import marker, refused
from tests.memory.graphs import graph, observe, relation, remember


def test_remember_stores_all_in_one_operation_and_reports_an_unknown_target(lab, memory):
    remember(memory, "PostgreSQL")
    reply = remember(
        memory, "Auth", "[110]", "null", "[110]", links=["PostgreSQL", "PostgreSLQ"], model="m", session_id="s"
    )
    assert (reply["status"], reply["relations_created"]) == ("created", 1)
    assert "Did you mean 'PostgreSQL'?" in reply["relations_failed"][0]["reason"]
    assert graph(memory) == ({"PostgreSQL": [], "Auth": ["[110]", "null"]}, [("Auth", "PostgreSQL", "uses")])
    assert Operation.objects.filter(id=reply["operationId"], model="m", session="s").exists()
    lab("undo_operation", operationId=reply["operationId"])
    assert graph(memory) == ({"PostgreSQL": []}, [])


@pytest.mark.parametrize(
    ("first", "second", "is_duplicate"),
    [
        ("Ball mill", "Ball mill", True),
        ("???", "???", True),
        ("焼結", "焼結", True),
        ("Ball mill", "ball-mills", True),
        ("Thermocouple", "Thermocuople", True),
        ("Sintering 873 K", "Sintering 973 K", False),
        ("焼結", "粉砕", False),
        ("React", "ReactJS", True),
        ("Postgres", "PostgreSQL", False),
    ],
)
def test_the_duplicate_guard(memory, first, second, is_duplicate):
    both = [{"name": name, "entityType": "concept"} for name in (first, second)]
    in_one_call = memory("create_entities", entities=both)
    assert len(in_one_call["duplicates"]) == is_duplicate
    memory("delete_entities", entityNames=[first, second])
    remember(memory, first)
    reply = remember(memory, second, "A fact.")
    assert reply["status"] == ("duplicate_warning" if is_duplicate else "created")
    assert Observation.objects.exists() != is_duplicate


def test_force_never_takes_over_a_name(memory):
    remember(memory, "Mill", "old")
    assert remember(memory, "Mill", "new", force=True)["status"] == "updated"
    memory("create_entities_force", entities=[{"name": "Mills"}, {"name": "Mill", "observations": ["newer"]}])
    assert graph(memory)[0] == {"Mill": ["old", "new", "newer"], "Mills": []}


def test_a_write_never_lands_on_a_near_miss(memory):
    remember(memory, "Mill")
    assert "Did you mean 'Mill'?" in observe(memory, "mill", "x")["failed"][0]["reason"]
    assert memory("delete_entities", entityNames=["mill"]) == {"deleted": 0, "operationId": None, "not_found": ["mill"]}
    assert graph(memory)[0] == {"Mill": []}


def test_a_relation_to_a_note_follows_the_note(lab, memory):
    note = lab.note("Run 7")
    remember(memory, "Furnace", links=[str(note.id)])
    assert f"Uses: Run 7 [noteId: {note.id}]" in memory("recall", focus=["Furnace"])
    assert memory("create_relations", relations=[relation("Furnace", f"note:{note.id}")])["created"] == []
    set_state(lab.person, [str(note.id)], State.TRASHED)
    assert graph(memory)[1] == []
    set_state(lab.person, [str(note.id)], State.LIVE)
    assert memory("delete_relations", relations=[relation("Furnace", f"note:{note.id}")])["deleted"] == 1


def test_vaults_and_spaces_keep_apart(lab, memory):
    note = lab.note("Private")
    remember(memory, "Mill", "quartz")
    lab.enter_vault(ensure_vault("other"))
    elsewhere = Scope(lab.assistant, Space.REASONING)
    storing.create_entities(elsewhere, [storing.NewEntity("Mill", "goal", ["quartz"])])
    assert "Nothing in memory matches" in memory("recall", query="quartz")
    reply = remember(memory, "Mill", links=[str(note.id)])
    assert (reply["status"], reply["relations_created"]) == ("created", 0)
    memory("clear_graph")
    memory("restore_state_at", timestamp="last year")
    assert sorted(Entity.objects.filter(state="live").values_list("space", flat=True)) == ["memory", "reasoning"]


def test_merging_keeps_texts_and_weights(memory):
    remember(memory, "Die")
    remember(memory, "Press", "shared")
    remember(memory, "Hot press", "shared", "own", links=["Die", "Press"])
    remember(memory, "Run", links=["Hot press", "Press"])
    link = memory("get_strongest_connections", entity_name="Die")["items"][0]
    memory("set_relation_importance", relation_id=link["relation_id"][:8], importance=0.9)
    memory("recall", focus=["Die"])
    memory("merge_entities", source="Hot press", target="Press")
    assert graph(memory) == (
        {"Die": [], "Press": ["shared", "own"], "Run": []},
        [("Run", "Press", "uses"), ("Press", "Die", "uses")],
    )
    link = memory("get_strongest_connections", entity_name="Die")["items"][0]
    assert (link["components"]["explicit"], link["access_count"]) == (0.9, 1)
    with refused("INVALID_ARGUMENT"):
        memory("merge_entities", source="Press", target="Press")


def test_clearing_much_takes_a_reason_and_the_present_count(lab, memory):
    memory("create_entities", entities=[{"name": f"Sample {number}"} for number in range(11)])
    for arguments in ({}, {"confirm_token": "CLEAR_11"}, {"reason": "r", "confirm_token": "CLEAR_10"}):
        with refused("CONFIRM_REQUIRED", "CLEAR_11"):
            memory("clear_graph", **arguments)
    assert memory("clear_graph", reason="r", confirm_token="CLEAR_11")["entities_cleared"] == 11
    assert memory("rewind")["entity_count"] == 11


def test_undo_says_what_is_in_the_way_and_keeps_both_holders_of_a_name(lab, memory):
    made = remember(memory, "Mill")
    observe(memory, "Mill", "later")
    with refused("CONFIRM_REQUIRED", "later"):
        lab("undo_operation", operationId=made["operationId"])
    deleted = memory("delete_entities", entityNames=["Mill"])
    remember(memory, "Mill", "another")
    with refused("CONFIRM_REQUIRED", "has been taken"):
        lab("undo_operation", operationId=deleted["operationId"])
    lab("undo_operation", operationId=deleted["operationId"], confirm=True)
    assert graph(memory)[0] == {"Mill (2)": ["later"], "Mill": ["another"]}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("delete_entities", {"entityNames": ["Mill"]}),
        ("delete_observations", {"deletions": [{"entityName": "Mill", "observations": ["Corrected."]}]}),
        ("merge_entities", {"source": "Mill", "target": "Press"}),
        ("clear_graph", {}),
        ("rewind", {}),
        ("restore_state_at", {"timestamp": "yesterday"}),
    ],
)
def test_what_a_person_edited_waits_for_a_curator(lab, memory, tool, arguments):
    remember(memory, "Press")
    remember(memory, "Mill", "Wrong.")
    editing.edit_observation(lab.person, Observation.objects.get().id, text="Corrected.", expected_version=1)
    assert memory(tool, **arguments)["status"] == "proposed"
    assert graph(memory)[0] == {"Press": [], "Mill": ["Corrected."]}
    accept_proposal(lab.person, Proposal.objects.get().id, confirm=True)
    assert "Corrected." not in graph(memory)[0].get("Mill", [])


def test_the_basic_toolset_does_not_call_a_proposal_a_success(lab):
    storing.remember(Scope(lab.person), storing.NewEntity("Mine", "concept"))
    lab.use("memory-basic")
    with refused("NOT APPLIED") as refusal:
        lab("delete_entities", entityNames=["Mine"])
    assert marker("proposalId", str(refusal.value)) == str(Proposal.objects.get().id)


def test_a_persons_edits_check_versions_and_names_and_keep_loose_relations(lab, memory):
    lab.use("memory-basic")
    lab("create_relations", relations=[relation("Mill", "Press")])
    lab.use("memory")
    remember(memory, "Mill")
    remember(memory, "Press")
    mill = Entity.objects.get(name="Mill").id
    with pytest.raises(Refusal, match="NAME_TAKEN"):
        editing.edit_entity(lab.person, mill, name="Press", kind="tool")
    editing.edit_entity(lab.person, mill, name="Grinder", kind="tool", expected_version=1)
    with pytest.raises(Refusal, match="VERSION_CONFLICT"):
        editing.edit_entity(lab.person, mill, name="Mill", kind="tool", expected_version=1)
    editing.edit_relation(lab.person, Relation.objects.get().id, kind="feeds", importance=1)
    assert graph(memory) == ({"Grinder": [], "Press": []}, [("Grinder", "Press", "feeds")])
    assert "Grinder" in memory("recall", query="grinder")
    editing.set_row_state(lab.person, Entity, mill, State.TRASHED)
    remember(memory, "Grinder")
    with pytest.raises(Refusal, match="NAME_TAKEN"):
        editing.set_row_state(lab.person, Entity, mill, State.LIVE)


def test_an_assistant_does_not_bring_back_what_a_person_deleted(lab, memory):
    remember(memory, "Mill", "Wrong.")
    editing.set_row_state(lab.person, Observation, Observation.objects.get().id, State.TRASHED)
    assert memory("rewind")["status"] == "proposed"
    assert graph(memory)[0] == {"Mill": []}


def test_a_relation_to_a_hidden_or_purged_note_shows_nowhere(lab, memory):
    note = lab.note("Salaries", folder="Private")
    before = timezone.now().isoformat()
    remember(memory, "Budget", links=[str(note.id)])
    linked = timezone.now().isoformat()
    set_switches(lab.person, {"hidden_folders": "Private"})
    replies = [
        memory("recall", focus=["Budget"]),
        memory("get_state_at", timestamp=linked),
        memory("diff_timerange", start=before),
        memory("get_entity_history", entity_name="Budget"),
        memory("get_graph_health"),
    ]
    assert all("Budget" in str(reply) and str(note.id) not in str(reply) for reply in replies)
    assert memory("reload")["relation_count"] == 0
    assert remember(memory, "Pay", links=[str(note.id)])["relations_created"] == 0
    assert graph(memory, "get_state_at", timestamp=before) == ({}, [])
    set_state(lab.person, [str(note.id)], State.TRASHED)
    purge(lab.person, [note.id])
    assert graph(memory, "get_state_at", timestamp=linked) == ({"Budget": []}, [])
    assert memory("restore_state_at", timestamp=before)["entity_count"] == 0

"""The particular cases of branches and time travel. The general rules are tested as properties."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from knowledge.actions.notes import edit_note
from knowledge.actions.pruning import prune_history
from knowledge.models import Operation, Page, Seat
from knowledge.queries.graph.picture import picture
from knowledge.queries.graph.view import Scope
from tests.lab import refused
from tests.memory.graphs import graph, observe, relation, remember


def now():
    return timezone.now().isoformat()


def test_a_name_made_on_both_sides_is_one_entity(memory):
    remember(memory, "Die")
    memory("create_branch", name="explore/press")
    remember(memory, "Press", "both", "branch", links=["Die"])
    remember(memory, "Press", "both", "main", links=["Die"], branch="main")
    assert graph(memory)[0]["Press"] == ["both", "branch", "both", "main"]
    assert memory("merge_branch", source="explore/press", target="main")["combined"] == ["Press"]
    assert graph(memory, branch="main") == (
        {"Die": [], "Press": ["branch", "both", "main"]},
        [("Press", "Die", "uses")],
    )


def test_what_hangs_on_an_entity_deleted_on_main_stays_on_the_branch(memory):
    remember(memory, "Die")
    memory("create_branch", name="try")
    remember(memory, "Press", links=["Die"])
    observe(memory, "Die", "cracked")
    memory("delete_entities", entityNames=["Die"], branch="main")
    assert len(memory("merge_branch")["left_on_branch"]) == 2
    assert graph(memory, branch="main") == ({"Press": []}, [])
    remember(memory, "Die", branch="main")
    assert memory("merge_branch")["left_on_branch"] == []
    assert graph(memory, branch="main") == ({"Press": [], "Die": ["cracked"]}, [("Press", "Die", "uses")])


def test_a_merge_into_another_branch_leaves_the_source_and_main_alone(memory):
    remember(memory, "Old")
    remember(memory, "Die")
    memory("create_branch", name="b", checkout=False)
    memory("create_branch", name="a")
    remember(memory, "Press", "hot", links=["Die"])
    memory("delete_entities", entityNames=["Old"])
    work = graph(memory)
    memory("merge_branch", source="a", target="b")
    assert memory("merge_branch", source="a", target="b")["operationId"] is None
    assert graph(memory, branch="a") == graph(memory, branch="b") == work
    assert graph(memory, branch="main") == ({"Old": [], "Die": []}, [])


def test_a_deleted_branch_frees_its_name_and_can_come_back(lab, memory):
    memory("create_branch", name="try")
    remember(memory, "Idea")
    deleted = memory("delete_branch", name="try")
    assert (deleted["unmerged_changes"], memory("get_current_branch")) == (1, {"branch": "main"})
    memory("create_branch", name="try")
    assert graph(memory) == ({}, [])
    lab("undo_operation", operationId=deleted["operationId"], confirm=True)
    assert graph(memory, branch="try-2") == ({"Idea": []}, [])


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("create_branch", {"name": "Main"}, "NAME_TAKEN"),
        ("create_branch", {"name": "two words"}, "INVALID_ARGUMENT"),
        ("create_branch", {}, "INVALID_ARGUMENT"),
        ("delete_branch", {"name": "main"}, "INVALID_ARGUMENT"),
        ("merge_branch", {}, "INVALID_ARGUMENT"),
        ("switch_branch", {"name": "nowhere"}, "NOT_FOUND"),
        ("recall", {"branch": "nowhere"}, "NOT_FOUND"),
        ("get_state_at", {"timestamp": "01/02/2026"}, "INVALID_ARGUMENT"),
        ("diff_timerange", {"start": "today", "end": "yesterday"}, "INVALID_ARGUMENT"),
        ("get_entity_history", {"entity_name": "Nobody"}, "NOT_FOUND"),
        ("get_relation_weight", {"relation_id": "zz"}, "NOT_FOUND"),
        ("rewind", {}, "NOTHING_TO_UNDO"),
    ],
)
def test_refusals(memory, tool, arguments, code):
    with refused(code):
        memory(tool, **arguments)


def test_a_token_keeps_its_branch_and_session_in_the_database(lab, memory):
    first, second = (replace(lab.assistant, token_id=number) for number in (1, 2))
    lab.assistant = first
    session = memory("session_start")["session_id"]
    memory("create_branch", name="try")
    assert Seat.objects.values_list("token_id", "branch__name", "session").get() == (1, "try", session)
    lab.assistant = second
    assert memory("get_current_branch") == {"branch": "main"}
    memory("delete_branch", name="try")
    lab.assistant = first
    with refused("NOT_FOUND", "switch_branch"):
        remember(memory, "Meant for the branch")
    memory("switch_branch", name="main")
    assert Operation.objects.get(id=remember(memory, "Mill")["operationId"]).session == session


def test_rewinding_goes_further_each_time_and_touches_memory_only(lab, memory):
    last = [remember(memory, f"Run {number}") for number in range(4)][-1]
    note = lab.note("Written in between")
    memory("rewind")
    assert list(graph(memory)[0]) == ["Run 0", "Run 1", "Run 2"]
    memory("rewind", steps=2)
    assert list(graph(memory)[0]) == ["Run 0"]
    with refused("NOTHING_TO_UNDO", "at most 1"):
        memory("rewind", steps=2)
    memory("rewind", to_commit=last["operationId"])
    assert len(graph(memory)[0]) == 4
    assert Page.objects.get(id=note.id).version == 1
    assert not Operation.objects.get(id=last["operationId"]).undone_by


def test_restoring_main_to_before_a_merge_hands_the_work_back_to_the_branch(memory):
    before = now()
    memory("create_branch", name="try")
    remember(memory, "Idea", "good")
    memory("merge_branch")
    assert memory("restore_state_at", timestamp=before)["status"] == "unchanged"
    memory("restore_state_at", timestamp=before, branch="main")
    assert (graph(memory, branch="main")[0], graph(memory)[0]) == ({}, {"Idea": ["good"]})


def test_the_history_and_the_difference_tell_of_what_was_deleted(memory):
    remember(memory, "Die")
    remember(memory, "Mill", "old", links=["Die"])
    start = now()
    memory("delete_observations", deletions=[{"entityName": "Mill", "observations": ["old"]}])
    observe(memory, "Mill", "new")
    remember(memory, "Press")
    memory("create_relations", relations=[relation("Mill", "Press")])
    memory("delete_entities", entityNames=["Die"])
    changed = memory("diff_timerange", start=start)
    names = {key: [one["name"] for one in items] for key, items in changed["entities"].items()}
    assert (names, changed["event_count"]) == ({"added": ["Press"], "removed": ["Die"], "modified": ["Mill"]}, 5)
    assert [changed["entities"]["modified"][0][key] for key in ("added", "removed")] == [["new"], ["old"]]
    assert [changed["relations"][key][0]["to"] for key in ("added", "removed")] == ["Press", "Die"]
    events = memory("get_entity_history", entity_name="Die")["items"]
    assert [one["operation"] for one in events] == ["create_entity", "create_relation", "delete_entity"]


def test_the_picture_of_a_past_time_has_its_titles_and_weights(lab, memory):
    note = lab.note("First title")
    remember(memory, "Alone")
    remember(memory, "Die")
    remember(memory, "Mill", "x" * 1000, links=["Die", str(note.id)])
    then = timezone.now()
    edit_note(lab.person, str(note.id), title="Second title")
    link = memory("get_strongest_connections", entity_name="Die")["items"][0]
    memory("set_relation_importance", relation_id=link["relation_id"], importance=1)
    memory("clear_graph")
    drawn = picture(Scope(lab.person), then)
    assert [(one.entity.name, one.degree, one.component) for one in drawn.nodes] == [
        ("Alone", 0, 1),
        ("Die", 1, 0),
        ("Mill", 2, 0),
    ]
    assert [round(one.weight.combined, 3) for one in drawn.links] == [0.495, 0.495]
    assert drawn.links[1].edge.page.title == "First title"
    assert picture(Scope(lab.person)).nodes == []


def test_a_time_before_the_pruning_horizon_is_refused(lab, memory):
    remember(memory, "Old")
    Operation.objects.update(at=timezone.now() - timedelta(days=9))
    remember(memory, "New")
    prune_history(lab.person.vault_id, days=5)
    assert graph(memory, "get_state_at", timestamp="2 days ago") == ({"Old": []}, [])
    for tool in ("get_state_at", "restore_state_at"):
        with refused("HISTORY_PRUNED"):
            memory(tool, timestamp="2 weeks ago")


def test_an_unknown_operation_is_refused_with_a_tool_of_this_toolset(memory):
    with refused("NOT_FOUND", "get_entity_history"):
        memory("rewind", to_commit="abc")

"""A form that was opened before someone else's change."""

import pytest

from knowledge.actions.graph.branches import create_branch
from knowledge.actions.memory.entity_merging import merge_entities
from knowledge.actions.memory.removing import delete_entities
from knowledge.actions.mindmap.maps import create_map
from knowledge.actions.mindmap.rebasing import rebased_notes
from knowledge.actions.reasoning.capturing import capture
from knowledge.actions.reasoning.placing import NewNode
from knowledge.models import Entity, Observation, Page, State
from knowledge.queries.graph.view import Scope
from tests.admin.test_memory import names_on, store
from tests.store.colleagues import Form, append, body_of, colleague, opened, paragraphs, swap


def test_a_note_takes_in_a_change_to_another_paragraph_and_refuses_one_to_the_same(lab, browser):
    note = lab.note("Run", paragraphs("One.", "Two."))
    form = opened(browser, f"/admin/knowledge/note/{note.id}/change/", "body")
    swap(colleague(lab), note, "Two.", "Two, says Mika.")
    form.send(body=paragraphs("One, typed.", "Two."))
    assert body_of(note) == paragraphs("One, typed.", "Two, says Mika.")
    refused = form.send(body=paragraphs("One.", "Two, typed."))
    assert (body_of(note), "Two, typed." in Form(browser, refused, "body").values["body"]) == (
        paragraphs("One, typed.", "Two, says Mika."),
        True,
    )


def test_the_draft_of_a_merge_takes_in_a_paragraph_that_was_added_meanwhile(lab, browser):
    first, second = lab.topic("A", "One."), lab.topic("B", "Two.")
    form = opened(browser, f"/admin/merge/?page={first.id}&page={second.id}", "body")
    append(colleague(lab), second, "Mika's remark.")
    Form(browser, form.send(body=paragraphs("One, typed.", "Two.")), "body").send()
    [merged] = Page.objects.filter(state=State.LIVE)
    assert body_of(merged) == paragraphs("One, typed.", "Two.", "Mika's remark.")
    assert [span.by_person for span in merged.spans] == [True, False, True]


@pytest.mark.parametrize("deed", ["merge", "delete"])
def test_an_observation_whose_entity_has_gone_is_refused_and_the_typed_text_kept(lab, browser, deed):
    main = Scope(lab.assistant)
    store(main, "Press", "It reads 15 K low.")
    store(main, "Furnace", "It reads 15 K low.")
    observation = Observation.objects.get(entity__name="Press")
    form = opened(browser, f"/admin/memory/observation/{observation.id}/edit/", "text")
    merge_entities(main, "Press", "Furnace") if deed == "merge" else delete_entities(main, ["Press"])
    answer = form.send(text="It reads 25 K low.")
    assert ("Saved." in answer.text, Form(browser, answer, "text").values["text"]) == (False, "It reads 25 K low.")
    assert not Observation.objects.filter(text__contains="25 K")


def test_two_forms_of_a_map_keep_both_changes(lab, browser):
    address = f"/admin/maps/{create_map(lab.person, 'Plan').map.id}/edit/"
    first, second, third = (opened(browser, address, "description") for _ in range(3))
    first.send(description="What we mean to do.")
    second.send(title="Plan B")
    assert "changed by someone else" in third.send(title="Plan C").text
    values = opened(browser, address, "description").values
    assert (values["title"], values["description"]) == ("Plan B", "What we mean to do.")


def test_notes_on_a_node_take_in_a_change_to_another_paragraph():
    seen = paragraphs("One.", "Two.")
    assert rebased_notes(seen, seen.replace("One", "1"), seen.replace("Two", "2")) == paragraphs("1.", "2.")


def test_a_rename_on_a_branch_meets_the_names_of_main_and_the_duplicate_check(lab, browser):
    main = Scope(lab.assistant)
    store(main, "Thermocouple")
    branch = Scope(lab.assistant, branch=create_branch(main, "trial")[0])
    probe = store(branch, "Probe")
    form = opened(browser, f"/admin/memory/entity/{probe.id}/edit/?branch=trial", "type")
    assert "Another entity is named" in form.send(name="Thermocouple").text
    assert "may be in memory already" in form.send(name="Thermocuople").text
    assert sorted(names_on(branch)) == ["Probe", "Thermocouple"]
    form.send(name="Thermocuople", force="")
    assert Entity.objects.get(id=probe.id).name == "Thermocuople"


def test_two_forms_of_a_typed_node_keep_both_changes(lab, browser):
    goal = capture(lab.person, NewNode("Goal", "Reach zT 1", "By March.")).ids["uid"]
    address = f"/admin/reasoning/{goal}/edit/"
    first, second, third = (opened(browser, address, "summary") for _ in range(3))
    first.send(summary="By May.")
    second.send(label="Reach zT 2")
    assert "has changed since you opened" in third.send(summary="By June.").text
    values = opened(browser, address, "summary").values
    assert (values["label"], values["summary"]) == ("Reach zT 2", "By May.")

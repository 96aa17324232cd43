import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.actions.graph.branches import create_branch
from knowledge.actions.graph.editing import edit_observation, set_row_state
from knowledge.actions.memory.entity_merging import merge_entities
from knowledge.actions.memory.removing import delete_entities
from knowledge.actions.memory.storing import NewEntity, add_observations, remember
from knowledge.actions.purging import purge
from knowledge.actions.undo import undo_operation
from knowledge.models import Entity, Observation, Operation, Proposal, Relation, State
from knowledge.queries.graph.view import Scope, View, page_reference
from knowledge.refusals import Refusal
from tests.store.test_purge import places_holding

MEMORY = "/admin/memory/"


def store(scope, name, *observations, links=()):
    return remember(
        scope, NewEntity(name, "thing", observations), [(one, "uses") for one in links], force=True
    ).created[0]


def names_on(scope):
    return [entity.name for entity in View(scope).entities()]


def read(response):
    """What a person sees of a screen's own part."""
    return " ".join(re.sub("<[^>]*>", " ", response.text.partition('class="g-screen">')[2]).split())


@pytest.fixture
def main(lab):
    return Scope(lab.assistant)


def test_what_a_person_adds_is_theirs_and_a_near_duplicate_is_asked_about(main, browser):
    store(main, "Thermocouple")
    form = {"name": "Thermocuople", "type": "tool", "observations": "one\r\n\r\ntwo"}
    asked = browser.post(f"{MEMORY}new/save/", form)
    assert ("may be in memory already" in asked.text, "two</textarea>" in asked.text) == (True, True)
    assert names_on(main) == ["Thermocouple"]
    browser.post(f"{MEMORY}new/save/", form | {"force": ""})
    assert list(Observation.objects.order_by("position").values_list("text", "by_person")) == [
        ("one", True),
        ("two", True),
    ]
    assert delete_entities(main, ["Thermocuople"]).outcome.proposal
    assert "A proposal waits" in browser.get(f"{MEMORY}{Entity.objects.get(type='tool').id}/").text


def test_relations_go_both_ways_and_to_notes(lab, main, browser):
    press, _ = store(main, "Press"), store(main, "Graphite die")
    note, _ = lab.note("Run"), lab.note("Run", "another", folder="B")

    def relate(way, other):
        return browser.post(f"{MEMORY}{press.id}/relate/", {"way": way, "type": way, "other": other}, follow=True)

    assert "Did you mean" in relate("to", "Graphite dye").text
    assert "Several pages have this title" in relate("page", "Run").text
    relate("to", "Graphite die")
    relate("from", "Graphite die")
    relate("page", f"http://testserver/pages/{note.id}/")
    assert "there already" in relate("to", "Graphite die").text
    assert [edge.triple for edge in View(main).edges(None)] == [
        ("Press", "Graphite die", "to"),
        ("Graphite die", "Press", "from"),
        ("Press", page_reference(note.id), "page"),
    ]
    assert browser.get(f"{MEMORY}ends/?q=phi").json() == {"names": ["Graphite die"]}


def test_a_stale_form_keeps_the_typed_text_and_saves_the_second_time(lab, main, browser):
    store(main, "Press", "first")
    address = f"{MEMORY}observation/{Observation.objects.get().id}/save/"
    edit_observation(lab.assistant, Observation.objects.get().id, text="newer")
    refused = browser.post(address, {"text": "typed with care", "opened_version": 1}).text
    for part in ("changed by someone else", "typed with care</textarea>", "<del>newer</del>", 'version" value="2"'):
        assert part in refused
    assert Observation.objects.get().text == "newer"
    browser.post(address, {"text": "typed with care", "opened_version": 2})
    assert Observation.objects.get().text == "typed with care"


def test_text_typed_for_an_entity_that_has_gone_is_kept(main, browser):
    press = store(main, "Press")
    delete_entities(main, ["Press"])
    refused = browser.post(f"{MEMORY}{press.id}/observe/", {"text": "typed with care"}).text
    assert ("gone to the trash" in refused, "typed with care" in refused) == (True, True)


def test_trashing_on_a_branch_leaves_main_alone_and_can_be_taken_back(main, browser):
    press = store(main, "Press")
    trial = Scope(main.actor, branch=create_branch(main, "trial")[0])
    store(trial, "Laser")
    assert ["Laser" in browser.get(MEMORY + query).text for query in ("", "?branch=trial")] == [False, True]
    address = f"{MEMORY}entity/{press.id}/state/"
    browser.post(f"{address}?branch=trial", {"trashed": 1})
    assert (names_on(main), names_on(trial)) == (["Press"], ["Laser"])
    assert "Press" in read(browser.get(f"{MEMORY}trash/?branch=trial"))
    browser.post(f"{address}?branch=trial", {"live": 1})
    assert names_on(trial) == ["Press", "Laser"]
    browser.post(address, {"trashed": 7})
    assert names_on(main) == ["Press"]
    browser.post(address, {"trashed": 1})
    assert names_on(main) == []
    browser.post(address, {"live": 2})
    assert names_on(main) == ["Press"]
    assert browser.post(f"{MEMORY}new/save/?branch=gone", {"name": "N", "type": "t"}).status_code == 404


def test_memory_is_searched_with_the_rest_and_its_text_stays_text(main, browser):
    entity = store(main, "<script>a</script>", "unrelated", "<img src=x> zirconia cracks")
    assert "<mark>zirconia</mark> cracks" in browser.get("/admin/find/?q=zirconia").text
    for address in ("?q=zirconia", f"{entity.id}/", f"graph/details/{entity.id}/", f"entity/{entity.id}/edit/"):
        html = browser.get(MEMORY + address).text
        assert "&lt;script&gt;a" in html
        assert not re.search("<script>a|<img src=x", html), address


def test_operations_and_proposals_on_the_graph_show_names_and_no_ids(lab, main, browser):
    store(main, "Die")
    store(Scope(lab.person), "Press", "It leaks.", links=["Die", page_reference(lab.note("Run").id)])
    trial = Scope(main.actor, branch=create_branch(main, "trial")[0])
    delete_entities(trial, ["Press"])
    store(main, "Ram")
    merge_entities(main, "Press", "Ram")
    screens = [f"operation/{one.id}" for one in Operation.objects.all()] + [f"proposal/{Proposal.objects.get().id}"]
    text = " ".join(read(browser.get(f"/admin/knowledge/{screen}/change/")) for screen in screens)
    for part in ("Press → uses → Die", "Press → uses → Run", "Observation of Press", "Hidden on this branch Press"):
        assert part in text
    assert re.findall(r".{30}(?:[0-9a-f]{8}-[0-9a-f]{4}|_id\b|by_person)", text) == []


def test_the_picture_has_a_past_and_is_not_sent_again_unchanged(main, browser):
    store(main, "Die")
    store(main, "Press", links=["Die"])
    address = f"{MEMORY}graph/data/"
    now = browser.get(address).json()
    assert now["links"] == [[1, 0, 0.495, "uses"]]
    assert [node["name"] for node in browser.get(address, {"at": now["moments"][0][0]}).json()["nodes"]] == ["Die"]
    assert browser.get(address, {"revision": now["revision"]}).status_code == 204
    store(main, "Ram")
    assert len(browser.get(address, {"revision": now["revision"]}).json()["nodes"]) == 3
    assert browser.get(address, {"at": "2026-13-45T00:00Z"}).status_code == 400


def test_no_screen_of_memory_takes_a_query_per_row(lab, main, browser):
    hub = store(main, "Hub")
    addresses = [
        "",
        "?q=spoke",
        "trash/",
        "graph/data/",
        f"{hub.id}/",
        f"{hub.id}/history/",
        f"graph/details/{hub.id}/",
    ]

    def counts_with(numbers):
        for number in numbers:
            store(main, f"Spoke {number}", "spoke", links=["Hub", "Hub", page_reference(lab.note(f"N{number}").id)])
            add_observations(main, [("Hub", [f"fact {number}"])])
            store(main, f"Gone {number}", links=["Hub"])
            set_row_state(lab.person, Relation, Relation.objects.latest("position").id, State.TRASHED)
            delete_entities(main, [f"Gone {number}"])
        counts = []
        for address in addresses:
            browser.get(MEMORY + address)
            with CaptureQueriesContext(connection) as queries:
                assert browser.get(MEMORY + address).status_code == 200
            counts.append(len(queries))
        return counts

    assert counts_with(range(2)) == counts_with(range(2, 7))


def test_a_purged_entity_leaves_no_copy_and_the_rest_keeps_its_history(lab, main, browser):
    store(main, "Kept", "quartz")
    keeping = Operation.objects.latest("number")
    secret = store(Scope(lab.person), "Zorbium", "zorbium " * 100, links=["Kept"])
    edit_observation(lab.assistant, secret.observations.get().id, text="proposed zorbium")
    trial = Scope(main.actor, branch=create_branch(main, "trial")[0])
    add_observations(trial, [("Zorbium", ["zorbium on a branch"])])
    delete_entities(trial, ["Zorbium"])
    browser.get(f"{MEMORY}?q=zorbium")
    with pytest.raises(Refusal, match="in the trash"):
        purge(lab.person, [secret.id])
    undo_operation(lab.person, set_row_state(lab.person, Entity, secret.id, State.TRASHED).operation.id)
    set_row_state(lab.person, Entity, secret.id, State.TRASHED)
    browser.post(f"{MEMORY}{secret.id}/purge/")
    assert "Entity" in places_holding(lab, "zorbium")
    browser.post(f"{MEMORY}{secret.id}/purge/", {"confirm": ""})
    assert places_holding(lab, "zorbium") == []
    for operation in Operation.objects.all():
        assert browser.get(f"/admin/knowledge/operation/{operation.id}/change/").status_code == 200
    assert "Kept" in read(browser.get(f"{MEMORY}?q=quartz"))
    undo_operation(lab.person, keeping.id)
    assert names_on(main) == []

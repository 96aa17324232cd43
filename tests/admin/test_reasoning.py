import pytest
from bs4 import BeautifulSoup

from knowledge.models import Entity, Observation, Operation
from tests.mindgraph.mind import Mind


@pytest.fixture
def mind(lab):
    lab.use("mindgraph")
    return Mind(lab)


def listed(browser, query):
    page = BeautifulSoup(browser.get(f"/admin/reasoning/?{query}").content, "html.parser")
    return [link.text for link in page.select(".g-list .g-title")]


def test_the_tabs_list_what_is_open_and_a_person_settles_it(mind, browser):
    goal, label = mind.uid("commit", "goal", "Publish"), "<b>Why</b> {{ x }}"
    mind("reason", "open_question", label=label)
    decision = browser.post("/admin/reasoning/new/", {"type": "Decision", "label": "Which kiln"})["Location"]
    assert [listed(browser, f"tab={tab}") for tab in ("goals", "decisions", "questions")] == [
        ["Publish"],
        ["Which kiln"],
        [label],
    ]
    assert (
        "is there already" in browser.post("/admin/reasoning/new/", {"type": "Decision", "label": "which kilns"}).text
    )
    browser.post(f"/admin/reasoning/{goal}/settle/", {"status": "completed"})
    browser.post(f"{decision}settle/", {"option": "Gas"})
    browser.post(f"{decision}settle/", {"chosen": Entity.objects.get(name="Gas").id, "rationale": "Cheap."})
    assert (mind.labels("active_goals"), mind.labels("open_decisions"), listed(browser, "closed")) == (
        [],
        [],
        ["Publish"],
    )
    assert all(text in browser.get(decision).text for text in ("Chosen", "Cheap.", "Resolve decision"))
    browser.post(f"{decision}settle/", {"status": "open"})
    assert [edge["edge_type"] for edge in mind.nodes("open_decisions")[0]["edges"]] == ["HAS_OPTION"]


def test_an_edit_makes_only_what_it_changes_the_persons_and_never_drops_an_addition_unseen(mind, browser):
    uid = mind.uid("reason", "claim", "Dense", summary="One.\nTwo.")
    address, form = f"/admin/reasoning/{uid}/", {"label": "Dense", "summary": "One.\r\nTwo.", "expected_version": 2}
    assert "Asserted, not checked" in browser.get(address).text
    browser.post(f"{address}save/", form)
    assert Operation.objects.count() == 1
    mind("reason", "claim", reuse_uid=uid, summary="Added meanwhile.")
    conflict = browser.post(f"{address}save/", form | {"content": "Mine."}).text
    assert ("Added meanwhile." in conflict, "Mine." in conflict, Observation.objects.count()) == (True, True, 2)
    browser.post(f"{address}save/", form | {"content": "Mine.", "expected_version": 3})
    assert dict(Observation.objects.exclude(text="").values_list("text", "by_person")) == {
        "One.\nTwo.": False,
        "Mine.": True,
    }


def test_a_node_is_trashed_restored_and_purged(mind, browser):
    address = f"/admin/reasoning/{mind.uid('commit', 'goal', 'Zorbium', summary='zorbium')}/"
    for data, lists in (
        ({"trashed": ""}, [[], ["Zorbium"]]),
        ({}, [["Zorbium"], []]),
        ({"trashed": ""}, [[], ["Zorbium"]]),
    ):
        browser.post(f"{address}state/", data)
        assert [listed(browser, query) for query in ("tab=all&q=zorbium", "tab=trash")] == lists
        assert browser.get(address).status_code == 200
    browser.post(f"{address}purge/", {"confirm": ""})
    assert (browser.get(address).status_code, "orbium" in mind.lab("list_operations")) == (404, False)

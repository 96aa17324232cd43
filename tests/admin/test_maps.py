import io
import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.actions.materials import add_material
from knowledge.actions.mindmap.links import add_source
from knowledge.actions.mindmap.maps import create_map
from knowledge.actions.mindmap.nodes import Attachment, Content, create_node, delete_nodes, update_node
from knowledge.actions.vaults import ensure_vault
from knowledge.models import Entity, Operation, Proposal, Relation
from knowledge.queries.mindmap.nodes import surroundings


class Tab:
    """What the canvas's script asks of the server."""

    def __init__(self, lab, browser):
        self.browser = browser
        self.map = create_map(lab.person, "Thermoelectrics").map
        self.address = f"/admin/maps/{self.map.id}/"

    def do(self, deed, **arguments):
        return self.browser.post(f"{self.address}do/{deed}/", {"arguments": json.dumps(arguments)}).json()

    def add(self, title, parent=None):
        return self.do("add_node", title=title, at=[0, 0], parent=parent)["node"]

    def data(self):
        return self.browser.get(f"{self.address}data/").json()

    def titles(self):
        return [node["title"] for node in self.data()["nodes"]]


@pytest.fixture
def tab(lab, browser):
    return Tab(lab, browser)


def test_a_map_is_made_renamed_shelved_and_purged(lab, browser):
    address = browser.post("/admin/maps/new/", {"title": "Tellurides"})["Location"]
    refused = browser.post("/admin/maps/new/", {"title": "tellurides", "description": "Kept"}).text
    assert "There is a map called" in refused
    assert "Kept" in refused
    browser.post(f"{address}save/", {"title": "Selenides", "description": "Layered ones"})
    for state in ("archived", "live", "trashed"):
        browser.post(f"{address}state/", {"state": state})
        lists = {one: browser.get(f"/admin/maps/?state={one}").text for one in ("live", "archived", "trashed")}
        assert [one for one, text in lists.items() if "Layered ones" in text] == [state]
    assert '"mayEdit": false' in browser.get(address).text
    assert "cannot be undone" in browser.post(f"{address}purge/").text
    assert Entity.objects.get().name == "Selenides"
    browser.post(f"{address}purge/", {"confirm": ""})
    assert browser.get(address).status_code == 404


def test_an_idle_poll_reads_no_node_and_leaves_the_vault_of_other_tabs(tab):
    tab.add("Pellet")
    poll = f"{tab.address}data/?revision={tab.data()['revision']}"
    with CaptureQueriesContext(connection) as queries:
        assert tab.browser.get(poll).status_code == 204
    assert 0 < len(queries) <= 6
    tab.browser.get(f"/admin/vault/{ensure_vault('other').slug}/")
    tab.add("Milling")
    assert len(tab.browser.get(poll).json()["nodes"]) == 2
    assert tab.browser.session["vault"] == "other"


def test_a_save_keeps_what_was_added_since_and_refuses_to_overwrite_a_rewrite(lab, tab):
    node = tab.add("Pellet")
    seen = {"notes": "First.", "tags": ["old", "kept"], "questions": []}
    tab.do("edit_node", node=node, typed=seen)
    update_node(lab.assistant, node, Content(append_notes="Theirs.", add_tags=["new"], add_questions=["Why?"]))
    typed = {"notes": "Rewritten.", "tags": ["kept", "mine"], "questions": ["How?"]}
    assert tab.do("edit_node", node=node, typed=typed, seen=seen) == {}
    [stored] = tab.data()["nodes"]
    assert [stored[name] for name in seen] == ["Rewritten.\n\nTheirs.", ["kept", "new", "mine"], ["Why?", "How?"]]
    for name, now in (("notes", stored["notes"]), ("title", "Pellet")):
        refusal = tab.do("edit_node", node=node, typed={name: "Late"}, seen={name: "First."})["refusal"]
        assert (refusal["code"], refusal["stored"]) == ("VERSION_CONFLICT", now)
    assert tab.data()["nodes"] == [stored]


def test_undo_and_redo_walk_through_ones_own_steps_only(lab, tab):
    for title in ("Pellet", "Milling"):
        tab.add(title)
    create_node(lab.assistant, Content(title="Oxygen"), map_reference=tab.map.id)
    left = []
    for redo in (False, False, False, True, True, True, False):
        left.append(("refusal" in tab.do("step_back", redo=redo), len(tab.titles())))
    assert left == [(False, 2), (False, 1), (True, 1), (False, 2), (False, 3), (True, 3), (False, 2)]
    tab.add("Density")
    assert tab.do("step_back", redo=True)["refusal"]["message"] == "There is nothing to redo."
    assert tab.titles() == ["Pellet", "Oxygen", "Density"]


def test_an_undo_that_would_take_later_work_needs_confirming(lab, tab):
    update_node(lab.assistant, tab.add("Pellet"), Content(append_notes="Theirs."))
    refusal = tab.do("step_back")["refusal"]
    assert ("Theirs." in refusal["obstacles"][0], tab.titles()) == (True, ["Pellet"])
    tab.do("undo", operation_id=refusal["operation_id"], confirm=True)
    assert tab.titles() == []


@pytest.mark.parametrize("arguments", ["{", "[]", "{}", '{"title": 1, "at": [0, 0]}', '{"actor": 1}'])
def test_malformed_arguments_are_a_bad_request(tab, arguments):
    assert tab.browser.post(f"{tab.address}do/add_node/", {"arguments": arguments}).status_code == 400


def test_a_write_needs_the_csrf_token(tab):
    tab.browser.handler.enforce_csrf_checks = True
    assert tab.browser.post(f"{tab.address}do/tidy/").status_code == 403


def test_history_and_proposals_speak_of_maps_and_memory_shows_none_of_it(lab, tab):
    root = tab.add("Pellet")
    child = create_node(lab.assistant, Content(title="Milling", tags=["slow"]), attachment=Attachment(root)).node.entity
    material = add_material(lab.person, io.BytesIO(b"Readings"), "Log.txt").material
    add_source(lab.person, root, str(material.id))
    tab.do("collapse", node=root, is_collapsed=True)
    tab.do("delete_edge", edge=str(surroundings(lab.person, root).children[0][0].relation.id))
    delete_nodes(lab.person, [child.id])
    update_node(lab.assistant, root, Content(title="Disc"))
    addresses = [f"/admin/knowledge/operation/{one.id}/change/" for one in Operation.objects.all()]
    addresses.append(tab.data()["proposals"][0]["address"])
    assert str(Proposal.objects.get().id) in addresses[-1]
    text = "".join(tab.browser.get(address).text for address in addresses)
    for part in (
        "Node: Milling",
        "Tag of Milling",
        "Edge: Pellet → Milling",
        "Source of Pellet → Log.txt",
        "collapsed",
    ):
        assert part in text
    assert f"{tab.address}?node={root}" in text
    assert re.findall(rf".{{0,80}}(?:/admin/memory/{root}|Not in the vault| &quot;&quot;).{{0,80}}", text) == []
    japanese = "".join(tab.browser.get(address, headers={"Accept-Language": "ja"}).text for address in addresses)
    assert "ノード「Milling」を追加" in japanese
    for address in ("", "?q=pellet", "trash/", "graph/data/", "ends/?q=pellet"):
        assert not any(name in tab.browser.get(f"/admin/memory/{address}").text for name in ("Pellet", "Milling"))
    assert tab.browser.get(f"/admin/memory/{root}/").status_code == 404


def test_the_demo_has_one_sample_map_however_often_it_runs(lab):
    assert "mind map" in lab.run("demo").stdout
    assert {node.author["kind"] for node in Entity.objects.exclude(map=None)} == {"person", "assistant"}
    assert Relation.objects.filter(page__title="CuGaTe2 run 1").exists()
    count = Operation.objects.count()
    assert (lab.run("demo").returncode, Operation.objects.count()) == (0, count)

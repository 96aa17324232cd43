import json

import pytest
from playwright.sync_api import expect

from knowledge.actions.mindmap.layout import set_collapsed
from knowledge.actions.mindmap.maps import create_map
from knowledge.actions.mindmap.nodes import Attachment, Content, create_node, delete_nodes, update_node
from knowledge.models import Entity
from knowledge.queries.mindmap.nodes import place_of, surroundings, whole_map
from knowledge.text.tree_layout import NODE_WIDTH
from tests.team.members import member

WRITES = "**/do/*/"


class Canvas:
    """A map with a root and a child, open in a tab."""

    def __init__(self, lab, tab):
        self.lab, self.tab = lab, tab
        self.map = create_map(lab.person, "Thermoelectrics").map
        self.root = create_node(
            lab.person, Content(title="Pellet", notes="Mine."), map_reference=self.map.id
        ).node.entity
        self.child = create_node(lab.person, Content(title="Milling"), attachment=Attachment(self.root.id)).node.entity
        self.open()

    def open(self):
        self.tab.goto(f"/admin/maps/{self.map.id}/")
        expect(self.tab.get_by_role("application")).to_have_attribute("aria-busy", "false")

    def node(self, title):
        return self.tab.locator("#map-nodes").get_by_role("option", name=title)

    def field(self, name):
        return self.tab.locator(f"#map-inspector [name={name}]")

    def stored(self):
        expect(self.tab.get_by_text("All saved")).to_be_visible()
        return whole_map(self.lab.person, self.map)

    def triples(self):
        return {edge.triple for edge in self.stored().edges}


@pytest.fixture
def canvas(lab, visit):
    return Canvas(
        lab, visit(viewport={"width": 1440, "height": 900}, permissions=["clipboard-read", "clipboard-write"])
    )


def drag(tab, start, end):
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=3)


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_map_is_built_by_keyboard_and_a_node_that_arrives_over_mcp_is_undone(lab, visit):
    tab = visit()
    tab.get_by_role("button", name="More").press("Enter")
    tab.get_by_role("link", name="Mind maps").click()
    tab.get_by_label("Title").fill("Thermoelectrics")
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("press N for the first idea")).to_be_visible()
    expect(tab.get_by_role("application")).to_be_focused()
    # No write is answered until everything has been typed.
    held = []
    tab.route(WRITES, lambda route: held.append(route))
    tab.keyboard.type("nFigure of merit\n")
    tab.keyboard.press("Tab")
    tab.keyboard.type("Seebeck coefficient\n\nThermal conductivity\nrPhonons\n")
    nodes = tab.locator("#map-nodes").get_by_role("option")
    expect(nodes).to_have_count(4)
    assert (len(held), Entity.objects.count()) == (1, 1)
    tab.route(WRITES, lambda route: route.continue_())
    held[0].continue_()
    expect(tab.get_by_text("All saved")).to_be_visible()
    on_map = Entity.objects.get(map=None)
    assert {edge.triple for edge in whole_map(lab.person, on_map).edges} == {
        ("Figure of merit", "Seebeck coefficient", ""),
        ("Figure of merit", "Thermal conductivity", ""),
        ("Thermal conductivity", "Phonons", "related to"),
    }

    tab.keyboard.press("ArrowLeft")
    tab.keyboard.press("Tab")
    tab.keyboard.type("Grain s")
    view = tab.locator("#map-world").get_attribute("style")
    with lab.connect("--tools", "mindmap", name="Some Assistant") as call:
        parent = str(Entity.objects.get(name="Seebeck coefficient").id)
        arrived = json.loads(call("create_node", parent_id=parent, title="<b>Band convergence</b>"))["node"]["id"]
    expect(nodes.filter(has_text="<b>Band convergence</b>").get_by_title("Made by an assistant")).to_be_visible()
    assert tab.locator("#map-world").get_attribute("style") == view
    expect(tab.locator("#map-nodes [aria-selected=true]")).to_contain_text("Thermal conductivity")
    tab.keyboard.type("ize\n")
    expect(tab.locator("#map-changes li").first).to_contain_text('Add node "Grain size"')

    tab.locator("#map-changes li", has_text="Some Assistant").get_by_role("button", name="Undo").click()
    expect(nodes.filter(has_text="Band convergence")).to_have_count(0)
    assert Entity.objects.get(id=arrived).state == "trashed"
    for keys, count in (("Control+z", 6), ("Control+Shift+z", 5)):
        tab.keyboard.press(keys)
        expect(nodes).to_have_count(count)
    tab.keyboard.press("Escape")
    tab.keyboard.press("Tab")
    expect(tab.get_by_role("button", name="Zoom out")).to_be_focused()


def test_typing_survives_additions_conflicts_and_deletions_by_others(lab, canvas):
    tab = canvas.tab
    canvas.node("Pellet").click()
    canvas.field("notes").fill("Mine, edited.")
    update_node(lab.assistant, canvas.root.id, Content(append_notes="Theirs.", add_tags=["dense"]))
    expect(tab.locator("[data-list=tags]")).to_contain_text("dense")
    expect(canvas.field("notes")).to_have_value("Mine, edited.")
    canvas.field("summary").fill("My summary")
    expect(canvas.field("notes")).to_have_value("Mine, edited.\n\nTheirs.")

    update_node(lab.assistant, canvas.root.id, Content(summary="Their summary"))
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("alert")).to_contain_text("Their summary")
    tab.get_by_role("button", name="Replace it with mine").click()
    assert canvas.stored().nodes[0].summary == "My summary"

    update_node(lab.assistant, canvas.root.id, Content(title="Disc"))
    expect(tab.locator("#map-proposals")).to_contain_text('Edit node "Pellet"')

    canvas.node("Milling").click()
    canvas.field("notes").fill("Too late")
    delete_nodes(lab.person, [canvas.child.id])
    expect(canvas.node("Milling")).to_have_count(0)
    expect(canvas.field("notes")).to_be_focused()
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("alert")).to_contain_text("Too late")
    tab.locator("#map-changes li", has_text="Delete node").get_by_role("button").click()
    expect(canvas.node("Milling")).to_be_visible()
    tab.get_by_role("button", name="Try again").click()
    assert canvas.stored().nodes[1].notes == "Too late"

    tab.locator("#map-changes li", has_text='Add node "Milling"').get_by_role("button").click()
    expect(tab.get_by_role("alert")).to_contain_text("Too late")
    assert len(canvas.stored().nodes) == 2
    tab.get_by_role("button", name="Undo anyway").click()
    expect(canvas.node("Milling")).to_have_count(0)


def test_a_duplicate_a_composition_and_a_broken_answer_lose_nothing(canvas):
    tab = canvas.tab
    canvas.node("Milling").click()
    tab.keyboard.type("\nmilling")
    tab.keyboard.press("Tab")
    tab.keyboard.type("Jar wear\n")
    expect(tab.get_by_role("alert").get_by_role("button", name="Milling")).to_be_visible()
    assert Entity.objects.count() == 3
    tab.get_by_role("button", name="Add anyway").click()
    assert canvas.triples() == {("Pellet", "Milling", ""), ("Pellet", "milling", ""), ("milling", "Jar wear", "")}

    tab.route(WRITES, lambda route: route.fulfill(body="A proxy's page"))
    tab.keyboard.press("F2")
    tab.keyboard.insert_text("摩耗")
    editor = tab.get_by_label("Title of the idea")
    editor.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(editor).to_be_focused()
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("The server does not answer")).to_be_visible()
    tab.unroute(WRITES)
    assert ("milling", "摩耗", "") in canvas.triples()


def test_the_pointer_adds_connects_drags_and_collapses(lab, canvas):
    tab = canvas.tab
    x, y = middle_of(canvas.node("Milling"))
    tab.mouse.dblclick(x, y + 200)
    tab.keyboard.type("Density\n")
    drag(tab, middle_of(canvas.node("Density").locator(".g-map-handle")), (x, y))
    tab.mouse.up()
    canvas.field("label").fill("needs")
    tab.keyboard.press("Enter")
    assert canvas.triples() == {("Pellet", "Milling", ""), ("Density", "Milling", "needs")}
    tab.keyboard.press("Delete")
    assert canvas.triples() == {("Pellet", "Milling", "")}

    canvas.node("Pellet").click()
    canvas.node("Milling").click(modifiers=["Shift"])
    drag(tab, (x, y), (x + 30, y - 100))
    create_node(lab.assistant, Content(title="Oxygen"), attachment=Attachment(canvas.child.id))
    expect(canvas.node("Oxygen")).to_have_count(1)
    assert middle_of(canvas.node("Milling")) == (x + 30, y - 100)
    tab.mouse.up()
    assert [place_of(node.entity.layout) for node in canvas.stored().nodes[:2]] == [(30, -100), (330, -100)]
    tab.get_by_role("button", name="Tidy layout").click()
    assert [place_of(node.entity.layout) for node in canvas.stored().nodes[:2]] == [(0, 0), (300, 0)]

    canvas.open()
    canvas.node("Pellet").get_by_title("Collapse").click()
    expect(canvas.node("Oxygen")).to_have_count(0)
    assert canvas.stored().nodes[0].entity.layout["collapsed"]
    tab.keyboard.type("/oxyg\n")
    expect(canvas.node("Oxygen")).to_have_attribute("aria-selected", "true")


def test_sources_copying_and_the_search_of_other_maps(lab, canvas):
    tab, note = canvas.tab, lab.note("Sintering run")
    canvas.node("Milling").click()
    sources = tab.locator("[data-list=sources] a")
    for count, typed in enumerate(("https://pages.invalid/a", "sintering"), 1):
        canvas.field("source").fill(typed)
        tab.keyboard.press("Enter")
        expect(sources).to_have_count(count)
    expect(sources.last).to_have_attribute("href", f"/pages/{note.id}/")
    canvas.field("status").select_option("understood")
    canvas.field("questions").fill("How long?")
    tab.keyboard.press("Escape")
    tab.keyboard.press("Control+c")
    expect(tab.get_by_text("Copied. Nodes: 1")).to_be_visible()
    copied = tab.evaluate("navigator.clipboard.readText()")
    assert all(part in copied for part in ("## Milling", "understood", "How long?", "Sintering run"))
    tab.get_by_role("button", name="Remove: Sintering run").click()
    canvas.stored()
    assert surroundings(lab.person, canvas.child.id).citations == []

    tab.evaluate("Object.defineProperty(navigator, 'clipboard', { value: undefined })")
    canvas.node("Pellet").click()
    tab.keyboard.press("b")
    tab.get_by_role("button", name="Copy as AI context").click()
    expect(tab.get_by_label("Markdown")).to_be_focused()
    assert tab.get_by_label("Markdown").input_value().count("\n## ") == 2
    tab.keyboard.press("Escape")

    create_node(lab.person, Content(title="Anode"), map_reference=create_map(lab.person, "Batteries").map.id)
    tab.keyboard.press("Control+k")
    tab.keyboard.type("anode\n")
    expect(canvas.node("Anode")).to_have_attribute("aria-selected", "true")


def test_a_reader_explores_and_changes_nothing(canvas):
    tab, reader = canvas.tab, member("reader")
    reader.set_password("a long passphrase")
    reader.save()
    tab.goto("about:blank")
    tab.context.clear_cookies()
    tab.goto("/admin/login/")
    tab.get_by_label("Username").fill(reader.username)
    tab.locator("[name=password]").fill("a long passphrase")
    tab.get_by_role("button", name="Log in").click()
    tab.get_by_role("link", name="Mind maps").wait_for()
    canvas.open()
    canvas.node("Pellet").click()
    tab.keyboard.type("n ")
    expect(canvas.node("Milling")).to_have_count(0)
    expect(tab.get_by_label("Title of the idea")).to_be_hidden()
    expect(canvas.field("notes")).not_to_be_editable()
    expect(tab.get_by_role("button", name="Undo")).to_have_count(0)
    assert "collapsed" not in Entity.objects.get(id=canvas.root.id).layout


def test_a_doi_is_kept_on_leaving_and_a_folded_branch_is_copied_root_first(lab, canvas):
    tab = canvas.tab
    canvas.node("Milling").click()
    canvas.field("source").fill("10.1000/xyz")
    canvas.node("Pellet").click()
    assert canvas.stored().nodes[1].texts("source") == ["https://doi.org/10.1000/xyz"]
    set_collapsed(lab.person, canvas.root.id, True)
    create_node(lab.assistant, Content(title="Jar"), attachment=Attachment(canvas.child.id, reversed=True))
    expect(tab.get_by_text('Add node "Jar"').first).to_be_attached()
    expect(tab.locator("#map-nodes").get_by_role("option")).to_have_count(1)
    tab.get_by_role("button", name="Copy as AI context").click()
    expect(tab.get_by_text("opied")).to_be_visible()
    copied = tab.evaluate("navigator.clipboard.readText()")
    assert copied.index("## Pellet") < copied.index("## Milling")


def test_a_map_of_26_nodes_opens_readable(lab, canvas):
    for number in range(24):
        create_node(
            lab.person, Content(title=f"Idea {number}"), attachment=Attachment(canvas.child.id), allow_duplicate=True
        )
    canvas.open()
    expect(canvas.node("Pellet")).to_be_in_viewport(ratio=0.99)
    assert canvas.node("Pellet").bounding_box()["width"] >= 0.79 * NODE_WIDTH

from playwright.sync_api import expect

from knowledge.actions.memory.storing import NewEntity, remember
from knowledge.models import Relation
from knowledge.queries.graph.view import Scope
from tests.admin.scene import fill_memory

PLACES = """async () => {
  const { stage } = await import("/static/knowledge/memory/screen.js");
  return Object.fromEntries(stage.model.nodes.map((node) => [node.name, [node.screenX, node.screenY]]));
}"""


def settled_places(tab):
    expect(tab.locator("canvas")).to_have_attribute("aria-busy", "false")
    return tab.evaluate(PLACES)


def test_an_entity_is_made_related_trashed_and_restored(lab, visit):
    fill_memory(lab, lab.note("Run 1"))
    tab = visit()
    tab.goto("/admin/memory/")
    tab.get_by_label("Branch").select_option("sps-trial")
    expect(tab.get_by_role("link", name="Spark plasma sintering")).to_be_visible()
    tab.get_by_role("link", name="Add an entity").click()
    tab.get_by_label("Name").fill("Glovebox")
    tab.get_by_label("Type").fill("equipment")
    tab.get_by_label("Observations").fill("It holds argon.")
    tab.get_by_role("button", name="Save").click()
    tab.get_by_text("Add a relation").click()
    tab.get_by_label("Type").fill("feeds")
    tab.get_by_label("Name or title").fill("Hot press")
    expect(tab.locator("datalist option")).to_have_count(1)
    expect(tab.locator("datalist option")).to_have_attribute("value", "Hot press")
    tab.locator("#relations").get_by_role("button", name="Save").click()
    expect(tab.locator("#relations li")).to_contain_text("feeds → Hot press")
    assert Relation.objects.get(type="feeds").branch.name == "sps-trial"
    tab.locator("#observations").get_by_role("button", name="Move to the trash").click()
    tab.get_by_text("In the trash (1)").click()
    tab.get_by_role("button", name="Restore").click()
    expect(tab.locator("#observations")).to_contain_text("It holds argon.")


def test_the_graph_is_explored_and_follows_changes_without_moving(lab, visit):
    fill_memory(lab, lab.note("Run 1"))
    tab = visit(viewport={"width": 1440, "height": 900})
    tab.goto("/admin/memory/graph/")
    entities, canvas = tab.locator("#entity-count"), tab.locator("canvas")
    expect(entities).to_have_text("4")
    x, y = settled_places(tab)["Hot press"]
    canvas.click(position={"x": x, "y": y})
    expect(tab.locator("#details")).to_contain_text("reads 15 K low")
    tab.mouse.down()
    canvas.hover(position={"x": 150, "y": 200})
    tab.mouse.up()
    assert [round(part / 10) for part in settled_places(tab)["Hot press"]] == [15, 20]
    tab.get_by_label("Zoom out").click()

    before = settled_places(tab)
    remember(Scope(lab.assistant), NewEntity("<b>Die</b>", "equipment"), [("Hot press", "fits")])
    expect(entities).to_have_text("5")
    expect(tab.locator("#details")).to_contain_text("<b>Die</b>")
    after = settled_places(tab)
    assert (after.pop("<b>Die</b>") != before["Hot press"], after) == (True, before)

    tab.get_by_label("Time").fill("0")
    expect(entities).to_have_text("1")
    tab.get_by_label("Time").press("End")
    expect(entities).to_have_text("5")
    expect(tab.locator("#relation-count")).to_have_text("5")
    tab.get_by_label("Least weight").fill("0.6")
    expect(tab.locator("#relation-count")).to_have_text("0")
    tab.get_by_label("Colour").select_option("degree")
    expect(tab.locator("#legend li")).to_have_text(["1", "2–3", "4–7"])

    tab.get_by_label("Find").fill("LOSS")
    tab.keyboard.press("Enter")
    expect(tab.locator("#details")).to_contain_text("above 850 K")
    seen = [settled_places(tab)]
    for layout in ("radial", "clustered"):
        tab.get_by_label("Layout").select_option(layout)
        seen.append(settled_places(tab))
    assert len({tuple(place) for places in seen for place in places.values()}) == 3 * 6


def test_a_graph_of_40_names_its_dots_and_shows_a_chosen_day(lab, visit):
    for number in range(40):
        links = [(f"Sample of batch {number // 3}", "follows")] if number else []
        remember(Scope(lab.assistant), NewEntity(f"Sample of batch {number}", "sample"), links, force=True)
    tab = visit(viewport={"width": 1440, "height": 900})
    tab.goto("/admin/memory/graph/")
    assert len(settled_places(tab)) == 40
    assert int(tab.locator("canvas").get_attribute("data-labels")) >= 39
    tab.get_by_label("As on").fill("2020-01-01")
    expect(tab.locator("#entity-count")).to_have_text("0")

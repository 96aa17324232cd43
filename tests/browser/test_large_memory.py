"""The graph view at 2,000 entities. `pytest -s` prints its times."""

import math
import random
import statistics
import time

from playwright.sync_api import expect

from knowledge.actions.graph.draft import drafting
from knowledge.queries.graph.view import Scope
from tests.browser.test_memory import settled_places

ENTITIES = 2000
TYPES = ("concept", "decision", "project", "pattern", "question", "learning")
FRAME_GAPS = """async (isPanning) => {
  const canvas = document.querySelector("canvas"), gaps = [];
  let last = await new Promise(requestAnimationFrame);
  while (isPanning ? gaps.length < 30 : canvas.ariaBusy === "true") {
    const key = gaps.length % 2 ? "ArrowLeft" : "ArrowRight";
    if (isPanning) canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""


def fill(lab):
    """Forty communities with hubs, and a few relations between them."""
    chance = random.Random(1)
    with drafting(Scope(lab.assistant), "import_memory") as draft:
        entities = [draft.add_entity(f"Sample {number}", chance.choice(TYPES)) for number in range(ENTITIES)]
        for number, entity in enumerate(entities):
            for _ in range(2):
                first = number - number % 50 if chance.random() < 0.97 else chance.randrange(0, ENTITIES, 50)
                other = entities[first + int(50 * chance.random() ** 3)]
                draft.relate(entity, other, "uses", importance=chance.random())


def time_frames(tab, name, *, is_panning):
    """The main thread's CPU time is given too, since a busy machine stretches the frames."""
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    gaps = tab.evaluate(FRAME_GAPS, is_panning) or [0]
    busy = next(
        one["value"] for one in session.send("Performance.getMetrics")["metrics"] if one["name"] == "TaskDuration"
    )
    session.detach()
    median, worst = statistics.median(gaps), max(gaps)
    print(f"{name}: {len(gaps)} frames, median {median:.0f} ms, worst {worst:.0f} ms", end=", ")
    print(f"CPU {busy * 1000 / len(gaps):.1f} ms each", flush=True)


def test_every_layout_of_a_large_graph_comes_to_rest_spread_out_in_the_window(lab, visit):
    fill(lab)
    tab = visit(viewport={"width": 1440, "height": 900})
    started = time.perf_counter()
    tab.goto("/admin/memory/graph/")
    expect(tab.locator("#entity-count")).to_have_text("2,000")
    print(f"\nload: {time.perf_counter() - started:.2f} s")
    size = tab.locator("canvas").bounding_box()
    for layout in ("force", "radial", "clustered"):
        if layout != "force":
            tab.get_by_label("Layout").select_option(layout)
        time_frames(tab, f"{layout}, settling", is_panning=False)
        places = settled_places(tab).values()
        assert all(0 < x < size["width"] and 0 < y < size["height"] for x, y in places)
        assert len({(math.floor(x / 2), math.floor(y / 2)) for x, y in places}) > 0.9 * ENTITIES
        time_frames(tab, f"{layout}, panning", is_panning=True)

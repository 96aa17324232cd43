"""Every screen, wide and narrow. With GRAPHIUM_TEST_SCREENSHOTS, a picture of each goes to that folder."""

import os

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.admin.scene import furnish
from tests.lab import quick_then_release

LOOKS = {
    "wide": {"viewport": {"width": 1440, "height": 900}},
    "narrow-dark-ja": {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark", "locale": "ja"},
    "wide-dark-ja": {"viewport": {"width": 1366, "height": 768}, "color_scheme": "dark", "locale": "ja"},
    "narrow": {"viewport": {"width": 390, "height": 800}},
}


@pytest.mark.parametrize("look", [*quick_then_release("wide", "wide-dark-ja", "narrow"), "narrow-dark-ja"])
def test_every_screen_opens_cleanly_fits_the_window_and_is_accessible(lab, visit, look):
    addresses = furnish(lab).addresses
    tab = visit(**LOOKS[look])
    too_wide, barriers = [], []
    for name, address in addresses.items():
        assert tab.goto(address).status == 200, name
        tab.locator("#content").wait_for()
        if tab.locator("[data-load], [data-preview]").count():
            tab.wait_for_load_state("networkidle")
        too_wide += [name] if tab.evaluate("() => document.documentElement.scrollWidth > innerWidth") else []
        barriers += [
            (name, one["id"], node["html"][:200])
            for one in Axe().run(tab).response["violations"]
            for node in one["nodes"]
            if one["impact"] in ("serious", "critical")
        ]
        if folder := os.environ.get("GRAPHIUM_TEST_SCREENSHOTS"):
            tab.screenshot(path=f"{folder}/{look}-{name}.png", full_page=True)
    assert (too_wide, barriers) == ([], [])

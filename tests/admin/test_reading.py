import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.materials import add_material
from knowledge.actions.notes import edit_note, set_state
from knowledge.admin.rendering import PART_CHARACTERS, rendered
from knowledge.models import Page, State
from knowledge.text.labels import entity_id
from tests.admin.scene import furnish
from tests.extract.samples import pdf_bytes
from tests.lab import cite


def test_a_long_note_is_read_in_parts_and_a_block_opens_its_own(lab, browser):
    note = lab.note(
        "Log", "".join(f"Line {number}. {'filler ' * 140}\n\n" for number in range(2 * PART_CHARACTERS // 900))
    )
    address, seen = f"/pages/{note.id}/", ""
    while address:
        page = browser.get(address)
        address, seen = page.context["later_url"], seen + page.context["body"]
    assert [seen.count(f"block-{span.id}") for span in note.spans] == [1] * len(note.spans)
    last = browser.get(f"/pages/{note.id}/", {"block": note.spans[-1].id})
    assert f'id="block-{note.spans[-1].id}" class="g-text-cited"' in last.text
    assert "not in the text as it stands" in browser.get(f"/pages/{note.id}/", {"quote": "absent"}).text


def test_only_what_is_a_picture_or_a_pdf_by_its_bytes_opens_in_the_browser(lab, browser):
    files = {"a.pdf": pdf_bytes(["x"]), "b.png": b"<html><script>", "c.svg": b"<svg/>", "d.html": b"<html>"}
    ids = [add_material(lab.person, io.BytesIO(data), name).material.id for name, data in files.items()]
    responses = [browser.get(f"/materials/{one}/view/") for one in ids]
    assert [one["Content-Disposition"].split(";")[0] for one in responses] == ["inline", *["attachment"] * 3]
    assert all("sandbox" in one["Content-Security-Policy"] for one in responses[1:])
    assert "script-src 'self' 'unsafe-eval';" in browser.get("/admin/")["Content-Security-Policy"]


def test_runs_are_exported_in_one_unit_with_no_formula(lab, browser):
    for title, value in (
        ("=SUM(A1)", "600 °C"),
        ("B", "773.15 K"),
        ("C", "-20 °C"),
        ("D", "500–600 °C"),
        ("E", "=hot"),
        ("F", "500 ± 5 °C"),
    ):
        lab.note(title, f"## Steps\n1. [tool:: kiln] [temperature:: {value}]")
    export = browser.get(f"/admin/labelled/{entity_id('tool', 'kiln')}/runs.csv").content.decode("utf-8-sig")
    rows = {
        row["Note"]: row["temperature (°C)"] or row["temperature (°C), as written"] or row["temperature"]
        for row in csv.DictReader(io.StringIO(export))
    }
    assert rows == {
        "'=SUM(A1)": "600.0",
        "B": "500.0",
        "C": "-20.0",
        "D": "500–600 °C",
        "E": "'=hot",
        "F": "500 ± 5 °C",
    }


@pytest.mark.one_database
def test_no_screen_takes_a_query_per_row(lab, browser):
    scene = furnish(lab)
    addresses = {name: address for name, address in scene.addresses.items() if name != "undo-client"} | {
        "counts": "/admin/attention/"
    }

    def grow(numbers):
        for number in numbers:
            body = "---\nsource: '[[CuGaTe2 run 1]]'\n---\n"
            body += f"## Steps\n1. Pressing tellurium in a [tool:: planetary ball mill], [time:: {number} h]"
            note = lab.note(f"Pellet {number}", body)
            lab.topic("Twin", f"At 9{number} K. {cite(note)} {cite(scene.paper)} [[Hot pressing of CuGaTe2]]")
            lab.claims(note, f"Claim {number}")
            edit_note(lab.assistant, note.id, body="proposed")
            add_material(lab.person, io.BytesIO(bytes([65 + number])), f"{number}.txt")
            set_state(lab.person, [lab.note("Trashed").id], State.TRASHED)

    def counts():
        measured = {}
        for name, address in addresses.items():
            browser.get(address)
            with CaptureQueriesContext(connection) as queries:
                assert browser.get(address).status_code == 200, name
            measured[name] = len(queries)
        return measured

    grow(range(5))
    few = counts()
    grow(range(5, 10))
    assert {name: (few[name], count) for name, count in counts().items() if count > few[name]} == {}


@pytest.mark.one_database
def test_every_block_of_real_notes_is_rendered(lab, shared_data):
    for name in ("vault-foam", "vault-kepano"):
        import_folder(lab.person, shared_data / name)
    pages = list(Page.objects.all())
    assert len(pages) > 150
    for page in pages:
        html = rendered(lab.person, page)
        assert [span.id for span in page.spans[1:] if f"block-{span.id}" not in html] == [], page.path

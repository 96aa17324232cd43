"""The one search, the passage that a hit or a citation opens, and the table of runs."""

import csv
import html
import io
import re

import pytest

from knowledge.actions.materials import add_material
from knowledge.actions.notes import set_state
from knowledge.models import State
from knowledge.text.labels import entity_id
from knowledge.text.snippets import as_read
from tests.admin.scene import furnish
from tests.extract.samples import pdf_bytes
from tests.lab import cite


def hits(browser, text, **filters):
    return browser.get("/admin/find/", {"q": text, **filters}).context["hits"]


def marked(browser, address):
    return " ".join(re.findall(r"<mark>(.*?)</mark>", browser.get(html.unescape(address), follow=True).text, re.DOTALL))


def test_a_sentence_of_a_pdf_finds_that_pdf_first_and_opens_marked(lab, browser):
    for number in range(20):
        lab.note(f"Powder {number}", "The powder was dried. Overnight, the vacuum under the hood failed. " * 3)
    pages = ["Powder is fine.", "Filler. The powder was dried overnight under vacuum. More filler.", "A vacuum."]
    paper = add_material(lab.person, io.BytesIO(pdf_bytes(pages)), "Paper.pdf").material
    lab.run_jobs()
    first = hits(browser, "the powder was dried overnight under vacuum")[0]
    assert (first["title"], marked(browser, first["address"])) == (
        "Paper.pdf",
        "The powder was dried overnight under vacuum",
    )
    assert sorted(number for number, _ in hits(browser, "vacuum", kind="files")[0]["pages"]) == [2, 3]
    assert len(browser.get(f"/materials/{paper.id}/", {"find": "powder"}).context["aim"].places) == 2
    assert list(browser.get("/admin/knowledge/material/", {"q": "overnight"}).context["cl"].result_list) == [paper]
    pages = [[one["address"] for one in hits(browser, "powder vacuum", p=number)] for number in (1, 2)]
    assert len({*pages[0], *pages[1]}) == 21


def test_everything_is_found_and_opens(lab, browser):
    furnish(lab)
    for text, kind, title in [
        ("spark plasma", "memory", "Spark plasma sintering"),
        ("tellurium loss", "maps", "Tellurium loss"),
        ("graphite wears", "goals", "Which die for the next run"),
        ("seebeck curve", "tasks", "Fit the Seebeck curve"),
        ("CGT-2", "objects", "CGT-2"),
        ("seebeck", "tables", "transport.csv"),
    ]:
        for hit in (
            next(one for one in hits(browser, text, kind=given) if title in one["title"]) for given in (kind, "")
        ):
            assert browser.get(hit["address"], follow=True).status_code == 200
    assert {one["found"].row.folder for one in hits(browser, "tellurium", folder="Papers")} == {"Papers"}
    assert hits(browser, "tellurium", until="1999-01-01") == []


@pytest.mark.parametrize("quote", ["was dried at 80 °C", ""])
def test_a_citation_opens_the_place_that_fits_its_sentence(lab, browser, quote):
    note = lab.note("Log", "## Sample A\n\nIt was dried at 80 °C.\n\n## Sample B\n\nIt was dried at 80 °C and cracked.")
    topic = lab.topic("Drying", f"Sample B cracked after it was dried. {cite(note, quote)}")
    address = html.unescape(re.search(r'g-text-citation" href="([^"]+)', browser.get(f"/pages/{topic.id}/").text)[1])
    page = browser.get(address).text
    assert page.index("Sample B</h2>") < page.index("<mark>")
    assert ("Places with these words" if quote else "quotes nothing") in page


def test_snippets_are_read_out_and_figures_marked(lab, browser):
    assert (
        as_read("---\nid: 7\n---\n## **Bold** [[A|b]]\n| a | b |\n|---|---|\n- [x] [c](http://d/)")
        == "id: 7\nBold b\na · b\nc"
    )
    lab.topic("Pressing", f"It was pressed at 900 K. {cite(lab.note('Run', 'It was **pressed** at 823 K.'))}")
    assert "It was pressed at <mark>823</mark> K" in browser.get("/admin/source-check/").text
    assert "**" not in browser.get("/admin/find/", {"q": "pressed"}).text


def test_a_picture_without_text_is_no_warning_and_a_scan_can_be_opened(lab, browser):
    from PIL import Image

    for kind in ("png", "pdf"):
        Image.new("RGB", (40, 40), "white").save(data := io.BytesIO(), kind)
        material = add_material(lab.person, data, f"blank.{kind}").material
    assert "g-unfinished" in browser.get("/admin/knowledge/material/").text
    lab.run_jobs()
    assert browser.get("/admin/knowledge/material/").text.count("g-chip g-warn") == 1
    assert "Open the PDF" in browser.get(f"/materials/{material.id}/").text


def exported(browser, address, **query):
    return list(csv.DictReader(io.StringIO(browser.get(address, query).text[1:])))


def test_runs_have_a_column_for_each_condition_and_all_rows_are_sorted_filtered_and_plotted(lab, browser):
    step = "## Procedure\n1. Fire in the [tool:: kiln], [drying temperature:: 80 °C], [sintering temperature:: {} °C]"
    lab.import_files({f"Run {at}.md": step.format(800 + at) + " for 30 min and then 16 h." for at in range(120)})
    address, heat = f"/admin/labelled/{entity_id('tool', 'kiln')}/", "sintering temperature (°C)"
    page = browser.get(address, {"sort": f"-{heat}", f"only:{heat}": "> 804"})
    assert (page.context["rows"][0][0].page.title, len(page.context["plot"]["points"])) == ("Run 119", 115)
    rows = exported(browser, f"{address}runs.csv", sort=heat, **{f"only:{heat}": "900..901 °C"})
    assert [
        [float(row[name]) for name in (heat, "drying temperature (°C)", "time (min)", "time 2 (h)")] for row in rows
    ] == [
        [900, 80, 30, 16],
        [901, 80, 30, 16],
    ]
    assert "was not applied" in browser.get(address, {f"only:{heat}": "hot"}).text


def test_spellings_are_found_in_every_role_and_taken_together(lab, browser):
    for name in ("autoclave", "PTFE bomb"):
        note = lab.note(name, f"## Procedure\n1. Heat in a [tool:: {name}] at 180 °C.")
    lab.note("Plain", "1. Load the autoclave at 120 °C.\n2. Wash the product with water.")
    assert [one.text for one, _ in browser.get("/admin/labelled/", {"q": "autoclave"}).context["entities"]] == [
        "autoclave"
    ]
    browser.post("/admin/labelled/same/save/", {"spelling": ["autoclave", "PTFE bomb"]})
    address = f"/admin/labelled/{entity_id('tool', 'PTFE bomb')}/"
    assert {row["Note"] for row in exported(browser, f"{address}runs.csv")} == {"autoclave", "PTFE bomb", "Plain"}
    set_state(lab.person, [note.id], State.ARCHIVED)
    assert browser.get(address).context["total"] == 2

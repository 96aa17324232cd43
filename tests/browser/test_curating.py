from django.contrib.auth.models import User
from playwright.sync_api import expect

from knowledge.actions.notes import edit_note
from knowledge.models import Job, Material, Page, State
from tests.extract.samples import pdf_bytes
from tests.lab import cite, marker, wait_until

LABELLED = """## Procedure
1. Melt [material:: Cu] in a [tool:: crucible] at [temperature:: 1400 K] to an [output:: ingot].
2. Mill the [material:: ingot], where $E = mc^2$.
"""


def test_sign_in_write_a_labelled_note_and_see_its_diagram(lab, visit):
    User.objects.create_superuser("curator", password="a long passphrase")
    tab = visit()
    tab.get_by_label("Username").fill("curator")
    tab.get_by_label("Password", exact=False).first.fill("a long passphrase")
    tab.get_by_role("button", name="Log in").click()
    expect(tab.get_by_text("This vault is empty")).to_be_visible()
    tab.get_by_role("link", name="Write a note").first.click()
    tab.get_by_label("Title").fill("Run 1")
    tab.locator("#id_body").fill(LABELLED)
    expect(tab.locator("[data-preview]")).to_contain_text("Steps: 2. Labels: 5.")
    tab.get_by_role("button", name="Save", exact=True).click()
    expect(tab.locator("article .g-text-tool")).to_have_text("crucible")
    expect(tab.locator("article math")).to_be_visible()
    diagram = tab.get_by_role("group", name="Procedure")
    expect(diagram.locator(".g-node")).to_have_count(5)
    # Four arrows, each a line and a tip: two into the first step, one to the ingot, and one on to the second step.
    expect(diagram.locator("svg path")).to_have_count(8)
    diagram.get_by_role("link", name="crucible", exact=True).click()
    expect(tab.get_by_role("cell", name="1400")).to_be_visible()


def test_upload_a_pdf_and_follow_a_citation_to_its_page(lab, visit):
    tab = visit(with_jobs=True)
    tab.goto("/admin/knowledge/material/add/")
    paper = {
        "name": "paper.pdf",
        "mimeType": "application/pdf",
        "buffer": pdf_bytes(["One.", "It melts at 1150 K, they say.", "Three."]),
    }
    tab.get_by_label("Files", exact=True).set_input_files(
        [paper, {"name": "a.csv", "mimeType": "text/csv", "buffer": b"1,2"}]
    )
    tab.get_by_role("button", name="Add", exact=True).click()
    wait_until(lambda: Job.objects.filter(state="done").count() == 2)
    topic = lab.topic("Melting", f"It melts at 1150 K. {cite(Material.objects.get(type='pdf'), 'melts at 1150 K')}")
    tab.goto(f"/pages/{topic.id}/")
    tab.locator(".g-text-citation").click()
    expect(tab.get_by_text("Page 2 of 3")).to_be_visible()
    expect(tab.locator("mark")).to_have_text("melts at 1150 K")
    tab.get_by_role("group", name="Lineage").get_by_role("link", name="Melting").click()
    expect(tab.locator(".g-head h1")).to_have_text("Melting")


def test_a_citation_scrolls_to_its_passage_in_a_long_note(lab, visit):
    note = lab.note("Log", "Filler.\n\n" * 200 + "Held at [temperature:: 873 K] for *one* hour.")
    topic = lab.topic("Holding", f"Held. {cite(note, 'at 873 K for one hour')}")
    tab = visit()
    tab.goto(f"/pages/{topic.id}/")
    tab.locator(".g-text-citation").click()
    expect(tab.locator("mark").first).to_be_in_viewport()
    assert "".join(tab.locator("mark").all_inner_texts()) == "at 873 K for one hour"


def test_a_merge_made_over_mcp_is_seen_and_undone(lab, visit):
    run = lab.note("Run")
    kept, absorbed = (lab.topic(title, f"Old words. {cite(run)}") for title in ("Sintering", "On sintering"))
    with lab.connect(name="Some Client") as call:
        merged = call("merge_topics", keepId=str(kept.id), absorbIds=[str(absorbed.id)], body=f"New words. {cite(run)}")
    assert marker("operationId", merged)
    tab = visit()
    expect(tab.get_by_text("Some Client for owner")).to_be_visible()
    tab.get_by_role("link", name='Merge topic "On sintering"').click()
    expect(tab.locator("del").first).to_have_text("Old")
    tab.get_by_role("button", name="Undo", exact=True).click()
    expect(tab.get_by_text("Undone.")).to_be_visible()
    assert (Page.objects.get(id=kept.id).body, Page.objects.get(id=absorbed.id).state) == (kept.body, State.LIVE)


def test_a_stale_edit_is_refused_and_keeps_the_typed_text(lab, visit):
    note = lab.note("Run", "one")
    tab = visit()
    tab.goto(f"/admin/knowledge/note/{note.id}/change/")
    tab.locator("#id_body").fill("typed with care")
    edit_note(lab.person, note.id, body="newer")
    tab.get_by_role("button", name="Save", exact=True).click()
    expect(tab.get_by_text("changed by someone else")).to_be_visible()
    expect(tab.locator("#id_body")).to_have_value("typed with care")
    expect(tab.locator("del")).to_have_text("newer")
    assert Page.objects.get().body == "newer"


def test_stored_text_and_uploads_never_run_or_load_anything(lab, visit):
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(1)"><script>alert(1)</script></svg>'
    )
    body = (
        "<script>alert(1)</script>\n\n<img src=x onerror=alert(1)> <b x-init='alert(1)'>b</b> $\\text{<img src=x>}$"
        " ![](https://pictures.invalid/a.png) [tool:: <img src=x>] ![[a.svg]]"
    )
    lab.import_files({"<img src=x>.md": body, "a.svg": svg})
    tab = visit()
    dialogs = []
    tab.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    tab.goto(f"/pages/{Page.objects.get().id}/", wait_until="networkidle")
    expect(tab.locator("article")).to_contain_text("<script>alert(1)</script>")
    assert tab.locator("article img[src]").evaluate("picture => picture.naturalWidth") == 9
    with tab.expect_download():
        tab.evaluate("address => { location = address }", f"/materials/{Material.objects.get().id}/view/")
    assert dialogs == []

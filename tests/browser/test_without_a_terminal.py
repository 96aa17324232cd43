"""A researcher's jobs, from the first visit on, in the browser alone."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from knowledge.actions.notes import edit_note
from knowledge.management.owner import first_sign_in_path
from knowledge.models import Material, Page
from tests.extract.samples import pdf_bytes, web_server
from tests.lab import wait_until
from tests.store.test_model_jobs import model  # noqa: F401
from tests.tools.test_meaning import ENGLISH, NOTES, PARAPHRASE, use  # noqa: F401

NEW_NOTE = "/admin/knowledge/note/add/"
GIVE_A_PICTURE = """async (field, [kind, colour]) => {
  const canvas = new OffscreenCanvas(9, 9);
  Object.assign(canvas.getContext("2d"), { fillStyle: colour }).fillRect(0, 0, 9, 9);
  const data = new DataTransfer();
  data.items.add(new File([await canvas.convertToBlob()], "xrd.png", { type: "image/png" }));
  const options = { clipboardData: data, dataTransfer: data, cancelable: true };
  field.dispatchEvent(kind === "paste" ? new ClipboardEvent(kind, options) : new DragEvent(kind, options));
}"""


def tab_to(tab, target):
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        tab.keyboard.press("Tab")
    pytest.fail("The Tab key does not reach it.")


def test_a_folder_is_brought_in_and_a_hit_in_its_pdf_opens_marked(lab, visit):
    filler = "\n".join(["Nothing happens in this line."] * 45)
    lab.write(
        {
            "Runs/焼結.md": "Fired.",
            "Log.md": "[[焼結]]",
            "paper.pdf": pdf_bytes(["One.", f"{filler}\nIt melts at 1150 K."]),
        }
    )
    tab = visit(with_jobs=True)
    tab.get_by_label("A folder").set_input_files(lab.folder)
    tab.get_by_role("button", name="Import").click()
    expect(tab.locator("#imports")).to_contain_text("Notes: 2 added")
    assert sorted(Page.objects.values_list("path", flat=True)) == ["Log.md", "Runs/焼結.md"]
    with lab.connect(name="Some Client") as call:
        call.tools()
    expect(tab.get_by_text("Some Client")).to_be_visible()
    tab.goto("/admin/knowledge/material/")
    expect(tab.locator("#result_list")).to_contain_text("characters")
    tab.goto("/admin/find/?q=melts")
    tab.get_by_role("link", name="paper.pdf").click()
    expect(tab.locator("mark")).to_contain_text("It melts")
    expect(tab.locator("mark")).to_be_in_viewport()


def test_the_sample_lab_is_loaded(visit):
    tab = visit()
    tab.get_by_role("button", name="Load the sample lab").click()
    expect(tab.get_by_text("Vault: Demo lab").first).to_be_visible()


def test_the_editor_takes_pictures_and_completes(lab, visit):
    run = lab.note("Anneal 7", "[tool:: tube furnace]")
    tab = visit()
    tab.goto(NEW_NOTE)
    body = tab.locator("#id_body")
    for kind, colour, name in (("paste", "red", "xrd.png"), ("drop", "blue", "xrd 2.png")):
        body.evaluate(GIVE_A_PICTURE, [kind, colour])
        expect(tab.locator(f"[data-preview] img[alt='{name}']")).to_be_visible()
    for typed, offered in (("[[ann", "Anneal 7"), (" [[source:ann", "Anneal 7"), (" [tool:: tu", "tube furnace")):
        tab.keyboard.type(typed)
        tab.wait_for_function(
            "() => document.getElementById('completions').forText === document.getElementById('id_body').value"
        )
        expect(tab.get_by_role("option", name=offered)).to_be_visible()
        tab.keyboard.press("Enter")
    expect(body).to_have_value(f"![[xrd.png]]\n![[xrd 2.png]]\n[[Anneal 7]] [[source:{run.id}]] [tool:: tube furnace]")


def test_typed_text_outlasts_an_expired_sign_in_and_is_saved_once(lab, visit):
    tab = visit()
    tab.goto(NEW_NOTE)
    tab.get_by_label("Title").fill("Run")
    tab.locator("#id_body").fill("typed with care")
    Session.objects.all().delete()
    save = tab.get_by_role("button", name="Save", exact=True)
    save.click()
    expect(tab.get_by_label("Username")).to_be_visible()
    tab.goto(first_sign_in_path())
    tab.goto(NEW_NOTE)
    expect(tab.locator("#id_body")).to_have_value("typed with care")
    sent = []
    tab.on("request", lambda request: request.url.endswith(NEW_NOTE) and sent.append(request.method))
    save.evaluate("button => { button.click(); button.click(); }")
    expect(tab.locator("article")).to_have_text("typed with care")
    tab.goto(NEW_NOTE)
    expect(tab.locator("#id_body")).to_have_value("")
    assert (Page.objects.count(), sent) == (1, ["POST", "GET"])


def test_writing_searching_and_deciding_by_keyboard_alone(lab, visit):
    tab = visit()
    tab_to(tab, tab.get_by_role("link", name="Write a note").first)
    tab.keyboard.press("Enter")
    for target, text in ((tab.get_by_label("Title"), "Run"), (tab.locator("#id_body"), "Hold at 873 K.")):
        tab_to(tab, target)
        tab.keyboard.type(text)
    tab_to(tab, tab.get_by_role("button", name="Save", exact=True))
    tab.keyboard.press("Enter")
    expect(tab.locator("article")).to_be_visible()
    edit_note(lab.assistant, Page.objects.get().id, body="Hold at 973 K.")
    tab_to(tab, tab.get_by_role("link", name="Search", exact=True))
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("searchbox")).to_be_focused()
    tab.keyboard.type("hold\n")
    for role, name in (("link", "Run"), ("link", "A proposal waits"), ("button", "Accept")):
        tab_to(tab, tab.locator("#content").get_by_role(role, name=name).first)
        tab.keyboard.press("Enter")
    expect(tab.get_by_text("Accepted.")).to_be_visible()
    assert Page.objects.get().body == "Hold at 973 K."


def test_search_by_meaning(lab, visit, use):  # noqa: F811
    lab.import_files(NOTES)
    use(ENGLISH)
    lab.env["GRAPHIUM_EMBEDDING_MODEL"] = ENGLISH
    tab = visit(with_jobs=True)
    wait_until(lambda: tab.goto(f"/admin/find/?q={PARAPHRASE}") and "By meaning" in tab.content())
    tab.locator("#hits a").first.click()
    expect(tab.locator(".g-text-cited")).to_contain_text("thermocouple")


def test_a_web_page_gets_its_snapshot(lab, visit):
    with web_server() as site:
        site.pages["/paper"] = "<html><body><p>Sintered at 873 K.</p></body></html>"
        lab.env |= {"GRAPHIUM_FETCH": "on", "GRAPHIUM_FETCH_ALLOWED_HOSTS": site.host}
        tab = visit(with_jobs=True)
        tab.goto("/admin/knowledge/material/add/")
        tab.get_by_label("Web pages").fill(site.url("/paper"))
        tab.get_by_role("button", name="Add", exact=True).click()
        expect(tab.locator("#result_list")).to_contain_text("characters")
    tab.goto(f"/materials/{Material.objects.get().id}/")
    expect(tab.get_by_text("Sintered at 873 K.")).to_be_visible()


def test_add_to_knowledge_fails_and_is_retried(lab, visit, model):  # noqa: F811
    model.script += [401]
    tab = visit(with_jobs=True)
    tab.goto(f"/pages/{lab.note('Run').id}/")
    tab.get_by_role("button", name="Add to knowledge").click()
    tab.goto("/admin/knowledge/job/")
    expect(tab.locator("#result_list")).to_contain_text("answered 401")
    tab.locator("[name=_selected_action]").check()
    tab.locator("[name=action]").select_option("retry")
    tab.locator("button[name=index]").click()
    expect(tab.locator("#result_list")).to_contain_text("Done")
    assert Page.objects.filter(kind="topic").count() == 1

"""Moving, naming, uploading and finding one's way among notes."""

import html
import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.admin.addresses import entity_url
from knowledge.models import Job, Material, Operation, Page, State, Token
from knowledge.queries.links import links_from
from knowledge.text.inline_html import formula_html

NOTES = "/admin/knowledge/note/"
PNG = b"\x89PNG\r\n\x1a\n"


def leads(lab):
    return {page.id: [one.target for one in links_from(lab.person, [page])] for page in Page.objects.all()}


def save(browser, note, **typed):
    address = f"{NOTES}{note.id}/change/"
    initial = browser.get(address).context["adminform"].form.initial
    return browser.post(address, initial | typed, follow=True)


def shown(browser, page):
    return re.search(r"<article.*</article>", browser.get(f"/pages/{page.id}/").text, re.DOTALL)[0]


@pytest.fixture
def linked(lab):
    lab.import_files(
        {
            "Runs/Anneal A.md": "# Anneal\n\n[x](../Run%207.md) ![](../img/sem.png) [[Summary]]",
            "Runs/Summary.md": "[[Anneal]] [y](Anneal%20A.md)",
            "Done/2026/Summary.md": "A namesake.",
            "Run 7.md": "[[Runs/Anneal A]]",
            "img/sem.png": PNG,
        }
    )
    assert all(map(all, leads(lab).values()))
    return Page.objects.get(title="Anneal")


@pytest.mark.parametrize("typed", [{"folder": "Done/2026"}, {"title": "Summary"}, {"file_name": "Other"}])
def test_a_move_or_a_new_name_keeps_every_link(lab, browser, linked, typed):
    before = leads(lab)
    save(browser, linked, **typed)
    moved = Page.objects.get(id=linked.id)
    assert ((moved.path, moved.title) != (linked.path, linked.title), leads(lab)) == (True, before)
    assert moved.body.startswith(f"# {moved.title}\n")


def test_several_notes_move_and_one_undo_brings_them_back(lab, browser, linked):
    before, paths = leads(lab), dict(Page.objects.values_list("id", "path"))
    ids = [str(one.id) for one in Page.objects.filter(folder="Runs")]
    assert "Notes chosen: 2" in browser.post(NOTES, {"action": "move", "_selected_action": ids}).text
    page = browser.post("/admin/notes/move/", {"notes": " ".join(ids), "folder": "Done/2026"}, follow=True)
    assert ("is now Done/2026/Summary 2.md" in page.text, leads(lab)) == (True, before)
    assert browser.get(NOTES, {"folder": "Done"}).context["cl"].result_count == 3
    [done] = browser.get("/admin/notes/folders/").context["tree"]
    assert (done.notes, done.children[0].path) == (3, "Done/2026")
    undo_operation(lab.person, Operation.objects.latest("number").id)
    assert (dict(Page.objects.values_list("id", "path")), leads(lab)) == (paths, before)


def test_a_tag_is_a_link_to_its_notes(lab, browser):
    note, _ = lab.note("Run", "---\ntags: [xrd]\n---\n#furnace/tube"), lab.note("Other")
    for address in [*re.findall(r'g-text-tag" href="([^"]+)', shown(browser, note)), f"{NOTES}?tag=furnace"]:
        assert [one.id for one in browser.get(address).context["cl"].result_list] == [note.id]
    assert shown(browser, note).count("g-text-tag") == 2


def test_a_second_picture_of_one_name_gets_its_own(lab, browser):
    def upload(address, field, content):
        return browser.post(address, {field: SimpleUploadedFile("xrd.png", PNG + content, "image/png")}, follow=True)

    assert upload("/admin/editor/attach/", "file", b"1").json() == {"text": "![[xrd.png]]"}
    assert "write ![[xrd 2.png]]" in upload("/admin/knowledge/material/add/", "files", b"2").text
    assert upload("/admin/editor/attach/", "file", b"1").json() == {"text": "![[xrd.png]]"}
    assert str(Material.objects.get(name="xrd 2.png").id) in shown(browser, lab.note("Run", "![[xrd 2.png]]"))


def test_a_note_that_is_restored_under_another_name_says_so(lab, browser):
    set_state(lab.person, [(first := lab.note("Run 6")).id], State.TRASHED)
    lab.note("Run 6", "new")
    assert "is now Run 6 2.md" in browser.post(f"/admin/sources/{first.id}/live/", follow=True).text


def test_an_uploaded_markdown_file_is_a_note(lab, browser):
    for _ in range(2):
        browser.post("/admin/knowledge/material/add/", {"files": SimpleUploadedFile("a.md", "# Café".encode("utf-16"))})
    assert (Page.objects.get().title, Material.objects.count()) == ("Café", 0)


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2024, 3, 9, 12, 0, 0)), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def upload_zip(lab, browser, data):
    browser.post("/admin/start/import/", {"files": SimpleUploadedFile("lab.zip", data)})
    lab.run_jobs()
    return browser.get("/admin/start/").text


def test_a_zip_is_imported_and_known_again(lab, browser):
    files = {"Lab/Runs/a.md": "One.", "Lab/b.md": "Two.", "Lab/x.csv": "1,2", "__MACOSX/._a": "x"}
    assert "2 added" in upload_zip(lab, browser, zipped(files))
    note = Page.objects.get(path="Runs/a.md")
    assert (note.date.year, note.author["kind"], note.author["user"]) == (2024, "person", "curator")
    assert "1 updated" in upload_zip(lab, browser, zipped(files | {"Lab/b.md": "Two. Three."}))
    assert (Page.objects.count(), sum(one.is_file() for one in (lab.root / "files").rglob("*"))) == (2, 1)


@pytest.mark.parametrize(
    ("files", "cause"),
    [(None, "no zip file"), ({"../a.md": "x"}, "outside itself"), ({"a.md": 2**27}, "times its own size")],
)
def test_a_bad_zip_names_its_cause(lab, browser, files, cause):
    data = (
        zipped({name: bytes(one) if isinstance(one, int) else one for name, one in files.items()}) if files else b"PK"
    )
    assert (cause in upload_zip(lab, browser, data), Job.objects.get().state, Page.objects.count()) == (
        True,
        "failed",
        0,
    )


def test_the_first_connection_is_seen(lab, browser):
    assert ("claude mcp add" in (home := browser.get("/admin/").text), "No assistant has" in home) == (True, True)
    with lab.connect(name="Some Client") as call:
        call.tools()
    assert "Some Client" in browser.get("/admin/start/connection/").text


def test_no_form_makes_a_thing_twice(lab, browser):
    for _ in range(2):
        for address in (f"{NOTES}add/", "/admin/knowledge/topic/add/"):
            browser.post(address, {"title": "Run", "body": "One."})
        browser.post("/admin/tokens/new/", {"name": "laptop"})
    assert (Page.objects.count(), Token.objects.count()) == (2, 1)


def test_an_assistant_s_move_is_proposed_whole(lab, linked):
    before = leads(lab)
    assert edit_note(lab.assistant, linked.id, folder="Done/2026").outcome.proposal
    assert leads(lab) == before


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\begin{aligned}E &= mc^2\\p &= mv\end{aligned}", "E=mc2p=mv"),
        (r"\ce{2H2 + O2 -> 2H2O}", "2H2+O2→2H2O"),
        (r"\ce{CuSO4.5H2O}", "CuSO4·5H2O"),
        (r"\ce{SO4^2-}", "SO42−"),
        (r"\SI{1.5e3}{\watt\per\metre\squared}", "1.5×103W/m²"),
        (r"\SI{25}{\degreeCelsius}", "25°C"),
        (r"3.5\,\AA", "3.5Å"),
    ],
)
def test_the_formulas_of_a_lab_are_set(latex, text):
    markup = formula_html(latex)
    assert (markup[:5], html.unescape(re.sub("<[^>]*>", "", markup))) == ("<math", text)


def test_callouts_line_breaks_and_japanese_bold(lab, browser):
    page = shown(browser, lab.note("Run", "> [!warning] Hot\n> Wear gloves.\n\nこれは**「重要」**と**「急」**です"))
    assert 'g-text-callout-warning"' in page
    assert "<strong>Hot</strong><br>\nWear" in page
    assert "これは<strong>「重要」</strong>と<strong>「急」</strong>です" in page


def test_an_upload_replaces_no_namesake_unless_it_is_said_to_be_newer(lab, browser):
    template = "# Run\n\nSintered the pressed pellet in the tube furnace, as usual: "
    upload_zip(lab, browser, zipped({"notebook/Run.md": f"{template}ZnO at 900 °C."}))
    assert "replace nothing" in upload_zip(lab, browser, zipped({"notebook/Run.md": f"{template}TiO2 at 1200 °C."}))
    newer = SimpleUploadedFile("lab.zip", zipped({"notebook/Run.md": f"{template}TiO2 at 1250 °C."}))
    browser.post("/admin/start/import/", {"files": newer, "is_newer": "on"})
    lab.run_jobs()
    assert sorted(page.body.removeprefix(template) for page in Page.objects.all()) == [
        "TiO2 at 1250 °C.",
        "ZnO at 900 °C.",
    ]


def test_an_uploaded_subfolder_goes_where_it_was(lab, browser):
    upload_zip(lab, browser, zipped({"Lab/Private/Pay.md": "Figures.", "Lab/Open.md": "Text."}))
    upload_zip(lab, browser, zipped({"Private/Pay.md": "Figures.", "Private/New.md": "More."}))
    assert sorted(Page.objects.values_list("path", flat=True)) == ["Open.md", "Private/New.md", "Private/Pay.md"]


def test_hiding_a_note_hides_its_attachment_and_writes_its_path_nowhere(lab, browser):
    set_switches(lab.person, {"hidden_folders": "Private"})
    attached = browser.post("/admin/editor/attach/", {"file": SimpleUploadedFile("claims.txt", b"Patent.")}).json()[
        "text"
    ]
    offer, public = (
        lab.note("Offer", attached, folder="Drafts"),
        lab.note("Public", "[[Drafts/Offer]] [x](Drafts/Offer.md)"),
    )
    before = leads(lab)
    save(browser, offer, folder="Private/Acme")
    public.refresh_from_db()
    assert ("Acme" in public.body, Material.objects.get().is_hidden, leads(lab)) == (False, True, before)


def test_a_value_with_a_tolerance_passes_the_runs_filter(lab, browser):
    for value in ("500 ± 5 °C", "300 °C"):
        lab.note(value, f"## Steps\n1. Heat in a [tool:: furnace] at [temperature:: {value}]")
    rows = browser.get(entity_url("tool", "furnace"), {"only:temperature (°C)": "> 400", "format": "csv"}).text
    assert ("500 ± 5" in rows, "300 °C" in rows) == (True, False)

from knowledge.actions.notes import edit_note
from knowledge.actions.vaults import ensure_vault
from knowledge.models import Operation, Page, Proposal, State

NOTES = "/admin/knowledge/note/"


def test_adding_and_editing_go_through_the_actions(lab, browser):
    browser.post(f"{NOTES}add/", {"title": "Run", "body": "one\r\n[tool:: die]", "folder": "A"})
    page = Page.objects.get()
    assert (page.body, page.author["user"]) == ("one\n[tool:: die]", "curator")
    assert 'name="opened_version" value="1"' in browser.get(f"{NOTES}{page.id}/change/").text
    browser.post(f"{NOTES}{page.id}/change/", {"title": "Run", "body": "zirconia", "opened_version": 1})
    assert lab.titles_found("zirconia") == ["Run"]
    assert list(Operation.objects.order_by("number").values_list("action", flat=True)) == ["create_note", "edit_note"]


def test_a_stale_form_is_refused_and_keeps_the_typed_text(lab, browser):
    note = lab.note("Run", "one")
    edit_note(lab.person, note.id, body="newer")
    response = browser.post(
        f"{NOTES}{note.id}/change/", {"title": "Run", "body": "typed with care", "opened_version": 1}
    )
    assert "changed by someone else" in response.text
    assert "typed with care" in response.text
    assert Page.objects.get().body == "newer"


def test_the_list_searches_by_rank_and_escapes_titles(lab, browser):
    lab.note("<script>best</script> 焼結", "焼結")
    lab.note("Second", "試料を真空中で焼結した。")
    lab.note("Unrelated")
    page = browser.get(NOTES, {"q": "焼結"}).text
    assert page.index("&lt;script&gt;best") < page.index("Second")
    assert "Unrelated" not in page
    assert "<script>best" not in page


def test_the_trash_is_recorded_and_undone_under_operations(lab, browser):
    note = lab.note("Run")
    browser.post(NOTES, {"action": "trash", "_selected_action": [note.id]})
    assert str(note.id) not in browser.get(NOTES).text
    assert str(note.id) in browser.get(NOTES, {"state": "trashed"}).text
    assert browser.post(f"{NOTES}{note.id}/delete/", {"post": "yes"}).status_code == 403
    address = f"/admin/knowledge/operation/{Operation.objects.latest('number').id}/change/"
    assert "trashed → live" in browser.get(address).text
    browser.post(address)
    assert Page.objects.get().state == State.LIVE


def test_a_proposal_shows_its_difference_and_says_when_its_page_moved_on(lab, browser):
    note = lab.note("Run", "Hold at 873 K.")
    edit_note(lab.assistant, note.id, body="Hold at 973 K.")
    address = f"/admin/knowledge/proposal/{Proposal.objects.get().id}/change/"
    assert "<del>873</del><ins>973</ins>" in browser.get(address).text
    edit_note(lab.person, note.id, body="Hold at 900 K.")
    assert "has changed since this was proposed" in browser.post(address, {"accept": ""}, follow=True).text
    assert Page.objects.get().body == "Hold at 900 K."
    browser.post(address, {"accept": "", "confirm": "1"})
    assert Page.objects.get().body == "Hold at 973 K."


def test_the_switch_is_set_in_the_admin(lab, browser):
    address = browser.get("/admin/knowledge/switches/").url
    browser.post(address, browser.get(address).context["adminform"].form.initial | {"assistants_edit_directly": "on"})
    assert not edit_note(lab.assistant, lab.note("Run").id, body="new").outcome.proposal


def test_the_admin_shows_one_vault_at_a_time_and_an_address_opens_its_own(lab, browser):
    note = lab.note("In default")
    ensure_vault("other")
    assert "In default" not in browser.get("/admin/vault/other/", follow=True).text
    assert "In default" in browser.get(f"{NOTES}{note.id}/change/").text
    assert "In default" in browser.get(NOTES).text


def test_a_stale_form_shows_every_field_that_saving_again_would_change(lab, browser):
    note = lab.note("Run", "\none\r\n")
    edit_note(lab.person, note.id, folder="Private")
    typed = {"title": "Run", "body": "\r\none\r\n", "folder": "Drafts", "file_name": "Run.md", "opened_version": 1}
    page = browser.post(f"{NOTES}{note.id}/change/", typed)
    assert ([name for name, _ in page.context["against_stored"]], "<del>Private</del>" in page.text) == (
        ["Folder"],
        True,
    )
    assert ">\n\r\none" in page.text

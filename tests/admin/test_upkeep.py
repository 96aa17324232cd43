import re

from knowledge.actions.notes import edit_note
from knowledge.models import Operation, Page, Proposal, State
from tests.lab import cite, marker


def action_of(page, name):
    return re.search(rf'action="(/admin/{name}/[^"]+)"', page.text)[1].replace("&amp;", "&")


def test_a_dismissed_finding_is_gone_for_assistants_too_until_its_page_changes(lab, browser):
    run = lab.note("Run")
    first, _ = (lab.topic("Sintering", f"Text. {cite(run)}") for _ in range(2))
    browser.post(action_of(browser.get("/admin/check/"), "findings"), {"outcome": "dismissed"})
    assert ("Duplicate" in lab("check_knowledge"), "Nothing to mend" in browser.get("/admin/check/").text) == (
        False,
        True,
    )
    lab("revise_topic", topicId=str(first.id), body=f"Other text. {cite(run)}")
    assert "Duplicate" in lab("check_knowledge")


def test_a_changed_source_is_confirmed(lab, browser):
    run = lab.note("Run")
    lab.topic("T", f"Text. {cite(run)}")
    edit_note(lab.person, run.id, body="changed")
    browser.post(action_of(browser.get("/admin/check/"), "check"))
    assert "Source changed" not in lab("check_knowledge")


def test_a_merge_starts_from_both_texts_and_refuses_a_page_that_moved_on(lab, browser):
    run = lab.note("Run")
    first, second = (lab.topic("T", f"{text}. {cite(run)}") for text in ("One", "Two"))
    form = browser.get(f"/admin/merge/?page={first.id}&page={second.id}")
    assert form.context["body"] == f"{first.body}\n\n{second.body}\n"
    typed = {"keep": second.id, "body": f"Typed. {cite(run)}", f"version-{first.id}": 1, f"version-{second.id}": 1}
    lab("revise_topic", topicId=str(first.id), body=f"Newer. {cite(run)}")
    stale = browser.post(action_of(form, "merge"), typed)
    assert all(text in stale.text for text in ("was changed after you opened", "Typed.", "Newer."))
    browser.post(action_of(form, "merge"), typed | {f"version-{first.id}": 2})
    assert Page.objects.get(kind="topic", state=State.LIVE).id == second.id


def test_a_doubted_sentence_stands_beside_its_passage_and_is_accepted_or_dismissed(lab, browser):
    run = lab.note("Run", "Filler.\n\n" * 20 + "The pellet was pressed at 873 K.")
    lab.topic("T", f"The pellet was pressed at 973 K. {cite(run)}")
    page = browser.get("/admin/source-check/")
    assert page.text.index("pressed at <mark>973</mark> K") < page.text.rindex("pressed at <mark>873</mark> K")
    browser.post(action_of(page, "findings"), {"outcome": "accepted"})
    assert "A curator agrees" in lab("list_source_check")
    assert "973 K" in browser.get("/admin/source-check/?outcome=accepted").text
    browser.post(action_of(page, "findings"), {"outcome": "dismissed"})
    assert "973 K" not in lab("list_source_check")


def test_all_that_a_client_did_is_undone_at_once_and_what_it_undid_itself_stays_undone(lab, browser):
    topic = lab.topic("Mine", "Text.", by=lab.person)
    lab("create_note", title="Kept by it", body="b")
    lab("undo_operation", operationId=marker("operationId", lab("create_note", title="Dropped by it", body="b")))
    lab("revise_topic", topicId=str(topic.id), body="Text.\n\nAdded.")
    form = browser.get("/admin/undo-client/?client=test-client&since=2020-01-01T00:00")
    assert (len(form.context["operations"]), Page.objects.filter(state=State.LIVE).count()) == (2, 2)
    browser.post(action_of(form, "undo-client"))
    assert list(Page.objects.filter(state=State.LIVE).values_list("body", flat=True)) == ["Text."]
    assert "still in force" in browser.get("/admin/undo-client/?client=test-client&since=2020-01-01T00:00").text


def test_operations_are_filtered_by_person_client_and_page(lab, browser):
    mine = lab.note("Mine")
    lab("create_note", title="Its", body="b")

    def listed(**filters):
        return [one.summary for one in browser.get("/admin/knowledge/operation/", filters).context["cl"].result_list]

    assert (listed(client="test-client"), listed(page=mine.id), listed(user="nobody")) == (
        ['Create note "Its"'],
        ['Create note "Mine"'],
        [],
    )


def test_accepting_in_bulk_leaves_what_would_overwrite_a_later_change(lab, browser):
    notes = [lab.note(title) for title in "AB"]
    for note in notes:
        edit_note(lab.assistant, note.id, body="proposed")
    edit_note(lab.person, notes[1].id, body="later")
    address = "/admin/knowledge/proposal/"
    assert browser.get(address).text.count("Its page has changed since") == 1
    chosen = {"_selected_action": list(Proposal.objects.values_list("id", flat=True))}
    assert "Left waiting" in browser.post(address, chosen | {"action": "accept"}, follow=True).text
    assert list(Page.objects.order_by("title").values_list("body", flat=True)) == ["proposed", "later"]
    browser.post(address, chosen | {"action": "reject"})
    assert sorted(Proposal.objects.values_list("state", flat=True)) == ["accepted", "rejected"]


def test_the_trash_restores_and_purges_only_after_asking(lab, browser):
    kept, purged = lab.note("Kept"), lab.note("Purged")
    lab.topic("Resting", f"Text. {cite(purged)}")
    for note in (kept, purged):
        browser.post(f"/admin/sources/{note.id}/trashed/")
    browser.post("/admin/trash/act/", {"deed": "restore", "id": kept.id})
    assert "Resting" in browser.post("/admin/trash/act/", {"deed": "ask", "id": purged.id}).text
    assert Page.objects.count() == 3
    browser.post("/admin/trash/act/", {"deed": "purge", "id": purged.id})
    assert sorted(Page.objects.values_list("title", "state")) == [("Kept", "live"), ("Resting", "live")]
    assert (
        "cannot be undone"
        in browser.get(f"/admin/knowledge/operation/{Operation.objects.latest('number').id}/change/").text
    )

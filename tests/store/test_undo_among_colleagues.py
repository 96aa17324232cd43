"""Undo, proposals and re-imports take back or bring in one change, and spare the others."""

import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from knowledge.actions import reversal
from knowledge.actions.importing.folder import import_folder
from knowledge.actions.knowledge import merge_topics
from knowledge.actions.notes import create_note
from knowledge.actions.proposals import accept_proposal
from knowledge.actions.series import Series
from knowledge.actions.undo import ConfirmRequired, undo_operation
from knowledge.actions.undo_client import undo_client
from knowledge.actions.vaults import set_switches
from knowledge.models import Operation, Page, Proposal, State
from knowledge.refusals import Refusal
from tests.lab import marker, refused, wait_until
from tests.store.colleagues import Form, append, body_of, colleague, opened, other_assistant, paragraphs, rewrite, swap

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
UNDO_CLIENT = "/admin/undo-client/?client=test-client&since=2020-01-01T00:00"
THREE = paragraphs("Milled for 3 h.", "Pressed at 823 K.", "Annealed overnight.")


def topics(lab, count):
    return [lab.topic(f"Topic {number}", THREE, by=other_assistant(lab)) for number in range(count)]


def test_undoing_a_client_keeps_what_others_wrote_afterwards(lab, browser):
    first, second, third = topics(lab, 3)
    for topic in (first, second, third):
        swap(lab.assistant, topic, "Milled for 3 h.", "Milled for 30 h.")
    note = create_note(lab.assistant, "Draft", "The client's words.").page
    for page in (first, second, note):
        append(colleague(lab), page, "Mika's remark.")
    swap(other_assistant(lab), third, "overnight", "for 12 h")
    form = opened(browser, UNDO_CLIENT, "seen")
    assert "Undo anyway" not in form.response.text
    form.send()
    assert [body_of(page) for page in (first, second, third, note)] == [
        paragraphs(THREE, "Mika's remark."),
        paragraphs(THREE, "Mika's remark."),
        THREE.replace("overnight", "for 12 h"),
        "Mika's remark.",
    ]
    assert Page.objects.get(id=note.id).state == State.LIVE
    assert [span.by_person for span in Page.objects.get(id=first.id).spans] == [False, False, False, True]


def test_a_persons_paragraph_between_two_edits_of_a_client_stays(lab):
    [topic] = topics(lab, 1)
    swap(lab.assistant, topic, "3 h", "4 h")
    append(colleague(lab), topic, "Mika's remark.")
    swap(lab.assistant, topic, "4 h", "5 h")
    undo_client(lab.person, "test-client", LONG_AGO)
    assert body_of(topic) == paragraphs(THREE, "Mika's remark.")


def conflicting(lab, count):
    """The client changes two paragraphs of each topic but the last, and Mika rewrites one of them."""
    *pages, calm = topics(lab, count + 1)
    for page in (*pages, calm):
        rewrite(lab.assistant, page, lambda body: body.replace("3 h", "30 h").replace("823", "923"))
    for page in pages:
        swap(colleague(lab), page, "Milled for 30 h.", "Milled for 30 h, says the log.")
    return pages, calm


def test_a_conflict_shows_its_text_and_all_its_writers_and_can_be_left_out(lab, browser):
    [page], calm = conflicting(lab, 1)
    swap(colleague(lab, "jun"), page, "the log", "the mill's log")
    append(colleague(lab, "bystander"), page, "Unrelated.")
    swap(lab.assistant, page, "Annealed overnight.", "Annealed twice.")
    [conflict] = undo_client(lab.person, "test-client", LONG_AGO, dry_run=True)[1].conflicts
    assert (conflict.texts, {one.user for one in conflict.writers}) == (
        ["Milled for 30 h, says the mill's log."],
        {"mika", "jun"},
    )
    before, form = body_of(page), opened(browser, UNDO_CLIENT, "seen")
    assert all(text in form.response.text for text in ("says the mill", "mika", "jun"))
    form.send(spare="")
    assert (body_of(page), body_of(calm)) == (before, THREE)
    opened(browser, UNDO_CLIENT, "seen").send()
    assert body_of(page) == paragraphs(THREE, "Unrelated.")


def test_conflicts_past_those_shown_are_counted(lab):
    pages, _ = conflicting(lab, 17)
    with pytest.raises(ConfirmRequired):
        undo_client(lab.person, "test-client", LONG_AGO)
    undone = undo_client(lab.person, "test-client", LONG_AGO, confirm=True)
    assert len(undone[1].conflicts) == 17
    set_switches(lab.person, {"assistants_edit_directly": True})
    target = Operation.objects.get(action="undo")
    for page in pages:
        swap(lab.person, page, "Milled for 3 h.", "Milled again.")
    assert "2 more" in lab("undo_operation", operationId=str(target.id), dryRun=True)


def test_what_was_confirmed_is_what_is_done_or_it_asks_again(lab, browser):
    [page], calm = conflicting(lab, 1)
    form = opened(browser, UNDO_CLIENT, "seen")
    swap(colleague(lab), calm, "923 K.", "923 K, and it cracked.")
    again = form.send()
    assert ("has changed since the estimate" in again.text, "it cracked" in again.text) == (True, True)
    assert ("says the log" in body_of(page), "it cracked" in body_of(calm)) == (True, True)
    Form(browser, again, "seen").send()
    assert body_of(page) == body_of(calm) == THREE


def test_an_assistant_confirms_with_the_token_that_it_was_shown(lab):
    [topic] = topics(lab, 1)
    edit = str(swap(lab.assistant, topic, "3 h", "4 h").operation.id)
    swap(other_assistant(lab), topic, "4 h", "5 h")
    seen = marker("seen", lab("undo_operation", operationId=edit, dryRun=True))
    swap(other_assistant(lab), topic, "5 h", "6 h")
    with refused("CONFIRM_REQUIRED", "has changed.*Milled for 6 h"):
        lab("undo_operation", operationId=edit, confirm=True, seen=seen)
    seen = marker("seen", lab("undo_operation", operationId=edit, dryRun=True))
    lab("undo_operation", operationId=edit, confirm=True, seen=seen)
    assert body_of(topic) == THREE


def test_an_accepted_append_joins_what_a_person_added_before_and_after_the_screen_opened(lab, browser):
    note = lab.note("Run", "First.")
    lab.use("vault")
    lab("append_to_note", path="Run.md", content="\nThe assistant's addition.")
    append(lab.person, note, "Added before.")
    form = opened(browser, f"/admin/knowledge/proposal/{Proposal.objects.get().id}/change/", "seen")
    append(colleague(lab), note, "Added after.")
    form.send()
    assert sorted(body_of(note).split("\n\n")) == [
        "Added after.",
        "Added before.",
        "First.",
        "The assistant's addition.",
    ]


def test_accepting_shows_the_text_that_it_would_replace_and_asks_again_if_that_changes(lab, browser):
    note = lab.note("Run", THREE)
    proposal = swap(lab.assistant, note, "3 h", "4 h").proposal
    swap(colleague(lab), note, "3 h", "three hours")
    form = opened(browser, f"/admin/knowledge/proposal/{proposal.id}/change/", "seen")
    assert "Milled for three hours." in form.response.text
    swap(colleague(lab), note, "three hours", "three long hours")
    again = form.send()
    assert "three long hours" in body_of(note)
    Form(browser, again, "seen").send()
    assert body_of(note) == THREE.replace("3 h", "4 h")


def test_undoing_an_old_edit_keeps_the_aliases_gained_since(lab):
    kept, absorbed = topics(lab, 2)
    edit = swap(lab.assistant, kept, "3 h", "4 h").operation
    merge_topics(lab.assistant, str(kept.id), [str(absorbed.id)], THREE.replace("3 h", "5 h"))
    aliases = Page.objects.get(id=kept.id).details["aliases"]
    undo_operation(lab.person, edit.id, confirm=True)
    assert (body_of(kept), Page.objects.get(id=kept.id).details["aliases"]) == (THREE, aliases)
    assert "Topic 1" in aliases


def test_a_changed_file_is_merged_with_an_edit_of_another_paragraph(lab):
    lab.import_files({"Run.md": THREE})
    note = Page.objects.get()
    swap(lab.person, note, "3 h", "4 h")
    lab.import_files({"Run.md": THREE.replace("overnight", "for 12 h")})
    assert (body_of(note), Proposal.objects.count()) == (
        THREE.replace("3 h", "4 h").replace("overnight", "for 12 h"),
        0,
    )
    lab.import_files({"Run.md": THREE.replace("3 h", "9 h").replace("overnight", "for 12 h")})
    assert "4 h" in body_of(note)
    accept_proposal(lab.person, Proposal.objects.get().id, confirm=True)
    assert "9 h" in body_of(note)


def test_a_conflict_with_a_removal_shows_what_was_removed(lab):
    [topic] = topics(lab, 1)
    edit = swap(lab.assistant, topic, "3 h", "4 h").operation
    swap(colleague(lab), topic, "Milled for 4 h.\n\n", "")
    with pytest.raises(ConfirmRequired, match=r'mika.*Removed since: "Milled for 4 h'):
        undo_operation(lab.person, edit.id)


def test_a_file_whose_path_a_remnant_holds_is_reported_with_its_new_one(lab):
    lab.write({"Log.md": THREE})
    imported = import_folder(lab.person, lab.folder).operation_id
    append(colleague(lab), Page.objects.get(), "Mika's remark.")
    undo_operation(lab.person, imported)
    assert "it is at Log 2.md" in lab.import_files()["Log.md"].remark


def many_notes(lab, count):
    lab.write({f"{number}.md": f"Note {number}." for number in range(count)})


def live_notes():
    return Page.objects.filter(state=State.LIVE).count()


def test_an_import_that_was_killed_and_run_again_is_undone_whole(lab):
    many_notes(lab, 1500)
    with lab.start("import_notes", lab.folder) as importing:
        wait_until(live_notes)
        importing.kill()
    assert 0 < live_notes() < 1500
    printed = marker("operationId", lab.run("import_notes", lab.folder).stdout)
    assert live_notes() == 1500
    undo_operation(lab.person, printed)
    assert live_notes() == 0


@pytest.fixture
def between_batches(monkeypatch):
    """Takes a function to call, once, after a large undo's first batch."""

    def arrange(happen):
        batch, calls = Series.batch, Counter()

        def counted(series):
            calls[series.action] += 1
            if series.action == "undo" and calls["undo"] == 2:
                happen()
            return batch(series)

        monkeypatch.setattr(reversal.Series, "batch", counted)

    return arrange


def test_a_large_undo_lets_writers_in_and_spares_what_they_change(lab, between_batches):
    many_notes(lab, 250)
    imported = import_folder(lab.person, lab.folder).operation_id
    changed = []

    def write():
        changed.append(Page.objects.filter(state=State.LIVE).first())
        swap(colleague(lab), changed[0], "Note", "Mika's note")

    between_batches(write)
    undone = undo_operation(lab.person, imported)
    assert [*Page.objects.filter(state=State.LIVE)] == changed
    assert [changed[0].title in remark for remark in undone.estimate.left] == [True]
    undo_operation(lab.person, undone.outcome.operation.id)
    assert (live_notes(), body_of(changed[0]).startswith("Mika's note")) == (250, True)


def test_a_large_undo_that_was_cut_short_goes_on_as_the_same_entry(lab, between_batches):
    many_notes(lab, 250)
    imported = import_folder(lab.person, lab.folder).operation_id

    def stop():
        raise KeyboardInterrupt

    between_batches(stop)
    with pytest.raises(KeyboardInterrupt):
        undo_operation(lab.person, imported)
    assert (live_notes() > 0, Operation.objects.filter(action="undo").count()) == (True, 1)
    undone = undo_operation(lab.person, imported)
    assert (live_notes(), Operation.objects.filter(action="undo").values("group").distinct().count()) == (0, 1)
    with pytest.raises(Refusal, match="ALREADY_UNDONE"):
        undo_operation(lab.person, imported)
    undo_operation(lab.person, undone.outcome.operation.id)
    assert live_notes() == 250


def edit_at_random(rng, blocks, fresh):
    """Add, reword, rewrite, delete or move one block."""
    blocks, at = list(blocks), rng.randrange(len(blocks))
    deed = rng.choice(["add", "add", "reword", "rewrite", "delete", "move"])
    if deed == "add" or len(blocks) < 3:
        blocks.insert(rng.randint(0, len(blocks)), fresh)
    elif deed == "move":
        blocks.insert(rng.randrange(len(blocks)), blocks.pop(at))
    else:
        blocks[at : at + 1] = {"reword": [f"{blocks[at]} {fresh.split()[0]}"], "rewrite": [fresh], "delete": []}[deed]
    return blocks


@pytest.mark.parametrize("seed", range(8))
def test_undoing_one_of_four_writers_loses_no_block_of_the_others(lab, seed):
    rng = random.Random(seed)
    set_switches(lab.person, {"assistants_edit_directly": True})
    writers = [lab.person, colleague(lab), lab.assistant, other_assistant(lab)]
    last_writer = {}

    def sentence():
        return " ".join("".join(rng.choices("abcdefghiklmnoprstu", k=6)) for _ in range(6))

    pages = [lab.topic(f"T{at}", paragraphs(*(sentence() for _ in range(6))), by=writers[3]) for at in range(6)]
    for _ in range(45):
        page, writer = rng.choice(pages), rng.choice(writers)
        old = body_of(page).split("\n\n")
        new = edit_at_random(rng, old, sentence())
        last_writer |= dict.fromkeys(set(new) - set(old), writer)
        rewrite(writer, page, lambda _, new=new: paragraphs(*new))
    before = {page.id: body_of(page).split("\n\n") for page in pages}
    estimate = undo_client(lab.person, "test-client", LONG_AGO, dry_run=True)[1]
    at_stake = {one.row_id: one.texts for one in estimate.conflicts}
    spares = seed % 2 == 0
    undo_client(
        lab.person, "test-client", LONG_AGO, confirm=True, seen=estimate.token, leave_out=at_stake if spares else ()
    )
    for page in pages:
        after = body_of(page).split("\n\n")
        if spares and page.id in at_stake:
            assert after == before[page.id]
            continue
        others = {block for block in before[page.id] if last_writer.get(block) != lab.assistant}
        assert others - set(after) <= set(at_stake.get(page.id, ()))
        assert [block for block in after if last_writer.get(block) == lab.assistant] == []
        assert len(after) == len(set(after))
    assert any(body_of(page).split("\n\n") != before[page.id] for page in pages)

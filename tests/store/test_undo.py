from dataclasses import replace

import pytest

from knowledge.actions.knowledge import edit_page
from knowledge.actions.notes import create_note, edit_note, set_state
from knowledge.actions.proposals import accept_proposal
from knowledge.actions.undo import ConfirmRequired, undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.models import Blob, Operation, Page, Proposal, State
from knowledge.refusals import Refusal
from tests.lab import marker, refused


def undo(lab, reply, **options):
    return lab("undo_operation", operationId=marker("operationId", reply), **options)


def last_operation():
    return str(Operation.objects.latest("number").id)


def test_an_undo_can_be_undone_and_versions_only_rise(lab):
    created = reply = lab("create_note", title="Run", body="quartz")
    for version, expected in enumerate([[], ["Run"], [], ["Run"]], start=2):
        reply = undo(lab, reply)
        assert (lab.titles_found("quartz"), Page.objects.get().version) == (expected, version)
    undone = undo(lab, created)
    with refused("ALREADY_UNDONE", marker("operationId", undone)):
        undo(lab, created)


def test_a_dry_run_changes_nothing(lab):
    reply = undo(lab, lab("create_note", title="Run", body="b"), dryRun=True)
    assert "live → trashed" in reply
    assert (Page.objects.get().state, Page.objects.get().version, Operation.objects.count()) == (State.LIVE, 1, 1)


def test_later_edits_need_confirming(lab):
    note = lab.note("Run", "one")
    first = edit_note(lab.person, note.id, body="two").outcome.operation
    later = edit_note(lab.person, note.id, body="three").outcome.operation
    with pytest.raises(ConfirmRequired, match=str(later.id)):
        undo_operation(lab.person, first.id)
    undo_operation(lab.person, first.id, confirm=True)
    assert (Page.objects.get().body, Page.objects.get().blocks) == ("one", note.blocks)


def test_a_later_change_to_another_field_is_no_obstacle_and_survives(lab):
    note = lab.note("Run", "one")
    first = edit_note(lab.person, note.id, body="two").outcome.operation
    edit_note(lab.person, note.id, folder="Moved")
    undo_operation(lab.person, first.id)
    assert (Page.objects.get().body, Page.objects.get().folder) == ("one", "Moved")


def test_a_page_that_relies_on_the_removed_one_needs_confirming(lab):
    source = lab("create_note", title="Source", body="b")
    lab("create_note", title="Summary", body="b", citations=[{"id": marker("noteId", source)}])
    assert 'needs confirm: The note "Summary"' in lab("list_operations", pageId=marker("noteId", source))
    with refused("CONFIRM_REQUIRED", 'Summary.*relies on "Source"'):
        undo(lab, source)
    assert "Undid" in undo(lab, source, confirm=True)


def test_a_path_taken_since_needs_confirming(lab):
    undone = undo(lab, lab("create_note", title="Log", body="old"))
    lab("create_note", title="Log", body="new")
    with refused("CONFIRM_REQUIRED", "Log.md has been taken"):
        undo(lab, undone)
    undo(lab, undone, confirm=True)
    assert dict(Page.objects.values_list("body", "path")) == {"new": "Log.md", "old": "Log 2.md"}


def test_an_assistants_undo_of_a_persons_note_only_files_a_proposal(lab):
    lab.import_files({"a.md": "mine"})
    imported = last_operation()
    assert "takes a curator" in lab("list_operations")
    replies = [lab("undo_operation", operationId=imported, confirm=True) for _ in range(2)]
    assert replies[0] == replies[1]
    assert replies[0].startswith("NOT APPLIED")
    assert (Page.objects.get().state, Page.objects.get().version) == (State.LIVE, 1)
    with pytest.raises(Refusal, match="FORBIDDEN"):
        accept_proposal(lab.assistant, Proposal.objects.get().id)
    accept_proposal(lab.person, Proposal.objects.get().id)
    assert Page.objects.get().state == State.TRASHED


def test_an_assistant_may_undo_its_creation_only_until_a_person_edits(lab):
    created = lab("create_note", title="Run", body="b")
    edit_note(lab.person, marker("noteId", created), body="mine")
    undo_operation(lab.person, last_operation())
    assert undo(lab, created, confirm=True).startswith("NOT APPLIED")


def test_another_client_may_not_undo_a_creation(lab):
    created = create_note(replace(lab.assistant, client="other"), "Run", "b")
    assert lab("undo_operation", operationId=str(created.outcome.operation.id)).startswith("NOT APPLIED")


def test_an_assistants_edit_waits_unless_a_person_set_the_switch(lab):
    note = create_note(lab.assistant, "Run", "one").page
    assert edit_note(lab.assistant, note.id, body="two").outcome.proposal
    assert set_state(lab.assistant, [note.id], State.ARCHIVED).proposal
    with pytest.raises(Refusal, match="FORBIDDEN"):
        set_switches(lab.assistant, {"assistants_edit_directly": True})
    assert Page.objects.get().version == 1
    set_switches(lab.person, {"assistants_edit_directly": True})
    with refused("FORBIDDEN"):
        lab("undo_operation", operationId=last_operation())
    edit_note(lab.assistant, note.id, body="two")
    assert Page.objects.get().body == "two"


def test_a_long_body_is_stored_once_in_the_history(lab):
    note = lab.note("Run", "word " * 1000)
    for title in "ABC":
        edit_note(lab.person, note.id, title=title)
    assert Blob.objects.count() == 1


def test_an_assistant_does_not_bring_back_what_a_person_deleted(lab):
    topic = lab.topic("T", "Draft.")
    revised = lab("revise_topic", topicId=str(topic.id), body="True.\n\nWrong.")
    deleted = edit_page(lab.person, str(topic.id), title="T", body="True.", expected_version=2).outcome.operation
    assert "takes a curator: A person made that change." in lab("list_operations", limit=1)
    assert lab("undo_operation", operationId=str(deleted.id)).startswith("NOT APPLIED")
    assert "A person's later change" in undo(lab, revised, confirm=True)
    assert Page.objects.get().body == "True."
    set_switches(lab.person, {"assistants_edit_directly": True})
    assert lab("undo_operation", operationId=str(deleted.id)).startswith("Undid")

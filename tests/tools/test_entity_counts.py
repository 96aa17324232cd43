"""The lists that rest on copied and counted values follow every change of a note."""

from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.reindex import rederive
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.models import State
from knowledge.models.derived import FolderEntityCount, VaultEntityCount
from knowledge.queries import entities
from tests.lab import every_part, markers

BODY = "## Steps\n1. [tool:: die] and [tool:: Die] for [time:: 2 h]\n\n- [ ] Clean"


def counts(lab, **options):
    return {one.text: (one.notes, one.uses) for one in entities.list_entities(lab.person, limit=9, **options).items}


def test_lists_follow_moves_the_trash_and_undo(lab):
    first, second = lab.note("First", BODY, folder="Runs/2026"), lab.note("Second", BODY, folder="Runs")
    assert counts(lab) == counts(lab, folder="runs") == {"die": (2, 4), "time: 2 h": (2, 2)}
    edit_note(lab.person, str(first.id), title="First", body=BODY, folder="Old", expected_version=1)
    assert counts(lab, folder="Old")["die"] == counts(lab, folder="Runs")["die"] == (1, 2)
    trashing = set_state(lab.person, [second.id], State.TRASHED).operation
    assert (counts(lab)["die"], counts(lab, folder="Runs")) == ((1, 2), {})
    for reply in (lab("list_todos", folder="Old"), lab("list_todos"), lab("find_notes_using", condition="time = 2 h")):
        assert markers("noteId", reply) == [str(first.id)]
    undo_operation(lab.person, trashing.id, confirm=True)
    assert counts(lab)["die"] == (2, 4)


def test_reindex_mends_the_counts(lab):
    lab.note("Run", BODY, folder="Runs")
    VaultEntityCount.objects.update(notes=7)
    FolderEntityCount.objects.all().delete()
    rederive(lab.person.vault_id)
    assert counts(lab) == counts(lab, folder="Runs") == {"die": (1, 2), "time: 2 h": (1, 1)}


def test_a_hidden_folder_is_left_out_of_counts_and_spellings(lab):
    lab.note("Hidden", "[tool:: DIE] [material:: secret]", folder="Private")
    lab.note("Open", "[tool:: die]")

    set_switches(lab.person, {"hidden_folders": "Private"})
    assert [one.notes for one in entities.list_entities(lab.person, limit=9).items] == [2, 1]
    assert [(one.text, one.notes) for one in entities.list_entities(lab.assistant, limit=9).items] == [("die", 1)]
    assert lab("find_notes_using", text="die", partial=False).startswith("1 result")


def test_mentions_follow_more_uses_than_are_counted_ahead(lab, monkeypatch):
    monkeypatch.setattr(entities, "_MOST_USES_BEFORE_MENTIONS", 1)
    bodies = ["A die."] + ["[tool:: steel die]"] * 3 + ["[tool:: die]"] * 3
    ids = [str(lab.note("Run", body).id) for body in bodies]
    for limit in (1, 2, 4):
        assert markers("noteId", "".join(every_part(lab, "find_notes_using", text="die", limit=limit))) == ids[::-1]

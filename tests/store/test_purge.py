import io

import pytest
from django.apps import apps

from knowledge.actions.materials import add_material, set_material_state
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.purging import purge
from knowledge.actions.undo import undo_operation
from knowledge.models import Material, Operation, Page, State
from knowledge.refusals import Refusal
from tests.lab import cite, marker


def places_holding(lab, word):
    rows = {
        model.__name__: list(model.objects.values_list()) for model in apps.get_app_config("knowledge").get_models()
    }
    tables = [
        name
        for name, values in rows.items()
        if word in repr([[bytes(one) if isinstance(one, memoryview) else one for one in row] for row in values]).lower()
    ]
    return tables + [
        file.name for file in lab.root.rglob("*") if file.is_file() and word.encode() in file.read_bytes().lower()
    ]


def test_a_purge_leaves_no_copy_and_the_rest_still_works(lab):
    lab.import_files({"Zorbium.md": "zorbium [tool:: zorbium pot]\n" + "zorbium " * 100, "Kept.md": "quartz"})
    note, kept = Page.objects.get(title="Zorbium"), Page.objects.get(title="Kept")
    edit_note(lab.person, note.id, title="Later zorbium", body="zorbium again " * 100 + "[tool:: zorbium pot]")
    edit_note(lab.assistant, note.id, body="proposed zorbium " * 100)
    material = add_material(lab.person, io.BytesIO(b"zorbium"), "zorbium.txt").material
    lab.run_jobs()
    topic = lab.topic("Melts", f"It melts at 5 K. {cite(note)}")
    verdict = {"index": 1, "verdict": "contradicted", "quote": "zorbium again"}
    lab("submit_source_check", taskId=marker("taskId", lab("start_source_check")), output={"verdicts": [verdict]})
    lab("start_claim_task", noteId=note.source_id)
    lab("search_notes", query="zorbium")
    with pytest.raises(Refusal, match="in the trash"):
        purge(lab.person, [note.id])
    set_state(lab.person, [note.id], State.TRASHED)
    set_material_state(lab.person, [material.id], State.TRASHED)
    with pytest.raises(Refusal, match="FORBIDDEN"):
        purge(lab.assistant, [note.id])
    assert {"Blob", "Change", "Operation", "Proposal", "Task", "Verdict", "Job", material.sha256} <= set(
        places_holding(lab, "zorbium")
    )
    purge(lab.person, [note.id, material.id])
    assert places_holding(lab, "zorbium") == []
    assert (set(Page.objects.all()), Material.objects.count(), lab.titles_found("quartz")) == (
        {kept, topic},
        0,
        ["Kept"],
    )
    assert "Missing source" in lab("check_knowledge")
    assert "Purge 2" in lab("list_operations")
    undo_operation(lab.person, Operation.objects.get(action="import").id)
    assert Page.objects.get(id=kept.id).state == State.TRASHED

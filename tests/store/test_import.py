import os
import shutil
import unicodedata

import pytest

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.proposals import accept_proposal, reject_proposals
from knowledge.actions.undo import undo_operation
from knowledge.models import Blob, ImportedFile, Operation, Page, Proposal, State
from knowledge.refusals import Refusal

NOTE = "---\ndate: 2026-03-14\n---\n# ガラスの焼結\n\n## 手順\n1. [材料:: ガラス]を[温度:: 850 ℃]で焼結した。\n"
LONG = "# Furnace log\n\nWe annealed the pellet for two hours in flowing argon.\n"


def statuses(results):
    return {path: str(result.status) for path, result in results.items()}


def test_files_as_people_save_them_give_the_same_note(lab):
    files = {
        "clean.md": NOTE,
        "bom.MD": NOTE.encode("utf-8-sig"),
        "utf16.Markdown": NOTE.replace("\n", "\r\n").encode("utf-16"),
        "sjis.TXT": NOTE.replace("\n", "\r\n").encode("cp932"),
        unicodedata.normalize("NFD", "ガラス/ガ.md"): NOTE,
    }
    lab.import_files(files)
    assert len({(page.title, page.body, page.date, page.labels.count()) for page in Page.objects.all()}) == 1
    assert Page.objects.count() == 5
    assert Page.objects.get(folder="ガラス").path == "ガラス/ガ.md"
    record = ImportedFile.objects.get(path="sjis.TXT")
    assert (
        bytes(Blob.objects.get(sha256=record.sha256).data)
        == files["sjis.TXT"]
        == (lab.folder / "sjis.TXT").read_bytes()
    )


def test_titles_and_dates_fall_back_to_the_file(lab):
    lab.write({"2026-01-05 log.md": "text", "plain.txt": "text", "unclear.md": "---\ndate: 01/02/2026\n---\n"})
    os.utime(lab.folder / "plain.txt", (1e9, 1e9))
    assert "YYYY-MM-DD" in lab.import_files()["unclear.md"].remark
    assert lab.titles_found(since="2026-01-05", until="2026-01-05") == ["2026-01-05 log"]
    assert Page.objects.get(title="plain").date.timestamp() == 1e9


def test_a_second_import_records_nothing(lab):
    lab.import_files({"a.md": LONG})
    assert statuses(lab.import_files()) == {"a.md": "unchanged"}
    assert (Page.objects.get().version, Operation.objects.count()) == (1, 1)


def test_a_changed_file_updates_its_note_and_keeps_block_ids(lab):
    lab.import_files({"a.md": LONG})
    old = Page.objects.get()
    assert statuses(lab.import_files({"a.md": LONG.replace("\n\n", "\n\nzirconia\n\n")})) == {"a.md": "updated"}
    assert Page.objects.get(id=old.id).spans[2].id == old.spans[1].id
    assert lab.titles_found("zirconia") == ["Furnace log"]


@pytest.mark.parametrize("text", [LONG, LONG + "One more line.\n"])
def test_a_rename_is_followed(lab, text):
    lab.import_files({"a.md": LONG})
    old = Page.objects.get()
    (lab.folder / "a.md").unlink()
    assert statuses(lab.import_files({"Old/b.md": text})) == {"Old/b.md": "renamed"}
    page = Page.objects.get()
    assert (page.id, page.path, page.folder, page.body) == (old.id, "Old/b.md", "Old", text)


def test_a_similar_new_run_is_not_taken_for_a_removed_one(lab):
    lab.import_files({"run 1.md": "We annealed the pellet at 873 K."})
    (lab.folder / "run 1.md").unlink()
    results = lab.import_files({"run 2.md": "We annealed the pellet at 973 K."})
    assert statuses(results) == {"run 2.md": "added", "run 1.md": "missing"}
    assert Page.objects.filter(state=State.LIVE).count() == 2


def test_a_copied_folder_is_known_and_another_of_the_same_name_is_kept_apart(lab):
    lab.import_files({"README.md": LONG})
    lab.folder = shutil.copytree(lab.folder, lab.scratch / "copy" / "notes")
    assert statuses(lab.import_files({"README.md": LONG + "More."})) == {"README.md": "updated"}
    lab.folder = lab.scratch / "other" / "notes"
    assert statuses(lab.import_files({"README.md": "Sourdough: 500 g of flour"})) == {"README.md": "added"}
    assert sorted(Page.objects.values_list("path", flat=True)) == ["README 2.md", "README.md"]


def test_an_edit_made_here_survives_an_unchanged_file(lab):
    lab.import_files({"a.md": LONG})
    edit_note(lab.person, Page.objects.get().id, body="mine")
    lab.import_files({"a.md": LONG.encode("utf-16")})
    assert Page.objects.get().body == "mine"


@pytest.mark.parametrize(("accept", "kept"), [(True, "theirs"), (False, "mine")])
def test_a_note_edited_on_both_sides_loses_neither_text(lab, accept, kept):
    lab.import_files({"a.md": "first"})
    edit_note(lab.person, Page.objects.get().id, body="mine")
    for _ in range(2):
        assert statuses(lab.import_files({"a.md": "theirs"})) == {"a.md": "conflict"}
    assert Page.objects.get().body == "mine"
    proposal = Proposal.objects.get()
    accept_proposal(lab.person, proposal.id) if accept else reject_proposals(lab.person, [proposal.id])
    assert statuses(lab.import_files()) == {"a.md": "unchanged"}
    assert Page.objects.get().body == kept


def test_a_trashed_note_stays_in_the_trash(lab):
    lab.import_files({"a.md": LONG})
    set_state(lab.person, [Page.objects.get().id], State.TRASHED)
    assert "in the trash" in lab.import_files({"a.md": LONG + "More."})["a.md"].remark
    assert Page.objects.get().state == State.TRASHED


def test_an_import_of_many_batches_is_undone_as_one_and_can_be_run_again(lab):
    lab.write({f"{number}.md": f"note {number}" for number in range(250)})
    report = import_folder(lab.person, lab.folder)
    assert Operation.objects.count() > 1
    assert lab("list_operations").startswith("1 operation.")
    undo = undo_operation(lab.person, report.operation_id).outcome.operation
    assert not Page.objects.filter(state=State.LIVE).exists()
    assert set(statuses(lab.import_files()).values()) == {"added"}
    with pytest.raises(Refusal, match=r"BLOCKED.*imported again"):
        undo_operation(lab.person, undo.id, confirm=True)


def test_each_bad_file_is_named_and_the_rest_go_on(lab):
    lab.write(
        {"good.md": "fine", "empty.md": "", "binary.md": bytes(range(256)), "deep.md": ">" * 200, ".git/x.md": "x"}
    )
    (lab.folder / "dangling.md").symlink_to("nowhere")
    (lab.folder / "loop").symlink_to(lab.folder)
    result = lab.run("import_notes", lab.folder)
    for line in ("binary.md: NOT_TEXT", "deep.md: TOO_DEEP", "dangling.md: UNREADABLE", "Notes: 2 added"):
        assert line in result.stdout
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert sorted(Page.objects.values_list("title", flat=True)) == ["empty", "good"]


def test_one_file_can_be_imported_ahead_of_its_folder(lab):
    lab.write({"a.md": "a", "b.md": "b"})
    import_folder(lab.person, lab.folder / "a.md")
    assert statuses(lab.import_files()) == {"a.md": "unchanged", "b.md": "added"}


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({}, "no folder or file"),
        ({"GRAPHIUM_DATABASE_URL": "mysql://u:secret@h/d"}, "GRAPHIUM_DATABASE_URL"),
        ({"GRAPHIUM_TIME_ZONE": "Mars"}, "GRAPHIUM_TIME_ZONE"),
        ({"GRAPHIUM_REPLY_BYTES": "big"}, "GRAPHIUM_REPLY_BYTES"),
        ({"GRAPHIUM_ROOT": f"{__file__}/below"}, "GRAPHIUM_ROOT"),
    ],
)
def test_a_command_fails_with_one_clear_line(lab, env, cause):
    result = lab.run("import_notes", lab.scratch / "absent", env=env)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert cause in result.stderr
    assert "secret" not in result.stderr


def test_reindex_rebuilds_what_is_derived(lab):
    lab.import_files({"a.md": NOTE})
    Page.objects.get().labels.all().delete()
    assert lab.run("reindex").returncode == 0
    assert "material: ガラス" in lab("list_entities")


TEMPLATE = "# Milling log\n\nOperator: day shift\n\nJar: tungsten carbide, cleaned before use\n\nSample: {}\n"


def test_folders_and_logs_written_from_one_template_are_not_confused(lab):
    lab.import_files({"2026-01-05.md": TEMPLATE.format("CuGaTe2")})
    (lab.folder / "2026-01-05.md").unlink()
    assert lab.import_files({"2026-03-09.md": TEMPLATE.format("Zn4Sb3")})["2026-03-09.md"].status == "added"
    lab.folder = lab.scratch / "colleague" / "notes"
    assert lab.import_files({"2026-03-09.md": TEMPLATE.format("SnSe")})["2026-03-09.md"].status == "added"


def test_a_renamed_note_keeps_its_id_when_its_old_name_is_reused(lab):
    lab.import_files({"current.md": LONG})
    old = Page.objects.get()
    results = lab.import_files({"2026-01-05 run.md": LONG, "current.md": "Buy milk"})
    assert statuses(results) == {"2026-01-05 run.md": "renamed", "current.md": "added"}
    assert Page.objects.get(id=old.id).path == "2026-01-05 run.md"
    assert lab.titles_found(until="2026-01-05") == ["Furnace log"]
    undo_operation(lab.person, Operation.objects.latest("number").id)
    assert Page.objects.get(state=State.LIVE).path == "current.md"


def test_a_part_a_parent_or_a_renamed_folder_adds_nothing_twice(lab):
    lab.write({"top.md": "top", "sub/a.md": "a", "sub/b.md": "b"})
    for location in ("sub", "", "sub/a.md", "sub"):
        results = import_folder(lab.person, lab.folder / location).results
        assert "missing" not in {result.status for result in results}
    lab.folder = lab.folder.rename(lab.scratch / "notes 2026")
    assert set(statuses(lab.import_files()).values()) == {"unchanged"}
    assert sorted(Page.objects.values_list("path", flat=True)) == ["sub/a.md", "sub/b.md", "top.md"]

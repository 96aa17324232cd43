import shutil
import signal
import subprocess
import threading
from threading import Event

import pytest

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.importing.watched import stop_watching, watched_here
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.proposals import reject_proposals
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import ensure_vault
from knowledge.jobs.following import Follower
from knowledge.jobs.watching import background_watching
from knowledge.models import Material, Operation, Page, State
from knowledge.refusals import Refusal
from tests.lab import wait_until
from tests.vault.helpers import accept_all, pending, texts

LOG = "# Log\n\nHeated to 873 K.\n\nHeld for 2 h.\n\nCooled in air.\n"
FILES = {"a.md": LOG, "sub/b.md": "Another note", "data.csv": "1,2"}


@pytest.fixture
def look(lab):
    """Watches a folder of FILES. Each call writes some files, takes one look and gives the outcomes by path."""
    lab.import_files(FILES, watch=True)
    news = []
    follower = Follower(watched_here().get(), lambda report: news.extend(report.results), Event())

    def look(files=None):
        lab.write(files or {})
        news.clear()
        follower.look()
        return {result.path: str(result.status) for result in news}

    return look


def edit(lab, old, new):
    page = Page.objects.get(path="a.md")
    edit_note(lab.person, page.id, body=page.body.replace(old, new))


def test_the_command_follows_a_folder_and_a_server_takes_over(lab):
    lab.write(FILES)
    with lab.start("import_notes", lab.folder, "--watch", stdout=subprocess.PIPE, text=True) as command:
        try:
            next(line for line in command.stdout if line.startswith("Watching"))
            lab.write({"new/c.md": "zirconia"})
            assert command.stdout.readline() == "added: new/c.md\n"
            with lab.connect("--tools", "vault") as call:
                lab.write({"a.md": f"{LOG}\nalumina"})
                assert command.stdout.readline() == "updated: a.md\n"
                command.send_signal(signal.SIGINT)
                assert command.wait(60) == 0
                lab.write({"a.md": f"{LOG}\nquartz"})
                wait_until(lambda: "a.md" in call("search_notes", query="quartz"))
                assert "(watched)" in call("get_active_vault")
        finally:
            command.kill()
    assert set(Operation.objects.values_list("actor_kind", "user")) == {("person", "owner")}
    assert lab("write_note", path="new/c.md", content="x").startswith("NOT APPLIED")


def test_a_server_catches_up_and_outlasts_the_folders_absence(lab):
    lab.write(FILES)
    assert lab.run("import_notes", lab.folder, "--watch", "--no-wait").returncode == 0
    (lab.folder / "sub/b.md").unlink()
    with lab.connect():
        wait_until(lambda: list(texts()) == ["a.md"])
        away = lab.folder.rename(lab.scratch / "away")
        (away / "c.md").write_text("written elsewhere")
        shutil.copytree(away, lab.scratch / "back").rename(lab.folder)
        wait_until(lambda: "c.md" in texts())
        lab.write({"d.md": "later"})
        wait_until(lambda: "d.md" in texts())
    assert Page.objects.get(path="a.md").version == 1
    assert lab.run("import_notes", lab.folder, "--unwatch").returncode == 0
    assert not watched_here().exists()
    assert "not watched" in lab.run("import_notes", lab.folder, "--unwatch").stderr


def test_folders_of_any_vault_are_picked_up_and_let_go_while_a_server_runs(lab):
    lab.enter_vault(ensure_vault("other"))
    with background_watching(None):
        lab.import_files(FILES, watch=True)
        lab.write({"c.md": "zirconia"})
        wait_until(lambda: "c.md" in texts())
        assert lab.titles_found("zirconia") == ["c"]
        stop_watching(lab.person, lab.folder)
        wait_until(lambda: "watching notes" not in [thread.name for thread in threading.enumerate()])


def test_edits_on_both_sides_are_merged_again_and_again(lab, look):
    block_ids = Page.objects.get(path="a.md").block_ids
    edit(lab, "873", "900")
    assert look({"a.md": LOG.replace("air", "argon").encode("utf-16")}) == {"a.md": "merged"}
    assert look({"a.md": LOG.replace("air", "argon").replace("2 h", "3 h")}) == {"a.md": "merged"}
    assert texts()["a.md"] == "# Log\n\nHeated to 900 K.\n\nHeld for 3 h.\n\nCooled in argon.\n"
    assert (Page.objects.get(path="a.md").block_ids, pending()) == (block_ids, [])


def test_a_clash_is_one_proposal_however_often_the_file_is_saved(lab, look):
    edit(lab, "873", "900")
    edit(lab, "air", "oil")
    for temperature in ("9", "95", "950"):
        assert look({"a.md": LOG.replace("873", temperature)}).keys() <= {"a.md"}
    assert (len(pending()), "900" in texts()["a.md"]) == (1, True)
    accept_all(lab)
    assert texts()["a.md"] == LOG.replace("873", "950").replace("air", "oil")
    assert look() == {}


def test_a_rejected_change_does_not_come_back_with_the_next_save(lab, look):
    edit(lab, "873", "900")
    assert look({"a.md": LOG.replace("873", "950")}) == {"a.md": "conflict"}
    reject_proposals(lab.person, [pending()[0].id])
    assert look({"a.md": LOG.replace("873", "950").replace("air", "oil")}) == {"a.md": "merged"}
    assert texts()["a.md"] == LOG.replace("873", "900").replace("air", "oil")


def test_settling_a_clash_in_the_file_withdraws_its_proposal(lab, look):
    edit(lab, "873", "900")
    look({"a.md": LOG.replace("873", "950")})
    assert len(pending()) == 1
    look({"a.md": LOG.replace("873", "900")})
    assert pending() == []


def test_removed_files_go_to_the_trash_and_come_back_as_themselves(lab, look):
    note = Page.objects.get(path="a.md")
    for name in ("a.md", "data.csv"):
        (lab.folder / name).unlink()
    assert look() == {"a.md": "removed", "data.csv": "removed"}
    assert (list(texts()), Material.objects.get().state) == (["sub/b.md"], "trashed")
    assert look({"a.md": f"{LOG}More.", "data.csv": "1,2"}) == {"a.md": "restored", "data.csv": "restored"}
    assert Page.objects.get(id=note.id, state="live").body == f"{LOG}More."
    assert Material.objects.values_list("state", "paths").get() == ("live", ["data.csv"])


def test_a_move_seen_in_two_halves_keeps_the_note_and_a_reused_name_does_not(lab, look):
    note = Page.objects.get(path="a.md")
    (lab.folder / "a.md").unlink()
    look()
    assert look({"a.md": "Buy milk"}) == {"a.md": "added"}
    assert look({"old/z.md": LOG}) == {"old/z.md": "renamed"}
    assert Page.objects.values_list("path", "state").get(id=note.id) == ("old/z.md", "live")


def test_moving_every_file_removes_none(lab, look):
    moved = lab.folder.rename(lab.scratch / "moved")
    lab.folder.mkdir()
    moved.rename(lab.folder / "all")
    assert look() == {f"all/{path}": "renamed" for path in FILES}


def test_removing_the_file_of_a_note_edited_here_is_only_proposed(lab, look):
    edit(lab, "873", "900")
    (lab.folder / "a.md").unlink()
    assert look() == {"a.md": "conflict"}
    assert (look(), "a.md" in texts()) == ({}, True)
    accept_all(lab)
    assert "a.md" not in texts()


def test_a_note_restored_by_a_person_stays(lab, look):
    (lab.folder / "a.md").unlink()
    look()
    set_state(lab.person, [Page.objects.get(path="a.md").id], State.LIVE)
    assert look({"c.md": "new"}) == {"c.md": "added"}
    assert "a.md" in texts()


@pytest.mark.parametrize("left", [None, {}, {"stray.md": "on the mount point"}])
def test_a_folder_that_vanishes_whole_removes_nothing(lab, look, left):
    before = texts()
    shutil.rmtree(lab.folder)
    if left is not None:
        lab.folder.mkdir()
    assert look(left) == {".": "skipped"}
    assert look() == {}
    assert (texts(), Material.objects.get().state) == (before, "live")


def test_a_linked_folder_that_is_away_removes_nothing(lab, look):
    drive = (lab.folder / "sub").rename(lab.scratch / "drive")
    (lab.folder / "sub").symlink_to(drive)
    assert look() == {}
    drive.rename(lab.scratch / "unmounted")
    assert look() == {"sub": "failed"}
    assert "sub/b.md" in texts()


def test_editors_scratch_files_are_passed_over(lab, look):
    assert look(dict.fromkeys(("a.md~", "#a.md#", ".a.md.swp", "4913", "a.md.tmp", "p.pdf.crdownload"), "x")) == {}


@pytest.mark.parametrize("change", ["edit", "add", "rename", "remove"])
def test_an_undo_stands_until_the_file_is_saved_again(lab, look, change):
    before, file = texts(), lab.folder / "a.md"
    {
        "edit": lambda: file.write_text("changed"),
        "add": lambda: lab.write({"c.md": "new"}),
        "rename": lambda: file.rename(lab.folder / "c.md"),
        "remove": file.unlink,
    }[change]()
    assert len(look()) == 1
    undo_operation(lab.person, Operation.objects.latest("number").id)
    assert look({"other.md": "other"}) == {"other.md": "added"}
    assert texts() == before | {"other.md": "other"}
    assert look({"a.md": "saved again"}) == {"a.md": "updated"}


def test_only_a_whole_folder_is_watched(lab):
    lab.import_files(FILES)
    for part in ("sub", "a.md"):
        with pytest.raises(Refusal, match="whole folder"):
            import_folder(lab.person, lab.folder / part, watch=True)


def test_a_watch_does_not_pass_to_a_copy_a_parent_or_another_machine(lab, look):
    copy = shutil.copytree(lab.folder, lab.scratch / "backup" / "notes")
    (copy / "a.md").unlink()
    assert "no longer watched" in import_folder(lab.person, copy).remark
    assert "a.md" in texts()
    import_folder(lab.person, copy, watch=True)
    assert "Add --watch" in import_folder(lab.person, copy.parent).remark
    assert not watched_here().exists()
    import_folder(lab.person, copy.parent, watch=True)
    (lab.root / "watch" / "identity").write_text("another data folder")
    assert not watched_here().exists()

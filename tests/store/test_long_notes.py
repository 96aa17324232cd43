"""Every short cut for long notes must store what reading the whole note would."""

import random
from contextlib import contextmanager
from copy import copy

import pytest
from django.db import connection, transaction
from django.utils import timezone

from knowledge.actions import catching_up, derived, drafting, row_edits
from knowledge.actions.content import put_body, read_body
from knowledge.actions.importing.results import Status
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.path_notes import append_to_note, write_note
from knowledge.actions.proposals import accept_proposal
from knowledge.actions.purging import purge
from knowledge.actions.reindex import rederive
from knowledge.actions.renaming import rename_note
from knowledge.actions.undo import undo_operation
from knowledge.models import Job, Label, Link, Name, Page, State
from knowledge.models.derived import FolderEntityCount, VaultEntityCount
from knowledge.text import notes
from knowledge.text.tails import LONG_NOTE
from tests.lab import cite
from tests.team.test_hiding import hide
from tests.text import markdown_samples as samples

FILLER = f"\n{'Nothing happened today. ' * 100}\n\n" * (LONG_NOTE // 2400 + 1)
VERY_LONG = FILLER * (derived.VERY_LONG_PAGE // len(FILLER) + 1)


def stored_rows():
    found = {}
    for table in (*derived.READERS, Name, FolderEntityCount, VaultEntityCount):
        columns = [field.attname for field in table._meta.concrete_fields if field.attname != "id"]
        found[table.__name__] = sorted(table.objects.values_list(*columns), key=repr)
    return found


def assert_rows_are_those_of_a_whole_reading():
    stored = stored_rows()
    with transaction.atomic(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(derived, "VERY_LONG_PAGE", 10**9)
        for table in (*derived.READERS, FolderEntityCount, VaultEntityCount):
            table.objects.all().delete()
        derived.refresh_pages(pages := list(Page.objects.all()), replacing=pages)
        assert stored == stored_rows()
        transaction.set_rollback(True)


@pytest.fixture
def whole_readings(monkeypatch):
    """For each time that a long text is parsed, whether that was under the vault's lock."""
    readings, split = [], notes.split_blocks

    def watched(body, *rest):
        if len(body) >= LONG_NOTE:
            readings.append(connection.in_atomic_block)
        return split(body, *rest)

    monkeypatch.setattr(notes, "split_blocks", watched)
    return readings


@pytest.fixture
def small_turns(monkeypatch):
    for module in (row_edits, derived, catching_up):
        monkeypatch.setattr(module, "ROWS_PER_EDIT", 10)


def runs(count, start=0):
    rows = "".join(f"- [ ] [material:: Cu{n}] at {n} K, as in [[Run {n}]] #t{n}\n" for n in range(start, start + count))
    return f"## Step {start}: Melt\n\n{rows}\n"


@pytest.mark.parametrize("seed", range(6))
def test_an_append_stores_what_a_whole_save_would(lab, whole_readings, seed):
    rng = random.Random(seed)
    from_tail = 0
    for _ in range(3):
        Page.objects.update(state=State.TRASHED, path_key="", body="", blocks=[])
        derived.refresh_pages(pages := list(Page.objects.all()), replacing=pages)
        is_table = rng.random() < 0.5
        ending = (
            rng.choice(samples.HEADERS) + samples.lines(rng, 60, samples.row) if is_table else samples.lines(rng, 40)
        )
        line_end = rng.choice(["\n", "\n", "\n", "\r\n"])
        body = rng.choice(samples.FRONTS) + samples.lines(rng, 8) + FILLER + ending
        write_note(lab.assistant, "Log.md", body.replace("\n", line_end))
        for _ in range(8):
            text = samples.lines(rng, 3, samples.row if is_table and rng.random() < 0.8 else samples.line)
            before, readings = Page.objects.get(state=State.LIVE), len(whole_readings)
            writer = lab.person if before.belongs_to_person or rng.random() < 0.15 else lab.assistant
            append_to_note(writer, "Log.md", text.replace("\n", line_end).removesuffix(rng.choice(["", line_end])))
            from_tail += len(whole_readings) == readings
            page, whole = Page.objects.get(id=before.id), copy(before)
            put_body(whole, read_body(page.body), by_person=writer.is_person)
            assert page.blocks == whole.blocks
            assert page.title == (whole.parsed.title or "Log")
            assert_rows_are_those_of_a_whole_reading()
    assert from_tail >= 3


@pytest.mark.parametrize(
    ("opening", "line"),
    [
        ("", "\nEntry {}: it was heated to 900 K.\n"),
        ("", "- see [[Run {}]]\n"),
        ("## Procedure\n\n", "1. Add [material:: salt {}].\n"),
        (samples.HEADERS[0], "| Cu | {} | fine |\n"),
        (samples.HEADERS[3], "| Cu | {} | fine |\n"),
    ],
)
def test_an_ordinary_append_does_not_read_the_note(lab, whole_readings, opening, line):
    lab.use("vault")
    lab("write_note", path="Log.md", content=f"# Log\n{FILLER}{opening}{''.join(map(line.format, range(60)))}")
    assert whole_readings == [False]
    for number in range(3):
        lab("append_to_note", path="Log.md", content=line.format(number))
    assert whole_readings == [False]
    assert_rows_are_those_of_a_whole_reading()


def test_no_write_to_a_very_long_note_parses_it_under_the_lock(lab, whole_readings, small_turns):
    def check(written):
        assert not any(whole_readings)
        assert not Job.objects.exists()
        assert_rows_are_those_of_a_whole_reading()
        whole_readings.clear()
        return written

    note = check(lab.note("Log", runs(40) + VERY_LONG))
    check(edit_note(lab.person, note.id, body=runs(1, 100) + note.body))
    edit = check(edit_note(lab.person, note.id, body=runs(30, 20) + VERY_LONG + runs(30)))
    check(undo_operation(lab.person, edit.outcome.operation.id))
    proposed = check(append_to_note(lab.assistant, "Log.md", runs(30, 200)))
    check(accept_proposal(lab.person, proposed.outcome.proposal.id))
    append_to_note(lab.person, "Log.md", "\nOne more line.")
    assert whole_readings == []
    check(append_to_note(lab.person, "Log.md", runs(40, 300) + cite(note)))
    check(edit_note(lab.person, note.id, folder="Old"))
    check(rename_note(lab.person, "Old/Log.md", "Old/Diary.md"))
    check(rederive(lab.person.vault_id))
    check(set_state(lab.person, [note.id], State.TRASHED))
    check(set_state(lab.person, [note.id], State.LIVE))
    check(edit_note(lab.person, note.id, body=runs(2)))
    check(lab.import_files({"File.md": runs(30) + VERY_LONG}))
    check(lab.import_files({"File.md": runs(30, 5) + VERY_LONG}))
    imported = check(append_to_note(lab.person, "File.md", "Added here.")).page
    assert check(lab.import_files({"File.md": runs(30, 9) + VERY_LONG}))["File.md"].status is Status.MERGED
    set_state(lab.person, [imported.id], State.TRASHED)
    check(purge(lab.person, [imported.id]))


@contextmanager
def cut_short():
    """A save's thread fails after its first turn at the rows."""

    def fail():
        raise OSError("cut short")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catching_up, "pause_for_other_writers", fail)
        yield


def test_a_job_finishes_the_rows_of_a_save_that_was_cut_short(lab, small_turns):
    with cut_short():
        note = lab.note("Log", runs(40) + VERY_LONG)
    assert 0 < Label.objects.count() < 40
    assert "Cu3" in lab("get_note", noteId=note.source_id) + lab("get_note_steps", noteId=note.source_id)
    assert "still being read" in lab("find_notes_using", condition="temperature = 39 K")
    Job.objects.update(due_at=timezone.now())
    lab.run_jobs()
    assert not Job.objects.exists()
    assert_rows_are_those_of_a_whole_reading()


def test_an_append_to_a_note_whose_rows_are_unfinished_finishes_them(lab, small_turns):
    with cut_short():
        lab.note("Log", VERY_LONG + runs(40))
    append_to_note(lab.person, "Log.md", "- [material:: Zn]")
    assert not Job.objects.exists()
    assert_rows_are_those_of_a_whole_reading()


def test_a_very_long_note_is_hidden_with_its_source_before_its_rows_are_written(lab, small_turns):
    hide(lab, "Private")
    secret, note = lab.note("Secret", folder="Private"), lab.note("Log", VERY_LONG)
    with cut_short():
        edit_note(lab.person, note.id, body=runs(40) + VERY_LONG + cite(secret))
    assert (Link.objects.filter(page=note).count(), Page.objects.get(id=note.id).is_hidden) == (1, True)


@pytest.mark.parametrize("overtaking", ["edit", "shorten", "hide", "purge"])
def test_a_write_between_two_turns_leaves_the_right_rows(lab, monkeypatch, small_turns, overtaking):
    def overtake():
        monkeypatch.setattr(catching_up, "pause_for_other_writers", lambda: None)
        note_id = Page.objects.get().id
        if overtaking == "hide":
            hide(lab, "Private")
        elif overtaking == "purge":
            set_state(lab.person, [note_id], State.TRASHED)
            purge(lab.person, [note_id])
        else:
            edit_note(lab.person, note_id, body=runs(40, 20) + (VERY_LONG if overtaking == "edit" else ""))

    monkeypatch.setattr(catching_up, "pause_for_other_writers", overtake)
    lab.note("Log", runs(40) + VERY_LONG, folder="Private")
    assert Label.objects.count() == (0 if overtaking == "purge" else 40)
    assert_rows_are_those_of_a_whole_reading()


@pytest.mark.parametrize("interruptions", [1, 5])
def test_an_append_that_others_overtake_is_drafted_again(lab, monkeypatch, interruptions):
    lab.note("Log", FILLER + runs(20))
    others = iter([f"- [material:: other {number}]" for number in range(interruptions)])
    prepare, added = drafting.prepare_rows, []

    def overtaken(page):
        prepare(page)
        if page.body.endswith("mine") and (text := next(others, None)):
            added.append(text)
            append_to_note(lab.person, "Log.md", text)

    monkeypatch.setattr(drafting, "prepare_rows", overtaken)
    append_to_note(lab.person, "Log.md", "- mine")
    assert added
    assert Page.objects.get().body.endswith("\n".join([*added, "- mine"]))
    assert_rows_are_those_of_a_whole_reading()

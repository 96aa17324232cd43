"""Versions are stored as deltas. Whatever reads or removes history must not notice."""

import random
import zlib
from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.scratch import scratch_installation
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.path_notes import append_to_note, write_note
from knowledge.actions.pruning import prune_history
from knowledge.actions.purging import purge
from knowledge.actions.undo import undo_operation
from knowledge.models import Blob, Change, Operation, Page, State, blobs
from knowledge.models.snapshots import hashes_in, load_blobs, row_from
from knowledge.refusals import Refusal
from knowledge.text.folding import digest
from tests.conftest import POSTGRES
from tests.lab import stored_text


def paragraph(rng):
    return f"{rng.randbytes(100).hex(' ', 4)[:198]}\n\n"


def edit_at_random(lab, rng, note, edits):
    """Returns the body and block map after each edit."""
    versions = []
    for _ in range(edits):
        parts = Page.objects.get(id=note.id).body.split("\n\n")
        moved = parts.pop(rng.randrange(len(parts)))
        for text in rng.sample([moved, paragraph(rng).strip(), "測定 \U0001f9ea"], 2):
            parts.insert(rng.choice((len(parts), rng.randrange(len(parts)))), text)
        page = edit_note(lab.person, note.id, body="\n\n".join(parts)).page
        versions.append((page.body, page.blocks))
    return versions


def recorded_versions(note):
    changes = Change.objects.filter(row_id=note.id).order_by("id").values_list("after", flat=True)
    pages = (row_from(Page, after, load_blobs(note.vault_id, hashes_in(after))) for after in changes if after)
    return [(page.body, page.blocks) for page in pages]


def stored_bytes():
    """Each row's own bytes, uncompressed."""
    rows = Blob.objects.values_list("data", "packed")
    return [bytes(data) if packed is None else zlib.decompress(packed) for data, packed in rows]


def long_note(lab, rng, opening=""):
    return lab.note("Log", opening + "".join(paragraph(rng) for _ in range(40)))


def test_history_grows_with_the_appended_text(lab):
    rng, sizes = random.Random(0), []
    long_note(lab, rng)
    at_first = sum(map(len, stored_bytes()))
    for count in (6, 54):
        for _ in range(count):
            append_to_note(lab.person, "Log.md", paragraph(rng))
        sizes.append(sum(map(len, stored_bytes())) - at_first)
    assert sizes[1] < 12 * sizes[0]
    assert sizes[1] < 2 * 60 * len(paragraph(rng))


def test_an_edit_at_the_top_stores_neither_the_body_nor_the_block_map_again(lab):
    note = long_note(lab, random.Random(0))
    before = sum(map(len, stored_bytes()))
    edit_note(lab.person, note.id, body=f"A new first line.\n\n{note.body}")
    assert sum(map(len, stored_bytes())) - before < 150


@pytest.mark.parametrize("most_cost", [1500, 10**6])
def test_every_version_reads_back_whole_and_can_be_undone(lab, monkeypatch, most_cost):
    monkeypatch.setattr(blobs, "_MOST_COST", most_cost)
    note = long_note(lab, rng := random.Random(1))
    versions = [(note.body, note.blocks), *edit_at_random(lab, rng, note, 12)]
    assert Blob.objects.exclude(base="").count() >= 12
    assert (Blob.objects.filter(base="").count() > 2) == (most_cost == 1500)
    assert recorded_versions(note) == versions
    assert all(digest(bytes(blob.data)) == blob.sha256 for blob in Blob.objects.all())
    for edit, version in zip(
        Operation.objects.filter(action="edit_note").order_by("-number"), versions[-2::-1], strict=True
    ):
        undo_operation(lab.person, edit.id)
        assert Page.objects.values_list("body", "blocks").get() == version


def test_pruning_keeps_later_versions_and_drops_the_text_of_earlier_ones(lab):
    note = long_note(lab, rng := random.Random(2), "zorbium\n\n")
    edit_note(lab.person, note.id, body=note.body.removeprefix("zorbium\n\n"))
    edit_at_random(lab, rng, note, 3)
    Operation.objects.update(at=timezone.now() - timedelta(days=9))
    later = edit_at_random(lab, rng, note, 5)
    assert any(b"zorbium" in data for data in stored_bytes())
    assert prune_history(note.vault_id, 3) == 5
    assert not any(b"zorbium" in data for data in stored_bytes())
    assert recorded_versions(note) == later
    assert Blob.objects.filter(base="").count() == 2
    undo_operation(lab.person, Operation.objects.latest("number").id)
    assert Page.objects.get().body == later[-2][0]
    assert lab.run("doctor").returncode == 0


def test_a_purged_text_stays_in_no_base_of_another_notes_history(lab):
    secret = long_note(lab, rng := random.Random(3), "zorbium\n\n")
    cleaned = edit_note(lab.person, secret.id, body=secret.body.removeprefix("zorbium\n\n")).page
    # The copy shares a Blob with the cleaned version, and that Blob is a delta on the secret one.
    kept = lab.note("Copy", cleaned.body)
    versions = [(kept.body, kept.blocks), *edit_at_random(lab, rng, kept, 3)]
    assert Blob.objects.get(sha256=digest(kept.body)).base == digest(secret.body)
    set_state(lab.person, [secret.id], State.TRASHED)
    purge(lab.person, [secret.id])
    assert not any(b"zorbium" in data for data in stored_bytes())
    assert not Blob.objects.filter(root=digest(secret.body)).exists()
    assert recorded_versions(kept) == versions
    assert lab.run("doctor").returncode == 0


def test_a_delta_can_rest_on_a_value_of_the_released_format(lab):
    note = long_note(lab, rng := random.Random(4))
    Blob.objects.filter(sha256=digest(note.body)).update(data=note.body.encode(), packed=None)
    versions = [(note.body, note.blocks), *edit_at_random(lab, rng, note, 2)]
    assert Blob.objects.filter(root=digest(note.body)).count() == 2
    assert recorded_versions(note) == versions


def test_reimported_files_are_stored_as_deltas(lab):
    rng = random.Random(5)
    text = "".join(paragraph(rng) for _ in range(40)).encode("utf-16")
    lab.import_files({"Log.md": text})
    before = sum(map(len, stored_bytes()))
    lab.import_files({"Log.md": text + "One more line.".encode("utf-16-le")})
    assert sum(map(len, stored_bytes())) - before < 300


def test_deltas_survive_a_backup_and_restore(lab):
    rng = random.Random(6)
    write_note(lab.assistant, "Log.md", "".join(paragraph(rng) for _ in range(40)))
    earlier = append_to_note(lab.assistant, "Log.md", paragraph(rng)).page.body
    appended = append_to_note(lab.assistant, "Log.md", paragraph(rng))
    assert Blob.objects.get(sha256=digest(earlier)).base
    assert lab.run("backup", archive := lab.scratch / "backup.zip").returncode == 0
    with scratch_installation(POSTGRES) as variables:
        env = {"GRAPHIUM_DATABASE_URL": ""} | variables
        assert lab.run("restore", archive, env=env).returncode == 0
        with lab.connect(env=env) as call:
            call("undo_operation", operationId=str(appended.outcome.operation.id))
            assert stored_text(call("get_note", noteId=appended.page.source_id)).strip() == earlier.strip()
        assert lab.run("doctor", env=env).returncode == 0


@pytest.mark.parametrize("damage", ["garbled", "other text", "missing"])
def test_doctor_names_the_versions_that_rest_on_a_damaged_one(lab, damage):
    note = long_note(lab, rng := random.Random(7))
    [(body, _)] = edit_at_random(lab, rng, note, 1)
    base = Blob.objects.filter(sha256=digest(note.body))
    if damage == "missing":
        base.delete()
    else:
        base.update(packed=b"junk" if damage == "garbled" else zlib.compress(note.body.upper().encode()))
    checked = lab.run("doctor")
    assert checked.returncode == 1
    assert digest(body)[:12] in checked.stdout
    with pytest.raises(Refusal, match="COPY_UNREADABLE"):
        undo_operation(lab.person, Operation.objects.latest("number").id)

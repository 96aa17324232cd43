import json
import shutil
import sqlite3
import threading
import zipfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from benchmarks.scratch import scratch_installation
from knowledge.installation.archive import KEPT, LEFT_OUT
from knowledge.installation.backing_up import write_backup
from knowledge.models import Blob, Job, Material, Operation
from knowledge.models.files import local_path
from tests.admin.scene import PASSAGE, furnish
from tests.conftest import POSTGRES
from tests.lab import marker, markers, wait_until
from tests.team.members import member, token_of

RELEASES = Path(__file__).parents[1] / "releases"


def elsewhere(env):
    return {"GRAPHIUM_DATABASE_URL": ""} | env


def contents(archive):
    with zipfile.ZipFile(archive) as opened:
        names = [name for name in opened.namelist() if name != "manifest.json"]
        return {
            name: [json.loads(line) for line in opened.open(name)] if name.endswith(".jsonl") else opened.read(name)
            for name in names
        }


def test_every_table_is_declared_in_or_out():
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    assert sorted([*KEPT, *LEFT_OUT]) == sorted(tables)


def assert_works(lab, env):
    """Its files and index are there, an old operation can be undone, and new rows get free ids."""
    with lab.connect(env=env) as call:
        assert "page 2" in call("search_media", query=PASSAGE)
        topic = marker("noteId", call("search_notes", query='"cut the thermal conductivity"'))
        assert (
            "undid"
            in call(
                "undo_operation", operationId=markers("operationId", call("list_operations", pageId=topic))[0]
            ).lower()
        )
        assert "lowered the thermal conductivity" in call("get_note", noteId=topic)
    assert lab.run("doctor", env=env).returncode == 0


def test_a_backup_goes_to_the_other_database_and_back(lab):
    furnish(lab)
    token_of(member("editor", name="owner"))
    first, second, third = (lab.scratch / f"{number}.zip" for number in range(3))
    assert lab.run("backup", first).returncode == 0
    assert "exists" in lab.run("backup", first).stderr
    with scratch_installation() as sqlite, scratch_installation(POSTGRES) as either:
        for env, source, target in ((elsewhere(sqlite), first, second), (elsewhere(either), second, third)):
            restored = lab.run("restore", source, env=env)
            assert restored.returncode == 0, restored.stderr
            lab.run("backup", target, env=env)
            assert_works(lab, env)
    assert contents(first) == contents(second) == contents(third)
    assert "NOT_EMPTY" in lab.run("restore", first).stderr


def test_a_backup_is_of_one_moment_and_stops_no_writer(lab):
    lab.note("Before")

    def write():
        lab.note("During", "[tool:: die]")
        connection.close()

    def between_tables(done, total):
        writer = threading.Thread(target=write)
        writer.start()
        writer.join()

    write_backup(lab.scratch / "a.zip", between_tables)
    tables = contents(lab.scratch / "a.zip")
    assert [len(tables[f"tables/knowledge_{name}.jsonl"]) for name in ("page", "operation", "change", "label")] == [
        1,
        1,
        1,
        0,
    ]
    assert Operation.objects.count() > 30


@pytest.mark.parametrize("damage", ["cut", "altered", "lacking", "newer"])
def test_a_damaged_archive_is_refused_before_anything_is_written(lab, damage):
    lab.note("Run", "quartz")
    good, bad = lab.scratch / "good.zip", lab.scratch / "bad.zip"
    write_backup(good)
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(bad, "w") as target:
        change = {"altered": (b"quartz", b"quarts"), "newer": (b'"format": 1', b'"format": 2')}.get(damage, (b"", b""))
        for name in source.namelist()[damage == "lacking" :]:
            target.writestr(name, source.read(name).replace(*change))
    if damage == "cut":
        bad.write_bytes(good.read_bytes()[:-100])
    with scratch_installation() as env:
        result = lab.run("restore", bad, env=elsewhere(env))
        assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
        assert ("Upgrade" if damage == "newer" else "DAMAGED") in result.stderr
        assert not list(Path(env["GRAPHIUM_ROOT"]).glob("*.sqlite3"))


@pytest.mark.parametrize("release", sorted(RELEASES.glob("format-*")), ids=lambda folder: folder.name)
def test_what_a_release_wrote_still_opens(lab, release):
    """Never regenerate these. A new format gets a folder of its own."""
    with scratch_installation() as opened, scratch_installation(POSTGRES) as restored:
        shutil.unpack_archive(release / "data-folder.zip", opened["GRAPHIUM_ROOT"])
        assert_works(lab, elsewhere(opened))
        assert lab.run("restore", release / "backup.zip", env=elsewhere(restored)).returncode == 0
        assert_works(lab, elsewhere(restored))


def test_the_notes_of_the_first_release_gain_their_values_in_the_background(lab):
    def has_read(call):
        return "still being read" not in call("find_notes_using", condition="temperature > 1 K")

    with scratch_installation() as opened:
        shutil.unpack_archive(RELEASES / "format-1/data-folder.zip", opened["GRAPHIUM_ROOT"])
        with lab.connect(env=elsewhere(opened)) as call:
            wait_until(lambda: has_read(call))
            assert "Read from the text" in call("find_notes_using", condition="temperature = 850 K")


@pytest.mark.skipif(bool(POSTGRES), reason="only a SQLite database is copied")
def test_a_copy_precedes_a_migration(lab):
    lab.note("Run")
    assert lab.run("migrate", "knowledge", "0002").returncode == 0
    shutil.rmtree(lab.root / "before-migration")
    assert "older version" in lab.run("doctor").stdout
    assert "A copy of it" in lab.run("reindex").stderr
    (copy,) = (lab.root / "before-migration").iterdir()
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("SELECT title FROM knowledge_page").fetchall() == [("Run",)]
    assert "Run" in lab.titles_found("run")


def test_doctor_names_each_kind_of_damage(lab):
    lab.import_files({"a.txt.csv": "1", "b.csv": "2", "c.csv": "3", "Long.md": "word " * 200})
    lab.note("Not indexed yet")
    healthy = lab.run("doctor")
    assert (healthy.returncode, "default/pages lacks 1 write" in healthy.stdout, "warning" in healthy.stdout) == (
        0,
        True,
        False,
    )
    altered, missing, _ = (local_path(one.vault_id, one.sha256) for one in Material.objects.order_by("name"))
    altered.write_bytes(b"9")
    missing.unlink()
    Blob.objects.all().delete()
    Job.objects.update(due_at=timezone.now() - timedelta(hours=1))
    (lab.root.parent / ".stfolder").mkdir()
    result = lab.run("doctor")
    expected = ("a.txt.csv is altered", "b.csv is missing", "missing from the history", "3 stuck", "looks synced")
    assert (result.returncode, [text for text in expected if text not in result.stdout]) == (1, [])
    backup = lab.run("backup", lab.scratch / "a.zip")
    assert (backup.returncode, "missing from the storage: b.csv" in backup.stdout) == (1, True)


def test_a_mistyped_data_folder_is_neither_backed_up_nor_healthy(lab):
    env = elsewhere({"GRAPHIUM_ROOT": str(lab.scratch / "typo")})
    assert "has no tables" in lab.run("backup", lab.scratch / "a.zip", env=env).stderr
    assert (lab.run("doctor", env=env).returncode, (lab.scratch / "a.zip").exists()) == (1, False)

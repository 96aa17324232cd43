"""A limit on the size of a process's files stands in for the full disk: writes fail, and reads go on."""

import base64
import errno
import os
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import psutil
import pytest
from django.conf import settings
from django.db import OperationalError, connection

from knowledge import disk
from knowledge.models import Job, JobState, Material, Page
from tests.lab import refused, wait_until
from tests.served import callers
from tests.team.members import member, signed_in, token_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets the limits of another process")

FILE = b"Quartz melts. " * 1000
# Under the limit, Python would store compiled modules cut short, and fail to load them ever after.
NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}


@contextmanager
def no_room_for(process):
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (100, usual[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, usual)


def child_that_runs(command):
    [process] = [child for child in psutil.Process().children() if command in child.cmdline()]
    return process


def written_under(folder):
    return {path for path in folder.rglob("*") if path.suffix != ".lock" and (path.is_file() or len(path.name) == 32)}


def test_every_entrance_of_a_server_names_a_full_disk_leaves_nothing_and_works_once_there_is_room(lab):
    editor, index = member("editor"), lab.root / "index"
    token, cookies = token_of(editor), signed_in(editor).cookies
    lab.note("First", "zirconia")
    with callers(lab, GRAPHIUM_SECRET_KEY=settings.SECRET_KEY, **NO_BYTECODE) as caller_with:
        caller, server = caller_with(token), child_that_runs("serve")

        def add_file():
            return caller.tool("add_material", name="a.txt", bytes_base64=base64.b64encode(FILE).decode())

        assert caller.request("GET", "/api/v1/notes").status_code == 200
        with no_room_for(server):
            for _ in range(3):
                assert caller.tool("search_notes", query="zirconia").startswith("DISK_FULL")
            assert not written_under(index)
        assert "First" in caller.tool("search_notes", query="zirconia")
        before = written_under(index)
        with no_room_for(server):
            second = lab.note("Second", "zirconia")
            assert caller.tool("search_notes", query="zirconia").startswith("DISK_FULL")
            assert "DISK_FULL" in add_file()
            responses = [
                caller.request("GET", "/api/v1/search?q=zirconia"),
                caller.request("POST", "/api/v1/materials", files={"file": ("a.txt", FILE)}),
                caller.request("POST", "/api/v1/materials", files={"file": ("large.txt", FILE * 300)}),
            ]
            assert [(one.status_code, one.json()["error"]) for one in responses] == [(507, "DISK_FULL")] * 3
            caller.http.cookies.update({name: cookie.value for name, cookie in cookies.items()})
            screen = caller.request("GET", "/admin/knowledge/note/?q=zirconia", follow_redirects=True)
            assert "A disk is full" in screen.text
            if connection.vendor == "sqlite":
                assert caller.tool("create_note", title="Third", body="x").startswith("DISK_FULL")
                assert caller.request("POST", "/api/v1/notes", {"title": "Third", "body": "x"}).status_code == 507
            assert "zirconia" in caller.tool("get_note", noteId=str(second.id))
            wait_until(lambda: written_under(index) == before)
        assert (written_under(lab.root / "files"), Material.objects.count(), Page.objects.count()) == (set(), 0, 2)
        assert "Second" in caller.tool("search_notes", query="zirconia")
        assert "DISK_FULL" not in add_file()
    assert Material.objects.count() == 1


def test_commands_name_a_full_disk_and_leave_nothing(lab):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    lab.note("Noise", base64.encodebytes(os.urandom(300_000)).decode())
    lab.write({"large.txt.bin": os.urandom(300_000)})
    (backups := lab.scratch / "backups").mkdir()
    for arguments in (["backup", backups / "all.zip"], ["import_notes", lab.folder], ["export_notes", backups / "out"]):
        result = lab.run(*arguments, env=NO_BYTECODE, preexec_fn=limit)
        assert result.returncode, arguments
        assert "DISK_FULL" in result.stdout + result.stderr, arguments
        assert "Traceback" not in result.stderr
    # The export's own record is whole, and says that nothing was exported.
    assert {file.name for file in written_under(backups) | written_under(lab.root / "files")} == {"export.json"}


def test_a_job_that_meets_a_full_disk_says_so_and_is_tried_again(lab):
    lab("add_material", name="a.txt", bytes_base64=base64.b64encode(FILE).decode())
    with mock.patch("knowledge.jobs.reading.store_extraction", side_effect=OSError(errno.ENOSPC, "No space")):
        lab.run_jobs()
    job = Job.objects.get()
    assert (job.state, job.message.partition(":")[0]) == (JobState.QUEUED, "DISK_FULL")


def test_the_databases_own_report_of_a_full_disk_is_understood(lab):
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA max_page_count = 1")
        else:
            cursor.execute(
                "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE disk_full; END$$;"
                "CREATE TRIGGER no_room BEFORE INSERT ON knowledge_page EXECUTE FUNCTION no_room()"
            )
    with refused("DISK_FULL"):
        lab("create_note", title="Long", body="word " * 20_000)
    assert not Page.objects.exists()
    assert not disk.is_disk_full(OperationalError("database is locked"), folder=lab.root)


def test_a_killed_backup_leaves_no_file_and_the_next_clears_what_an_earlier_version_left(lab):
    lab.note("Kept")
    (backups := lab.scratch / "backups").mkdir()
    killed_midway = (
        "import django, os, pathlib, sys; django.setup();"
        "from knowledge.installation.backing_up import write_backup;"
        "write_backup(pathlib.Path(sys.argv[1]), lambda done, total: os.kill(os.getpid(), 9))"
    )
    lab("add_material", name="a.txt", bytes_base64=base64.b64encode(FILE).decode())
    command = [sys.executable, "-c", killed_midway, backups / "all.zip"]
    assert subprocess.run(command, env=os.environ | lab.env, check=False).returncode == -9
    assert not list(backups.iterdir())
    (backups / ".monday.zip.k3j_x9ab.partial").write_bytes(b"PK\x03\x04")
    (backups / ".someone-elses.partial").write_bytes(b"kept")
    assert lab.run("backup", backups / "all.zip").returncode == 0
    assert {file.name for file in backups.iterdir()} == {"all.zip", ".someone-elses.partial"}


def test_without_nameless_files_a_write_clears_abandoned_partial_files_and_spares_those_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "_open_nameless", lambda folder: None)
    (tmp_path / ".abandoned.graphium-partial").write_bytes(b"half")
    with disk.whole_file(tmp_path / "slow") as slow:
        slow.write(b"slow")
        slow.flush()
        with disk.whole_file(tmp_path / "quick") as quick:
            quick.write(b"quick")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"slow": b"slow", "quick": b"quick"}

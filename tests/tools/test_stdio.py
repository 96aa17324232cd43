"""The real server process: driven by the SDK's client, and by hand where a client would hide the fault."""

import json
import shlex
import sqlite3
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event, Thread

import pytest
from django.db import connection

from benchmarks.scratch import scratch_database
from benchmarks.stdio_client import connect
from knowledge.actions.operation import vault_lock
from knowledge.models import Change, Page
from tests.conftest import POSTGRES
from tests.lab import every_part, marker, markers, quick_then_release, refused, stored_text, wait_until

SQLITE = {"GRAPHIUM_DATABASE_URL": ""}


class Wire:
    def __init__(self, process):
        self.process = process

    def send(self, method, identity=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": identity} if identity else {})
        self.process.stdin.write(json.dumps(message, ensure_ascii=False).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def call(self, identity, name, **arguments):
        self.send("tools/call", identity, name=name, arguments=arguments)


@contextmanager
def raw_server(lab, **options):
    with lab.start("mcp_serve", stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        try:
            wire = Wire(process)
            wire.send(
                "initialize",
                1,
                protocolVersion="2025-06-18",
                capabilities={},
                clientInfo={"name": "raw", "version": "1"},
            )
            assert wire.receive()["result"]["serverInfo"]["name"] == "graphium"
            wire.send("notifications/initialized")
            yield wire
        finally:
            process.kill()


@contextmanager
def vault_held(lab):
    held, release = Event(), Event()

    def hold():
        with closing(connection), vault_lock(lab.person.vault_id):
            held.set()
            release.wait(60)

    holder = Thread(target=hold)
    holder.start()
    held.wait(60)
    try:
        yield
    finally:
        release.set()
        holder.join()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_main_job(lab, mode):
    assert lab.run("demo").returncode == 0
    with lab.connect("--vault", "demo", mode=mode, name="Some Client") as call:
        found = call("search_notes", query="what conditions did I use when I ball-milled CuGaTe2?")
        assert "CuGaTe2 run" in found.splitlines()[2]
        steps = call("get_note_steps", noteId=marker("noteId", found))
        assert marker("blockId", found) in call("get_note", noteId=marker("noteId", found))
        assert "rpm" in steps
        assert "Zn4Sb3 の焼結" in call("search_notes", query="再焼結で分解")
        result = call.result("create_note", title="T", body="b")
        assert result.structured_content is None
        assert all(tool.output_schema is None for tool in call.tools())
        assert "MCP (Some Client)" in call("list_operations")
        assert "live → trashed" in call("undo_operation", operationId=marker("operationId", result.content[0].text))
        with refused("NOT_FOUND", "search_notes"):
            call("get_note", noteId="nope")
    assert not Page.objects.filter(vault__slug="default").exists()


def test_read_only_offers_and_runs_no_write(lab):
    with lab.connect("--read-only", "--tools", "graphium") as call:
        assert all(tool.annotations.read_only_hint for tool in call.tools())
        with refused("READ_ONLY"):
            call("create_note", title="T", body="b")


@pytest.mark.parametrize(("option", "names"), [("--tools", "graphium"), ("--vault", "default")])
def test_a_wrong_option_stops_with_one_line(lab, option, names):
    result = lab.run("mcp_serve", option, "typo", stdin=subprocess.DEVNULL)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert names in result.stderr


def test_a_first_start_writes_only_protocol_and_keeps_utf8_under_another_code_page(lab):
    title = "焼成 850 °C → α相"
    env = SQLITE | {
        "GRAPHIUM_ROOT": str(lab.scratch / "new"),
        "PYTHONIOENCODING": "cp1252",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
    }
    with raw_server(lab, env=env) as wire:
        wire.call(2, "create_note", title=title, body=title)
        assert title in wire.receive()["result"]["content"][0]["text"]
        wire.process.stdin.close()
        assert wire.process.stdout.read() == b""
        assert wire.process.wait(30) == 0


def test_the_handshake_comes_before_indexing_and_heavy_imports(lab):
    lab.note("Unindexed")
    log = lab.scratch / "imports"
    with log.open("wb") as stderr, raw_server(lab, env={"PYTHONPROFILEIMPORTTIME": "1"}, stderr=stderr) as wire:
        wire.send("tools/list", 2)
        assert wire.receive()["result"]["tools"]
        imported = {line.rpartition("|")[2].strip() for line in log.read_text().splitlines()}
    assert "knowledge.models.pages" in imported
    assert not imported & {"pypdf", "docx", "trafilatura", "knowledge.admin", "numpy", "pint", "openai"}
    assert not (lab.root / "index").exists()


def test_a_relative_root_and_a_foreign_environment(lab):
    env = SQLITE | {"GRAPHIUM_ROOT": "./Lab Notes", "DJANGO_SETTINGS_MODULE": "other.settings", "DATABASE_URL": "x://"}
    with lab.connect(env=env, cwd=lab.scratch) as call:
        assert f"data folder: {lab.scratch / 'Lab Notes'}" in call("search_notes", query="x")


def test_the_root_is_never_beside_the_code_and_a_new_one_is_announced(lab):
    home = {"HOME": str(lab.scratch), "XDG_DATA_HOME": ""}
    for root, expected in (("~/Lab Notes", lab.scratch / "Lab Notes"), ("", lab.scratch)):
        result = lab.run("mcp_config", "cursor", env=home | {"GRAPHIUM_ROOT": root})
        chosen = json.loads(result.stdout)["mcpServers"]["graphium"]["env"]["GRAPHIUM_ROOT"]
        assert chosen.startswith(str(expected))
        assert f"Created a new data folder: {chosen}" in result.stderr


def test_two_first_starts_at_once_share_one_vault(lab):
    env = SQLITE | {"GRAPHIUM_ROOT": str(lab.scratch / "new")}

    def start_and_write(title):
        with lab.connect(env=env) as call:
            call("create_note", title=title, body="b")

    with ThreadPoolExecutor() as pool:
        list(pool.map(start_and_write, "AB"))
    with closing(sqlite3.connect(lab.scratch / "new" / "graphium.sqlite3")) as database:
        assert sorted(database.execute("SELECT title, vault_id FROM knowledge_page")) == [("A", 1), ("B", 1)]
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.skipif(not POSTGRES, reason="needs Postgres")
def test_on_postgres_a_foreign_schema_is_refused(lab):
    with scratch_database(POSTGRES) as url:
        result = lab.run("mcp_serve", env={"GRAPHIUM_DATABASE_URL": url}, stdin=subprocess.DEVNULL)
    assert result.returncode == 1
    assert "graphium migrate" in result.stderr


def test_a_newer_schema_is_refused(lab):
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('knowledge', '9999_x', '2030-01-01')"
        )
    assert "newer version" in lab.run("mcp_serve", stdin=subprocess.DEVNULL).stderr


def test_a_cancelled_call_leaves_the_server_serving_and_the_write_whole(lab):
    with raw_server(lab) as wire:
        with vault_held(lab):
            wire.call(2, "create_note", title="Cancelled", body="b")
            wire.call(3, "list_folders")
            assert wire.receive()["id"] == 3
            wire.send("notifications/cancelled", requestId=2)
            wire.call(4, "list_folders")
            while (reply := wire.receive())["id"] != 4:
                assert "error" in reply
            wire.process.stdin.close()
        assert wire.process.wait(30) == 0
    assert Page.objects.count() == Change.objects.count()


def test_busy_follows_a_lock_timeout(lab):
    with lab.connect(env={"GRAPHIUM_LOCK_SECONDS": "1"}) as call:
        with vault_held(lab), refused("BUSY"):
            call("create_note", title="T", body="b")
        call("create_note", title="T", body="b")
    assert Page.objects.count() == 1


@pytest.mark.parametrize("count", quick_then_release(40, 200))
def test_two_servers_making_notes_lose_none(lab, count):
    def write(name):
        with lab.connect() as call:
            ids = []
            for number in range(count):
                ids.append(marker("noteId", call("create_note", title="Same title", body=f"quartz {name}{number}")))
                if number % 20 == 0:
                    assert markers("noteId", call("search_notes", query=f"{name}{number}")) == ids[-1:]
            return ids

    with ThreadPoolExecutor() as pool:
        acknowledged = {one for ids in pool.map(write, "ab") for one in ids}
    assert len(acknowledged) == 2 * count
    assert found_ids(lab, "quartz") == acknowledged


def found_ids(lab, query):
    return {one for part in every_part(lab, "search_notes", query=query, limit=50) for one in markers("noteId", part)}


def body_of(number):
    return f"quartz {number}\n\n## Steps\n" + "1. Use the [tool:: die]\n" * 10


def assert_whole_and_found(lab):
    pages = list(Page.objects.all())
    for page in pages:
        assert (page.body, page.labels.count()) == (body_of(page.title), 10)
    assert Change.objects.filter(table="page").count() == len(pages)
    assert found_ids(lab, "quartz") == {str(page.id) for page in pages}


def test_kill_during_writes_leaves_notes_whole_or_absent(lab):
    with raw_server(lab) as wire:
        for number in range(100):
            wire.call(2 * number + 2, "create_note", title=str(number), body=body_of(number))
            wire.call(2 * number + 3, "search_notes", query="quartz", limit=1)
        wait_until(lambda: Page.objects.count() >= 10)
        wire.process.kill()
        wire.process.wait()
    assert_whole_and_found(lab)


def test_kill_during_an_import_leaves_notes_whole_and_the_next_run_finishes(lab):
    lab.write({f"{number}.md": body_of(number) for number in range(600)})
    with lab.start("import_notes", lab.folder) as process:
        wait_until(Page.objects.exists)
        process.kill()
    assert Page.objects.count() < 600
    assert_whole_and_found(lab)
    lab.import_files()
    assert Page.objects.count() == 600


@pytest.mark.parametrize("client", ["claude-code", "Claude Desktop", "cursor", "vscode", "codex"])
@pytest.mark.one_database
def test_the_printed_config_starts_the_server(lab, client):
    note = lab.note("Run", "text")
    printed = lab.run("mcp_config", client, "--read-only").stdout
    if client == "claude-code":
        before, command = (shlex.split(half) for half in printed.split(" -- "))
        env = dict(word.split("=", 1) for word in before if "=" in word)
    else:
        (servers,) = (tomllib.loads if client == "codex" else json.loads)(printed).values()
        command, env = [servers["graphium"]["command"], *servers["graphium"]["args"]], servers["graphium"]["env"]
    assert Path(command[0]).is_absolute()
    with connect(command, env, cwd=lab.scratch) as call:
        assert stored_text(call("get_note", noteId=str(note.id))) == "text"

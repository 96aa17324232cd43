"""`import_memory` and `memory`."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from knowledge.models import Entity, Operation
from tests.lab import marker
from tests.memory.graphs import graph, observe, remember

OFFICIAL = [
    {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["焼結\u2028 at 873 K", "[110]"]},
    {"type": "entity", "name": "ada", "entityType": "language", "observations": []},
    {"type": "relation", "from": "Ada", "to": "ada", "relationType": "named"},
    {"type": "relation", "from": "Ada", "to": "Nobody", "relationType": "knows"},
]
OFFICIAL_GRAPH = (
    {"Ada": ["焼結\u2028 at 873 K", "[110]"], "ada": []},
    [("Ada", "ada", "named"), ("Ada", "Nobody", "knows")],
)
LINES = "\n".join(json.dumps(line, ensure_ascii=False) for line in OFFICIAL)
MNEMOGRAPH = {
    "entities": [
        {"id": "01A", "name": "API", "type": "project", "created_at": "2025-03-01T23:00:00", "created_by": "s1",
         "observations": [{"id": "01O", "text": "Mine.", "ts": "2025-03-02T10:00:00Z", "source": "user"}]},
        {"id": "01B", "name": "Redis", "type": "concept", "observations": []},
        {"id": "01C", "name": "Redis", "type": "concept", "observations": [{"text": "Its twin's."}]},
    ],
    "relations": [
        {"id": "01R", "from_entity": "01A", "to_entity": "01C", "type": "uses", "explicit_weight": 0.9,
         "co_access_density": 2.5, "access_count": 4, "last_accessed": "2025-04-01T00:00:00+00:00"},
    ],
}  # fmt: skip


def run(*arguments):
    call_command(*map(str, arguments), stdout=(output := StringIO()))
    return output.getvalue()


def import_bytes(lab, data, *options):
    (file := lab.scratch / "memory.json").write_bytes(data)
    return run("import_memory", file, *options)


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        f"```json\n// From the old laptop\n{LINES}\n```".encode(),
        ("\r\n\r\n" + LINES.replace("\n", "\r\n") + "\r\n").encode("utf-16"),
        "\n".join(LINES.split("\n")[2:] + LINES.split("\n")[:2]).encode("utf-8-sig"),
        "".join(json.dumps(line, indent=2) for line in OFFICIAL).encode(),
        json.dumps(OFFICIAL, indent=0).encode(),
        json.dumps({"entities": OFFICIAL[:2], "relations": OFFICIAL[2:]}, indent=1).encode(),
    ],
)
def test_the_official_file_comes_in_once_however_it_is_laid_out(lab, memory, data):
    first = import_bytes(lab, data)
    assert "names no entity: 1 relation" in first
    assert graph(memory) == OFFICIAL_GRAPH
    assert "Entities: 0 added, 2 there already." in import_bytes(lab, data)
    assert memory("delete_entities", entityNames=["ada"])["deleted"] == 1
    run("memory", "revert", marker("operationId", first))
    assert graph(memory) == ({}, [])


def test_mnemographs_export_keeps_dates_weights_and_the_users_own_words(lab, memory):
    import_bytes(lab, json.dumps(MNEMOGRAPH, indent=2).encode())
    assert graph(memory) == ({"API": ["Mine."], "Redis": ["Its twin's."]}, [("API", "Redis", "uses")])
    link = memory("get_strongest_connections", entity_name="API")["items"][0]
    assert (link["components"]["explicit"], link["access_count"]) == (0.9, 4)
    assert Entity.objects.get(name="API").created_at.isoformat() == "2025-03-01T23:00:00+00:00"
    assert memory("delete_entities", entityNames=["API"])["status"] == "proposed"


@pytest.mark.parametrize("layout", ["json", "jsonl"])
def test_an_export_imports_as_the_same_graph(lab, memory, layout):
    import_bytes(lab, LINES.encode())
    observe(memory, "ada", "\x1b[31m\x9b")
    assert "\x1b" not in run("memory", "show")
    import_bytes(lab, run("memory", "export", "--format", layout).encode(), "--vault", "copy")
    assert run("memory", "show", "--vault", "copy") == run("memory", "--vault", "default", "show")


def test_bad_lines_are_named_and_the_rest_comes_in(lab, memory):
    bad = ['{"type":"entity","name":"Cut', '{"type":"entity","name":"X","observations":[[1]]}', "7", "[" * 5000]
    (file := lab.scratch / "memory.jsonl").write_text("\n".join([*bad, LINES]), encoding="utf-8")
    done = lab.run("import_memory", file)
    assert done.returncode == 1
    assert all(f"skipped line {number}:" in done.stdout for number in (1, 2, 3, 4))
    assert graph(memory) == OFFICIAL_GRAPH


@pytest.mark.parametrize("data", [b"\n", b"name,type\na,b", b'{"a": 1}', b"SQLite format 3\0", bytes(range(256)) * 9])
def test_another_kind_of_file_is_refused(lab, data):
    with pytest.raises(CommandError, match="UNSUPPORTED_FORMAT"):
        import_bytes(lab, data)


def test_a_large_import_is_one_step(lab, memory):
    lines = [{"name": f"E{number}", "entityType": "t", "observations": [*map(str, range(99))]} for number in range(20)]
    import_bytes(lab, "\n".join(map(json.dumps, lines)).encode())
    assert Operation.objects.count() > 1
    assert len(run("memory", "log").splitlines()) == 2
    assert memory("rewind")["status"] == "proposed"
    run("memory", "rewind")
    assert graph(memory) == ({}, [])


def test_a_session_is_reverted_and_the_others_stay(lab, memory):
    remember(memory, "Kept", session_id="good")
    undone = remember(memory, "Regretted", session_id="bad")
    lab("undo_operation", operationId=undone["operationId"], sessionId="bad")
    remember(memory, "Wrong", session_id="bad")
    observe(memory, "Kept", "wrong", session_id="bad")
    note = lab("create_note", title="Of the same session", body="b", sessionId="bad")
    observe(memory, "Wrong", "built on it", session_id="good")
    assert [line.split()[0] for line in run("memory", "sessions").splitlines()] == ["good", "bad"]
    assert "built on" not in run("memory", "log", "--session", "bad")
    with pytest.raises(CommandError, match="--yes"):
        run("memory", "revert", "--session", "bad")
    run("memory", "revert", "--session", "bad", "--yes")
    assert graph(memory) == ({"Kept": []}, [])
    assert lab.titles_found("session") == ["Of the same session"]
    with pytest.raises(CommandError, match="changed nothing in memory"):
        run("memory", "revert", marker("operationId", note))


def test_the_reports_and_the_ways_back(lab, memory):
    remember(memory, "Ball mill", "Feeds the Press.")
    then = timezone.now().isoformat()
    remember(memory, "Press")
    remember(memory, "Ball mills", "twin", force=True)
    for arguments, expected in {
        ("status",): "On main: 3 entities, 0 relations.",
        ("show", "--at", then): "1 entity",
        ("show", "Ball mill"): "  - Feeds the Press.",
        ("diff", then): "+ Press (concept)",
        ("history", "Press"): "create_entity",
        ("health",): "Ball mill and Ball mills (1.00)",
        ("similar", "furnace"): "No similar names.",
        ("similar", "ball mill"): "1.00  Ball mills (concept)",
        ("orphans",): "Press (concept)",
        ("suggest", "Ball mill"): "Ball mill -mentions-> Press",
    }.items():
        assert expected in run("memory", *arguments)
    assert "Likely duplicates: 0" in lab.run("memory", "health", "--fix", input="1\n").stdout
    assert lab.run("memory", "clear", input="").returncode == 1
    assert graph(memory)[0] == {"Ball mill": ["Feeds the Press.", "twin"], "Press": []}
    run("memory", "clear", "--yes")
    assert graph(memory) == ({}, [])
    run("memory", "rewind")
    assert len(graph(memory)[0]) == 2
    run("memory", "restore", "--to", then)
    assert graph(memory)[0] == {"Ball mill": ["Feeds the Press."]}

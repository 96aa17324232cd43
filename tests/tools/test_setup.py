"""`graphium setup`, always with a scratch home folder."""

import json
import os
import pty
import subprocess
import tomllib

import pytest
from django.core.management import get_commands

from benchmarks.stdio_client import MANAGE, connect
from graphium_site.overview import COMMANDS
from knowledge.models import ImportedFolder, Page

FILES = {
    "claude-code": ".claude.json",
    "claude-desktop": ".config/Claude/claude_desktop_config.json",
    "cursor": ".cursor/mcp.json",
    "vscode": ".config/Code/User/mcp.json",
    "codex": ".codex/config.toml",
}
THEIRS = {
    "codex": '# Mine\nmodel = "x"\n\n[mcp_servers.graphium]\ncommand = "npx" # The app\'s\n',
    "vscode": '{"servers": {"graphium": {"command": "npx"}}, "inputs": []}',
}


@pytest.fixture
def home(lab):
    folder = lab.scratch / "home"
    folder.mkdir()
    lab.env = lab.env | {
        "HOME": str(folder),
        "XDG_CONFIG_HOME": "",
        "CODEX_HOME": "",
        "CLAUDE_CONFIG_DIR": "",
        "GRAPHIUM_FETCH": "off",
        "GRAPHIUM_EMBEDDING_MODEL": "off",
    }
    lab.write({"Run 7.md": "Sintered the pellet at 900 °C for 2 h.", "Lunch.md": "Soup."})
    return folder


def setup(lab, *arguments, **env):
    # Cold, since a warm process has the machine's own home folder.
    return subprocess.run(
        [*MANAGE, "setup", *map(str, arguments)],
        env=os.environ | lab.env | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=200,
    )


def servers_in(file):
    settings = (tomllib.loads if file.suffix == ".toml" else json.loads)(file.read_text(encoding="utf-8-sig"))
    return settings.get("mcpServers") or settings.get("servers") or settings["mcp_servers"]


@pytest.mark.parametrize("client", FILES)
def test_from_nothing_to_a_working_entry_and_back(lab, home, client):
    (file := home / FILES[client]).parent.mkdir(parents=True, exist_ok=True)
    before = THEIRS.get(client, '\ufeff{"mcpServers": {"graphium": {"command": "npx"}},\r\n"名": 1.0}').encode()
    file.write_bytes(before)
    printed = setup(lab, lab.folder).stdout
    assert all(part in printed for part in ('ask: What conditions did I use in "Run 7"?', "blockId: ")), printed
    assert ImportedFolder.objects.get().watched_by
    servers = servers_in(file)
    assert (servers["graphium"], file.with_name(f"{file.name}.before-graphium").read_bytes()) == (
        {"command": "npx"},
        before,
    )
    ours = servers["graphium-server"]
    with connect([ours["command"], *ours["args"]], ours["env"] | {"HOME": str(home)}) as call:
        assert "900 °C" in call("search_notes", query="sintered")
    assert setup(lab, lab.folder, "--undo").returncode == 0
    assert (file.read_bytes(), ImportedFolder.objects.get().watched_by, Page.objects.count()) == (
        before,
        "",
        2,
    )


def test_a_repeat_changes_nothing_and_an_undo_keeps_what_was_added_since(lab, home):
    setup(lab, lab.folder, "--client", "cursor")
    settings = json.loads((file := home / FILES["cursor"]).read_text())
    settings["mcpServers"]["other"] = {"url": "x"}
    settings["mcpServers"]["graphium"]["env"]["HTTPS_PROXY"] = "p"
    file.write_text(json.dumps(settings))
    assert (setup(lab).returncode, json.loads(file.read_text())) == (0, settings)
    setup(lab, "--undo")
    assert servers_in(file) == {"other": {"url": "x"}}


def test_nothing_is_done_without_a_client_whose_settings_can_be_read(lab, home):
    assert "--client, with one of" in setup(lab, lab.folder).stderr
    (home / ".claude.json").write_text(broken := "{ // mine\n}")
    assert "left alone" in setup(lab, lab.folder).stderr
    assert "no folder" in setup(lab, home / "nowhere", "--client", "cursor").stderr
    assert ((home / ".claude.json").read_text(), Page.objects.count(), len([*home.iterdir()])) == (broken, 0, 1)


def test_it_asks_and_offers_the_multilingual_model_for_notes_that_are_not_in_english(lab, home):
    lab.write({f"{number}.md": "試料を真空中で焼結したところ、冷却中に割れてしまった。" for number in range(3)})
    env = {"GRAPHIUM_EMBEDDING_MODEL": "", "HF_HUB_OFFLINE": "1", "HF_HOME": str(home / "models")}
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"nonsense\ncursor\n{lab.folder}\ny\n".encode())
    done = subprocess.run(
        [*MANAGE, "setup"],
        env=os.environ | lab.env | env,
        stdin=terminal,
        capture_output=True,
        encoding="utf-8",
        timeout=200,
    )
    os.close(keyboard)
    os.close(terminal)
    assert "Loading sentence-transformers/paraphrase-multilingual" in done.stdout, done.stderr
    assert ("by words only for now" in done.stdout, "multilingual" in (lab.root / "embedding_model").read_text()) == (
        True,
        True,
    )


def test_the_help_leads_with_every_command_of_ours(lab):
    ours = {name for name, app in get_commands().items() if app in ("knowledge", "mcpbridge")}
    assert {name for group in COMMANDS.values() for name in group} == ours - {"hook_call", "write_tool_reference"}
    assert lab.run("--help").stdout.split("\n")[3].split()[0] == "setup"


def test_the_stdio_server_loads_nothing_of_oauth(lab):
    loaded = lab.run("mcp_serve", env={"PYTHONPROFILEIMPORTTIME": "1"}, input="").stderr
    assert (
        "mcp.server" in loaded,
        [name for name in ("oauthlib", "jwcrypto", "markdownify", "tomlkit") if name in loaded],
    ) == (True, [])

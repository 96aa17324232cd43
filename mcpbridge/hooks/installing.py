"""Writing our entries into a client's settings, and leaving everything else in them as it is."""

import json
import os
import shlex
import stat
import subprocess
import sys
from pathlib import Path
from typing import Any

from graphium_site import __version__
from graphium_site.launching import own_command
from knowledge.refusals import Refusal
from mcpbridge.hooks import ledger

HARNESSES = ("claude-code", "codex")
TIMEOUTS = {"SessionStart": 20, "PreToolUse": 5, "PostToolUse": 12, "Stop": 10, "SessionEnd": 8}
"""In seconds. Claude Code gives SessionEnd only 1.5 unless an entry asks for more."""

_MATCHERS = {"PreToolUse": "mcp__.*__mindgraph_.*", "PostToolUse": ".*"}
_MARK = "--owner graphium"


def _home_of(harness: str) -> Path:
    named = os.environ.get("CODEX_HOME" if harness == "codex" else "CLAUDE_CONFIG_DIR")
    return Path(named) if named else Path.home() / (".codex" if harness == "codex" else ".claude")


def settings_file(harness: str, project: Path | None) -> Path:
    folder = project / (".codex" if harness == "codex" else ".claude") if project else _home_of(harness)
    return (folder / ("hooks.json" if harness == "codex" else "settings.json")).resolve()


def _entries(harness: str) -> dict[str, dict[str, Any]]:
    words = [
        str(Path(sys.executable).absolute()),
        "-I",
        "-S",
        str(Path(__file__).resolve().with_name("runner.py")),
        *_MARK.split(),
        "--harness",
        harness,
    ]
    # Python ends with status 2 if its script has gone, and that status would block the tool call.
    command = (
        f"{subprocess.list2cmdline(words).replace(os.sep, '/') if os.name == 'nt' else shlex.join(words)} || exit 0"
    )
    return {
        event: ({"matcher": _MATCHERS[event]} if event in _MATCHERS else {})
        | {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}
        for event, seconds in TIMEOUTS.items()
    }


def _settings_in(file: Path) -> dict[str, Any]:
    try:
        settings = json.loads(file.read_text(encoding="utf-8-sig").strip() or "{}") if file.exists() else {}
        _without_ours(settings)
    except (ValueError, AttributeError, TypeError) as error:
        raise Refusal("UNREADABLE", f"{file} is not valid JSON settings ({error}), so it was left alone.") from error
    return dict(settings)


def _without_ours(settings: dict[str, Any]) -> dict[str, list[Any]]:
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = []
        for group in groups:
            foreign = [one for one in group.get("hooks", []) if _MARK not in one.get("command", "")]
            kept += [group] if foreign == group.get("hooks", []) else [group | {"hooks": foreign}] if foreign else []
        if kept or not groups:
            hooks[event] = kept
    return hooks


def _rewrite(file: Path, entries: dict[str, dict[str, Any]]) -> None:
    settings = _settings_in(file)
    hooks = _without_ours(settings)
    for event, group in entries.items():
        hooks[event] = [*hooks.get(event, []), group]
    changed = (
        settings | {"hooks": hooks} if hooks else {name: value for name, value in settings.items() if name != "hooks"}
    )
    if changed != settings:
        ledger.write(str(file), changed, stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o644)


def install(harness: str, project: Path | None, connection: dict[str, Any]) -> Path:
    """The connection, which may hold a secret, goes into the user's own folder and never into the settings."""
    _rewrite(file := settings_file(harness, project), _entries(harness))
    scope = {
        "harness": harness,
        "project": f"{project}{os.sep}" if project else "",
        "version": __version__,
        "command": own_command(),
    }
    ledger.write(ledger.installs_file(), ledger.read(ledger.installs_file()) | {str(file): connection | scope})
    return file


def uninstall(harness: str, project: Path | None) -> Path:
    _rewrite(file := settings_file(harness, project), {})
    installs = ledger.read(ledger.installs_file())
    if installs.pop(str(file), None):
        ledger.write(ledger.installs_file(), installs)
    return file


def standing(file: Path, given: dict[str, Any]) -> str:
    """One of current, behind, newer, different and removed."""
    hooks = _settings_in(file).get("hooks", {})
    if _MARK not in json.dumps(hooks):
        return "removed"
    theirs, ours = (
        [int(part) for part in version.split(".") if part.isdecimal()] for version in (given["version"], __version__)
    )
    if theirs != ours:
        return "behind" if theirs < ours else "newer"
    return (
        "current"
        if all(group in hooks.get(event, []) for event, group in _entries(given["harness"]).items())
        else "different"
    )


def keep_current() -> list[str]:
    """After an upgrade, in the files that have our entries and in no other. Returns what the user should know."""
    remarks = []
    for name, given in ledger.read(ledger.installs_file()).items():
        try:
            if standing(Path(name), given) != "behind":
                continue
            if (
                os.environ.get("GRAPHIUM_HOOK_AUTOUPDATE", given["env"].get("GRAPHIUM_HOOK_AUTOUPDATE", "")).lower()
                == "off"
            ):
                remarks.append(f"Graphium's hooks in {name} are behind {__version__}. Run graphium install_hooks.")
                continue
            _rewrite(Path(name), _entries(given["harness"]))
            ledger.write(
                ledger.installs_file(),
                ledger.read(ledger.installs_file())
                | {name: given | {"version": __version__, "command": own_command()}},
            )
        except (Refusal, OSError) as error:
            remarks.append(str(error))
    return remarks


def is_registered(harness: str, folder: Path) -> bool:
    """Whether the client's settings, for the user or for this folder, name a server called graphium."""
    around = (folder, *folder.parents)
    if harness == "codex":
        import tomllib

        files = [_home_of(harness) / "config.toml", *(one / ".codex/config.toml" for one in around)]
        try:
            tables = [
                tomllib.loads(file.read_text(encoding="utf-8-sig")).get("mcp_servers", {})
                for file in files
                if file.is_file()
            ]
        except (ValueError, OSError):
            return False
    else:
        own = ledger.read(str(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"))
        places = [
            own,
            *(own.get("projects", {}).get(one.as_posix(), {}) for one in around),
            *(ledger.read(str(one / ".mcp.json")) for one in around),
        ]
        tables = [place.get("mcpServers", {}) for place in places]
    return any("graphium" in name.lower() for table in tables for name in table)

"""Adding our server to a client's own settings file, and taking it out again. All else in the file stays."""

import json
import os
import shutil
from collections.abc import MutableMapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit

from knowledge.refusals import Refusal
from mcpbridge.client_configs import Launch

# The Graphium app's own server may have the first.
_NAMES = ("graphium", "graphium-server")


@dataclass(frozen=True)
class ClientSettings:
    client: str
    file: Path
    key: str = "mcpServers"
    names_type: bool = False

    @property
    def copy(self) -> Path:
        return self.file.with_name(f"{self.file.name}.before-graphium")

    @property
    def seems_installed(self) -> bool:
        return self.file.exists() or (self.file.parent != Path.home() and self.file.parent.is_dir())

    def check(self) -> None:
        self._read(self.file)

    def register(self, launch: Launch) -> str:
        """Returns the entry's name. The copy is of the file as it was before our first entry."""
        settings = self._read(self.file)
        servers = settings.setdefault(self.key, {})
        ours = [name for name in _NAMES if _is_ours(servers.get(name))]
        if not (names := ours or [name for name in _NAMES if name not in servers]):
            raise Refusal("ALREADY_EXISTS", f"{self.file} has other servers called {' and '.join(_NAMES)}.")
        if self.file.exists() and not ours:
            shutil.copy2(self.file, self.copy)
        entry = ({"type": "stdio"} if self.names_type else {}) | asdict(launch)
        # What the user added to our entry, such as a timeout or a proxy, stays.
        earlier = dict(servers.get(names[0], {}))
        kept = {name: value for name, value in earlier.get("env", {}).items() if not name.startswith("GRAPHIUM_")}
        servers[names[0]] = earlier | entry | {"env": kept | launch.env}
        self._write(settings)
        return names[0]

    def unregister(self) -> bool:
        """If nothing else has changed since, the file gets back its very bytes."""
        settings = self._read(self.file)
        servers = settings.get(self.key, {})
        if not (ours := [name for name in _NAMES if _is_ours(servers.get(name))]):
            return False
        for name in ours:
            del servers[name]
        before = self._read(self.copy)
        if not servers and self.key not in before:
            del settings[self.key]
        # Comments in TOML are part of it.
        if self.copy.exists() and self._text(settings).rstrip() == self._text(before).rstrip():
            self._replace(self.copy.read_bytes())
            self.copy.unlink()
        else:
            self._write(settings)
        return True

    def _read(self, file: Path) -> MutableMapping[str, Any]:
        is_toml = self.file.suffix == ".toml"
        try:
            text = file.read_text(encoding="utf-8-sig") if file.exists() else ""
            settings: MutableMapping[str, Any] = tomlkit.parse(text) if is_toml else json.loads(text.strip() or "{}")
            if not isinstance(settings, dict) or not isinstance(settings.get(self.key, {}), dict):
                raise ValueError(f"{self.key} is no table of servers")
        except ValueError as error:
            kind = "TOML" if is_toml else "JSON without comments"
            advice = f"Add the entry by hand: graphium mcp_config {self.client}"
            raise Refusal("UNREADABLE", f"{file} is not {kind} ({error}), so it was left alone. {advice}") from error
        return settings

    def _text(self, settings: MutableMapping[str, Any]) -> str:
        is_toml = self.file.suffix == ".toml"
        return tomlkit.dumps(settings) if is_toml else json.dumps(settings, indent=2, ensure_ascii=False) + "\n"

    def _write(self, settings: MutableMapping[str, Any]) -> None:
        # Half of a surrogate pair can only be in a JSON string, where this is how it was written.
        self._replace(self._text(settings).encode(errors="backslashreplace"))

    def _replace(self, content: bytes) -> None:
        """Whole or not at all, and through a link, as dotfile managers make them. It may hold a password."""
        file = self.file.resolve()
        file.parent.mkdir(parents=True, exist_ok=True)
        scratch = file.with_name(f"{file.name}.{os.getpid()}")
        try:
            scratch.touch(mode=0o600)
            scratch.write_bytes(content)
            if file.exists():
                shutil.copymode(file, scratch)
            scratch.replace(file)
        finally:
            scratch.unlink(missing_ok=True)


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and "mcp_serve" in (entry.get("args") or ())


def settings_by_client() -> dict[str, ClientSettings]:
    def folder_of(app: str) -> Path:
        return Path(platformdirs.user_config_dir(app, appauthor=False, roaming=True))

    home, given = Path.home(), os.environ.get
    every = (
        ClientSettings("claude-code", Path(given("CLAUDE_CONFIG_DIR") or home, ".claude.json"), names_type=True),
        ClientSettings("claude-desktop", folder_of("Claude") / "claude_desktop_config.json"),
        ClientSettings("cursor", home / ".cursor/mcp.json"),
        ClientSettings("vscode", folder_of("Code") / "User/mcp.json", "servers", names_type=True),
        ClientSettings("codex", Path(given("CODEX_HOME") or home / ".codex", "config.toml"), "mcp_servers"),
    )
    return {one.client: one for one in every}

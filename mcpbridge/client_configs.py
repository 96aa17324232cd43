"""How each MCP client is told to start our server."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

from graphium_site.launching import command_line


@dataclass(frozen=True)
class Launch:
    command: str
    args: list[str]
    env: dict[str, str]


@dataclass(frozen=True)
class Client:
    where: str
    config: Callable[[Launch], str]


def _claude_code(launch: Launch) -> str:
    # The name comes before --env, which would otherwise take it for one more variable.
    variables = [word for name, value in launch.env.items() for word in ("--env", f"{name}={value}")]
    words = ["claude", "mcp", "add", "graphium", "--scope", "user", *variables, "--", launch.command, *launch.args]
    return command_line(words)


def _mcp_servers(launch: Launch) -> str:
    return json.dumps({"mcpServers": {"graphium": asdict(launch)}}, indent=2, ensure_ascii=False)


def _vscode(launch: Launch) -> str:
    return json.dumps({"servers": {"graphium": {"type": "stdio", **asdict(launch)}}}, indent=2, ensure_ascii=False)


def _codex(launch: Launch) -> str:
    """JSON's strings and arrays of strings are valid TOML."""

    def table(name: str, values: dict[str, object]) -> str:
        return "\n".join(
            [f"[{name}]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())]
        )

    server = table("mcp_servers.graphium", {"command": launch.command, "args": launch.args})
    return f"{server}\n\n{table('mcp_servers.graphium.env', {**launch.env})}"


CLIENTS = {
    "claude-code": Client("Claude Code: run this in a terminal.", _claude_code),
    "claude-desktop": Client(
        "Claude Desktop: quit it, then add this to claude_desktop_config.json (Settings > Developer > Edit Config).",
        _mcp_servers,
    ),
    "cursor": Client("Cursor: add this to ~/.cursor/mcp.json.", _mcp_servers),
    "vscode": Client("VS Code: add this to mcp.json (MCP: Open User Configuration).", _vscode),
    "codex": Client("Codex: add this to ~/.codex/config.toml.", _codex),
}

"""The SDK's client on a real server process, without `await`. The tests use it too."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

MANAGE = [sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py")]


@dataclass
class Connection:
    portal: BlockingPortal
    client: Client

    def tools(self) -> list[types.Tool]:
        return list(self.portal.call(self.client.list_tools).tools)

    def result(self, tool: str, /, **arguments: Any) -> types.CallToolResult:
        result: types.CallToolResult = self.portal.call(self.client.call_tool, tool, arguments)
        return result

    def __call__(self, tool: str, /, **arguments: Any) -> str:
        """The reply's text. A refusal is raised."""
        result = self.result(tool, **arguments)
        text = "".join(part.text for part in result.content if isinstance(part, types.TextContent))
        if result.is_error:
            raise ToolRefused(text)
        return text


class ToolRefused(Exception):
    pass


def every_part(call: Callable[..., str], tool: str, **arguments: Any) -> list[str]:
    """A reply and all that its `Next:` calls continue it with."""
    replies = [call(tool, **arguments)]
    while onward := re.search(rf"Next: {tool} (\{{.*\}})$", replies[-1]):
        replies.append(call(tool, **json.loads(onward[1])))
    return replies


@contextmanager
def connect(
    command: Sequence[str],
    env: Mapping[str, str],
    *,
    name: str = "test-client",
    cwd: Path | None = None,
    mode: str = "auto",
) -> Iterator[Connection]:
    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(env), cwd=cwd)
    with _entered(stdio_client(server, errlog=sys.__stderr__ or sys.stderr), name, mode) as connection:
        yield connection


@contextmanager
def connect_http(url: str, token: str, *, mode: str = "auto") -> Iterator[Connection]:
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False)
    with _entered(streamable_http_client(url, http_client=http), "test-client", mode) as connection:
        yield connection


@contextmanager
def _entered(transport: Any, name: str, mode: str) -> Iterator[Connection]:
    client = Client(transport, client_info=types.Implementation(name=name, version="1"), mode=mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as entered:
        yield Connection(portal, entered)


def manage(env: Mapping[str, str], *arguments: str | Path) -> str:
    return _run([*MANAGE, *map(str, arguments)], env)


def run_module(name: str, env: Mapping[str, str], *arguments: str | Path) -> str:
    return _run([sys.executable, "-m", name, *map(str, arguments)], env).strip()


def environment_with(variables: Mapping[str, str]) -> dict[str, str]:
    """With these variables in place of the caller's own GRAPHIUM_* ones."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GRAPHIUM_")} | dict(variables)


def _run(command: list[str], env: Mapping[str, str]) -> str:
    return subprocess.run(
        command, env=environment_with(env), check=True, stdout=subprocess.PIPE, encoding="utf-8"
    ).stdout

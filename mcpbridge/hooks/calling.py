"""Calling mindgraph_plan on a local vault or a team's server, within a time limit."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener

from mcpbridge.hooks.events import reply_in


class _NoRedirects(HTTPRedirectHandler):
    """The token would go along to the other address."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def call_plan(install: dict[str, Any], calls: list[dict[str, Any]], seconds: float) -> dict[str, Any]:
    """Makes the calls in turn, and gives the last one's reply. That is empty if it did not come in time."""
    if not install.get("url"):
        return _local(install, calls, seconds)
    replies: list[dict[str, Any]] = []
    # A socket's timeout is for each read, and does not cover looking up the name.
    thread = threading.Thread(
        target=lambda: replies.extend([_remote(install, one, seconds) for one in calls]), daemon=True
    )
    thread.start()
    thread.join(seconds)
    return replies[-1] if replies else {}


def _local(install: dict[str, Any], calls: list[dict[str, Any]], seconds: float) -> dict[str, Any]:
    """One process makes them all, since starting it takes far longer than a call."""
    command = [*install["command"], "hook_call", "--vault", install["vault"] or "default"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GRAPHIUM_")} | install["env"]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            command,
            input=json.dumps(calls).encode(),
            env=variables,
            capture_output=True,
            timeout=seconds,
            check=False,
        )
        return reply_in(done.stdout.decode()) or {"error": done.stderr.decode(errors="replace")[-300:].strip()}
    return {}


def _remote(install: dict[str, Any], arguments: dict[str, Any], seconds: float) -> dict[str, Any]:
    options = {"tools": "mindgraph"} | ({"vault": install["vault"]} if install["vault"] else {})
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "mindgraph_plan", "arguments": arguments},
    }
    headers = {
        "Authorization": f"Bearer {install['token']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": "2025-06-18",
    }
    request = Request(f"{install['url']}/mcp?{urlencode(options)}", json.dumps(body).encode(), headers)
    try:
        with build_opener(_NoRedirects).open(request, timeout=seconds) as response:
            return reply_in(json.load(response)["result"])
    except (OSError, ValueError, LookupError) as error:
        return {"error": str(error)}

"""Asking codegraph, which is optional, about a repository that has been indexed with it."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from knowledge.refusals import Refusal
from mcpbridge.coding.workspaces import Repository

_SECONDS = 20
# By default it reports its use, looks for updates, may download itself, and leaves a daemon running.
_OFFLINE = {
    "DO_NOT_TRACK": "1",
    "CODEGRAPH_TELEMETRY": "0",
    "CODEGRAPH_NO_UPDATE_CHECK": "1",
    "CODEGRAPH_NO_DOWNLOAD": "1",
    "CODEGRAPH_NO_DAEMON": "1",
}


class Unavailable(Refusal):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__("UNAVAILABLE", message)
        self.facts = {"reason": reason}


class Codegraph:
    """Made for one call. It first brings the index up to date, so that lines are those of now."""

    def __init__(self, repository: Repository) -> None:
        named, places = os.environ.get("GRAPHIUM_CODEGRAPH_BIN"), [*os.get_exec_path(), str(Path.home() / ".local/bin")]
        if not repository.root:
            raise Unavailable("remote_connection", "Code is read only over stdio.")
        if not (program := shutil.which(named or "codegraph", path=os.pathsep.join(filter(os.path.isabs, places)))):
            raise Unavailable("not_installed", "codegraph is not installed.")
        if not any((repository.root / ".codegraph").glob("*.db")):
            raise Unavailable("not_indexed", f"Run `codegraph init` in {repository.root}.")
        self._program, self._root = program, repository.root
        self._run("sync", "--quiet")

    def _run(self, *arguments: str, lines: str = "") -> str:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GRAPHIUM_")} | _OFFLINE
        try:
            done = subprocess.run(
                [self._program, *arguments],
                cwd=self._root,
                env=variables,
                input=lines,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
                check=True,
            )
        except subprocess.TimeoutExpired as error:
            raise Unavailable("timed_out", f"codegraph took more than {_SECONDS} seconds.") from error
        except (OSError, subprocess.CalledProcessError) as error:
            raise Unavailable("failed", f"codegraph failed: {str(getattr(error, 'stderr', error))[-300:]}") from error
        return done.stdout

    def _json(self, *arguments: str, lines: str = "") -> Any:
        """None where it answers in words, as it does for a symbol that it lacks."""
        answer = self._run(arguments[0], "--json", *arguments[1:], lines=lines).strip()
        return json.loads(answer) if answer.startswith(("{", "[")) else None

    def symbols(self, query: str) -> list[dict[str, Any]]:
        nodes = (hit["node"] for hit in self._json("query", "--limit", "1000", "--", query) or ())
        return [
            node | {"symbol": node["qualifiedName"].replace("::", ".")}
            for node in nodes
            if node["kind"] not in ("file", "import")
        ]

    def neighbours(self, direction: str, path: str, symbol: str, limit: int) -> list[dict[str, Any]]:
        """`direction` is callers or callees."""
        found = self._json(direction, f"--file={path}", f"--limit={limit}", "--", symbol) or {}
        return [one for one in found.get(direction, ()) if one["kind"] != "file"]

    def affected_tests(self, paths: list[str]) -> list[str]:
        return list((self._json("affected", "--stdin", lines="\n".join(paths)) or {}).get("affectedTests", ()))

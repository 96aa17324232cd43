"""The hooks' two files: how to reach the server, and what one session has done. The second can be lost at any time."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def own_folder() -> str:
    return os.path.join(os.path.expanduser("~"), ".graphium")


def installs_file() -> str:
    return os.path.join(own_folder(), "hooks.json")


def ledger_file(session: str) -> str:
    name = "".join(one if one.isalnum() else "-" for one in session)[:120]
    return os.path.join(own_folder(), "sessions", f"{name}.json")


def read(file: str) -> dict[str, Any]:
    try:
        with open(file, "rb") as stream:
            return dict(json.loads(stream.read()))
    except (OSError, ValueError, TypeError):
        return {}


def write(file: str, values: dict[str, Any], mode: int = 0o600) -> None:
    """Whole or not at all, since hooks run side by side."""
    os.makedirs(os.path.dirname(file), mode=0o700 if mode == 0o600 else 0o777, exist_ok=True)
    scratch = f"{file}.{os.getpid()}"
    with open(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w", encoding="utf-8") as stream:
        stream.write(json.dumps(values, indent=2, ensure_ascii=False) + "\n")
    os.replace(scratch, file)


def install_for(harness: str, folder: str) -> dict[str, Any]:
    """That of the innermost project around this folder, or else the user's."""
    inside = os.path.join(os.path.realpath(folder), "")
    fitting = [
        one for one in read(installs_file()).values() if one["harness"] == harness and inside.startswith(one["project"])
    ]
    return dict(max(fitting, key=lambda one: len(one["project"]), default={}))

"""What git says of a checkout. Hooks use it too, so it needs only the standard library."""

import os
import re
import subprocess
import uuid
from pathlib import Path

_SECONDS = 2


def git(root: Path, *arguments: str) -> str:
    """Empty if it fails. A repository's own settings could name a program to run as its file monitor."""
    command = ["git", "-C", str(root), "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).strip()


def root_of(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if (one / ".git").exists()), None)


def normal_remote(address: str) -> str:
    """`git@host:a/b.git` and `https://name:secret@host/a/b` are both `host/a/b`."""
    found = re.fullmatch(
        r"(?:\w[\w+]*://)?(?:.*@)?([\w.-]{2,})(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*(?:[?#].*)?", address
    )
    return f"{found[1]}/{found[2]}".lower() if found and not address.startswith(("file:", ".")) else ""


def identity_of(root: Path) -> str:
    """Without a remote, clones share their first commit. Before any commit, an id is made and kept in git's
    settings."""
    if named := normal_remote(git(root, "config", "--get", "remote.origin.url")) or git(
        root, "config", "--get", "graphium.id"
    ):
        return named
    if first := git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD"):
        return f"local/{first[:16]}"
    git(root, "config", "graphium.id", f"local/{uuid.uuid4().hex[:16]}")
    return git(root, "config", "--get", "graphium.id") or f"local/{root.name}"

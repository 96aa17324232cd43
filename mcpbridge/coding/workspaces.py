"""The repositories that may be read: the one that the server was started in, and those that a workspace declares."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from knowledge.refusals import Refusal
from mcpbridge.coding.git import identity_of, root_of

_FILES = (".graphium/workspace.json", ".mindgraph/workspace.json")


def resolved(path: Path) -> Path:
    """Unlike `Path.resolve`, it does not fail on a loop of links."""
    return Path(os.path.realpath(str(path).replace("\0", "")))


def is_file(path: Path) -> bool:
    with suppress(OSError):  # Its name may be too long for any file.
        return path.is_file()
    return False


@dataclass(frozen=True)
class Repository:
    root: Path | None
    """None over HTTP, where no file is read."""
    given_id: str = ""
    space: str = ""

    @cached_property
    def id(self) -> str:
        return self.given_id or (identity_of(self.root) if self.root else "")


@dataclass(frozen=True)
class Workspace:
    repositories: list[Repository]
    folder: Path | None = None
    """Where the agent is working."""
    is_declared: bool = False

    def holding(self, path: Path) -> Repository | None:
        """The innermost. `path` is resolved, so that no link leads out."""
        around = [one for one in self.repositories if one.root and path.is_relative_to(one.root)]
        return max(around, key=lambda one: len(str(one.root)), default=None)

    def named(self, name: str = "") -> Repository:
        """By its id, its root or its folder's name. Without a name, the current one."""
        if not self.folder:
            found = [Repository(None, name)] if name else self.repositories
        elif not name:
            found = [*filter(None, [self.holding(self.folder)])]
        else:
            found = [
                one
                for one in self.repositories
                if one.root and (one.id == name or one.root == resolved(self.folder / name))
            ]
            found = found or [one for one in self.repositories if one.root and one.root.name == name]
        if len(found) != 1:
            known = ", ".join(one.id for one in self.repositories) or "none"
            raise Refusal("UNKNOWN_REPOSITORY", f"Give as repo one declared repository. Declared: {known}.")
        return found[0]

    def place_of(self, path: str, repo: str = "") -> tuple[Repository, str]:
        """A path's repository, and the path within it. A relative one is from `repo`, or from the working folder."""
        path = path.replace("\\", "/")
        if not self.folder:
            if path.startswith("/") or ".." in path.split("/"):
                raise Refusal("OUTSIDE_REPOSITORY", "Over HTTP, give the path from its repository's root.")
            return self.named(repo), "/".join(part for part in path.split("/") if part not in ("", "."))
        current = self.holding(self.folder)
        starts = [self.named(repo).root] if repo else [self.folder, current and current.root]
        tried = [resolved(start / path) for start in starts if start]
        whole = next(filter(os.path.exists, tried), tried[-1])
        if not (found := self.holding(whole)) or not found.root or ".git" in whole.relative_to(found.root).parts:
            raise Refusal("OUTSIDE_REPOSITORY", "That path is in no declared repository.")
        return found, "/".join(whole.relative_to(found.root).parts)


def find_workspace(start: Path) -> Workspace:
    start, named = start.resolve(), os.environ.get("GRAPHIUM_WORKSPACE_FILE")
    files = (folder / name for folder in (start, *start.parents) for name in _FILES)
    file = Path(named).expanduser().resolve() if named else next(filter(Path.is_file, files), None)
    try:
        entries = json.loads(file.read_text(encoding="utf-8-sig"))["repositories"] if file else []
        declared = [_repository(file.parent.parent, entry) for entry in entries] if file else []
        listed = json.loads(os.environ.get("GRAPHIUM_CODE_REPOS") or "{}")
        declared += [_repository(start, entry | {"repo_id": name}) for name, entry in listed.items()]
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refusal("INVALID_WORKSPACE", f"{file or 'GRAPHIUM_CODE_REPOS'} cannot be read ({error!r}).") from error
    own = [Repository(root)] if (root := root_of(start)) else []
    return Workspace(list({one.root: one for one in (*own, *declared)}.values()), start, bool(declared))


def _repository(base: Path, entry: dict[str, Any]) -> Repository:
    return Repository((base / entry["root"]).resolve(), str(entry.get("repo_id", "")), str(entry.get("space_uid", "")))

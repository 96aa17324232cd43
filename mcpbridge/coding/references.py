"""From what an agent writes, such as `src/fit.py:40` or `Fit.run`, to anchors."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from knowledge.actor import Actor
from knowledge.queries.work.anchors import Anchor
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.coding.codegraph import Codegraph, Unavailable
from mcpbridge.coding.workspaces import Repository, Workspace, find_workspace, is_file, resolved

_REFERENCE = re.compile(
    r"(?P<path>.+?)(?:(?::|#L)(?P<line>\d{1,9})(?:[-:]L?\d+)?|(?:#|::|:(?![\\/]))(?P<symbol>.+))?", re.DOTALL
)
_SYMBOL = re.compile(r"[\w$]+(?:(?:\.|::)[\w$]+)*")
_FILE_ENDING = re.compile(
    r".*\.(?:py|pyi|[cm]?[jt]sx?|go|rs|java|kt|cs?|cc|cpp|h|hpp|rb|php|swift|R|jl|m|sh|md|json|ya?ml|toml|txt)"
)


@dataclass
class Located:
    anchors: list[Anchor] = field(default_factory=list)
    problems: list[dict[str, Any]] = field(default_factory=list)
    indexes: dict[Repository, Codegraph] = field(default_factory=dict)

    def index_of(self, repository: Repository) -> Codegraph:
        if repository not in self.indexes:
            self.indexes[repository] = Codegraph(repository)
        return self.indexes[repository]


def workspace_of(actor: Actor, context: Mapping[str, Any]) -> Workspace:
    """A model can write any `cwd`, so that only chooses among the declared repositories."""
    if actor.token_id:
        return Workspace([Repository(None, str(context["repoId"]))] if context.get("repoId") else [])
    workspace = find_workspace(Path.cwd())
    folder = resolved(Path(str(context.get("cwd") or ".")))
    return replace(workspace, folder=folder) if workspace.holding(folder) else workspace


def locate(
    actor: Actor, context: Mapping[str, Any], references: Sequence[str], repo: str = "", space: str = ""
) -> Located:
    located, workspace = Located(), None
    for written in references:
        try:
            workspace = workspace or workspace_of(actor, context)
            anchor = _anchor(workspace, _parts(written, repo), located)
            located.anchors.append(replace(anchor, space=space or anchor.space))
        except Refusal as refusal:
            told = {"ref": clip(written, 200), "status": refusal.code.lower(), "message": refusal.message}
            located.problems.append(told | getattr(refusal, "facts", {}) | dict(refusal.details))
    return located


def _parts(written: str, repo: str) -> dict[str, str]:
    given: Any = {}
    if written.lstrip().startswith("{"):
        with suppress(ValueError):
            given = json.loads(written)
    elif _SYMBOL.fullmatch(written) and not _FILE_ENDING.fullmatch(written.partition("::")[0]):
        given = {"symbol": written, "or_path": written}
    elif found := _REFERENCE.fullmatch(written.strip()):
        given = found.groupdict()
    parts = {"repo": repo} | {name: str(value) for name, value in given.items() if value}
    if (
        not parts.keys() & {"path", "symbol"}
        or max(map(len, parts.values())) > 450
        or not all(map(str.isprintable, parts.values()))
    ):
        raise Refusal("INVALID_ARGUMENT", "Give a path, path:line, path#symbol or a symbol.")
    return parts


def _anchor(workspace: Workspace, parts: dict[str, str], located: Located) -> Anchor:
    path, symbol, line = parts.get("path", ""), parts.get("symbol", "").replace("::", "."), parts.get("line", "")
    repository, path = workspace.place_of(path, parts["repo"]) if path else (workspace.named(parts["repo"]), "")
    if repository.root and "or_path" in parts and is_file(repository.root / parts["or_path"]):
        path, symbol = parts["or_path"], ""
    anchor = Anchor(repository.id, path, symbol, repository.space)
    if not symbol and not line.isdecimal():
        return anchor
    try:
        index = located.index_of(repository)
    except Unavailable:
        # A path and a name are identity enough. A line is not, so it stands for its file.
        if path:
            return anchor
        raise
    found = [
        one
        for one in index.symbols(symbol.rpartition(".")[2] if symbol else f'path:"{path}"')
        if path in ("", one["filePath"])
    ]
    if symbol:
        found = [one for one in found if one["symbol"] == symbol] or [
            one for one in found if one["symbol"].endswith(f".{symbol}")
        ]
        found = [one for one in found if parts.get("kind", one["kind"]) == one["kind"]] or found
    if line.isdecimal() and (
        (around := [one for one in found if one["startLine"] <= int(line) <= one["endLine"]]) or not symbol
    ):
        found = sorted(around, key=lambda one: one["endLine"] - one["startLine"])[:1]
    places = sorted({(one["filePath"], one["symbol"]) for one in found})
    if places[1:]:
        raise Refusal(
            "AMBIGUOUS",
            "Several symbols have that name. Give one of these.",
            {"candidates": [f"{path}#{name}" for path, name in places[:10]]},
        )
    if not places and not path:
        raise Refusal("NOT_FOUND", "The current repository has no such symbol. Give its path or repo.")
    return replace(anchor, path=places[0][0], symbol=places[0][1]) if places else anchor

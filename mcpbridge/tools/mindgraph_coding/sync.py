"""Importing Markdown memory files into the graph."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from knowledge.actions.reasoning.placing import NewNode
from knowledge.actions.reasoning.recording import Recorded
from knowledge.actions.work import memory_files
from knowledge.actor import Actor
from knowledge.models import Entity
from knowledge.queries.reasoning.items import get_node, view_of
from knowledge.queries.reasoning.types import SUPERSEDED
from knowledge.queries.work.memory_files import Imported, MemoryFile, memory_files_of
from knowledge.refusals import Refusal
from knowledge.text.decoding import NotText, decode_text, unify_newlines
from knowledge.text.folding import clip, digest
from mcpbridge.arguments import Offset
from mcpbridge.coding.references import workspace_of
from mcpbridge.coding.workspaces import Repository, Workspace, is_file, resolved
from mcpbridge.json_replies import Json, answer, as_is, paged, wrote
from mcpbridge.registry import Call, Effect
from mcpbridge.tools.mindgraph.conventions import Called, graph_tool, needed

LARGEST_FILE = 2**20
MOST_FILES = 2000
_TYPES = {"lesson": "Lesson", "journal": "Journal", "claim": "Claim", "decision": "Decision", "risk": "RiskAssessment"}

Fingerprints = Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=500)]


class Sync(Called):
    action: Literal["scan", "begin", "record", "finalize", "status", "abandon"]
    paths: list[str] = Field([".claude/agent-memory", "memory"], max_length=20, description="Folders or files to scan.")
    workspace: bool = Field(False, description="Scan every declared repository.")
    repo: str = ""
    provider: Literal["claude_project", "explicit"] = "claude_project"
    logical_path: str = Field("", description="The file, from its repository's root.")
    content: str = Field("", description="Its text. Needed only where the server cannot read the file.")
    planned_fingerprints: Fingerprints = []
    source_uid: str = ""
    execution_uid: str = ""
    expected_execution_version: int | None = None
    assertion_fingerprint: str = Field(
        "", max_length=100, description="Your name for the assertion; keep it as the file changes."
    )
    capture_type: Literal["lesson", "journal", "claim", "decision", "risk"] = "lesson"
    label: str = ""
    summary: str = ""
    source_selector: dict[str, Any] = Field({}, description="Where in the file, such as its heading.")
    baseline_version: int | None = Field(None, description="A conflict's current_version, to replace the graph's text.")
    current_fingerprints: Fingerprints | None = Field(
        None, description="All that the file asserts now. The rest is retired."
    )
    file_present: bool | None = None
    offset: Offset = 0


@graph_tool(Effect.CHANGES)
def mindgraph_sync(call: Call, args: Sync) -> str:
    """Import Markdown memory files, which are never changed. scan tells which are new or changed. For each: read it,
    begin, record each assertion in it, then finalize. Any step can be repeated, and begin resumes an unfinished import.
    status tells whether the graph has all of a file."""
    actor, action = args.actor(call), args.action
    workspace = workspace_of(actor, args.invocation_context)
    if action == "scan":
        return paged(call, {}, {"files": (list(_scan(actor, args, workspace)), as_is)}, args.offset)
    if action == "status":
        return _status(actor, args, workspace)
    recorded = _write(actor, args, workspace)
    lists = {name: (value, as_is) for name, value in recorded.ids.items() if isinstance(value, list)}
    return wrote(recorded.outcome, {name: value for name, value in recorded.ids.items() if name not in lists}, lists)


def _hash(text: str) -> str:
    return digest(unify_newlines(text).strip())


def _hash_on_disk(repository: Repository, path: str) -> str:
    """Empty if it is not there. Only Markdown inside the repository is opened."""
    file = resolved(repository.root / path) if repository.root else None
    if not (
        repository.root and file and file.is_relative_to(repository.root) and file.suffix == ".md" and is_file(file)
    ):
        return ""
    if file.stat().st_size <= LARGEST_FILE:
        with suppress(NotText, OSError):
            return _hash(decode_text(file.read_bytes()).text)
    raise Refusal("UNREADABLE", f"{clip(path, 100)} is over 1 MB, is no text, or cannot be opened.")


def _hash_of(source: Entity, workspace: Workspace) -> str | None:
    """None where the server cannot look."""
    found = (one for one in workspace.repositories if one.root and one.id == source.details["repo"])
    return _hash_on_disk(repository, source.details["path"]) if (repository := next(found, None)) else None


def _write(actor: Actor, args: Sync, workspace: Workspace) -> Recorded:
    action, version = args.action, args.expected_execution_version
    if action == "begin":
        repository, path = workspace.place_of(needed(args.logical_path, "logical_path", action), args.repo)
        on_disk = _hash_on_disk(repository, path)
        if args.content and on_disk not in ("", _hash(args.content)):
            raise Refusal("DRIFT", "content is not what the file holds now. Read it again, or leave content out.")
        sha256 = on_disk or _hash(needed(args.content, "content, or a Markdown file that the server can read", action))
        return memory_files.begin(
            actor, MemoryFile(args.provider, repository.id, path), sha256, args.planned_fingerprints
        )
    uid = needed(args.execution_uid, "execution_uid", action)
    source = Imported.by_execution(actor, get_node(actor, uid, "Execution")).source
    if args.source_uid and get_node(actor, args.source_uid) != source:
        raise Refusal("INVALID_ARGUMENT", "That execution imports another file than source_uid.")
    if action == "abandon":
        return memory_files.abandon(actor, uid, version)
    if action == "finalize":
        return memory_files.finalize(
            actor, uid, args.current_fingerprints, on_disk=_hash_of(source, workspace) or "", version=version
        )
    new = NewNode(
        _TYPES[args.capture_type],
        args.label,
        args.summary,
        details={"source_selector": args.source_selector} if args.source_selector else {},
    )
    fingerprint = needed(args.assertion_fingerprint, "assertion_fingerprint", action)
    return memory_files.record_assertion(actor, uid, fingerprint, new, version=version, baseline=args.baseline_version)


def _scan(actor: Actor, args: Sync, workspace: Workspace) -> Iterator[Json]:
    if not workspace.folder:
        raise Refusal("UNAVAILABLE", "Files are read only over stdio. Over HTTP, give begin the content.")
    if args.workspace and not workspace.is_declared:
        raise Refusal("UNKNOWN_REPOSITORY", "No repository is declared. List them in .graphium/workspace.json.")
    for repository in workspace.repositories if args.workspace else [workspace.named(args.repo)]:
        assert repository.root
        known = {
            one.details["path"]: one
            for one in memory_files_of(actor, repository.id)
            if one.details["provider"] == args.provider
        }
        starts = [Path(workspace.place_of(path, str(repository.root))[1]) for path in args.paths]
        folders = filter(os.path.isdir, (repository.root / start for start in starts))
        files = list(islice((file for folder in folders for file in folder.rglob("*.md")), MOST_FILES + 1))
        if files[MOST_FILES:]:
            raise Refusal("TOO_LARGE", f"A scan takes up to {MOST_FILES:,} files. Give narrower paths.")
        paths = {one.as_posix() for one in (*starts, *(file.relative_to(repository.root) for file in files))}
        for path in sorted(paths | {one for one in known if any(map(Path(one).is_relative_to, starts))}):
            source, shape = known.get(path), {"repo": repository.id, "logical_path": path}
            try:
                sha256 = _hash_on_disk(repository, path)
            except Refusal as refusal:
                yield shape | {"state": "unreadable", "message": refusal.message}
                continue
            if sha256 or source:
                yield shape | {
                    "sha256": sha256,
                    "state": _state(source, sha256),
                    "source_uid": source and str(source.id),
                }


def _state(source: Entity | None, sha256: str | None) -> str:
    if not source or not (imported := source.details.get("sha256")):
        return "unfinished" if source else "new"
    return (
        "unknown" if sha256 is None else "missing" if not sha256 else "unchanged" if sha256 == imported else "changed"
    )


def _status(actor: Actor, args: Sync, workspace: Workspace) -> str:
    if args.source_uid:
        source = get_node(actor, args.source_uid, "MemoryFile")
    else:
        repository, path = workspace.place_of(needed(args.logical_path, "logical_path", "status"), args.repo)
        identity = MemoryFile(args.provider, repository.id, path).id_in(actor.vault_id)
        if identity not in (found := view_of(actor).resolve([identity])):
            return answer({"state": "new", "safe_to_retire": False})
        source = found[identity]
    imported, sha256 = Imported(actor, source), _hash_of(source, workspace)
    if sha256 is None:
        sha256 = "" if args.file_present is False else _hash(args.content) if args.content else None
    state, running = _state(source, sha256), imported.running
    assertions = [
        {
            "uid": str(one.node.id),
            "fingerprint": one.fingerprint,
            "label": clip(one.node.name, 120),
            "retired": one.node.status == SUPERSEDED,
            "edited_in_graph": one.is_edited,
            "in_conflict": one.fingerprint in imported.conflicts,
        }
        for one in imported.assertions
    ]
    head = {"source_uid": str(source.id), "state": state, "execution_uid": running and str(running.id)}
    return answer(
        head | {"safe_to_retire": state == "unchanged" and not running and not imported.conflicts},
        {"assertions": (assertions, as_is)},
    )

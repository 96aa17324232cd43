"""Importing an agent's Markdown memory file. The assistant reads it and states its assertions, each with a
fingerprint."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.graph.texts import rewrite, set_parts
from knowledge.actions.reasoning.fields import clean_label
from knowledge.actions.reasoning.placing import NewNode, Placer
from knowledge.actions.reasoning.recording import Ids, Recorded, record
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity
from knowledge.queries.reasoning.items import Role, get_node
from knowledge.queries.reasoning.types import NODE_TYPES, SUPERSEDED
from knowledge.queries.work.memory_files import Assertion, Imported, MemoryFile, wording_of
from knowledge.queries.work.tasks import RUNNING
from knowledge.refusals import Refusal


def begin(actor: Actor, file: MemoryFile, sha256: str, planned: Sequence[str]) -> Recorded:
    """An unfinished import of the same content goes on, and one of other content is abandoned."""

    def write(draft: Draft) -> Ids:
        placer = Placer(draft)
        source = placer.fixed(file.id_in(actor.vault_id), NewNode("MemoryFile", file.path, details=vars(file)))
        imported, ids = Imported(actor, source), {"source_uid": str(source.id), "content_hash": sha256}
        draft.summarise(say("Import the memory file {names}", names=name_rows([source.name])))
        running = imported.running
        if running and running.details["sync"] != sha256:
            draft.change(running, status="abandoned")
            running = None
        recorded = imported.recorded(sha256) - {*imported.conflicts}
        if not running and source.details.get("sha256") == sha256 and recorded >= {*planned, *imported.conflicts}:
            return ids | {"status": "unchanged"}
        status = "resumed" if running else "begun"
        if not running:
            running = placer.add(
                NewNode("Execution", f"Import of {source.name}", status=RUNNING, details={"sync": sha256})
            )
            placer.relate(running, source, "EXECUTION_OF")
        details = running.details | {"planned": [*planned] or running.details.get("planned", [])}
        version = running.version + (not running.version or details != running.details)
        if running.version:
            draft.change(running, details=details)
        else:
            running.details = details
        return ids | {
            "status": status,
            "execution_uid": str(running.id),
            "execution_version": version,
            "recorded": sorted(recorded),
            "remaining": [one for one in details["planned"] if one not in recorded],
        }

    return record(actor, "sync", write)


def _open(draft: Draft, execution_uid: str, version: int | None) -> tuple[Imported, Entity]:
    actor = draft.scope.actor
    execution = get_node(actor, execution_uid, "Execution")
    imported = Imported.by_execution(actor, execution)
    if execution.status != RUNNING or version not in (None, execution.version):
        raise Refusal(
            "VERSION_CONFLICT",
            say(
                "That import is {status}, at version {version}. Begin again.",
                status=execution.status,
                version=execution.version,
            ),
        )
    draft.summarise(say("Import the memory file {names}", names=name_rows([imported.source.name])))
    return imported, execution


def record_assertion(
    actor: Actor,
    execution_uid: str,
    fingerprint: str,
    new: NewNode,
    *,
    version: int | None = None,
    baseline: int | None = None,
) -> Recorded:
    """One that was edited in the graph is left alone, unless `baseline` is its present version."""
    new = replace(new, label=clean_label(new.label), summary=new.summary.strip())
    new = replace(
        new, details={**new.details, "fingerprint": fingerprint, "as_imported": wording_of(new.label, new.summary)}
    )

    def write(draft: Draft) -> Ids:
        (imported, execution), placer = _open(draft, execution_uid, version), Placer(draft)
        known = next((one for one in imported.assertions if one.fingerprint == fingerprint), None)
        identity = uuid.uuid5(imported.source.id, fingerprint)
        if known:
            node, result = known.node, _update(draft, known, new, baseline)
        elif Entity.objects.filter(id=identity, editor__kind="person").exists():
            node, result = None, {"status": "conflict", "reason": "A person has put it in the trash."}
        else:
            node, result = placer.fixed(identity, new), {"status": "created"}
            placer.relate(node, imported.source, "DERIVED_FROM")
        conflicts = [one for one in imported.conflicts if one != fingerprint]
        if node and result["status"] != "conflict":
            placer.relate(execution, node, "PRODUCES_NODE")
        else:
            conflicts.append(fingerprint)
        if {*conflicts} != {*imported.conflicts}:
            draft.change(imported.source, details=imported.source.details | {"conflicts": conflicts})
        return {"uid": str(identity)} | result

    return record(actor, "sync", write)


def _update(draft: Draft, known: Assertion, new: NewNode, baseline: int | None) -> Ids:
    node = known.node
    if node.status == SUPERSEDED and node.details.get("retired"):
        draft.change(
            node, status=next(iter(NODE_TYPES[node.type].statuses), ""), details=node.details | {"retired": False}
        )
    if new.details["as_imported"] in (node.details["as_imported"], wording_of(node.name, known.summary)):
        return {"status": "unchanged"}
    if known.is_edited and baseline != known.version:
        return {
            "status": "conflict",
            "reason": "It has changed in both the file and the graph.",
            "label": node.name,
            "summary": known.summary,
            "current_version": known.version,
        }
    rewrite(draft, node, "name", new.label)
    set_parts(draft, node, Role.SUMMARY, known.parts, new.summary)
    draft.change(node, details=node.details | {"retired": False} | dict(new.details))
    return {"status": "updated"}


def finalize(
    actor: Actor, execution_uid: str, current: Sequence[str] | None, *, on_disk: str = "", version: int | None = None
) -> Recorded:
    """Retire what the file no longer says. `current` is by default what was planned, and `on_disk` its hash now."""

    def write(draft: Draft) -> Ids:
        imported, execution = _open(draft, execution_uid, version)
        if on_disk not in ("", execution.details["sync"]):
            raise Refusal("DRIFT", "The file has changed since this import began. Begin again.")
        if current is None and not execution.details["planned"]:
            raise Refusal("INVALID_ARGUMENT", "Give current_fingerprints: all that the file now asserts.")
        kept = execution.details["planned"] if current is None else current
        conflicts = [one for one in imported.conflicts if one in kept]
        if missing := sorted({*kept} - imported.recorded(execution.details["sync"]) - {*conflicts}):
            raise Refusal("NOT_FINISHED", say("These have not been recorded: {names}.", names=name_rows(missing)))
        gone = [one for one in imported.assertions if one.fingerprint not in kept and one.node.status != SUPERSEDED]
        for one in (one for one in gone if not one.is_edited):
            draft.change(one.node, status=SUPERSEDED, details=one.node.details | {"retired": True})
        draft.change(execution, status="completed")
        draft.change(
            imported.source,
            details=imported.source.details | {"sha256": execution.details["sync"], "conflicts": conflicts},
        )
        return {
            "source_uid": str(imported.source.id),
            "status": "completed",
            "retired": [str(one.node.id) for one in gone if not one.is_edited],
            "conflicts": [
                *(str(uuid.uuid5(imported.source.id, one)) for one in conflicts),
                *(str(one.node.id) for one in gone if one.is_edited),
            ],
        }

    return record(actor, "sync", write)


def abandon(actor: Actor, execution_uid: str, version: int | None = None) -> Recorded:
    def write(draft: Draft) -> Ids:
        imported, execution = _open(draft, execution_uid, version)
        draft.change(execution, status="abandoned")
        return {"source_uid": str(imported.source.id), "status": "abandoned"}

    return record(actor, "sync", write)

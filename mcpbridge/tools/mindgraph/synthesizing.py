"""A project's signals, and articles written from its documents."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from knowledge.actions.jobs import model_is_set, queue_synthesis
from knowledge.actions.tasks.synthesis import readable_documents, start_synthesis_task, submit_synthesis
from knowledge.models import TaskKind
from knowledge.queries.reasoning.items import type_of
from knowledge.queries.reasoning.projects import Project
from knowledge.queries.reasoning.signals import SIGNALS, Signal
from knowledge.queries.reasoning.types import node_types_named
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.registry import Call, Effect
from mcpbridge.replies import counted, headings_once, some
from mcpbridge.tools.mindgraph.conventions import graph_tool, needed
from mcpbridge.tools.mindgraph.model_work import ModelWork, follow, job_reply, task_reply
from mcpbridge.tools.mindgraph.rendering import Piece, bounded, named, named_json

_ROWS_SHOWN = 10


class Synthesize(ModelWork):
    action: Literal["signals", "run", "job_status", "task", "submit"]
    project_uid: str = ""
    signals: str = Field("", description=f"Comma-separated; all if left out. Of: {', '.join(SIGNALS)}.")
    target_types: str = Field("", description="Comma-separated node types that signals are to be about.")


@graph_tool(Effect.CHANGES)
def mindgraph_synthesize(call: Call, args: Synthesize) -> str:
    """Work across a project's documents. signals shows the entities that several of them share, central claims,
    unsupported theories and disagreements, and needs no model. run writes cited articles, which are topic pages: as a
    job if the server has a language model, and otherwise as a task for you to read and submit."""
    actor, action = args.actor(call), args.action
    if action not in ("signals", "run"):
        return follow(call, args, action, TaskKind.SYNTHESIS, submit_synthesis)
    project = Project(actor, needed(args.project_uid, "project_uid", action))
    if action == "signals":
        return _signals_reply(call, args, project)
    head = {"project_uid": str(project.node.id)}
    if not model_is_set():
        return task_reply(call, start_synthesis_task(actor, args.project_uid), head)
    readable_documents(project)
    return job_reply(actor, str(queue_synthesis(actor, project.node).id), args.wait_seconds, head)


def _signals_reply(call: Call, args: Synthesize, project: Project) -> str:
    names, types = _listed(args.signals) or list(SIGNALS), node_types_named(_listed(args.target_types))
    if unknown := [name for name in names if name not in SIGNALS]:
        raise Refusal(
            "INVALID_ARGUMENT", f"There is no signal {clip(unknown[0], 60)!r}. There are: {', '.join(SIGNALS)}."
        )
    found = [
        (name, signal)
        for name in names
        for signal in SIGNALS[name](project)
        if not types or any(kind in types for kind in [*map(type_of, signal.subjects)] or ["Entity"])
    ]
    under = headings_once()
    pieces = (_piece(name, signal, under) for name, signal in found[args.offset :])
    documents = counted(len(project.documents), "document")
    head = f"{counted(len(found), 'signal')} in the {documents} of {named(project.node)}."
    remark = "" if project.documents else "The project has no documents. Give mindgraph_ingest its project_uid."
    return bounded(call, args, head, pieces, len(found), remark=remark, keys=names)


def _piece(name: str, signal: Signal, under: Callable[[str, str], str]) -> Piece:
    subjects = some(map(named, signal.subjects), _ROWS_SHOWN, "; ") or f'"{clip(signal.name, 80)}"'
    where = f"\n  {some(map(named, signal.documents), _ROWS_SHOWN, '; ')}" if signal.documents else ""
    shape = {
        "name": clip(signal.name, 300),
        "finding": signal.finding,
        "nodes": [*map(named_json, signal.subjects[:_ROWS_SHOWN])],
        "documents": [*map(named_json, signal.documents[:_ROWS_SHOWN])],
    }
    return Piece(name, under(f"## {name}", f"- {subjects}: {signal.finding}{where}"), shape, {"signal": name})


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (part.strip() for part in text.split(",")))))

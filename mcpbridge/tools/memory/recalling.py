"""Reading memory, and the beginning and end of a session."""

from typing import Literal

from pydantic import Field

from knowledge.actions.graph.usage import count_recall
from knowledge.actions.memory import seats, storing
from knowledge.actions.proposing import Outcome
from knowledge.queries.memory import recall as memory
from knowledge.queries.memory.recall import Depth
from knowledge.search import meaning
from knowledge.text.folding import clip
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import as_json, reply_bytes, size
from mcpbridge.tools.memory.arguments import Listing, Name, Reading, Writing
from mcpbridge.tools.memory.graph_pages import graph_page
from mcpbridge.tools.memory.recall_text import write_recall
from mcpbridge.tools.memory.replies import (
    NOTICE,
    Json,
    answer,
    entity_json,
    wrote,
)

_BUDGETS = {"shallow": 500, "medium": 2000, "deep": 5000}
_QUICK_START = (
    "Before a task, recall with a query. When something is decided or learned, remember it with its relations, one"
    ' fact to an observation; begin a trap with "Gotcha:". Add to what exists with add_observations. Try things on a'
    " branch. Finish with session_end and a summary."
)
_TOOLS = {
    "read": "recall, read_graph",
    "write": "remember, add_observations, create_relations",
    "tidy": "get_graph_health, find_similar, merge_entities, suggest_relations",
    "branch": "create_branch, switch_branch, merge_branch",
    "history": "get_state_at, diff_timerange, get_entity_history, rewind, restore_state_at",
}


class Recall(Reading):
    depth: Depth = Field(
        "medium", description="shallow: counts, recent names, gotchas. medium: matches and neighbours. deep: 3 hops."
    )
    query: str = Field("", description="Searched by words and meaning.")
    focus: list[str] = Field([], max_length=50, description="Entities to give first, and in full.")
    max_tokens: int | None = Field(None, ge=20, description="By default 500, 2,000 or 5,000, by depth. Never exceeded.")
    format: Literal["prose", "graph"] = Field("prose", description="graph is JSON.")


@tool(Effect.READS)
def recall(call: Call, args: Recall) -> str:
    """The main way to read memory: what bears on a query or on named entities, most relevant first, with who stored
    it and when, gotchas set apart. Without either, what was worked on last."""
    view = args.view(call)
    found = memory.recall(view, args.depth, args.query, args.focus)
    text, together = write_recall(found, args.max_tokens or _BUDGETS[args.depth], as_graph=args.format == "graph")
    count_recall(view, together)
    return text


class ReadGraph(Listing):
    entity: str = Field("", description="Only this entity, with all its observations in full.")


@tool(Effect.READS, answers_json=True)
def read_graph(call: Call, args: ReadGraph) -> str:
    """List all entities with their observations, then all relations, a page at a time. recall is usually enough."""
    return graph_page(call, args.view(call, brief=not args.entity), {}, args.entity, args.offset)


@tool(Effect.READS, answers_json=True)
def get_primer(call: Call, args: Reading) -> str:
    """Get your bearings: how much memory holds, what was worked on last, and which tool does what."""
    view = args.view(call, brief=True)
    totals = memory.totals(view)
    status = _summary(totals) | {"vector_search": bool(meaning.loaded_model()), "branch": view.scope.branch_name}
    head = {"notice": NOTICE, "status": status, "tools": _TOOLS, "quick_start": _QUICK_START}
    return answer(head, {"recent_activity": (memory.latest_entities(view, 5), entity_json)})


def _summary(totals: memory.Totals) -> Json:
    types = {clip(kind, 30): count for kind, count in totals.types.most_common(12)}
    return {"entity_count": totals.types.total(), "relation_count": totals.relations, "types": types}


class SessionStart(Reading):
    project_hint: Name = Field("", description="What you are about to work on.")


@tool(Effect.READS, answers_json=True, moves_seat=True)
def session_start(call: Call, args: SessionStart) -> str:
    """Begin a session and get first context. Later writes carry its id, so that a person can revert them together."""
    view = args.view(call)
    found = memory.recall(view, "medium" if args.project_hint else "shallow", args.project_hint)
    head = {
        "session_id": seats.start_session(call.actor),
        "branch": view.scope.branch_name,
        "memory_summary": _summary(found.totals or memory.totals(view)),
        "project": clip(args.project_hint, 200) or None,
        "quick_start": _QUICK_START,
    }
    context, _ = write_recall(
        found, 1000, as_graph=False, room=lambda text: size(as_json(head | {"context": text})) <= reply_bytes()
    )
    return as_json(head | {"context": context})


class SessionEnd(Writing):
    summary: str = Field("", description="What was done and learned.")
    project: Name = Field("", description="The entity to keep it on. By default the project last worked on.")


@tool(Effect.ADDS, answers_json=True)
def session_end(call: Call, args: SessionEnd) -> str:
    """End the session, and keep a summary of it if you give one."""
    scope = args.scope(call)
    reply: Json = {"status": "session_ended", "session_id": scope.actor.session, "summary_stored": bool(args.summary)}
    outcome = Outcome(None)
    if args.summary:
        stored = storing.save_session_summary(scope, args.summary, args.project)
        reply["stored_on"], outcome = next(iter(stored.observations)).name, stored.outcome
    seats.end_session(call.actor)
    return wrote(outcome, reply)

"""Reading the past of memory, and going back to it."""

from pydantic import Field

from knowledge.actions.graph import rewinding
from knowledge.actions.graph.rewinding import WentBack
from knowledge.models import Entity
from knowledge.queries.graph import history
from knowledge.queries.graph.finding import why_missing
from knowledge.queries.graph.history import Event
from knowledge.queries.graph.past import view_at
from knowledge.queries.graph.view import Scope, View
from knowledge.queries.memory.recall import totals
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import moment
from mcpbridge.tools.memory.arguments import TIME_FORMS, Listing, Reading, Writing, moment_of
from mcpbridge.tools.memory.graph_pages import graph_page
from mcpbridge.tools.memory.replies import Json, Section, answer, as_is, edge_json, entity_json, paged, wrote

_TEXTS_PER_CHANGE = 3
_EFFECTS_SHOWN = 20


class StateAt(Listing):
    timestamp: str = Field(description=TIME_FORMS)
    entity: str = Field("", description="Only this entity, with all its observations in full.")


@tool(Effect.READS, answers_json=True)
def get_state_at(call: Call, args: StateAt) -> str:
    """Read memory as it was at a past time, as read_graph would have given it then. Nothing changes."""
    when = moment_of(args.timestamp)
    view = view_at(args.scope(call), when, brief=not args.entity)
    return graph_page(call, view, {"timestamp": moment(when)}, args.entity, args.offset)


class DiffTimerange(Listing):
    start: str = Field(description=TIME_FORMS)
    end: str = "now"


@tool(Effect.READS, answers_json=True)
def diff_timerange(call: Call, args: DiffTimerange) -> str:
    """List the entities added, removed and changed between two times, and the relations added and removed."""
    start, end = moment_of(args.start), moment_of(args.end)
    found = history.difference(args.scope(call), start, end)

    def modified(change: tuple[Entity, list[str], list[str]]) -> Json:
        entity, gained, lost = change
        counts = {"observations_added": len(gained), "observations_removed": len(lost)}
        samples = {"added": gained, "removed": lost}
        shown = {
            key: [clip(text, 150) for text in texts[:_TEXTS_PER_CHANGE]] for key, texts in samples.items() if texts
        }
        return entity_json(entity) | counts | shown

    sections: dict[str, Section] = {
        "entities.added": (found.added, entity_json),
        "entities.removed": (found.removed, entity_json),
        "entities.modified": (found.modified, modified),
        "relations.added": (found.added_edges, edge_json),
        "relations.removed": (found.removed_edges, edge_json),
    }
    head = {"start": moment(start), "end": moment(end), "event_count": found.operations}
    return paged(call, head, sections, args.offset)


class EntityHistory(Listing):
    entity_name: str


@tool(Effect.READS, answers_json=True)
def get_entity_history(call: Call, args: EntityHistory) -> str:
    """List every change to an entity, its observations and its relations, oldest first, with who made it. It works
    for a deleted entity too."""
    scope = args.scope(call)
    events = history.entity_history(scope, args.entity_name)
    if not events and not (view := View(scope, brief=True)).named([args.entity_name]):
        raise Refusal("NOT_FOUND", why_missing(view, args.entity_name))

    def render(event: Event) -> Json:
        made = event.operation
        return {
            "timestamp": moment(made.at),
            "operation": event.name,
            "session_id": made.session,
            "by": made.who,
            "operationId": str(made.id),
            "data": event.data,
        }

    return paged(call, {}, {"items": (events, render)}, args.offset)


class Rewind(Writing):
    steps: int = Field(1, ge=1, le=1000, description="A step is one write, whoever made it.")
    to_commit: str = Field("", description="In place of steps: the operationId to go back to, which stays in force.")


@tool(Effect.CHANGES, answers_json=True)
def rewind(call: Call, args: Rewind) -> str:
    """Take back the last writes to memory on this branch. Again goes further back. No history is erased: to return,
    give to_commit the operationId of the last write that you want."""
    scope = args.scope(call)
    went = rewinding.rewind_to(scope, args.to_commit) if args.to_commit else rewinding.rewind(scope, args.steps)
    return _went_back(scope, went, {"status": "rewound"})


class RestoreStateAt(Writing):
    timestamp: str = Field(description=TIME_FORMS)
    reason: str = ""


@tool(Effect.CHANGES, answers_json=True)
def restore_state_at(call: Call, args: RestoreStateAt) -> str:
    """Put memory on this branch back as it was at a past time. Look first with diff_timerange. It is one more write,
    so rewind takes it back. Notes and pages are not touched."""
    scope, when = args.scope(call), moment_of(args.timestamp)
    went = rewinding.restore_state_at(scope, when, args.reason)
    return _went_back(scope, went, {"status": "restored", "restored_to": moment(when)})


def _went_back(scope: Scope, went: WentBack, head: Json) -> str:
    head |= {} if went.outcome.operation else {"status": "unchanged"}
    head |= _counts(View(scope)) | {"rows_changed": len(went.estimate.effects)}
    sections: dict[str, Section] = {
        "remarks": (went.estimate.obstacles[:_EFFECTS_SHOWN], as_is),
        "first_changes": (went.estimate.effects[:_EFFECTS_SHOWN], as_is),
    }
    return wrote(went.outcome, head, sections)


def _counts(view: View) -> Json:
    held = totals(view)
    return {"entity_count": held.types.total(), "relation_count": held.relations}


@tool(Effect.READS, answers_json=True)
def reload(call: Call, args: Reading) -> str:
    """Count what memory holds now. Nothing ever needs reloading: every call sees all that any process has written."""
    return answer({"status": "reloaded"} | _counts(args.view(call)))

"""The `mindgraph://` resources. They read through the same gate as the tools."""

from collections.abc import Callable, Sequence
from functools import partial

from knowledge.actor import Actor
from knowledge.queries.reasoning import listings, weaknesses
from knowledge.queries.reasoning.items import Entry, describe, get_rows
from knowledge.queries.reasoning.searching import Search
from knowledge.queries.reasoning.selection import Selection
from knowledge.queries.reasoning.types import LAYERS, types_in
from knowledge.refusals import Refusal
from mcpbridge.json_replies import NOTICE, Section, answer, answer_json
from mcpbridge.replies import as_json
from mcpbridge.resources import ResourceKind, register
from mcpbridge.tools.mindgraph.rendering import edge_json, item_json
from mcpbridge.tools.mindgraph.retrieving import OPEN_TYPES

_LISTED = 50
_FOUND = 20


def _nodes(actor: Actor, entries: Sequence[Entry], total: int) -> str:
    reply = answer_json({"notice": NOTICE, "total": total}, {"nodes": (describe(actor, entries[:_LISTED]), item_json)})
    omitted = total - len(reply["nodes"])
    return as_json(reply | ({"omitted": omitted, "next": "mindgraph_retrieve has the rest."} if omitted else {}))


def _open(action: str, actor: Actor) -> str:
    found = listings.still_open(actor, Selection(), *OPEN_TYPES[action])
    return _nodes(actor, found, len(found))


def _contradictions(actor: Actor) -> str:
    found = weaknesses.contradictions(actor)
    return _nodes(actor, found, len(found))


def _node(actor: Actor, uid: str) -> str:
    [item] = describe(actor, [Entry(get_rows(actor, [uid])[0])])
    edges, item.edges = item.edges, []
    sections: dict[str, Section] = {
        "outgoing_edges": ([edge for edge in edges if edge.source == item.row], edge_json),
        "incoming_edges": ([edge for edge in edges if edge.source != item.row], edge_json),
    }
    return answer({"notice": NOTICE, "node": item_json(item)}, sections)


def _search(actor: Actor, query: str) -> str:
    found = Search(actor, query, Selection(), by="words").page(0, _FOUND)
    return _nodes(actor, found.items, found.total)


def _layer(actor: Actor, layer: str) -> str:
    if layer not in LAYERS:
        raise Refusal("NOT_FOUND", f"The layers are: {', '.join(LAYERS)}.")
    found = listings.newest(actor, Selection(types=types_in([layer])), offset=0, limit=_LISTED)
    return _nodes(actor, found.items, found.total)


_READERS: dict[str, tuple[str, Callable[..., str]]] = {
    "stats": ("How many nodes there are, by layer and type.", lambda actor: as_json(listings.statistics(actor))),
    "goals": ("The active goals.", partial(_open, "active_goals")),
    "questions": ("The open questions.", partial(_open, "open_questions")),
    "decisions": ("The open decisions, with their options.", partial(_open, "open_decisions")),
    "contradictions": ("Statements that are at odds and not settled.", _contradictions),
    "node/{uid}": ("A node with its outgoing and incoming edges.", _node),
    "search/{query}": (f"The {_FOUND} best matches by words.", _search),
    "layer/{layer}": (f"The newest nodes of a layer: {', '.join(LAYERS)}.", _layer),
}
for path, (description, read) in _READERS.items():
    register(
        ResourceKind(
            toolset="mindgraph",
            name=path.partition("/")[0],
            uri_template=f"mindgraph://{path}",
            description=description,
            mime_type="application/json",
            read=read,
        )
    )

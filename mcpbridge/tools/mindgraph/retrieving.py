"""Searching, listing and walking."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from django.utils import timezone
from pydantic import Field

from knowledge.actor import Actor
from knowledge.queries.graph.walks import Direction
from knowledge.queries.listing import Listing, slice_of
from knowledge.queries.reasoning import listings, types, walking, weaknesses
from knowledge.queries.reasoning.items import Entry, date_of, describe
from knowledge.queries.reasoning.searching import POOL, Expansion, Search
from knowledge.queries.reasoning.selection import Selection
from knowledge.queries.reasoning.types import Layer
from knowledge.search.fusion import Means
from knowledge.text.moments import read_moment
from mcpbridge.registry import Call, Effect
from mcpbridge.tools.mindgraph.conventions import Called, graph_tool, needed
from mcpbridge.tools.mindgraph.reading import read_reply
from mcpbridge.tools.mindgraph.rendering import Bounded, bounded, edge_piece, item_piece, path_piece

OPEN_TYPES = {
    "active_goals": ("Goal",),
    "open_questions": types.QUESTIONS,
    "open_decisions": ("Decision",),
    "preferences": ("Preference",),
}
_WEAKNESSES: dict[str, Callable[[Actor], list[Entry]]] = {
    "weak_claims": weaknesses.weak_claims,
    "unresolved_contradictions": weaknesses.contradictions,
    "stale_derivations": weaknesses.stale_derivations,
}
_MEANS: dict[str, Means] = {"context": "both", "hybrid": "both", "text": "words", "semantic": "meaning"}
_DEPTHS = {"neighborhood": 1, "subgraph": 2, "chain": 5, "epistemic_support": 5, "path": 6, "top_k_paths": 6}
_NODES_A_REPLY_COULD_HOLD = 120
_LAST_SECOND = 253_402_000_000
_TIME = 'A date, a time, or words such as "last week".'


class Retrieve(Called, Bounded):
    # fmt: off
    action: Literal[
        "context", "text", "semantic", "hybrid", "active_goals", "open_questions", "open_decisions", "weak_claims",
        "pending_approvals", "unresolved_contradictions", "stale_derivations", "preferences", "layer", "recent",
        "document_index", "chain", "neighborhood", "path", "subgraph", "top_k_paths", "epistemic_support", "read",
    ] = "context"
    # fmt: on
    query: str = ""
    limit: int = Field(27, ge=1, le=200)
    node_types: list[str] = Field([], description="Notes and materials are Document, and topics Article.")
    layer: Layer | None = None
    explain: bool = Field(False, description="Give each hit's score in text too.")
    graph_expansion_limit: int = Field(3, ge=0, le=50, description="How many connected nodes context may add.")
    graph_max_depth: int = Field(2, ge=1, le=6)
    article_limit: int = Field(3, ge=0, le=50)
    include_graph: bool = Field(True, description="Show each result's edges, and add connected nodes.")
    include_chunks: bool = Field(True, description="Show the passage that matched.")
    include_documents: bool = True
    retrieval_mode: Literal["normal", "exhaustive"] = Field(
        "normal", description="exhaustive looks further, and at superseded nodes."
    )
    valid_at: str = Field("", description=f"What was true then. {_TIME}")
    as_of: str = Field("", description="What had been stated by then.")
    known_on: str = Field("", description="What had been recorded by then.")
    since: str = Field("", description=_TIME)
    created_after: float | None = Field(None, ge=0, le=_LAST_SECOND, description="Unix seconds.")
    created_before: float | None = Field(None, ge=0, le=_LAST_SECOND)
    confidence_min: float = Field(0, ge=0, le=1)
    salience_min: float = Field(0, ge=0, le=1)
    start_uid: str = ""
    end_uid: str = ""
    max_depth: int | None = Field(None, ge=1, le=20)
    direction: Direction = "both"
    edge_types: list[str] = []
    exclude_edge_types: list[str] = []
    include_provenance: bool = Field(False, description="Also follow edges to the documents that nodes come from.")
    max_nodes: int = Field(500, ge=1, le=2000)
    k: int = Field(3, ge=1, le=25)
    max_cost: float | None = Field(None, ge=0, description="A path's cost is the sum of -ln(weight).")

    def selection(self) -> Selection:
        after, before = (
            None if at is None else datetime.fromtimestamp(at, UTC) for at in (self.created_after, self.created_before)
        )
        selection = Selection(
            since=_moment(self.since) or after,
            before=before,
            valid_at=_moment(self.valid_at),
            as_of=_end_of(self.as_of),
            known_on=_end_of(self.known_on),
            confidence_min=self.confidence_min,
            salience_min=self.salience_min,
        )
        selection = selection.only(*types.node_types_named(self.node_types)) if self.node_types else selection
        selection = selection.only(*types.types_in([self.layer])) if self.layer else selection
        return selection if self.include_documents else selection.without(types.DOCUMENT)

    def route(self) -> walking.Route:
        return walking.Route(
            direction=self.direction,
            edge_types=types.edge_types_named(self.edge_types),
            excluded=types.edge_types_named(self.exclude_edge_types),
            with_provenance=self.include_provenance,
        )


@graph_tool(Effect.READS)
def mindgraph_retrieve(call: Call, args: Retrieve) -> str:
    """Find captured nodes together with the vault's notes, sources and checked claims. context (the default) searches
    for query and adds the most strongly connected nodes; text, semantic and hybrid only search. Other actions list
    what is open, weak, stale or recent. neighborhood, subgraph, chain and epistemic_support walk from start_uid; path
    and top_k_paths lead to end_uid. read gives the whole text of start_uid."""
    action = args.action
    if action == "read":
        return read_reply(call, args, needed(args.start_uid, "start_uid", action))
    if action in _DEPTHS:
        return _walk_reply(call, args, needed(args.start_uid, "start_uid", action), args.max_depth or _DEPTHS[action])
    found = _searched(call.actor, args) if action in _MEANS else _listed(call.actor, args)
    entries = [
        replace(
            entry,
            passage=entry.passage if args.include_chunks else "",
            why="; ".join(
                filter(None, [entry.why, f"score {entry.score:.4f}" if args.explain and entry.score else ""])
            ),
        )
        for entry in found.items
    ]
    return _nodes_reply(call, args, action, replace(found, items=entries), with_edges=args.include_graph)


def open_decisions_reply(call: Call, args: Bounded) -> str:
    found = listings.still_open(call.actor, Selection(), "Decision")
    return _nodes_reply(call, args, "open_decisions", slice_of(found, args.offset, len(found)), with_edges=True)


def _nodes_reply(call: Call, args: Bounded, action: str, found: Listing[Entry], *, with_edges: bool) -> str:
    pieces = map(item_piece, describe(call.actor, found.items[:_NODES_A_REPLY_COULD_HOLD], with_edges=with_edges))
    return bounded(call, args, f"{action}: {found.total} found.", pieces, found.total, remark=found.remark)


def _searched(actor: Actor, args: Retrieve) -> Listing[Entry]:
    is_exhaustive, is_context = args.retrieval_mode == "exhaustive", args.action == "context"
    selection = replace(args.selection(), with_superseded=is_exhaustive or not is_context)
    text = needed(args.query, "query", args.action)
    search = Search(actor, text, selection, by=_MEANS[args.action], pool=POOL * (10 if is_exhaustive else 1))
    added = 0
    if is_context:
        search.keep_articles(args.article_limit)
        if args.include_graph:
            added = search.widen(args.limit, Expansion(args.graph_expansion_limit, args.graph_max_depth))
    return search.page(args.offset, args.limit + added)


def _listed(actor: Actor, args: Retrieve) -> Listing[Entry]:
    selection, action = args.selection(), args.action
    if action == "pending_approvals":
        return listings.pending_approvals(actor, offset=args.offset, limit=args.limit)
    if action in _WEAKNESSES or action in OPEN_TYPES:
        if action in OPEN_TYPES:
            selection = selection.only(*OPEN_TYPES[action])
            found = listings.still_open(actor, selection, *OPEN_TYPES[action])
        else:
            found = [one for one in _WEAKNESSES[action](actor) if selection.admits(one.row)]
        if args.query:
            listed = {one.row: one for one in found}
            hits = Search(actor, args.query, selection, pool=10 * POOL).entries
            found = [listed[hit.row] for hit in hits if hit.row in listed]
        return slice_of(found, args.offset, args.limit)
    if action == "layer":
        needed(args.layer, "layer", action)
    selection = selection.only(types.DOCUMENT, "Source") if action == "document_index" else selection
    if not args.query:
        return listings.newest(actor, selection, offset=args.offset, limit=args.limit)
    search = Search(actor, args.query, selection)
    search.entries.sort(key=lambda entry: (bool(entry.why), -date_of(entry.row).timestamp()))
    return search.page(args.offset, args.limit)


def _walk_reply(call: Call, args: Retrieve, start: str, depth: int) -> str:
    actor, action, route = call.actor, args.action, args.route()
    if action in ("path", "top_k_paths"):
        end, count = needed(args.end_uid, "end_uid", action), args.k if action == "top_k_paths" else 1
        paths = walking.paths_between(actor, start, end, route, depth=depth, count=count, max_cost=args.max_cost)
        head = f"{action}: {len(paths)} found, of at most {depth} edges; the cheapest first."
        return bounded(call, args, head, map(path_piece, paths[args.offset :]), len(paths), keys=["paths"])
    bound = "limit" if "limit" in args.model_fields_set and args.limit < args.max_nodes else "max_nodes"
    most = getattr(args, bound)
    if action == "epistemic_support":
        region = walking.support(actor, start, depth=depth, most=most)
    else:
        find = walking.chain if action == "chain" else walking.neighbourhood
        region = find(actor, start, route, depth=depth, most=most)
    region = region.narrowed(args.selection())
    entries, edges = region.entries, region.edges
    shown = entries[args.offset : args.offset + _NODES_A_REPLY_COULD_HOLD]
    pieces = [*map(item_piece, describe(actor, shown, with_edges=False))]
    if args.offset + len(shown) >= len(entries):
        pieces += map(edge_piece, edges[max(0, args.offset - len(entries)) :])
    head = f"{action}: {len(entries)} nodes, then {len(edges)} edges, within {depth} of the start."
    remark = f"It stopped at {bound}, {most}." if region.is_cut else ""
    return bounded(call, args, head, pieces, len(entries) + len(edges), remark=remark, keys=["nodes", "edges"])


def _moment(text: str) -> datetime | None:
    return read_moment(text, timezone.localtime()) if text else None


def _end_of(text: str) -> datetime | None:
    """By a day means by its end."""
    moment = _moment(text)
    is_a_day = moment and ":" not in text and timezone.localtime(moment).time() == datetime.min.time()
    return moment + timedelta(days=1, microseconds=-1) if moment and is_a_day else moment

"""Lists of nodes and documents by their type, status or date, and the counts of them all."""

import heapq
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from django.db.models import Count, Q, QuerySet

from knowledge.actor import Actor
from knowledge.models import Entity, Page, Proposal, ProposalState, Relation, Space, State
from knowledge.queries.listing import Listing, MoreThan, page_of
from knowledge.queries.materials import live_materials
from knowledge.queries.pages import live_pages
from knowledge.queries.reasoning.items import Entry, Row, date_of, view_of
from knowledge.queries.reasoning.selection import Selection
from knowledge.queries.reasoning.types import CLOSED, DOCUMENT, LAYERS, NODE_TYPES, TYPE_OF_PAGE

_COUNTED = 1000


def nodes_of(actor: Actor, types: Iterable[str]) -> QuerySet[Entity]:
    """The newest first."""
    return view_of(actor).stored(Entity).filter(type__in=list(types)).order_by("-position")


def trashed_nodes(actor: Actor) -> QuerySet[Entity]:
    return (
        Entity.objects.visible_to(actor)
        .filter(space=Space.REASONING, state=State.TRASHED)
        .order_by("-updated_at", "id")
    )


def still_open(actor: Actor, selection: Selection, *types: str) -> list[Entry]:
    """The most salient first, then the newest."""
    nodes = filter(selection.admits, nodes_of(actor, types).exclude(status__in=CLOSED))
    return [Entry(node) for node in sorted(nodes, key=lambda node: -node.details.get("salience", 0.5))]


def newest(actor: Actor, selection: Selection, *, offset: int, limit: int) -> Listing[Entry]:
    """Of nodes, pages and materials together. A vault may be very large, so counting stops early."""

    def dated(rows: QuerySet[Any], field: str) -> Iterable[Row]:
        bounds = {f"{field}__gte": selection.since, f"{field}__lt": selection.before}
        within = Q(**{lookup: bound for lookup, bound in bounds.items() if bound})
        return rows.filter(within).order_by(f"-{field}", "-position" if rows.model is Entity else "-id").iterator(200)

    pages = live_pages(actor).filter(kind__in=selection.page_kinds).defer("body", "blocks")
    files = live_materials(actor) if DOCUMENT in selection.types else live_materials(actor).none()
    streams = dated(nodes_of(actor, selection.types), "created_at"), dated(pages, "date"), dated(files, "created_at")
    most = max(_COUNTED, offset + limit)
    rows = list(islice(filter(selection.admits, heapq.merge(*streams, key=date_of, reverse=True)), most + 1))
    shown = rows[offset : offset + limit]
    whole = live_pages(actor).in_bulk([row.id for row in shown if isinstance(row, Page)])
    return Listing(
        [Entry(whole.get(row.id, row)) for row in shown], MoreThan(most) if rows[most:] else len(rows), offset
    )


def pending_approvals(actor: Actor, *, offset: int, limit: int) -> Listing[Entry]:
    """What waits for a curator's word here is a proposal."""
    waiting = Proposal.objects.visible_to(actor).filter(state=ProposalState.PENDING).order_by("-created_at", "id")
    found = page_of(waiting, offset, limit)
    return Listing([Entry(proposal) for proposal in found.items], found.total, offset)


def statistics(actor: Actor) -> dict[str, Any]:
    view = view_of(actor)
    nodes = view.stored(Entity)
    by_type = Counter(dict(nodes.values_list("type").annotate(Count("id"))))
    own = by_type.total()
    for kind, count in live_pages(actor).values_list("kind").annotate(Count("id")):
        by_type[TYPE_OF_PAGE[kind]] += count
    by_type[DOCUMENT] += live_materials(actor).count()
    edges = view.stored(Relation).filter(Q(target=None) | Q(target__in=nodes), source__in=nodes)
    return {
        "captured_nodes": own,
        "edges": edges.count(),
        "nodes_by_layer": {
            layer: sum(count for name, count in by_type.items() if NODE_TYPES[name].layer == layer) for layer in LAYERS
        },
        "nodes_by_type": dict(sorted((+by_type).items())),
    }

"""Reading typed reasoning: the open goals, decisions and questions, and one node with its edges."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge.actor import Actor
from knowledge.admin.addresses import graph_url, url_of
from knowledge.admin.base import page_number
from knowledge.admin.reasoning_wording import edge_name, status_name, type_name
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import Entity, Proposal, ProposalState, Space, State
from knowledge.queries.claims import worded
from knowledge.queries.graph.finding import search_entities
from knowledge.queries.graph.view import Edge
from knowledge.queries.history import operation_groups
from knowledge.queries.listing import Listing, page_of, slice_of
from knowledge.queries.objects.reading import things
from knowledge.queries.reasoning.items import ASSERTED, Entry, Item, describe, get_rows, label_of, other_end, view_of
from knowledge.queries.reasoning.listings import nodes_of, still_open, trashed_nodes
from knowledge.queries.reasoning.selection import Selection
from knowledge.queries.reasoning.types import CLOSED, NODE_TYPES, QUESTIONS
from knowledge.queries.time_series import series_of
from knowledge.queries.work.tasks import linked
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable

_PER_PAGE = 30
_OPERATIONS_SHOWN = 10
_MOST_OPTIONS = 100
_TABS = {
    "goals": (_("Goals"), ("Goal", "Project", "Milestone")),
    "decisions": (_("Decisions"), ("Decision",)),
    "questions": (_("Questions"), QUESTIONS),
    "hypotheses": (_("Hypotheses"), ("Hypothesis",)),
    "all": (_("All"), ()),
    "trash": (_("In the trash"), ()),
}


@dataclass(frozen=True)
class Neighbour:
    id: UUID
    label: str
    address: str
    edge: str
    is_outgoing: bool


class Card:
    """A node as the templates show it."""

    def __init__(self, item: Item) -> None:
        assert isinstance(item.row, Entity)
        self.item, self.node = item, item.row
        self.type, self.status = type_name(self.node.type), status_name(self.node.status)
        self.is_asserted = item.standing == ASSERTED
        self.is_closed = self.node.status in CLOSED
        self.props = [(name, worded(value)) for name, value in item.props.items()]
        self.options = [self._neighbour(edge) for edge in item.edges if self._is_own(edge, "HAS_OPTION")]
        self.chosen = [edge.relation.target_id for edge in item.edges if self._is_own(edge, "DECIDED_ON")]
        self.others = [
            self._neighbour(edge) for edge in item.edges if not self._is_own(edge, "HAS_OPTION", "DECIDED_ON")
        ]
        statuses = [one for one in NODE_TYPES[self.node.type].statuses if one != self.node.status]
        # A decision is resolved by choosing an option, and a question by giving its answer.
        self.next_statuses = [
            (one, status_name(one))
            for one in statuses
            if (self.node.type, one) != ("Decision", "resolved") and one != "answered"
        ]
        self.awaits_answer = "answered" in statuses

    def _is_own(self, edge: Edge, *kinds: str) -> bool:
        return edge.source == self.node and edge.relation.type in kinds

    def _neighbour(self, edge: Edge) -> Neighbour:
        other = other_end(edge, self.node)
        address = (
            graph_url(other)
            if isinstance(other, Entity)
            else url_of(other, quote=edge.relation.details.get("quote", "")[:300])
        )
        return Neighbour(other.id, label_of(other), address, edge_name(edge.relation.type), edge.source == self.node)


def node_at(request: HttpRequest, node_id: UUID) -> Entity:
    if (node := find_row(request, Entity, node_id)).space != Space.REASONING:
        raise Http404
    return node


def decisions_for(actor: Actor, option: Entity) -> list[Entity]:
    """Those that have chosen it."""
    return linked(view_of(actor).edges([option]), option, "DECIDED_ON", inward=True)


def reasoning_section() -> tuple[object, str]:
    return _("Goals and decisions"), reverse("reasoning")


@screen("admin/reasoning/", "reasoning")
def nodes(request: HttpRequest) -> HttpResponse:
    actor, number = actor_of(request), page_number(request)
    tab = asked if (asked := request.GET.get("tab", "")) in _TABS else "goals"
    text, is_closed, problem = storable(request.GET.get("q", "")).strip(), "closed" in request.GET, ""
    try:
        found = _listed(actor, tab, text, is_closed=is_closed, offset=(number - 1) * _PER_PAGE)
    except Refusal as refusal:
        found, problem = Listing([], 0), refusal.message
    return show(
        request,
        "reasoning",
        reasoning_section()[0],
        tab=tab,
        tabs=[(name, title) for name, (title, _types) in _TABS.items()],
        new_types=[(kind, type_name(kind)) for kind in _TABS[tab][1] if kind != "OpenQuestion"],
        text=text,
        problem=problem,
        is_closed=is_closed,
        cards=[*map(Card, describe(actor, [Entry(node) for node in found.items]))],
        earlier=number - 1,
        later=number + 1 if found.total > number * _PER_PAGE else 0,
    )


@screen("admin/reasoning/<uuid:node_id>/", "reasoning_node")
def node_page(request: HttpRequest, node_id: UUID) -> HttpResponse:
    node, actor = node_at(request, node_id), actor_of(request)
    if node.state == State.LIVE and "node" not in request.GET and things(actor, [node]):
        return redirect("object", node.id)
    [item] = describe(actor, [Entry(node)])
    rows = [node.id, *(one.id for one in view_of(actor).observations([node])[node.id])]
    rows += [edge.relation.id for edge in item.edges[:500]]
    card = Card(item)
    option_ids = [str(one.id) for one in card.options[:_MOST_OPTIONS]]
    options = describe(actor, [Entry(one) for one in get_rows(actor, option_ids)])
    about = Q(*(("changes__icontains", one) for one in (str(node.id), *option_ids)), _connector=Q.OR)
    operations = operation_groups(actor).filter(changes__row_id__in=rows).distinct()[:_OPERATIONS_SHOWN]
    return show(
        request,
        "reasoning_node",
        node.name[:200],
        card=card,
        options=[(one, [other for other in one.others if other.id != node.id]) for one in map(Card, options)],
        proposals=Proposal.objects.visible_to(actor).filter(about, state=ProposalState.PENDING)[:_OPERATIONS_SHOWN],
        is_live=node.state == State.LIVE,
        operations=operations,
        series=series_of(actor, node.id),
        section=reasoning_section(),
    )


def _listed(actor: Actor, tab: str, text: str, *, is_closed: bool, offset: int) -> Listing[Entity]:
    if tab == "trash":
        return page_of(trashed_nodes(actor), offset, _PER_PAGE)
    if types := _TABS[tab][1]:
        if is_closed:
            return page_of(nodes_of(actor, types).filter(status__in=CLOSED), offset, _PER_PAGE)
        open_nodes = [entry.row for entry in still_open(actor, Selection(), *types) if isinstance(entry.row, Entity)]
        return slice_of(open_nodes, offset, _PER_PAGE)
    if not text:
        return page_of(nodes_of(actor, NODE_TYPES), offset, _PER_PAGE)
    found = search_entities(view_of(actor), text, limit=offset + _PER_PAGE)
    return Listing([one.entity for one in found.items[offset:]], found.total)

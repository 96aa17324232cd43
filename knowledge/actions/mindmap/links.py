"""A map's edges, and its nodes' sources."""

import re
from dataclasses import dataclass
from uuid import UUID

from knowledge.actions.graph.draft import Draft, drafting, name_rows
from knowledge.actions.graph.texts import rewrite
from knowledge.actions.mindmap.texts import LABEL_CHARACTERS, SUMMARY_CHARACTERS, TITLE_CHARACTERS, within
from knowledge.actions.proposing import Outcome
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, Observation, Relation, State
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.mindmap.maps import scope_of
from knowledge.queries.mindmap.nodes import Role, find_node, find_nodes, surroundings
from knowledge.queries.sources import Source, find_sources
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, one_line
from knowledge.text.link_keys import id_in

_ADDRESS = re.compile(r"(?:https?://[^\s/?#]|mailto:\S)\S*", re.IGNORECASE)
_DOI = re.compile(r"^(?:doi: *)?(?=10\.\d{4,9}/\S+$)", re.IGNORECASE)
_WITHOUT_SCHEME = re.compile(r"^(?=(?:www\.|doi\.org/)\S+$)", re.IGNORECASE)


@dataclass(frozen=True)
class SavedEdge:
    edge: Edge
    outcome: Outcome


@dataclass(frozen=True)
class SavedSource:
    source: Observation | Edge
    outcome: Outcome


def clean_label(label: str) -> str:
    return within("label", one_line(label), LABEL_CHARACTERS)


def create_edge(actor: Actor, source_id: str | UUID, target_id: str | UUID, label: str = "") -> SavedEdge:
    """Two nodes have one edge at most. If they have it, whichever way it leads, nothing is recorded."""
    with drafting(scope_of(actor), "create_edge") as draft:
        _, ends = find_nodes(actor, [source_id, target_id])
        if len(ends) < 2:
            raise Refusal("INVALID_ARGUMENT", "A node cannot be connected to itself. Give two different nodes.")
        source, target = ends
        edge = next((one for one in View(draft.scope).edges([source]) if one.beyond(source) == target), None)
        if not edge:
            draft.summarise(say("Connect {names}", names=name_rows([source.name, target.name])))
            edge = Edge(draft.relate(source, target, clean_label(label)), source, target, None)
    return SavedEdge(edge, draft.outcome)


def label_edge(actor: Actor, edge_id: str | UUID, label: str) -> SavedEdge:
    with drafting(scope_of(actor), "label_edge") as draft:
        edge = _edge(draft, edge_id)
        draft.summarise(say("Label the edge between {names}", names=name_rows(edge.triple[:2])))
        rewrite(draft, edge.relation, "type", clean_label(label))
    return SavedEdge(_edge(draft, edge_id), draft.outcome)


def delete_edge(actor: Actor, edge_id: str | UUID) -> SavedEdge:
    with drafting(scope_of(actor), "delete_edge") as draft:
        edge = _edge(draft, edge_id)
        draft.summarise(say("Disconnect {names}", names=name_rows(edge.triple[:2])))
        draft.remove(edge.relation)
    return SavedEdge(edge, draft.outcome)


def add_source(actor: Actor, node_id: str | UUID, reference: str, *, title: str = "", notes: str = "") -> SavedSource:
    """A DOI or a web or mail address, which is never opened, or the id of a note or material. A node has each once."""
    given = {
        "title": within("title", one_line(title), TITLE_CHARACTERS),
        "notes": within("note", notes, SUMMARY_CHARACTERS),
    }
    details = {name: text for name, text in given.items() if text.strip()}
    reference = within("source", reference.strip(), SUMMARY_CHARACTERS)
    reference = _WITHOUT_SCHEME.sub("https://", _DOI.sub("https://doi.org/", reference))
    with drafting(scope_of(actor), "add_source") as draft:
        around = surroundings(actor, node_id)
        entity = around.node.entity
        draft.summarise(say("Add a source to {names}", names=name_rows([entity.name])))
        source: Observation | Edge
        if _ADDRESS.fullmatch(reference):
            known = next((row for row in around.node.rows(Role.SOURCE) if row.text == reference), None)
            source = known or draft.observe(entity, reference, role=Role.SOURCE, details=details)
        else:
            document = _document(actor, reference)
            cited = next((edge for edge in around.citations if edge.document == document), None)
            source = cited or Edge.to(draft.relate(entity, document, Role.SOURCE, details=details), entity, document)
    return SavedSource(source, draft.outcome)


def remove_source(actor: Actor, node_id: str | UUID, source_id: str | UUID) -> Outcome:
    with drafting(scope_of(actor), "remove_source") as draft:
        around = surroundings(actor, node_id)
        rows = (*around.node.rows(Role.SOURCE), *(edge.relation for edge in around.citations))
        if not (row := next((one for one in rows if one.id == id_in(str(source_id))), None)):
            raise Refusal(
                "NOT_FOUND",
                say("This node has no source with the id {source_id}.", source_id=repr(clip(str(source_id), 80))),
            )
        draft.summarise(say("Remove a source from {names}", names=name_rows([around.node.entity.name])))
        draft.remove(row)
    return draft.outcome


def _edge(draft: Draft, edge_id: str | UUID) -> Edge:
    view, identity = View(draft.scope), id_in(str(edge_id))
    relation = view.stored(Relation).filter(id=identity, target__isnull=False).first() if identity else None
    ends: list[Entity] = [*view.resolve([relation.source_key]).values()] if relation else []
    if not (edge := next((one for one in view.edges(ends) if one.relation == relation), None)):
        raise Refusal(
            "NOT_FOUND",
            say("No edge has the id {edge_id}. get_map and get_node give ids.", edge_id=repr(clip(str(edge_id), 80))),
        )
    find_node(draft.scope.actor, ends[0].id)
    return edge


def _document(actor: Actor, reference: str) -> Source:
    found = find_sources(actor, [reference]).get(reference)
    if found and found.state != State.TRASHED:
        return found
    raise Refusal(
        "NOT_FOUND" if id_in(reference) else "INVALID_ARGUMENT",
        say(
            "{reference} is no http, https or mailto address, and no note or material has it as its id.",
            reference=repr(clip(reference, 80)),
        ),
    )

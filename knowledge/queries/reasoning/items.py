"""One description for whatever has a uid: a typed node, a page, a material or a proposal."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from knowledge.actor import Actor
from knowledge.messages import join, say, term
from knowledge.models import Entity, Material, Observation, Page, PageKind, Proposal, Publication, Space, State
from knowledge.models.graph import BETWEEN_PARTS, joined
from knowledge.queries.claims import describe_claim_or_insight
from knowledge.queries.graph.view import Edge, Scope, View
from knowledge.queries.knowledge import cited_texts, references_of_pages, summary_of
from knowledge.queries.reasoning.types import DOCUMENT, NODE_TYPES, TYPE_OF_PAGE
from knowledge.queries.sources import Source, find_sources
from knowledge.queries.standing import marks_of
from knowledge.refusals import Refusal
from knowledge.text.checks.faults import faults_of
from knowledge.text.folding import clip
from knowledge.text.link_keys import id_in
from knowledge.text.sentences import sentence_spans

Row = Entity | Page | Material | Proposal

ASSERTED = "asserted, not checked against a source"
_STATEMENTS = ("Claim", "Evidence", "Observation")
_MOST_CHECKED = 6
_MEASURES = ("confidence", "salience")


class Role(StrEnum):
    """What an observation is to its node."""

    SUMMARY = "summary"
    CONTENT = "content"
    TAG = "tag"


@dataclass(frozen=True)
class Entry:
    """A row in a result. `why` tells how it came to be there, and `place` where its `passage` is."""

    row: Row
    why: str = ""
    score: float | None = None
    passage: str = ""
    place: dict[str, str | int] = field(default_factory=dict)


@dataclass
class Item:
    entry: Entry
    summary: str = ""
    content: str = ""
    attributed: dict[str, str] = field(default_factory=dict)
    """A node's summary and content by role, with each part marked that is not its maker's or not from its source."""
    status: str = ""
    standing: str = ""
    """How far it can be relied on."""
    confidence: float | None = None
    salience: float | None = None
    props: dict[str, Any] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    flags: Sequence[str] = ()
    """What the checks hold against a page, or against a node that was drawn from a document."""

    @property
    def row(self) -> Row:
        return self.entry.row

    @property
    def told_summary(self) -> str:
        return self.attributed.get(Role.SUMMARY, self.summary)

    @property
    def told_content(self) -> str:
        """Empty for a page, whose text is read a part at a time."""
        return self.attributed.get(Role.CONTENT, "")


def view_of(actor: Actor) -> View:
    return View(Scope(actor, Space.REASONING))


def uid_of(row: Row) -> str:
    return row.source_id if isinstance(row, Material) else str(row.id)


def label_of(row: Row) -> str:
    return row.name if isinstance(row, Entity) else row.summary if isinstance(row, Proposal) else row.title


def type_of(row: Row) -> str:
    if isinstance(row, Entity):
        return row.type
    return TYPE_OF_PAGE[row.kind] if isinstance(row, Page) else DOCUMENT if isinstance(row, Material) else "Approval"


def layer_of(row: Row) -> str:
    return NODE_TYPES[type_of(row)].layer


def date_of(row: Row) -> datetime:
    """A note is as old as it says, however lately it was imported."""
    return row.date if isinstance(row, Page) else row.created_at


def far_end(edge: Edge) -> Entity | Source:
    end = edge.target or edge.document
    assert end is not None
    return end


def other_end(edge: Edge, row: Row) -> Entity | Source:
    return far_end(edge) if edge.source == row or not edge.source else edge.source


def find_rows(actor: Actor, uids: Iterable[str]) -> dict[str, Entity | Source]:
    """What is in the trash is left out, like what is unknown."""
    ids = {uid: id_in(uid) for uid in uids}
    nodes = view_of(actor).resolve({*filter(None, ids.values())})
    found: dict[str, Entity | Source] = {uid: nodes[key] for uid, key in ids.items() if key in nodes and key}
    if others := ids.keys() - found.keys():
        found |= {uid: one for uid, one in find_sources(actor, others).items() if one.state != State.TRASHED}
    return found


def get_rows(actor: Actor, uids: Sequence[str]) -> list[Entity | Source]:
    found = find_rows(actor, uids)
    if missing := [uid for uid in uids if uid not in found]:
        raise Refusal(
            "NOT_FOUND",
            say("Nothing has the uid {missing}. mindgraph_retrieve gives uids.", missing=repr(clip(missing[0], 80))),
        )
    return [found[uid] for uid in uids]


def get_node(actor: Actor, uid: str | UUID, *types: str) -> Entity:
    """A typed node, of one of these types if any are given."""
    [row] = get_rows(actor, [str(uid)])
    if not isinstance(row, Entity) or (types and row.type not in types):
        kind = (
            say("a {type}", type=row.type)
            if isinstance(row, Entity)
            else say("a {kind} in the vault", kind=term(row.kind))
        )
        wanted = " or ".join(types) or "captured"
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                '"{name}" is {kind}. This takes a {wanted} node.',
                name=clip(label_of(row), 80),
                kind=kind,
                wanted=wanted,
            ),
        )
    return row


def describe(actor: Actor, entries: Sequence[Entry], *, with_edges: bool = True) -> list[Item]:
    """Checking a claim reads its sources, so this is for one page of results."""
    items = [Item(entry) for entry in entries]
    _describe_nodes(actor, [item for item in items if isinstance(item.row, Entity)])
    _describe_pages(actor, {item.row: item for item in items if isinstance(item.row, Page)})
    for item in items:
        if isinstance(row := item.row, Proposal):
            item.summary, item.status = row.reason, row.state
    touching = edges_by_row(actor, [item.row for item in items]) if with_edges else {}
    for item in items:
        item.edges = touching.get(item.row.id, [])
    return items


def edges_by_row(actor: Actor, rows: Collection[Row]) -> dict[UUID, list[Edge]]:
    nodes = [row for row in rows if isinstance(row, Entity)]
    touching: dict[UUID, list[Edge]] = defaultdict(list)
    for edge in view_of(actor).edges(nodes, documents=[row.id for row in rows if isinstance(row, Page | Material)]):
        touching[edge.relation.source_key].append(edge)
        touching[edge.relation.target_key].append(edge)
    return touching


def _describe_nodes(actor: Actor, items: list[Item]) -> None:
    nodes = {item.row: item for item in items if isinstance(item.row, Entity)}
    observations = view_of(actor).observations(list(nodes))
    origins = find_sources(actor, [str(node.origin_id) for node in nodes if node.origin_id])
    documents = cited_texts(
        actor,
        {origins[key] for node in nodes if (key := str(node.origin_id)) in origins and _is_checked(node)},
    )
    for node, item in nodes.items():
        texts = {role: [one for one in observations[node.id] if one.role == role] for role in Role}
        item.summary, item.content = (joined(texts[role]) for role in (Role.SUMMARY, Role.CONTENT))
        item.confidence, item.salience = map(node.details.get, _MEASURES)
        item.props = {name: value for name, value in node.details.items() if name not in _MEASURES}
        item.props |= {"tags": [one.text for one in texts[Role.TAG]]} if texts[Role.TAG] else {}
        item.status = node.status
        item.sources = [origin] if (origin := origins.get(str(node.origin_id))) else []
        item.standing = standing_of(node)
        if origin and _is_checked(node) and (cited := documents.get(origin.source_id)):
            said = [node.name, *(item.summary[start:end] for start, end in sentence_spans(item.summary))]
            faults = (
                fault
                for sentence in said[:_MOST_CHECKED]
                for fault in faults_of(sentence, [(origin.title, cited.whole)])
            )
            item.flags = [*dict.fromkeys(join(" ", [fault.detail, fault.evidence]) for fault in faults)][:3]
        item.attributed = {
            role: BETWEEN_PARTS.join(_attributed(part, node) for part in texts[role] if part.text)
            for role in (Role.SUMMARY, Role.CONTENT)
        }
        if node.type == "Skill" and not actor.is_person:
            _as_published(item, Publication.objects.visible_to(actor).filter(skill=node, state=State.LIVE).first())


def _as_published(item: Item, published: Publication | None) -> None:
    """A skill is an instruction, so an agent gets only the text that a person has read."""
    item.summary, item.content = (published.description, published.content) if published else ("", "")
    item.attributed = {Role.SUMMARY: item.summary, Role.CONTENT: item.content}
    item.standing = "as a person published it" if published else "not published, so its text is withheld"


def _is_checked(node: Entity) -> bool:
    """A snippet is the document's own text."""
    return node.type != "Snippet" and not node.by_person


def standing_of(row: Row) -> str:
    """Of a captured node. A checked claim's takes reading its sources."""
    if not isinstance(row, Entity):
        return ""
    if row.type == "Snippet":
        return "its content is quoted from its source" if row.origin_id else ASSERTED
    return ASSERTED if row.type in _STATEMENTS else ""


def _attributed(part: Observation, node: Entity) -> str:
    is_makers = part.by_person == (node.author.get("kind") == "person")
    if is_makers and (part.created_at == node.created_at or not node.origin_id):
        return part.text
    return f"[added by {'a person' if part.by_person else 'an assistant'}] {part.text}"


def _describe_pages(actor: Actor, items: dict[Page, Item]) -> None:
    marks = marks_of(actor, list(items))
    for (page, item), references in zip(items.items(), references_of_pages(actor, list(items)), strict=True):
        item.summary = summary_of(page, 400)
        item.flags = [
            f'{one.standing}: "{clip(one.sentence, 100)}" {clip(one.reason, 300)}' for one in marks[page.id][:3]
        ]
        item.sources = [one.source for one in references if one.source]
        item.confidence = page.details.get("confidence")
        item.status = "" if page.state == State.LIVE else page.state
        if page.kind == PageKind.CLAIM:
            facts = dict(describe_claim_or_insight(page, references, actor))
            item.standing = f"checked claim: {facts['status']}, evidence {facts['evidence']}"

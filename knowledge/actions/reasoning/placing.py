"""Putting a typed node into a draft: finding its duplicates, acting on the answer to them, and tying it to others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from knowledge.actions.graph.draft import Draft
from knowledge.actions.reasoning.fields import checked_details, clean_label, clean_status
from knowledge.messages import say
from knowledge.models import Entity, Material, Page, State
from knowledge.queries.graph.finding import Scored, similar_entities
from knowledge.queries.graph.view import Edge
from knowledge.queries.reasoning.items import Role, find_rows, get_node, get_rows, label_of
from knowledge.queries.reasoning.types import (
    CLOSED,
    DEFAULT_WEIGHT,
    MADE_BY_ACTIONS,
    MENTIONED,
    NODE_TYPES,
    QUESTIONS,
    SUPERSEDED,
    edge_types_named,
)
from knowledge.queries.sources import Source
from knowledge.queries.work.anchors import Anchor
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, fold_name, one_line
from knowledge.text.similarity import NEAR_DUPLICATE, is_same_name


@dataclass(frozen=True)
class Tie:
    """An edge from the node to whatever has this uid."""

    uid: str
    kind: str = "RELEVANT_TO"
    weight: float = DEFAULT_WEIGHT
    is_weighed: bool = False
    """Whether the weight was given, and so replaces that of an edge which is there."""


@dataclass(frozen=True)
class NewNode:
    type: str
    label: str
    summary: str = ""
    content: str = ""
    tags: Sequence[str] = ()
    status: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Its confidence, salience and props."""
    ties: Sequence[Tie] = ()
    origin: Source | None = None
    anchors: Sequence[Anchor] = ()


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What to do about a near duplicate. With none of these, it is refused."""

    reuse_uid: str = ""
    supersedes_uid: str = ""
    contradicts_uid: str = ""
    confirm_new: bool = False

    def __post_init__(self) -> None:
        if sum(map(bool, vars(self).values())) > 1:
            raise Refusal("INVALID_ARGUMENT", say("Give only one of {names}.", names=", ".join(vars(self))))


class Placer:
    """Adds nodes and edges to one draft. It never adds an edge that is there."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.actor = draft, draft.scope.actor
        self.not_replaced: list[str] = []
        """The props that were given for a node that was found, and had other values there."""
        self._edges: dict[Entity, list[Edge]] = {}
        self._anchors: dict[UUID, Entity] = {}

    def place(self, new: NewNode, answer: Answer | None = None) -> Entity:
        """The node, new or found. A new one has version 0 until the draft is saved."""
        answer, label = answer or Answer(), clean_label(new.label)
        if answer.reuse_uid:
            node = get_node(self.actor, answer.reuse_uid, *_family(new.type))
            if node.type == "Snippet" and new.content:
                raise Refusal("INVALID_ARGUMENT", "A snippet's words cannot be added to. Capture another snippet.")
            is_taken_up = node.status == MENTIONED and not new.status
            return self.add_to(node, replace(new, status=_first_status(node.type)) if is_taken_up else new)
        if answer == Answer() and (twins := self.duplicates(new.type, label)):
            same = next((one.entity for one in twins if is_same_name(one.entity.name, label)), None)
            if same and NODE_TYPES[new.type].is_named:
                return self.add_to(same, new, replaces=False)
            raise _warning(twins)
        node = self.add(new)
        if answer.supersedes_uid:
            old = get_node(self.actor, answer.supersedes_uid)
            if old.type == "Task":
                raise Refusal("INVALID_ARGUMENT", "A task is not superseded. Cancel it with update_status.")
            self.relate(node, old, "SUPERSEDES")
            self.draft.change(old, status=SUPERSEDED)
        if answer.contradicts_uid:
            self.tie(node, [Tie(answer.contradicts_uid, "CONTRADICTS")])
        return node

    def duplicates(self, kind: str, label: str) -> list[Scored]:
        similar = [] if NODE_TYPES[kind].may_repeat else similar_entities(self.draft.view, label, NEAR_DUPLICATE)
        return [one for one in similar if one.entity.type in _family(kind) and one.entity.status != SUPERSEDED]

    def add(self, new: NewNode, **columns: Any) -> Entity:
        ties = self._resolved(new.ties)
        cited = (end for end, kind, _ in ties if kind == "DERIVED_FROM" and not isinstance(end, Entity))
        # A snippet's origin says that its words were looked up there, which a mere link has not done.
        origin = new.origin or (None if new.type == "Snippet" else next(cited, None))
        node = self.draft.add_entity(
            clean_label(new.label),
            new.type,
            status=clean_status(new.type, new.status) or _first_status(new.type),
            details=checked_details(new.details),
            origin_page_id=origin.id if isinstance(origin, Page) else None,
            origin_material_id=origin.id if isinstance(origin, Material) else None,
            **columns,
        )
        self._edges[node] = []
        self._write_texts(node, new, set())
        for end, kind, weight in ties:
            self.relate(node, end, kind, weight=weight)
        self.anchor(node, new.anchors)
        return node

    def anchor(self, node: Entity, anchors: Sequence[Anchor]) -> None:
        for anchor in anchors:
            self.relate(node, self.node_of(anchor), "ABOUT" if node.type == "Lesson" else "RELEVANT_TO")

    def node_of(self, anchor: Anchor) -> Entity:
        """Found or made, with its file and repository."""
        identity = anchor.id_in(self.actor.vault_id)
        if identity not in self._anchors:
            details = {name: value for name, value in vars(anchor).items() if value}
            self._anchors[identity] = node = self.fixed(identity, NewNode(anchor.type, anchor.label, details=details))
            spaces = [] if anchor.parent or not anchor.space else find_rows(self.actor, [anchor.space]).values()
            for whole in [self.node_of(anchor.parent)] if anchor.parent else spaces:
                self.relate(node, whole, "PART_OF")
        return self._anchors[identity]

    def fixed(self, identity: UUID, new: NewNode) -> Entity:
        """The node of this id, made if need be, or brought back from the trash."""
        if not (node := Entity.objects.visible_to(self.actor).filter(id=identity).first()):
            if Entity.objects.filter(id=identity).exists():
                raise Refusal("FORBIDDEN", "That node is closed to assistants.")
            return self.add(new, id=identity)
        self.draft.change(node, state=State.LIVE)
        return node

    def add_to(self, node: Entity, new: NewNode, *, replaces: bool = True) -> Entity:
        """Texts are only added to. Its status and details take the new values if it `replaces`, else keep their own."""
        known = {(one.role, one.text) for one in self.draft.view.observations([node])[node.id]}
        self._write_texts(node, new, known)
        # Which agent made it does not change with who adds to it.
        given = {name: value for name, value in new.details.items() if name != "agent_id"}
        self.draft.change(node, details=checked_details(node.details | given if replaces else given | node.details))
        if replaces and new.status:
            self.set_status(node, new.status)
        elif not replaces:
            stored = node.details | {"status": node.status}
            asked = given | ({"status": new.status} if new.status else {})
            self.not_replaced += [name for name, value in asked.items() if stored.get(name, value) != value]
        self.tie(node, new.ties)
        self.anchor(node, new.anchors)
        return node

    def set_status(self, node: Entity, status: str) -> None:
        """A decision that is opened again has no choice any more."""
        self.draft.change(node, status=(status := clean_status(node.type, status)))
        for edge in self.outgoing(node, "DECIDED_ON") if status not in CLOSED else ():
            self.draft.remove(edge.relation)

    def tie(self, node: Entity, ties: Sequence[Tie]) -> None:
        for end, kind, weight in self._resolved(ties):
            self.relate(node, end, kind, weight=weight)
        for end, kind, weight in self._resolved([one for one in ties if one.is_weighed]):
            for edge in self.outgoing(node, kind):
                if edge.relation.version and end in (edge.target, edge.document):
                    self.draft.change(edge.relation, importance=weight)

    def _resolved(self, ties: Sequence[Tie]) -> list[tuple[Entity | Source, str, float]]:
        kinds = edge_types_named(one.kind for one in ties)
        if closed := [kind for kind in kinds if kind in MADE_BY_ACTIONS]:
            raise Refusal(
                "INVALID_ARGUMENT",
                say("A {closed} edge is made by its own action, and cannot be a link.", closed=closed[0]),
            )
        return list(
            zip(get_rows(self.actor, [one.uid for one in ties]), kinds, (one.weight for one in ties), strict=True)
        )

    def relate(
        self, source: Entity, end: Entity | Source, kind: str, *, weight: float = DEFAULT_WEIGHT, quote: str = ""
    ) -> None:
        if source == end:
            raise Refusal("INVALID_ARGUMENT", say('"{name}" cannot be linked to itself.', name=clip(source.name, 80)))
        if kind == "HAS_DOCUMENT" and (isinstance(end, Entity) or (isinstance(end, Page) and end.kind != "note")):
            raise Refusal("INVALID_ARGUMENT", say('"{name}" is no note or material.', name=clip(label_of(end), 80)))
        if not any(edge.relation.target_id == end.id or edge.document == end for edge in self.outgoing(source, kind)):
            relation = self.draft.relate(
                source, end, kind, importance=weight, details={"quote": quote} if quote else {}
            )
            self._edges[source].append(Edge.to(relation, source, end))

    def edges_of(self, node: Entity) -> list[Edge]:
        if node not in self._edges:
            self._edges[node] = self.draft.view.edges([node])
        return self._edges[node]

    def outgoing(self, node: Entity, kind: str) -> list[Edge]:
        return [edge for edge in self.edges_of(node) if edge.source == node and edge.relation.type == kind]

    def attached(self, owner: Entity, new: NewNode) -> Entity:
        """A part of `owner`, such as an option. One of the same type and label that it has already is used again."""
        label = fold_name(clean_label(new.label))
        parts = filter(None, (edge.beyond(owner) for edge in self.edges_of(owner)))
        same = next(
            (one for one in parts if one.version and one.type == new.type and fold_name(one.name) == label), None
        )
        return self.add_to(same, new, replaces=False) if same else self.add(new)

    def _write_texts(self, node: Entity, new: NewNode, known: set[tuple[str, str]]) -> None:
        texts = [
            (Role.SUMMARY, new.summary),
            (Role.CONTENT, new.content),
            *((Role.TAG, one_line(tag)) for tag in new.tags),
        ]
        for role, text in dict.fromkeys((role, storable(text)) for role, text in texts):
            if text.strip() and (role, text) not in known:
                self.draft.observe(node, text, role=role)


def _family(kind: str) -> tuple[str, ...]:
    return QUESTIONS if kind in QUESTIONS else (kind,)


def _first_status(kind: str) -> str:
    return next(iter(NODE_TYPES[kind].statuses), "")


def _warning(twins: list[Scored]) -> Refusal:
    candidates = [
        {
            "uid": str(one.entity.id),
            "label": one.entity.name,
            "node_type": one.entity.type,
            "status": one.entity.status,
            "score": round(one.score, 2),
        }
        for one in twins[:5]
    ]
    return Refusal(
        "POSSIBLE_DUPLICATE",
        say(
            'Nothing was saved: "{name}" is there already. Repeat the call with one of reuse_uid (it is the'
            " same), supersedes_uid (this replaces it), contradicts_uid (both stand, at odds) or confirm_new:"
            " true (it is something else).",
            name=clip(twins[0].entity.name, 120),
        ),
        {"candidates": candidates},
    )

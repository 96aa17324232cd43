"""Putting a typed node into a draft: finding its duplicates, acting on the answer to them, and tying it to others."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from knowledge import limits
from knowledge.actions.graph.draft import Draft
from knowledge.models import Entity, Material, Page
from knowledge.queries.graph.finding import Scored, similar_entities
from knowledge.queries.graph.view import Edge
from knowledge.queries.reasoning.items import Role, get_node, get_rows, label_of
from knowledge.queries.reasoning.types import DEFAULT_WEIGHT, NODE_TYPES, QUESTIONS, SUPERSEDED, edge_types_named
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, fold_name, one_line
from knowledge.text.similarity import NEAR_DUPLICATE

LABEL_CHARACTERS = 1000
_PROPS_BYTES = 4000
_STATUS_CHARACTERS = 32


@dataclass(frozen=True)
class Tie:
    """An edge from the node to whatever has this uid."""

    uid: str
    kind: str = "RELEVANT_TO"
    weight: float = DEFAULT_WEIGHT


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


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What to do about a near duplicate. With none of these, it is refused."""

    reuse_uid: str = ""
    supersedes_uid: str = ""
    contradicts_uid: str = ""
    confirm_new: bool = False

    def __post_init__(self) -> None:
        if sum(map(bool, vars(self).values())) > 1:
            raise Refusal("INVALID_ARGUMENT", f"Give only one of {', '.join(vars(self))}.")


class Placer:
    """Adds nodes and edges to one draft. It never adds an edge that is there."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.actor = draft, draft.scope.actor
        self._edges: dict[Entity, list[Edge]] = {}

    def place(self, new: NewNode, answer: Answer | None = None) -> Entity:
        """The node, new or found. A new one has version 0 until the draft is saved."""
        answer, label = answer or Answer(), clean_label(new.label)
        if answer.reuse_uid:
            return self.add_to(get_node(self.actor, answer.reuse_uid, *_family(new.type)), new)
        if answer == Answer() and (twins := self.duplicates(new.type, label)):
            same = next((one.entity for one in twins if fold_name(one.entity.name) == fold_name(label)), None)
            if same and NODE_TYPES[new.type].is_named:
                return self.add_to(same, new, replaces=False)
            raise _warning(twins)
        node = self.add(new)
        if answer.supersedes_uid:
            old = get_node(self.actor, answer.supersedes_uid)
            self.relate(node, old, "SUPERSEDES")
            self.draft.change(old, status=SUPERSEDED)
        if answer.contradicts_uid:
            self.tie(node, [Tie(answer.contradicts_uid, "CONTRADICTS")])
        return node

    def duplicates(self, kind: str, label: str) -> list[Scored]:
        similar = [] if NODE_TYPES[kind].may_repeat else similar_entities(self.draft.view, label, NEAR_DUPLICATE)
        return [one for one in similar if one.entity.type in _family(kind) and one.entity.status != SUPERSEDED]

    def add(self, new: NewNode) -> Entity:
        node = self.draft.add_entity(
            clean_label(new.label),
            new.type,
            status=clean_status(new.status) or next(iter(NODE_TYPES[new.type].statuses), ""),
            details=_checked_details(new.details),
            origin_page_id=new.origin.id if isinstance(new.origin, Page) else None,
            origin_material_id=new.origin.id if isinstance(new.origin, Material) else None,
        )
        self._edges[node] = []
        self._write_texts(node, new, set())
        self.tie(node, new.ties)
        return node

    def add_to(self, node: Entity, new: NewNode, *, replaces: bool = True) -> Entity:
        """Texts are only added to. Its status and details take the new values if it `replaces`, else keep their own."""
        known = {(one.role, one.text) for one in self.draft.view.observations([node])[node.id]}
        self._write_texts(node, new, known)
        details = {**node.details, **new.details} if replaces else {**new.details, **node.details}
        self.draft.change(node, details=_checked_details(details))
        if new.status and replaces:
            self.draft.change(node, status=clean_status(new.status))
        self.tie(node, new.ties)
        return node

    def tie(self, node: Entity, ties: Sequence[Tie]) -> None:
        for one, end in zip(ties, get_rows(self.actor, [one.uid for one in ties]), strict=True):
            self.relate(node, end, edge_types_named([one.kind])[0], weight=one.weight)

    def relate(
        self, source: Entity, end: Entity | Source, kind: str, *, weight: float = DEFAULT_WEIGHT, quote: str = ""
    ) -> None:
        if source == end:
            raise Refusal("INVALID_ARGUMENT", f'"{clip(source.name, 80)}" cannot be linked to itself.')
        if kind == "HAS_DOCUMENT" and (isinstance(end, Entity) or (isinstance(end, Page) and end.kind != "note")):
            raise Refusal("INVALID_ARGUMENT", f'"{clip(label_of(end), 80)}" is no note or material.')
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


def clean_label(label: str) -> str:
    label = one_line(storable(label))
    if not 0 < len(label) <= LABEL_CHARACTERS:
        raise Refusal(
            "INVALID_ARGUMENT", f"Give a label of 1 to {LABEL_CHARACTERS:,} characters. The rest goes in summary."
        )
    return label


def clean_status(status: str) -> str:
    if len(status := fold_name(storable(status))) > _STATUS_CHARACTERS:
        raise Refusal("INVALID_ARGUMENT", f"A status is a word or two, of at most {_STATUS_CHARACTERS} characters.")
    return status


def _family(kind: str) -> tuple[str, ...]:
    return QUESTIONS if kind in QUESTIONS else (kind,)


def _checked_details(details: Mapping[str, Any]) -> dict[str, Any]:
    for name in ("confidence", "salience"):
        if name in details and (type(details[name]) not in (int, float) or not 0 <= details[name] <= 1):
            raise Refusal("INVALID_ARGUMENT", f"{name} is a number from 0 to 1.")
    try:
        written = json.dumps(details, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise Refusal("INVALID_ARGUMENT", f"props cannot be stored as JSON: {error}.") from error
    if len(storable(written).encode()) > _PROPS_BYTES:
        raise Refusal("TOO_LARGE", f"props may have {_PROPS_BYTES:,} bytes. Long text goes in content.")
    cleaned: dict[str, Any] = _storable(dict(details))
    return cleaned


def _storable(value: Any, depth: int = 0) -> Any:
    if depth > limits.NESTING:
        raise Refusal("TOO_DEEP", f"props may nest {limits.NESTING} deep.")
    if isinstance(value, dict):
        return {storable(name): _storable(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return storable(value) if isinstance(value, str) else value


def _warning(twins: list[Scored]) -> Refusal:
    candidates = [
        {
            "uid": str(one.entity.id),
            "label": one.entity.name,
            "node_type": one.entity.type,
            "score": round(one.score, 2),
        }
        for one in twins[:5]
    ]
    return Refusal(
        "POSSIBLE_DUPLICATE",
        f'Nothing was saved: "{clip(twins[0].entity.name, 120)}" is there already. Repeat the call with one of'
        " reuse_uid (it is the same), supersedes_uid (this replaces it), contradicts_uid (both stand, at odds) or"
        " confirm_new: true (it is something else).",
        {"candidates": candidates},
    )

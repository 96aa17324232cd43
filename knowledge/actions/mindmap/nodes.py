"""Adding, changing and deleting nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID, uuid4

from knowledge.actions.graph.draft import Draft, drafting, name_rows
from knowledge.actions.graph.texts import check_node_version, rewrite, set_parts
from knowledge.actions.mindmap.layout import checked_place, place_for
from knowledge.actions.mindmap.links import clean_label
from knowledge.actions.mindmap.rebasing import rebased_list, rebased_notes, rebased_text
from knowledge.actions.mindmap.texts import clean_title, set_list, set_summary
from knowledge.actions.proposing import Outcome
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, State
from knowledge.models.graph import BETWEEN_PARTS
from knowledge.queries.graph.finding import Scored, similar_entities
from knowledge.queries.graph.view import Edge, View
from knowledge.queries.mindmap.maps import find_map, scope_of
from knowledge.queries.mindmap.nodes import STATUSES, Node, Role, find_node, find_nodes, with_texts
from knowledge.queries.mindmap.shapes import similar_json
from knowledge.refusals import Refusal
from knowledge.search.entity_caches import Names
from knowledge.text.similarity import NEAR_DUPLICATE
from knowledge.text.tree_layout import Point

_WORTH_MENTIONING = 0.4
_MOST_SIMILAR = 5


@dataclass(frozen=True, kw_only=True)
class Content:
    """None leaves a field as it is. What is to be added comes after what is replaced."""

    title: str | None = None
    summary: str | None = None
    notes: str | None = None
    tags: Sequence[str] | None = None
    questions: Sequence[str] | None = None
    status: str | None = None
    append_notes: str = ""
    add_tags: Sequence[str] = ()
    add_questions: Sequence[str] = ()


@dataclass(frozen=True)
class Attachment:
    """The edge between a new node and one that is there, which leads to the new one unless it is `reversed`."""

    node_id: str | UUID
    label: str = ""
    reversed: bool = False


@dataclass(frozen=True)
class SavedNode:
    node: Node
    outcome: Outcome
    edge: Edge | None = None
    similar: list[Scored] = field(default_factory=list)


def create_node(
    actor: Actor,
    content: Content,
    *,
    map_reference: str | UUID = "",
    attachment: Attachment | None = None,
    at: Point | None = None,
    allow_duplicate: bool = False,
    identity: UUID | None = None,
) -> SavedNode:
    """On the map that is named, or on that of the node that it is attached to. Without `at`, it gets a free place."""
    title = clean_title(content.title or "")
    Names.of(actor.vault_id).catch_up()
    with drafting(scope_of(actor), "create_node") as draft:
        on_map, anchor = _map_and_anchor(actor, map_reference, attachment)
        if on_map.state != State.LIVE and not actor.is_person:
            raise Refusal(
                "ARCHIVED",
                say('The map "{name}" is archived. Use another, or ask a person to restore it.', name=on_map.name),
            )
        draft.scope = scope_of(actor, on_map.id)
        similar = similar_entities(View(draft.scope), title, _WORTH_MENTIONING)[:_MOST_SIMILAR]
        if not allow_duplicate:
            _refuse_duplicates(similar)
        is_reversed = bool(attachment and attachment.reversed)
        x, y = checked_place(at) if at else place_for(actor, on_map, anchor, to_the_left=is_reversed)
        draft.summarise(say("Add node {names}", names=name_rows([title])))
        made = draft.add_entity(
            title, "", status=_checked_status(content.status or "seed"), layout={"x": x, "y": y}, id=identity or uuid4()
        )
        _write_texts(draft, Node(made, []), content)
        edge = None
        if anchor and attachment:
            source, target = (made, anchor) if is_reversed else (anchor, made)
            edge = Edge(draft.relate(source, target, clean_label(attachment.label)), source, target, None)
    return SavedNode(with_texts(actor, [made])[0], draft.outcome, edge, similar)


def update_node(
    actor: Actor,
    node_id: str | UUID,
    content: Content,
    *,
    expected_version: int | None = None,
    seen: Content | None = None,
) -> SavedNode:
    """An assistant may add to a person's node and change its status. Anything else of theirs is only proposed.

    With `seen`, the fields as the writer last read them, what others have added since is kept.
    """
    with drafting(scope_of(actor), "update_node") as draft:
        _, entity = find_node(actor, node_id)
        check_node_version(draft, entity, expected_version)
        draft.summarise(say("Edit node {names}", names=name_rows([entity.name])))
        [node] = with_texts(actor, [entity])
        content = _rebased(content, seen, node) if seen else content
        if content.title is not None:
            rewrite(draft, entity, "name", clean_title(content.title))
        if content.status is not None:
            draft.change(entity, status=_checked_status(content.status))
        _write_texts(draft, node, content)
    return SavedNode(with_texts(actor, [find_node(actor, entity.id)[1]])[0], draft.outcome)


def delete_nodes(actor: Actor, node_ids: Sequence[str | UUID]) -> Outcome:
    """Into the trash, with their edges and sources. Their children stay."""
    with drafting(scope_of(actor), "delete_node") as draft:
        _, entities = find_nodes(actor, node_ids)
        draft.summarise(say("Delete node {names}", names=name_rows([entity.name for entity in entities])))
        draft.remove_entities(entities)
    return draft.outcome


def _map_and_anchor(actor: Actor, reference: str | UUID, attachment: Attachment | None) -> tuple[Entity, Entity | None]:
    if not attachment:
        if not reference:
            raise Refusal("INVALID_ARGUMENT", "Give map or parent_id, so that the node has a map to go on.")
        return find_map(actor, reference), None
    on_map, anchor = find_node(actor, attachment.node_id)
    if reference and find_map(actor, reference) != on_map:
        raise Refusal(
            "INVALID_ARGUMENT", say('The parent is on the map "{name}". Name that map, or none.', name=on_map.name)
        )
    return on_map, anchor


def _refuse_duplicates(similar: list[Scored]) -> None:
    if near := [one for one in similar if one.score >= NEAR_DUPLICATE]:
        raise Refusal(
            "POSSIBLE_DUPLICATE",
            say(
                'This map has "{name}". Add to that with update_node, or give allow_duplicate: true.',
                name=near[0].entity.name,
            ),
            {"candidates": [*map(similar_json, near)]},
        )


def _rebased(typed: Content, seen: Content, node: Node) -> Content:
    return replace(
        typed,
        title=rebased_text(seen.title, typed.title, node.entity.name),
        summary=rebased_text(seen.summary, typed.summary, node.summary),
        notes=rebased_notes(seen.notes, typed.notes, node.notes),
        tags=rebased_list(seen.tags, typed.tags, node.texts(Role.TAG)),
        questions=rebased_list(seen.questions, typed.questions, node.texts(Role.QUESTION)),
    )


def _checked_status(status: str) -> str:
    if status not in STATUSES:
        raise Refusal("INVALID_ARGUMENT", say("A node's status is one of {names}.", names=", ".join(STATUSES)))
    return status


def _write_texts(draft: Draft, node: Node, content: Content) -> None:
    if content.summary is not None:
        set_summary(draft, node, content.summary)
    if content.notes is not None or content.append_notes.strip():
        notes = node.notes if content.notes is None else content.notes
        set_parts(
            draft,
            node.entity,
            Role.NOTES,
            node.rows(Role.NOTES),
            BETWEEN_PARTS.join(part for part in (notes, content.append_notes) if part.strip()),
        )
    for role, given, added in (
        (Role.TAG, content.tags, content.add_tags),
        (Role.QUESTION, content.questions, content.add_questions),
    ):
        if given is not None or added:
            set_list(draft, node, role, [*(node.texts(role) if given is None else given), *added])

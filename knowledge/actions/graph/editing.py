"""Changing one row by its id, as a form does. The change is made to the row itself, on the branch where it is."""

from typing import TypeVar
from uuid import UUID

from knowledge.actions.graph.draft import Draft, check_importance, check_size, drafting
from knowledge.actions.operation import check_version
from knowledge.actions.proposing import Outcome
from knowledge.actions.tables import TABLES
from knowledge.actor import Actor
from knowledge.messages import first_of, named, say
from knowledge.models import Entity, Observation, Relation, Space, State
from knowledge.models.graph import GraphRow, name_key, noun_for
from knowledge.queries.graph.finding import similar_entities
from knowledge.queries.graph.view import Scope, View
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from knowledge.text.similarity import NEAR_DUPLICATE

Row = TypeVar("Row", bound=GraphRow)


def edit_entity(
    actor: Actor, entity_id: UUID, *, name: str, kind: str, expected_version: int | None = None, force: bool = True
) -> Outcome:
    """Without `force`, a name that is nearly another entity's is refused too."""
    with drafting(_scope_of(actor, Entity, entity_id), "edit_entity") as draft:
        entity = _current(actor, Entity, entity_id, expected_version)
        if name != entity.name:
            _check_name_is_free(actor, entity, storable(name))
            _check_name_is_free_on_main(draft, entity, storable(name))
            if not force:
                _check_is_no_duplicate(draft, entity, storable(name))
            _tie_loose_ends(draft, entity)
        _rewrite(draft, entity, name=name, type=kind)
    return draft.outcome


def edit_observation(actor: Actor, observation_id: UUID, *, text: str, expected_version: int | None = None) -> Outcome:
    with drafting(_scope_of(actor, Observation, observation_id), "edit_observation") as draft:
        _rewrite(draft, _current(actor, Observation, observation_id, expected_version), text=text)
    return draft.outcome


def edit_relation(
    actor: Actor, relation_id: UUID, *, kind: str, importance: float, expected_version: int | None = None
) -> Outcome:
    check_importance(importance)
    with drafting(_scope_of(actor, Relation, relation_id), "edit_relation") as draft:
        relation = _current(actor, Relation, relation_id, expected_version)
        _rewrite(draft, relation, type=kind)
        draft.change(relation, importance=importance)
    return draft.outcome


def set_row_state(
    actor: Actor, model: type[GraphRow], row_id: UUID, state: State, *, expected_version: int | None = None
) -> Outcome:
    with drafting(_scope_of(actor, model, row_id), "set_state") as draft:
        row = _current(actor, model, row_id, expected_version)
        draft.summarise(state.summary(_named(row)))
        if isinstance(row, Entity) and state == State.LIVE:
            _check_name_is_free(actor, row, row.name)
        elif isinstance(row, Entity) and row.state == State.LIVE and not row.branch_id:
            draft.remove_entities([row])
        draft.change(row, state=state)
    return draft.outcome


def set_state_in(
    scope: Scope, model: type[GraphRow], row_id: UUID, state: State, *, expected_version: int | None = None
) -> Outcome:
    """As seen from a branch, where a row of main's is only hidden, or shown again."""
    if _current(scope.actor, model, row_id, None).branch_id or not scope.branch:
        return set_row_state(scope.actor, model, row_id, state, expected_version=expected_version)
    with drafting(scope, "set_state") as draft:
        row = _current(scope.actor, model, row_id, expected_version)
        draft.summarise(state.summary(_named(row)))
        if row.state != State.LIVE:
            raise Refusal("NOT_FOUND", "It is in the trash of main. Restore it there.")
        if state == State.LIVE:
            for override in draft.view.overrides:
                if override.row_id == row.id and override.importance is None:
                    draft.change(override, state=State.TRASHED)
        elif draft.view.shows(row) and isinstance(row, Entity):
            draft.remove_entities([row])
        elif draft.view.shows(row):
            draft.remove(row)
    return draft.outcome


def check_in_sight(scope: Scope, row: GraphRow) -> None:
    """An edit to a row that has been deleted or merged away would be saved where nobody sees it."""
    view = View(scope, brief=True)
    holders = {getattr(row, column) for column, model in TABLES[row.TABLE].references.items() if model is Entity}
    holders.discard(None)
    if row.state == State.TRASHED or not view.shows(row) or not holders <= view.resolve(holders).keys():
        raise Refusal("NOT_ACTIVE", say("This has been deleted or merged into another, so nothing was saved."))


def _named(row: GraphRow) -> str:
    return named(noun_for(row) if isinstance(row, Entity) else row._meta.verbose_name_raw, clip(str(row), 60))


def _scope_of(actor: Actor, model: type[GraphRow], row_id: UUID) -> Scope:
    row = _current(actor, model, row_id, None)
    return Scope(actor, Space(row.space), row.branch)


def _current(actor: Actor, model: type[Row], row_id: UUID, expected_version: int | None) -> Row:
    if not (row := model.objects.visible_to(actor).filter(id=row_id).first()):
        raise Refusal(
            "NOT_FOUND",
            say("This vault has no {kind} with the id {row_id}.", kind=model._meta.verbose_name, row_id=row_id),
        )
    check_version(row, expected_version)
    return row


def _rewrite(draft: Draft, row: GraphRow, **texts: str) -> None:
    check_in_sight(draft.scope, row)
    draft.summarise(say("Edit {row}", row=named(row._meta.verbose_name_raw, clip(str(row), 60))))
    changed = {field: storable(text) for field, text in texts.items() if text != getattr(row, field)}
    check_size(*changed.values())
    if empty := [field for field, text in changed.items() if not text.strip()]:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "The {empty} is empty. Give one, or move the row to the trash.",
                empty=TABLES[row.TABLE].word_for(empty[0]),
            ),
        )
    if changed:
        draft.change(row, **changed, by_person=row.by_person or draft.scope.actor.is_person)


def _check_name_is_free(actor: Actor, entity: Entity, name: str) -> None:
    beside = Entity.objects.visible_to(actor).filter(space=entity.space, branch=entity.branch_id, state=State.LIVE)
    if beside.filter(name_key=name_key(name)).exclude(id=entity.id).exists():
        raise _name_taken(name)


def _check_name_is_free_on_main(draft: Draft, entity: Entity, name: str) -> None:
    """A branch shows its entity and main's of the same name as one, and so would any branch that has the name."""
    live = Entity.objects.visible_to(draft.scope.actor).filter(space=entity.space, state=State.LIVE)
    on_branches = live.filter(name_key=name_key(name), branch__state=State.LIVE)
    if draft.view.named([name]) if entity.branch_id else on_branches.exists():
        raise _name_taken(name)


def _name_taken(name: str) -> Refusal:
    message = say("Another entity is named {name}. Rename one of them, or merge them.", name=repr(clip(name, 80)))
    return Refusal("NAME_TAKEN", message)


def _check_is_no_duplicate(draft: Draft, entity: Entity, name: str) -> None:
    if similar := [one.entity for one in similar_entities(draft.view, name, NEAR_DUPLICATE) if one.entity != entity]:
        names = first_of([repr(clip(one.name, 80)) for one in similar], 3)
        message = say("Nothing was saved, because the name is nearly that of {names}.", names=names)
        raise Refusal("POSSIBLE_DUPLICATE", message, {"similar": [one.id for one in similar]})


def _tie_loose_ends(draft: Draft, entity: Entity) -> None:
    """They would stay behind with the old name."""
    for edge in draft.view.edges([entity]):
        if edge.relation.branch_id == entity.branch_id:
            if edge.source == entity:
                draft.change(edge.relation, source_id=entity.id, loose_source="")
            if edge.target == entity:
                draft.change(edge.relation, target_id=entity.id, loose_target="")

"""Beginning, renaming and shelving maps."""

from dataclasses import dataclass
from uuid import UUID

from knowledge.actions.graph.draft import drafting, name_rows
from knowledge.actions.graph.texts import rewrite
from knowledge.actions.mindmap.texts import clean_title, set_summary
from knowledge.actions.proposing import Outcome
from knowledge.actor import Actor
from knowledge.messages import named, say
from knowledge.models import Entity, State
from knowledge.queries.mindmap.maps import MAP_TYPE, find_map, maps_in, scope_of
from knowledge.queries.mindmap.nodes import Node, with_texts
from knowledge.queries.mindmap.shapes import map_name
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold_name


@dataclass(frozen=True)
class SavedMap:
    map: Entity
    outcome: Outcome


def create_map(actor: Actor, title: str, description: str = "") -> SavedMap:
    title = clean_title(title)
    with drafting(scope_of(actor), "create_map") as draft:
        _check_title_is_free(actor, title)
        draft.summarise(say("Create map {names}", names=name_rows([title])))
        made = draft.add_entity(title, MAP_TYPE)
        set_summary(draft, Node(made, []), description)
    return SavedMap(made, draft.outcome)


def edit_map(
    actor: Actor,
    reference: str | UUID,
    *,
    title: str | None = None,
    description: str | None = None,
    state: State | None = None,
) -> SavedMap:
    """Change the parts that are given. In the trash, a map takes its nodes out of sight with it."""
    with drafting(scope_of(actor), "edit_map") as draft:
        stored = find_map(actor, reference, list(State))
        what = named("map", clip(stored.name, 60))
        draft.summarise(state.summary(what) if state and state != stored.state else say("Edit {what}", what=what))
        if title is not None and (title := clean_title(title)) != stored.name:
            _check_title_is_free(actor, title, stored.id)
            rewrite(draft, stored, "name", title)
        if description is not None:
            set_summary(draft, with_texts(actor, [stored])[0], description)
        if state == State.LIVE != stored.state:
            _check_title_is_free(actor, title or stored.name, stored.id)
        if state:
            draft.change(stored, state=state)
    return SavedMap(find_map(actor, stored.id, list(State)), draft.outcome)


def _check_title_is_free(actor: Actor, title: str, own_id: UUID | None = None) -> None:
    """Maps are named by title in calls, so a second of the same title would only be in the way."""
    for other in maps_in(actor, [State.LIVE]):
        if other.id != own_id and fold_name(other.name) == fold_name(title):
            raise Refusal(
                "POSSIBLE_DUPLICATE",
                say('There is a map called "{name}". Use that one, or choose another title.', name=other.name),
                {"candidates": [map_name(other)]},
            )

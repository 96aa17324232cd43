"""Taking things out of memory. They go to the trash, or on a branch are hidden, and undo brings them back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from knowledge.actions.graph.draft import drafting, drafting_in, name_rows
from knowledge.actions.memory.storing import Triple
from knowledge.actions.operation import check_may_write
from knowledge.actions.proposing import Outcome
from knowledge.actions.series import Series
from knowledge.actor import ActorKind
from knowledge.messages import say
from knowledge.models import Entity, Observation, Relation
from knowledge.models.batching import batches
from knowledge.queries.graph.view import Scope, View
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

_CLEARED_WITHOUT_ASKING = 10
_CLEARED_AT_ONCE = 200


@dataclass(frozen=True)
class Removed:
    """`missing` describes what was asked for and was not there."""

    count: int
    missing: list[str]
    outcome: Outcome


def delete_entities(scope: Scope, names: Sequence[str]) -> Removed:
    with drafting(scope, "delete_entities") as draft:
        found = draft.view.named(names)
        draft.remove_entities(list(found.values()), names)
        draft.summarise(say("Forget {names}", names=name_rows(found or names)))
    return Removed(len(found), [name for name in dict.fromkeys(names) if name not in found], draft.outcome)


def delete_observations(scope: Scope, texts_by_name: Sequence[tuple[str, Sequence[str]]]) -> Removed:
    wanted: dict[str, dict[str, None]] = defaultdict(dict)
    for name, texts in texts_by_name:
        wanted[name] |= dict.fromkeys(texts)
    with drafting(scope, "delete_observations") as draft:
        found = draft.view.named(wanted)
        present = draft.view.observations(list(found.values()))
        going = [
            (name, one) for name, entity in found.items() for one in present[entity.id] if one.text in wanted[name]
        ]
        for _, observation in going:
            draft.remove(observation)
        draft.summarise(say("Forget observations of {names}", names=name_rows(name for name, _ in going)))
    gone = {(name, observation.text) for name, observation in going}
    missing = [f"{name}: {text}" for name, texts in wanted.items() for text in texts if (name, text) not in gone]
    return Removed(len(going), missing, draft.outcome)


def delete_relations(scope: Scope, triples: Sequence[Triple]) -> Removed:
    wanted, sources = dict.fromkeys(triples), {source for source, _, _ in triples}
    with drafting(scope, "delete_relations") as draft:
        around = draft.view.edges(list(draft.view.named(sources).values()), sources)
        going = [edge for edge in around if edge.triple in wanted]
        for edge in going:
            draft.remove(edge.relation)
        draft.summarise(say("Forget relations of {names}", names=name_rows(edge.triple[0] for edge in going)))
    gone = {edge.triple for edge in going}
    missing = [f"{source} -{kind}-> {target}" for source, target, kind in wanted if (source, target, kind) not in gone]
    return Removed(len(going), missing, draft.outcome)


def clear_token(entity_count: int) -> str:
    return f"CLEAR_{entity_count}"


def clear(scope: Scope, reason: str = "", token: str = "") -> Removed:
    """The token holds the count, so a confirmation lapses when the graph has grown since."""
    check_may_write(scope.actor)
    entities = View(scope, brief=True).entities()
    if len(entities) > _CLEARED_WITHOUT_ASKING and not (reason and token == clear_token(len(entities))):
        raise Refusal(
            "CONFIRM_REQUIRED",
            say(
                "This would clear {count:,} entities from {branch_name}. If the user agrees, call again"
                " with a reason and confirm_token: {clear_token}",
                count=len(entities),
                branch_name=scope.branch_name,
                clear_token=clear_token(len(entities)),
            ),
        )
    series = Series(scope.actor, "clear_graph", task=str(scope.branch_id))
    # A proposal is accepted or rejected as a whole, so it is not split.
    size = len(entities) if _needs_a_person(scope) else _CLEARED_AT_ONCE
    for batch in list(batches((entity.id for entity in entities), size or 1)) or [[]]:
        with drafting_in(series.batch(), scope) as draft:
            # Any other relation goes out of sight with the entity that it starts at.
            loose = draft.view.stored(Relation).filter(source=None).values_list("loose_source", flat=True)
            draft.remove_entities(list(dict.fromkeys(draft.view.resolve(batch).values())), loose)
            draft.summarise(say("Clear memory: {reason}", reason=clip(reason, 300)) if reason else say("Clear memory"))
    series.finish()
    return Removed(len(entities), [], draft.outcome if draft.outcome.proposal else Outcome(series.first))


def _needs_a_person(scope: Scope) -> bool:
    if scope.actor.is_person or switches_of(scope.actor).assistants_edit_directly:
        return False
    view = View(replace(scope, actor=replace(scope.actor, kind=ActorKind.PERSON)))
    rows = (view.stored(model).filter(branch=scope.branch_id) for model in (Entity, Observation, Relation))
    return any(one.filter(by_person=True).exists() for one in rows)

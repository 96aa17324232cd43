"""Taking things out of memory. They go to the trash, or on a branch are hidden, and undo brings them back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.actions.graph.draft import drafting, name_rows
from knowledge.actions.memory.storing import Triple
from knowledge.actions.proposing import Outcome
from knowledge.messages import say
from knowledge.models import Relation
from knowledge.queries.graph.view import Scope
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

_CLEARED_WITHOUT_ASKING = 10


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
    with drafting(scope, "clear_graph") as draft:
        entities = draft.view.entities()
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
        # Any other relation goes out of sight with the entity that it starts at.
        draft.remove_entities(
            entities, draft.view.stored(Relation).filter(source=None).values_list("loose_source", flat=True)
        )
        draft.summarise(say("Clear memory: {reason}", reason=clip(reason, 300)) if reason else say("Clear memory"))
    return Removed(len(entities), [], draft.outcome)

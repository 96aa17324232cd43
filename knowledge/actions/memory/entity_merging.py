"""Making one entity of two."""

from dataclasses import dataclass
from typing import Any

from knowledge.actions.graph.draft import drafting, ends, name_rows
from knowledge.actions.graph.usage import store_usage
from knowledge.actions.proposing import Outcome
from knowledge.messages import say
from knowledge.models import Entity, Relation
from knowledge.queries.graph.finding import get_entity
from knowledge.queries.graph.view import Edge, Scope, View
from knowledge.queries.graph.weights import usage_of
from knowledge.refusals import Refusal


@dataclass(frozen=True)
class Combined:
    source: Entity
    target: Entity
    observations: int
    relations: int
    outcome: Outcome


def merge_entities(scope: Scope, source_name: str, target_name: str, *, delete_source: bool = True) -> Combined:
    """The target gets the source's observations word for word, and its relations with their weights."""
    with drafting(scope, "merge_entities") as draft:
        view = View(draft.scope)
        source, target = get_entity(view, source_name), get_entity(view, target_name)
        if source == target:
            raise Refusal("INVALID_ARGUMENT", "source and target are the same entity. Give two.")
        # While the original stays, the copy is the caller's statement about the target, and no longer a person's.
        standing = {} if delete_source else {"by_person": scope.actor.is_person}
        present = view.observations([source, target])
        known = {one.text for one in present[target.id]}
        texts = {one.text: one for one in present[source.id] if one.text not in known}
        draft.copy(
            (one, {"entity_id": target.id, "details": one.details | {"merged_from": source.name}} | standing)
            for one in texts.values()
        )
        redirected = _redirected(view, source, target)
        copies: list[Relation] = draft.copy((edge.relation, fields | standing) for edge, fields in redirected)
        if delete_source:
            draft.remove_entities([source])
        draft.summarise(say("Merge the first into the second: {names}", names=name_rows([source.name, target.name])))
    if not draft.outcome.proposal:
        usage = usage_of(view, [edge for edge, _ in redirected])
        for (edge, _), copy in zip(redirected, copies, strict=True):
            if counter := usage.get(edge.relation.id):
                counter.relation_id = copy.id
        store_usage(scope.actor, list(usage.values()))
    return Combined(source, target, len(texts), len(copies), draft.outcome)


def _redirected(view: View, source: Entity, target: Entity) -> list[tuple[Edge, dict[str, Any]]]:
    """The source's relations that the target lacks, with the fields of their copies. Those between the two go."""
    known = {edge.triple for edge in view.edges([target])}
    redirected = []
    for edge in view.edges([source]):
        start, end = (target if one == source else one for one in (edge.source, edge.target))
        triple = Edge(edge.relation, start, end, edge.page).triple
        if edge.beyond(source) != target and triple not in known:
            known.add(triple)
            fields = ends(start or triple[0], end or edge.page or triple[1])
            redirected.append((edge, fields | {"importance": edge.relation.importance}))
    return redirected

"""Adding to memory by the official server's rules: no guard, exact names, and relations to names not yet made.

Like that server, a call skips what was stored before it, but keeps a text or relation that it repeats itself.
"""

from collections.abc import Sequence

from knowledge.actions.graph.draft import drafting, name_rows
from knowledge.actions.memory.storing import NewEntity, Triple
from knowledge.messages import say
from knowledge.models import Entity
from knowledge.queries.graph.finding import page_referred_to
from knowledge.queries.graph.view import Scope, page_reference
from knowledge.refusals import Refusal


def create_entities(scope: Scope, entities: Sequence[NewEntity]) -> list[NewEntity]:
    """Returns those that were new. A name given twice makes one entity, with the observations of both."""
    with drafting(scope, "create_entities") as draft:
        taken = draft.view.named(new.name for new in entities)
        accepted = [new for new in entities if new.name not in taken]
        made: dict[str, Entity] = {}
        for new in accepted:
            made[new.name] = made.get(new.name) or draft.add_entity(new.name, new.type)
            for text in new.observations:
                draft.observe(made[new.name], text)
        draft.summarise(say("Remember {names}", names=name_rows(made)))
    return accepted


def create_relations(scope: Scope, triples: Sequence[Triple]) -> list[Triple]:
    """Returns those that were new."""
    with drafting(scope, "create_relations") as draft:
        found = draft.view.named(name for triple in triples for name in triple[:2])
        sources = {source for source, _, _ in triples}
        known = {edge.triple for edge in draft.view.edges([found[name] for name in sources & found.keys()], sources)}
        accepted = [triple for triple in triples if triple not in known]
        for source, target, kind in accepted:
            page = None if target in found else page_referred_to(draft.view, target)
            to_page = page if page and target == page_reference(page.id) else None
            draft.relate(found.get(source, source), to_page or found.get(target, target), kind)
        draft.summarise(say("Relate {names}", names=name_rows(name for triple in accepted for name in triple[:2])))
    return accepted


def add_observations(scope: Scope, texts_by_name: Sequence[tuple[str, Sequence[str]]]) -> list[list[str]]:
    """Returns the new texts of each item. One unknown name stops them all."""
    with drafting(scope, "add_observations") as draft:
        found = draft.view.named(name for name, _ in texts_by_name)
        present = draft.view.observations(list(found.values()))
        known = {name: {one.text for one in present[entity.id]} for name, entity in found.items()}
        added = []
        for name, texts in texts_by_name:
            if name not in found:
                raise Refusal("NO_SUCH_ENTITY", say("Entity with name {name} not found", name=name))
            added.append([text for text in texts if text not in known[name]])
            known[name].update(added[-1])
            for text in added[-1]:
                draft.observe(found[name], text)
        draft.summarise(say("Add observations to {names}", names=name_rows(name for name, _ in texts_by_name)))
    return added

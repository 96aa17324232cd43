"""Adding to memory, with the guard against duplicates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from django.utils import timezone

from knowledge.actions.graph.draft import Draft, check_importance, drafting, name_rows
from knowledge.actions.proposing import Outcome
from knowledge.messages import join, say
from knowledge.models import Entity, Observation, Page, Relation
from knowledge.queries.graph.finding import (
    Scored,
    get_edge,
    look_up,
    page_referred_to,
    similar_entities,
    why_missing,
)
from knowledge.queries.graph.view import Scope, page_reference
from knowledge.queries.memory.recall import latest_entities
from knowledge.refusals import Refusal
from knowledge.search.entity_caches import Names
from knowledge.text.similarity import NEAR_DUPLICATE, NameIndex

Triple = tuple[str, str, str]
"""From, to and type."""

_MOST_EXPLAINED = 20


@dataclass(frozen=True)
class NewEntity:
    name: str
    type: str
    observations: Sequence[str] = ()


@dataclass
class Stored:
    """What one call did, item by item. An entity is `extended` if it was there and was only added to."""

    created: list[Entity] = field(default_factory=list)
    extended: list[Entity] = field(default_factory=list)
    duplicates: list[tuple[str, list[Scored]]] = field(default_factory=list)
    observations: dict[Entity, list[Observation]] = field(default_factory=dict)
    unknown: list[tuple[str, str]] = field(default_factory=list)
    """Names that no entity bears, each with what to do."""
    relations: list[tuple[Triple, Relation]] = field(default_factory=list)
    existing: list[Triple] = field(default_factory=list)
    failed: list[tuple[Triple, str]] = field(default_factory=list)
    outcome: Outcome = field(default_factory=lambda: Outcome(None))


def remember(scope: Scope, new: NewEntity, links: Sequence[tuple[str, str]] = (), *, force: bool = False) -> Stored:
    """An entity with its observations and its `links`, each a target and a type. A duplicate stores nothing."""
    return _store(scope, "remember", [new], [(new.name, target, kind) for target, kind in links], force=force)


def create_entities(scope: Scope, entities: Sequence[NewEntity], *, force: bool = False) -> Stored:
    """With `force`, only an equal name is a duplicate, and its observations join the entity that has the name."""
    return _store(scope, "create_entities", entities, [], force=force)


def create_relations(scope: Scope, triples: Sequence[Triple]) -> Stored:
    stored = Stored()
    with drafting(scope, "create_relations") as draft:
        _relate(draft, stored, triples, {})
        draft.summarise(
            say("Relate {names}", names=name_rows(name for triple, _ in stored.relations for name in triple[:2]))
        )
    stored.outcome = draft.outcome
    return stored


def add_observations(scope: Scope, texts_by_name: Sequence[tuple[str, Sequence[str]]]) -> Stored:
    stored = Stored()
    with drafting(scope, "add_observations") as draft:
        found = look_up(draft.view, (name for name, _ in texts_by_name))
        missing = dict.fromkeys(name for name, _ in texts_by_name if name not in found)
        stored.unknown = [(name, _explained(draft, name, number)) for number, name in enumerate(missing)]
        _observe(draft, stored, [(found[name], texts) for name, texts in texts_by_name if name in found])
        draft.summarise(
            say(
                "Add observations to {names}",
                names=name_rows(entity.name for entity, new in stored.observations.items() if new),
            )
        )
    stored.outcome = draft.outcome
    return stored


def set_importance(scope: Scope, relation_id: str, importance: float) -> Outcome:
    check_importance(importance)
    with drafting(scope, "set_relation_importance") as draft:
        edge = get_edge(draft.view, relation_id)
        draft.set_importance(edge.relation, importance)
        draft.summarise(
            say(
                "Set importance {importance:g} between {names}", importance=importance, names=name_rows(edge.triple[:2])
            )
        )
    return draft.outcome


def save_session_summary(scope: Scope, summary: str, project: str = "") -> Stored:
    """On the named project, else on the project last worked on, else on a learning of its own."""
    stored, session = Stored(), scope.actor.session or timezone.localdate().isoformat()
    with drafting(scope, "session_end") as draft:
        name = project or f"Session {session}"
        latest = [] if project else latest_entities(draft.view, 1, of_type="project")
        home = latest[0] if latest else look_up(draft.view, [name]).get(name)
        if project and not home and similar_entities(draft.view, project, NEAR_DUPLICATE):
            advice = say("Call again with that name, or first remember the new project with force.")
            raise Refusal("NOT_FOUND", join(" ", [why_missing(draft.view, project), advice]))
        home = home or draft.add_entity(name, "project" if project else "learning")
        _observe(draft, stored, [(home, [f"[Session {session}] {summary}"])])
        draft.summarise(say("Save a session's summary on {names}", names=name_rows([home.name])))
    stored.outcome = draft.outcome
    return stored


def _store(scope: Scope, action: str, entities: Sequence[NewEntity], triples: list[Triple], *, force: bool) -> Stored:
    stored = Stored()
    if not force:
        # Reading every name for the first time must not keep other writers waiting.
        Names.of(scope.actor.vault_id).catch_up()
    with drafting(scope, action) as draft:
        homes = draft.view.named(new.name for new in entities)
        made: NameIndex[Entity] = NameIndex()
        accepted = []
        for new in entities:
            if not force and (similar := _duplicates_of(draft, new.name, made)):
                stored.duplicates.append((new.name, similar))
                continue
            if new.name in homes:
                stored.extended.append(homes[new.name])
            else:
                stored.created.append(entity := draft.add_entity(new.name, new.type))
                homes[new.name] = entity
                made.add(entity, new.name)
            accepted.append((homes[new.name], new.observations))
        if accepted:
            _observe(draft, stored, accepted)
            _relate(draft, stored, triples, homes)
        draft.summarise(say("Remember {names}", names=name_rows(entity.name for entity, _ in accepted)))
    stored.outcome = draft.outcome
    return stored


def _duplicates_of(draft: Draft, name: str, made: NameIndex[Entity]) -> list[Scored]:
    in_this_call = [Scored(*pair) for pair in made.like(name, NEAR_DUPLICATE).items()]
    return similar_entities(draft.view, name, NEAR_DUPLICATE) + in_this_call


def _observe(draft: Draft, stored: Stored, additions: Sequence[tuple[Entity, Iterable[str]]]) -> None:
    present = draft.view.observations([entity for entity, _ in additions])
    known = {(entity_id, one.text) for entity_id, rows in present.items() for one in rows}
    for entity, texts in additions:
        added = stored.observations.setdefault(entity, [])
        for text in texts:
            if text.strip() and (entity.id, text) not in known:
                known.add((entity.id, text))
                added.append(draft.observe(entity, text))


def _relate(draft: Draft, stored: Stored, triples: Sequence[Triple], made: Mapping[str, Entity]) -> None:
    found = look_up(draft.view, (name for triple in triples for name in triple[:2])) | dict(made)
    sources = [found[source] for source, _, _ in triples if source in found]
    known = {edge.triple for edge in draft.view.edges(sources)}
    for asked in triples:
        source, target = found.get(asked[0]), found.get(asked[1]) or page_referred_to(draft.view, asked[1])
        if not source or not target:
            stored.failed.append((asked, _explained(draft, asked[1] if source else asked[0], len(stored.failed))))
            continue
        triple = (source.name, page_reference(target.id) if isinstance(target, Page) else target.name, asked[2])
        if triple in known:
            stored.existing.append(triple)
        else:
            known.add(triple)
            stored.relations.append((triple, draft.relate(source, target, asked[2])))


def _explained(draft: Draft, name: str, earlier_failures: int) -> str:
    return why_missing(draft.view, name) if earlier_failures < _MOST_EXPLAINED else say("No entity has this name.")

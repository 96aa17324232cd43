"""Adding to memory and taking out of it."""

from pydantic import Field

from knowledge.actions.memory import removing, storing
from knowledge.actions.memory.removing import Removed
from knowledge.actions.memory.storing import NewEntity, Stored, Triple
from knowledge.models import Entity, Observation, Relation
from knowledge.queries.graph.finding import Scored
from knowledge.queries.graph.view import View
from knowledge.text.folding import clip
from knowledge.text.token_counts import tokens_in
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted
from mcpbridge.tools.memory.arguments import Name, Plain, Writing
from mcpbridge.tools.memory.replies import Json, Section, as_is, entity_json, wrote

_TYPES = "concept, decision, project, pattern, question, learning, entity, or a word of your own."
_TARGET = "An entity's exact name, or a noteId to point at a note or page."
_HEAVY_ENTITY_TOKENS = 2000


class Link(Plain):
    to: str = Field(description=_TARGET)
    type: Name = Field(description="Such as uses, part_of or decided_for.")


class Remember(Writing):
    name: Name
    entity_type: Name = Field(description=_TYPES)
    observations: list[str] = Field([], description='One fact each. Begin a trap with "Gotcha:" or "Warning:".')
    relations: list[Link] = Field([], description="From this entity.")
    force: bool = Field(False, description="Store despite a similar name. With an equal name, add to that entity.")


@tool(Effect.ADDS, answers_json=True)
def remember(call: Call, args: Remember) -> str:
    """The main way to store knowledge: an entity, facts about it and its relations, in one step. If its name is like
    an existing one, nothing is stored and you get the candidates."""
    new, links = (
        NewEntity(args.name, args.entity_type, args.observations),
        [(one.to, one.type) for one in args.relations],
    )
    stored = storing.remember(args.scope(call), new, links, force=args.force)
    if stored.duplicates:
        override = "If it is a different thing, repeat the call with force: true."
        return wrote(stored.outcome, _duplicate(stored.duplicates[0]) | {"override": override})
    ((entity, added),) = stored.observations.items()
    head = {
        "status": "created" if stored.created else "updated",
        "entity": entity_json(entity) | {"observations_added": len(added)},
        "relations_created": len(stored.relations),
    }
    return wrote(stored.outcome, head, {"relations_failed": (stored.failed, _failure)} if stored.failed else {})


class EntityItem(Plain):
    name: Name
    entity_type: Name = Field("entity", alias="entityType", description=_TYPES)
    observations: list[str] = []


class CreateEntities(Writing):
    entities: list[EntityItem]


@tool(Effect.ADDS, answers_json=True)
def create_entities(call: Call, args: CreateEntities) -> str:
    """Add several entities. Each whose name is like an existing one is left out, and reported with the candidates."""
    return _create(call, args, force=False)


@tool(Effect.ADDS, answers_json=True)
def create_entities_force(call: Call, args: CreateEntities) -> str:
    """Add entities although their names are like existing ones. Names stay unique: the observations of one with an
    equal name are added to the entity that has it."""
    return _create(call, args, force=True)


def _create(call: Call, args: CreateEntities, *, force: bool) -> str:
    asked = [NewEntity(one.name, one.entity_type, one.observations) for one in args.entities]
    stored = storing.create_entities(args.scope(call), asked, force=force)
    counts = (len(stored.created), len(stored.extended), len(stored.duplicates))
    sections: dict[str, Section] = {
        "duplicates": (stored.duplicates, _duplicate),
        "created": (stored.created, entity_json),
        "updated": (stored.extended, entity_json),
    }
    return wrote(stored.outcome, {"summary": "{} created, {} added to, {} left out.".format(*counts)}, sections)


def _duplicate(warning: tuple[str, list[Scored]]) -> Json:
    name, similar = warning
    nearest = clip(similar[0].entity.name, 200)
    return {
        "status": "duplicate_warning",
        "name": clip(name, 200),
        "warning": f"Not stored: {nearest!r} {'exists already' if nearest == name else 'has nearly this name'}.",
        "similar": [
            {"name": clip(one.entity.name, 100), "type": clip(one.entity.type, 30), "similarity": round(one.score, 2)}
            for one in similar[:3]
        ],
        "suggestion": "If it is the same thing, use add_observations and create_relations with the existing name.",
    }


class RelationItem(Plain):
    source: str = Field(alias="from", description="An entity's exact name.")
    to: str = Field(description=_TARGET)
    relation_type: Name = Field(alias="relationType")

    @property
    def triple(self) -> Triple:
        return self.source, self.to, self.relation_type


class Relations(Writing):
    relations: list[RelationItem]


@tool(Effect.ADDS, answers_json=True)
def create_relations(call: Call, args: Relations) -> str:
    """Link entities to each other, or to notes and pages. A relation with an unknown end fails alone, and one that is
    there already is not stored again."""
    stored = storing.create_relations(args.scope(call), [one.triple for one in args.relations])
    counts = (len(stored.relations), len(stored.existing), len(stored.failed))
    sections: dict[str, Section] = {"failed": (stored.failed, _failure), "created": (stored.relations, _relation)}
    return wrote(stored.outcome, {"summary": "{} created, {} there already, {} failed.".format(*counts)}, sections)


def _triple(triple: Triple) -> Json:
    return dict(zip(("from", "to", "type"), triple, strict=True))


def _relation(made: tuple[Triple, Relation]) -> Json:
    return {"id": str(made[1].id)} | _triple(made[0])


def _failure(failure: tuple[Triple, str]) -> Json:
    return _triple(failure[0]) | {"reason": failure[1]}


class Addition(Plain):
    entity_name: str = Field(alias="entityName")
    contents: list[str]


class AddObservations(Writing):
    observations: list[Addition]


@tool(Effect.ADDS, answers_json=True)
def add_observations(call: Call, args: AddObservations) -> str:
    """Add facts to entities that exist. Facts already known are skipped, and an unknown name is reported."""
    scope = args.scope(call)
    stored = storing.add_observations(scope, [(one.entity_name, one.contents) for one in args.observations])
    held = View(scope, brief=True).observations(list(stored.observations))

    def result(pair: tuple[Entity, list[Observation]]) -> Json:
        entity, added = pair
        is_heavy = sum(tokens_in(one.text) for one in held[entity.id]) > _HEAVY_ENTITY_TOKENS
        warning = {"warning": "This entity now fills a recall by itself. Consider splitting it."} if is_heavy else {}
        return {"entityName": entity.name, "added": len(added)} | warning

    sections: dict[str, Section] = {
        "failed": (stored.unknown, lambda pair: {"entityName": pair[0], "reason": pair[1]}),
        "results": (list(stored.observations.items()), result),
    }
    return wrote(stored.outcome, {"summary": _added(stored)}, sections)


def _added(stored: Stored) -> str:
    added = counted(sum(map(len, stored.observations.values())), "observation")
    return f"{added} added, {counted(len(stored.unknown), 'name')} unknown."


class DeleteEntities(Writing):
    entity_names: list[str] = Field(alias="entityNames")


@tool(Effect.CHANGES, answers_json=True)
def delete_entities(call: Call, args: DeleteEntities) -> str:
    """Take entities out of memory, with their observations and relations. rewind brings them back."""
    return _removed(removing.delete_entities(args.scope(call), args.entity_names))


@tool(Effect.CHANGES, answers_json=True)
def delete_relations(call: Call, args: Relations) -> str:
    """Take relations out of memory. Both ends and the type must match exactly; a page is note:<noteId>."""
    return _removed(removing.delete_relations(args.scope(call), [one.triple for one in args.relations]))


class Deletion(Plain):
    entity_name: str = Field(alias="entityName")
    observations: list[str]


class DeleteObservations(Writing):
    deletions: list[Deletion]


@tool(Effect.CHANGES, answers_json=True)
def delete_observations(call: Call, args: DeleteObservations) -> str:
    """Take facts off entities. Each text must match exactly, as read_graph gives it."""
    asked = [(one.entity_name, one.observations) for one in args.deletions]
    return _removed(removing.delete_observations(args.scope(call), asked))


def _removed(removed: Removed) -> str:
    return wrote(removed.outcome, {"deleted": removed.count}, {"not_found": (removed.missing, as_is)})

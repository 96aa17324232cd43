"""Objects with their fields, each value with its source."""

import re
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, ObjectType, State
from knowledge.models.object_types import FIELD, OBJECT
from knowledge.queries.graph.finding import search_entities
from knowledge.queries.objects.types import live_types
from knowledge.queries.reasoning.items import view_of
from knowledge.queries.sources import Source, find_sources, fingerprint
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold_name
from knowledge.text.link_keys import id_in
from knowledge.text.object_definitions import NAME, Field, Value

TYPED, NOTES, FILE, DATABASE, EXTRACTED, UNCHECKED = WAYS = (
    "typed",
    "notes",
    "file",
    "database",
    "extracted",
    "assistant",
)
"""How a value came. Where they disagree, the earlier is shown first."""
MOST_FOUND = 100


@dataclass(frozen=True)
class Said:
    """What one source says of one field."""

    field: Field
    value: Value
    way: str
    source: Source | None
    place: str
    """The rows of a file, a database's table, or who typed it."""
    quote: str = ""
    is_stale: bool = False

    @property
    def shown(self) -> str:
        return self.field.shown(self.value)


@dataclass(frozen=True)
class Thing:
    node: Entity
    type: ObjectType
    said: dict[str, list[Said]]
    """By field, the value that counts first. Under `name`, the sources that name it."""

    @property
    def fields(self) -> dict[str, list[Said]]:
        return {name: self.said[name] for name in self.type.declared if name in self.said}


def object_id(kind: ObjectType, name: str) -> uuid.UUID:
    """Sources that use one name mean one object."""
    return uuid.uuid5(kind.id, fold_name(name))


def nodes_of(actor: Actor, types: Sequence[ObjectType]) -> QuerySet[Entity]:
    nodes = view_of(actor).stored(Entity).filter(type=OBJECT, details__object_type__in=[str(one.id) for one in types])
    return nodes.order_by("name", "id")


def things(actor: Actor, nodes: Sequence[Entity]) -> list[Thing]:
    types = {str(one.id): one for one in live_types(actor)}
    observations = view_of(actor).observations(nodes)
    sources = find_sources(
        actor, {one.details.get("source") or "" for rows in observations.values() for one in rows} - {""}
    )
    prints = {key: fingerprint(source) for key, source in sources.items()}
    found = []
    for node in nodes:
        if not (kind := types.get(node.details.get("object_type", ""))):
            continue
        said: dict[str, list[Said]] = defaultdict(list)
        for one in (row for row in observations[node.id] if row.role == FIELD):
            facts, source = one.details, sources.get(one.details.get("source", ""))
            field = (kind.declared | {NAME: Field(NAME, "text")}).get(facts["field"])
            if field and (not facts.get("source") or (source and source.state != State.TRASHED)):
                is_stale = facts.get("fingerprint") != prints.get(facts.get("source", ""))
                said[field.name].append(
                    Said(
                        *_as_declared(field, facts["value"], facts.get("unit", "")),
                        facts["way"],
                        source,
                        facts.get("place", ""),
                        facts.get("quote", ""),
                        is_stale,
                    )
                )
        found.append(
            Thing(
                node,
                kind,
                {name: _by_precedence(all_said) for name, all_said in said.items()},
            )
        )
    return found


def _by_precedence(said: list[Said]) -> list[Said]:
    """Of two that came the same way, the later."""
    return sorted(said, key=lambda one: -WAYS.index(one.way))[::-1]


def _as_declared(field: Field, value: Value, unit: str) -> tuple[Field, Value]:
    """A field's kind or unit may have been changed since the value was stored."""
    if field.unit == unit and isinstance(value, {"number": float | int, "boolean": bool}.get(field.kind, str)):
        return field, value
    written = Field(field.name, field.kind, unit).shown(value)
    try:
        return field, field.fitted(written)
    except ValueError:
        return Field(field.name, "text"), written


def get_thing(actor: Actor, uid: str, types: Sequence[ObjectType] = ()) -> Thing:
    """By its uid, or by its name if only one object has that."""
    types = types or live_types(actor)
    ids = [identity] if (identity := id_in(uid)) else [object_id(kind, uid) for kind in types]
    if len(found := things(actor, list(nodes_of(actor, types).filter(id__in=ids)))) == 1:
        return found[0]
    raise Refusal(
        "NOT_FOUND", say("No single object has the uid or name {uid}. Search for it.", uid=repr(clip(uid, 80)))
    )


def search_objects(actor: Actor, text: str, types: Sequence[ObjectType]) -> list[Entity]:
    """Those that the text names, or else those whose name or fields have its words."""
    words = [word.strip("\"'?!.,;:()“”「」？。、") for word in text.split()[:60]]
    phrases = [" ".join(words[start:end]) for start in range(len(words)) for end in range(start + 1, start + 5)]
    phrases += re.findall(r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?", text[:500], re.ASCII) if not text.isascii() else []
    ids = [*dict.fromkeys(object_id(kind, phrase) for phrase in phrases for kind in types)]
    named = view_of(actor).resolve(ids).values()
    if longest := [
        one
        for one in named
        if not any(one != other and f" {one.name} " in f" {other.name} " != f" {one.name} " for other in named)
    ]:
        return longest
    wanted = {str(one.id) for one in types}
    hits = search_entities(view_of(actor), text, types=[OBJECT], by="both", limit=MOST_FOUND).items
    hits = [one for one in hits if one.entity.details.get("object_type") in wanted]
    return [one.entity for one in hits if one.has_every_word] or [one.entity for one in hits]

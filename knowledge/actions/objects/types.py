"""Defining object types, one at a time or from a file."""

import re
from collections.abc import Sequence
from typing import Any

import yaml

from knowledge.actions.operation import check_is_curator, operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actor import Actor
from knowledge.messages import first_of, say
from knowledge.models import ObjectType, State
from knowledge.queries.objects.types import live_types, type_among
from knowledge.text.decoding import storable, unify_newlines
from knowledge.text.folding import clip, fold_name, one_line
from knowledge.text.object_definitions import KINDS, load, read_fields, refuse

MOST_TYPES = 100


def save_types(actor: Actor, types: Sequence[ObjectType]) -> Outcome:
    check_is_curator(actor, say("defines object types"))
    summary = say("Define the object types {names}", names=first_of([one.name for one in types], 5))
    with operation(actor, "save_object_types", summary) as recorder:
        every = [
            *(one for one in live_types(actor) if one not in types),
            *(one for one in types if one.state == State.LIVE),
        ]
        if len(every) > MOST_TYPES:
            refuse(say("a vault has at most {most} types", most=MOST_TYPES))
        for kind in types:
            _check(kind, every)
        recorder.save(*types)
    return outcome_of(recorder)


def _check(kind: ObjectType, every: list[ObjectType]) -> None:
    kind.name, kind.schema = one_line(storable(kind.name)), kind.schema.lower()
    kind.description, kind.fields, kind.sources = (
        unify_newlines(storable(text)) for text in (kind.description, kind.fields, kind.sources)
    )
    if not 0 < len(kind.name) <= 60 or not re.fullmatch(r"[a-z0-9_-]{1,40}", kind.schema):
        refuse(say("a type needs a name of up to 60 characters, and a schema of letters, digits and hyphens"))
    if any(one is not kind and fold_name(one.name) == fold_name(kind.name) for one in every):
        refuse(say("there is a type {name} already", name=kind.name))
    fields = read_fields(kind.fields)
    for field in fields.values():
        if field.is_relation and not type_among(every, field.kind) and kind.state == State.LIVE:
            refuse(
                say(
                    "{kind} is neither a type nor one of {kinds}",
                    kind=repr(clip(field.kind, 60)),
                    kinds=", ".join(KINDS),
                )
            )
    for unknown in {name for mapping in kind.mappings for name in mapping.columns} - fields.keys():
        refuse(say("columns names {name}, which is no field", name=repr(clip(unknown, 60))))


def load_types(actor: Actor, text: str) -> list[ObjectType]:
    """A type that is there is changed, and one that the file lacks is left alone."""
    given = load(text)
    if not isinstance(given, dict) or not isinstance(given.get("types"), dict) or given.keys() - {"schema", "types"}:
        refuse(say("the file needs the key types, and may have schema"))
    stored, types = live_types(actor), []
    for name, parts in given["types"].items():
        parts = parts or {}
        if (
            not isinstance(parts, dict)
            or parts.keys() - {"description", "fields", "sources"}
            or not _is_flat(parts.get("fields") or {})
        ):
            refuse(
                say("{name} may have description, sources, and fields such as mass: number in mg", name=clip(name, 60))
            )
        kind = type_among(stored, name) or ObjectType()
        kind.name, kind.schema, kind.description = (
            name,
            str(given.get("schema", "lab")),
            str(parts.get("description", "")),
        )
        kind.fields = "\n".join(f"{field}: {written}" for field, written in (parts.get("fields") or {}).items())
        kind.sources = (
            yaml.safe_dump(parts["sources"], allow_unicode=True, sort_keys=False) if parts.get("sources") else ""
        )
        types.append(kind)
    save_types(actor, types)
    return types


def _is_flat(fields: Any) -> bool:
    return isinstance(fields, dict) and all(isinstance(written, str) for written in fields.values())

"""Finding schemas and their types."""

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import ObjectType, State
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold_name


def live_types(actor: Actor) -> list[ObjectType]:
    return list(ObjectType.objects.visible_to(actor).filter(state=State.LIVE).order_by("created_at", "name"))


def types_of(actor: Actor, schema: str = "") -> list[ObjectType]:
    """Of all schemas, if none is named."""
    every = live_types(actor)
    if types := [one for one in every if schema.lower() in ("", one.schema)]:
        return types
    if not every:
        raise Refusal("NOT_FOUND", "No object type is defined. A curator adds one under Objects in the admin.")
    names = ", ".join(dict.fromkeys(one.schema for one in every))
    raise Refusal(
        "NOT_FOUND", say("There is no schema {name}. There are: {names}.", name=repr(clip(schema, 60)), names=names)
    )


def type_among(types: list[ObjectType], name: str) -> ObjectType | None:
    return next((one for one in types if fold_name(one.name) == fold_name(name)), None)


def get_type(types: list[ObjectType], name: str) -> ObjectType:
    if found := type_among(types, name):
        return found
    names = ", ".join(one.name for one in types)
    raise Refusal(
        "NOT_FOUND", say("There is no object type {name}. There are: {names}.", name=repr(clip(name, 60)), names=names)
    )

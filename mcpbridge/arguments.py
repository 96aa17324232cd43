"""Tool arguments: schemas that every client accepts, and values decoded by their declared type."""

import json
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from knowledge.text.json_text import read_json

Schema = dict[str, Any]
Parsed = TypeVar("Parsed", bound="Arguments")

_KEPT_KEYWORDS = ("type", "description", "enum", "default", "minimum", "maximum", "minItems", "maxItems", "required")


class Arguments(BaseModel):
    """Fields are written in snake case here and travel in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, defer_build=True)

    EMPTY_CODES: ClassVar[dict[str, str]] = {}
    """Required arguments whose emptiness has a code of its own."""


class Verbatim(Arguments):
    """For a toolset that stands in for another server: nothing is decoded, empty text is text, and extras pass."""

    model_config = ConfigDict(extra="ignore", strict=True)


VerbatimText = Annotated[str, BeforeValidator(lambda value: storable(value) if isinstance(value, str) else value)]
Offset = Annotated[int, Field(ge=0, lt=2**31, description="A cut reply gives it.")]


class Paged(Arguments):
    offset: Offset = 0


class Stamped(Arguments):
    model: str = Field("", description="Your model's name, for the record.")
    session_id: str = Field("", description="This conversation's id, for the record.")


class Plain(Arguments):
    """Names travel as they are written here, in snake case, unless a field has an alias."""

    model_config = ConfigDict(alias_generator=str)


class PlainStamped(Stamped):
    model_config = ConfigDict(alias_generator=str)


def schema_of(model: type[BaseModel]) -> Schema:
    """Inline, with one type per property: several clients drop a whole server over a `$ref` or a union."""
    full = model.model_json_schema()
    schema = _inline(full, full.get("$defs", {}))
    schema.pop("description", None)
    return schema


def _inline(node: Schema, definitions: dict[str, Schema]) -> Schema:
    if "anyOf" in node:
        node = next(option for option in node["anyOf"] if option.get("type") != "null") | node
    if "$ref" in node:
        referred = definitions[node["$ref"].rpartition("/")[2]]
        node = {key: value for key, value in referred.items() if key != "description"} | node
    schema = {key: node[key] for key in _KEPT_KEYWORDS if key in node}
    if schema.get("default") in (None, "", [], 0):
        schema.pop("default", None)
    if "items" in node:
        schema["items"] = _inline(node["items"], definitions)
    if "properties" in node:
        schema["properties"] = {name: _inline(child, definitions) for name, child in node["properties"].items()}
    return schema


def parse_arguments(model: type[Parsed], schema: Schema, given: dict[str, Any]) -> Parsed:
    for name, code in model.EMPTY_CODES.items():
        if isinstance(given.get(name), str) and not given[name].strip():
            raise Refusal(code, f"{name} is empty. Give the whole text.")
    try:
        return model.model_validate(given if issubclass(model, Verbatim) else _decode(given, schema, ""))
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()[:5]
        ]
        raise Refusal("INVALID_ARGUMENT", f"{'; '.join(problems)}. The arguments are: {_signature(schema)}.") from error


def _decode(value: Any, schema: Schema, where: str) -> Any:
    kind = schema.get("type")
    if kind == "string":
        return _as_text(value)
    if isinstance(value, str):
        value = _from_json_string(value, kind, where)
    if kind == "array" and isinstance(value, list):
        return [_decode(item, schema["items"], f"{where}{position}.") for position, item in enumerate(value)]
    if kind == "object" and isinstance(value, dict) and "properties" in schema:
        return _decode_object(value, schema, where)
    if kind in ("integer", "number") and isinstance(value, bool):
        raise Refusal("INVALID_ARGUMENT", f"{where.rstrip('.')} takes a number, not true or false.")
    return value


def _as_text(value: Any) -> Any:
    """Text is never decoded: `[110]` is a crystal direction. What a client decoded on its way here is written back."""
    if isinstance(value, str):
        return storable(value)
    return value if value is None else storable(json.dumps(value, ensure_ascii=False))


def _from_json_string(text: str, kind: str | None, where: str) -> Any:
    try:
        return read_json(text, where.rstrip("."))
    except ValueError:
        # A lone id where a list of them belongs.
        return [text] if kind == "array" and not text.lstrip().startswith(("[", "{")) else text


def _decode_object(given: dict[str, Any], schema: Schema, where: str) -> dict[str, Any]:
    properties, required = schema["properties"], schema.get("required", ())
    if unknown := [name for name in given if name not in properties]:
        named = ", ".join(clip(where + storable(name), 60) for name in unknown[:5])
        raise Refusal("INVALID_ARGUMENT", f"Unknown argument {named}. The valid names are: {_signature(schema)}.")
    decoded = {}
    for name, value in given.items():
        is_empty = value is None or (isinstance(value, str) and not value.strip())
        if not is_empty and (value := _decode(value, properties[name], f"{where}{name}.")) is not None:
            decoded[name] = value
    if missing := [where + name for name in required if name not in decoded]:
        raise Refusal("INVALID_ARGUMENT", f"{', '.join(missing)} is missing or empty. Give: {_signature(schema)}.")
    return decoded


def _signature(schema: Schema) -> str:
    required = schema.get("required", ())
    return ", ".join(f"{name} (required)" if name in required else name for name in schema["properties"]) or "none"

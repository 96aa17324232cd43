"""Reading memory files: the official server's JSON lines, its `read_graph` reply, and Mnemograph's export."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.dates import read_date
from knowledge.text.decoding import NotText, decode_text, storable
from knowledge.text.folding import clip
from knowledge.text.json_text import read_json

# Comments and code fences come with a file that was edited by hand or copied from a chat.
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|(?:#|//|```).*)*+")
_MOST_ACCESSES = 2**31 - 2**20


@dataclass(frozen=True)
class Origin:
    at: datetime | None = None
    writer: str = ""


@dataclass(frozen=True)
class FileEntity:
    name: str
    type: str
    observations: list[tuple[str, Origin]]
    origin: Origin


@dataclass(frozen=True)
class FileRelation:
    source: str
    target: str
    type: str
    origin: Origin
    importance: float | None
    count: int
    density: float
    last_accessed: datetime | None


@dataclass
class MemoryFile:
    """`problems` says what could not be read, and where. `remarks` says what may have been read wrongly."""

    entities: list[FileEntity] = field(default_factory=list)
    relations: list[FileRelation] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def read_memory_file(data: bytes) -> MemoryFile:
    if data.startswith(b"SQLite format 3"):
        raise Refusal("UNSUPPORTED_FORMAT", "This is a database. Give the output of `mnemograph export` instead.")
    try:
        decoded = decode_text(data)
    except NotText as error:
        raise Refusal("UNSUPPORTED_FORMAT", say("This is no memory file: {error}.", error=error)) from error
    if not decoded.text.strip():
        raise Refusal("UNSUPPORTED_FORMAT", "The file is empty. If it is an export, make it again.")
    file = MemoryFile()
    if not decoded.encoding.startswith("utf"):
        file.remarks.append(f"The file is not UTF-8, and was read as {decoded.encoding}.")
    if decoded.replaced:
        file.remarks.append(f"{decoded.replaced} of its characters could not be read, and show as \ufffd.")
    names: dict[str, str] = {}
    by_id = []
    for place, record in _records(decoded.text, file.problems):
        try:
            if isinstance(record, dict) and {"from", "from_entity"} & record.keys() and "name" not in record:
                by_id.append("from_entity" in record)
                file.relations.append(_relation(record))
            else:
                file.entities.append(_entity(record))
                names[str(record.get("id"))] = file.entities[-1].name
        except ValueError as error:
            del by_id[len(file.relations) :]
            file.problems.append(f"{place}: {error}")
    file.relations = [
        replace(one, source=names.get(one.source, one.source), target=names.get(one.target, one.target)) if ids else one
        for one, ids in zip(file.relations, by_id, strict=True)
    ]
    if file.problems and not file.entities and not file.relations:
        raise Refusal(
            "UNSUPPORTED_FORMAT",
            say(
                "Nothing in it could be read ({problems}). Give the official server's memory.jsonl, or the"
                " output of `mnemograph export`.",
                problems=file.problems[0],
            ),
        )
    return file


def _records(text: str, problems: list[str]) -> Iterator[tuple[str, Any]]:
    for line, value in _values(text, problems):
        if isinstance(value, dict) and "name" not in value and {"entities", "relations"} & value.keys():
            for part in ("entities", "relations"):
                items = value.get(part) or []
                items = list(items.values()) if isinstance(items, dict) else items
                listed = items if isinstance(items, list) else [items]
                yield from ((f"{part}, item {number}", item) for number, item in enumerate(listed, 1))
        elif isinstance(value, list):
            yield from ((f"line {line}, item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _values(text: str, problems: list[str]) -> Iterator[tuple[int, Any]]:
    """JSON values with their line numbers, however they are laid out. After a bad one, reading resumes at the next
    line that begins an object."""
    decoder, at, line, counted = json.JSONDecoder(strict=False), 0, 1, 0
    while (at := _skip(text, at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        # A line is tried alone first: a decoder's error costs as much as all the text before it.
        line_end = text.find("\n", at) % (len(text) + 1)
        try:
            value, at = read_json(text[at:line_end], f"Line {line}"), line_end
        except (ValueError, Refusal):
            next_object = text.find("\n{", at) % (len(text) + 1)
            try:
                value, length = decoder.raw_decode(text[at : next_object + _reach(text, at, next_object)])
            except (ValueError, RecursionError) as error:
                where = line + getattr(error, "lineno", 1) - 1
                problems.append(f"line {where}: not valid JSON ({getattr(error, 'msg', 'it cannot be decoded')})")
                at = next_object
                continue
            at += length
        yield line, value


def _skip(text: str, at: int) -> int:
    between = _BETWEEN_VALUES.match(text, at)
    return between.end() if between else at


def _reach(text: str, start: int, next_object: int) -> int:
    """How far past the next object a value may run: to the end, if it stops at the opening of a list."""
    return len(text) if text[start:next_object].rstrip().endswith("[") else 0


def _entity(record: Any) -> FileEntity:
    if not isinstance(record, dict) or "name" not in record:
        raise ValueError(
            f"neither an entity nor a relation: {clip(storable(json.dumps(record, ensure_ascii=False)), 60)}"
        )
    # In the official file, `type` tells entities from relations.
    kind = _text(record.get("entityType", record.get("type", "entity")), "the entity's type")
    given = record.get("observations")
    observations = [
        (_text(one.get("text"), "an observation's text"), _origin(one, "ts", "source"))
        if isinstance(one, dict)
        else (_text(one, "an observation"), Origin())
        for one in (given if isinstance(given, list) else [given])
        if one is not None
    ]
    return FileEntity(
        _text(record["name"], "the name"), kind, observations, _origin(record, "created_at", "created_by")
    )


def _relation(record: dict[str, Any]) -> FileRelation:
    keys = ("from_entity", "to_entity", "type") if "from_entity" in record else ("from", "to", "relationType")
    source, target, kind = (_text(record.get(key), key) for key in keys)
    count = int(_number(record, "access_count", _MOST_ACCESSES) or 0)
    density = _number(record, "co_access_density", _MOST_ACCESSES) or 0.0
    accessed = _time(record, "last_accessed") or _time(record, "last_co_access")
    origin = _origin(record, "created_at", "created_by")
    return FileRelation(source, target, kind, origin, _number(record, "explicit_weight", 1), count, density, accessed)


def _text(value: Any, what: str) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return json.dumps(value)
    if not isinstance(value, str):
        raise ValueError(f"{what} is missing or is not text")
    if len((text := storable(value)).encode()) > limits.NOTE_BYTES:
        raise ValueError(f"{what} is over {limits.NOTE_BYTES:,} bytes")
    return text


def _number(record: dict[str, Any], key: str, most: float) -> float | None:
    if (value := record.get(key)) in (None, ""):
        return None
    try:
        if 0 <= (number := float(value)) <= most:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{key} is {clip(repr(value), 40)}, not a number from 0 to {most:,}")


def _time(record: dict[str, Any], key: str) -> datetime | None:
    """Mnemograph's times are in UTC."""
    if not (value := record.get(key)):
        return None
    if isinstance(value, str) and (moment := read_date(value, UTC)):
        return moment
    raise ValueError(f"{key} is {clip(repr(value), 40)}, not a time like 2026-03-01T14:30:00Z")


def _origin(record: dict[str, Any], time_key: str, writer_key: str) -> Origin:
    return Origin(_time(record, time_key), clip(storable(str(record.get(writer_key) or "")), 200))

"""The app's JSON. Its builds differ in what they leave out, so an absent or odd value reads as an empty one."""

import json
import math
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.dates import read_date
from knowledge.text.decoding import NotText, decode_text, storable, unify_newlines
from knowledge.text.json_text import read_json

Json = dict[str, Any]


def read_object(file: Path) -> Json:
    if not isinstance(value := read_value(file), dict):
        raise Refusal("NOT_A_DOCUMENT", "Its JSON is not an object, as the app's files are.")
    return value


def read_value(file: Path) -> object:
    try:
        if not file.is_file():
            raise Refusal("UNREADABLE", "It is not an ordinary file.")
        if file.stat().st_size > limits.FILE_BYTES:
            raise Refusal(
                "TOO_LARGE", say("A file has at most {file_bytes} MB.", file_bytes=limits.FILE_BYTES // 2**20)
            )
        value = read_json(decode_text(file.read_bytes()).text, "Its JSON")
    except OSError as error:
        raise Refusal("UNREADABLE", say("{strerror}.", strerror=error.strerror)) from error
    except NotText as error:
        raise Refusal("NOT_TEXT", say("It is named like JSON, but {error}.", error=error)) from error
    except ValueError as error:
        raise Refusal(
            "NOT_JSON", say("{error}. Save it again in the app, or restore it from a backup.", error=error)
        ) from error
    return _storable(value)


def _storable(value: object) -> object:
    if isinstance(value, dict):
        return {storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return storable(value) if isinstance(value, str) else value


def text(value: object) -> str:
    if isinstance(value, str):
        return unify_newlines(value)
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """A lone value counts as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def mappings(value: object) -> list[Json]:
    return [item for item in items(value) if isinstance(item, dict)]


def texts(value: object) -> list[str]:
    return [word for item in items(value) if (word := text(item).strip())]


def moment(value: object) -> datetime | None:
    return read_date(value, UTC) if isinstance(value, str) else None


def compact(values: Json) -> Json:
    return {name: value for name, value in values.items() if value not in (None, "", [], {})}


def as_json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, indent=indent)

"""What a typed node's label, status and props may be."""

import json
from collections.abc import Mapping
from datetime import UTC
from typing import Any

from knowledge import limits
from knowledge.messages import say
from knowledge.queries.reasoning.types import CLOCKS, CLOSED, NODE_TYPES, PENDING
from knowledge.refusals import Refusal
from knowledge.text.dates import read_date
from knowledge.text.decoding import storable
from knowledge.text.folding import fold_name, one_line

LABEL_CHARACTERS = 1000
_PROPS_BYTES = 4000
_STATUS_CHARACTERS = 32


def clean_label(label: str) -> str:
    label = one_line(storable(label))
    if not 0 < len(label) <= LABEL_CHARACTERS:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "Give a label of 1 to {most:,} characters. The rest goes in summary.",
                most=LABEL_CHARACTERS,
            ),
        )
    return label


def clean_status(kind: str, status: str) -> str:
    """For a type that is listed while it is open, a word that the lists do not know would leave it open for good."""
    status = fold_name(storable(status)).replace(" ", "_")
    if status and NODE_TYPES[kind].statuses and status not in (*PENDING, *CLOSED):
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "A status that keeps it open is one of {pending}. One that closes it is one of {closed}.",
                pending=", ".join(PENDING),
                closed=", ".join(CLOSED),
            ),
        )
    if len(status) > _STATUS_CHARACTERS:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "A status is a word or two, of at most {most} characters.",
                most=_STATUS_CHARACTERS,
            ),
        )
    return status


def checked_details(details: Mapping[str, Any]) -> dict[str, Any]:
    for name in ("confidence", "salience"):
        if name in details and (type(details[name]) not in (int, float) or not 0 <= details[name] <= 1):
            raise Refusal("INVALID_ARGUMENT", say("{name} is a number from 0 to 1.", name=name))
    for name in CLOCKS:
        if details.get(name) is not None and not read_date(str(details[name]), UTC):
            raise Refusal("INVALID_ARGUMENT", say("{name} is not a clear date. Write it as 2026-03-31.", name=name))
    try:
        written = json.dumps(details, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise Refusal("INVALID_ARGUMENT", say("props cannot be stored as JSON: {error}.", error=error)) from error
    if len(storable(written).encode()) > _PROPS_BYTES:
        raise Refusal(
            "TOO_LARGE",
            say("props may have {most:,} bytes. Long text goes in content.", most=_PROPS_BYTES),
        )
    cleaned: dict[str, Any] = _storable(dict(details))
    return cleaned


def _storable(value: Any, depth: int = 0) -> Any:
    if depth > limits.NESTING:
        raise Refusal("TOO_DEEP", say("props may nest {nesting} deep.", nesting=limits.NESTING))
    if isinstance(value, dict):
        return {storable(name): _storable(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return storable(value) if isinstance(value, str) else value

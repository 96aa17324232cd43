"""What passes between the caller and the child process.

Replies are JSON, not pickles: the child has parsed an untrusted file with native code.
"""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from knowledge.extract.result import Cause, Extracted, ExtractionError, PageText, Picture
from knowledge.messages import as_json, from_json, say

OUT_OF_MEMORY_STATUS = 71
"""The child's exit status when it has no memory left to write a reply with."""


@dataclass(frozen=True)
class Request:
    path: str
    name: str
    content_type: str
    seconds: float
    memory_mb: int
    parent_id: int
    encoding: str = ""
    view: dict[str, Any] | None = None
    """The fields of a `View`, to get a picture and not the text."""
    layout: dict[str, Any] | None = None


def out_of_memory(memory_mb: int) -> ExtractionError:
    return ExtractionError(
        Cause.OUT_OF_MEMORY,
        say(
            "Reading the file needs more than {megabytes} MB of memory; split it into smaller files.",
            megabytes=memory_mb,
        ),
    )


def encode_reply(outcome: Extracted | Picture | ExtractionError) -> bytes:
    if isinstance(outcome, Extracted):
        fields = asdict(outcome) | {"remarks": [*map(as_json, outcome.remarks)]}
        fields["tables"] = base64.b64encode(outcome.tables).decode()
    elif isinstance(outcome, Picture):
        fields = asdict(outcome) | {"data": base64.b64encode(outcome.data).decode()}
    else:
        fields = {"cause": outcome.cause, "message": as_json(outcome.message)}
    return json.dumps(fields, ensure_ascii=False).encode(errors="replace")


def decode_reply(reply: bytes) -> Extracted:
    """Raises the child's ExtractionError, if that is what it sent."""
    with _fields_of(reply) as fields:
        pages = tuple(PageText(**page) for page in fields["pages"])
        return Extracted(
            pages,
            fields["title"],
            fields["method"],
            tuple(map(from_json, fields["remarks"])),
            fields.get("reference", {}),
            base64.b64decode(fields.get("tables", "")),
            fields.get("is_cut", False),
        )


def decode_picture(reply: bytes) -> Picture:
    with _fields_of(reply) as fields:
        return Picture(base64.b64decode(fields.pop("data")), **fields)


@contextmanager
def _fields_of(reply: bytes) -> Iterator[dict[str, Any]]:
    # A start-up hook of the Python installation may have printed lines before the child took over its output.
    try:
        fields = json.loads(reply.rpartition(b"\n")[2])
        if "cause" in fields:
            raise ExtractionError(Cause(fields["cause"]), from_json(fields["message"]))
        yield fields
    except (ValueError, LookupError, TypeError) as error:
        raise ExtractionError(
            Cause.UNAVAILABLE, "The file reader gave a garbled answer; check the installation and try again."
        ) from error

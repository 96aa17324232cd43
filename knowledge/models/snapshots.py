"""Rows as JSON for the history: `{"shape": 1, "fields": {…}, "texts": {…}, "values": {…}}`.

`texts` and `values` name the Blobs that hold long strings and long JSON values. `relative`, if it is there, names the
block maps among them that are one flat list, with a gap and a length in place of each start and end. A field that a
snapshot lacks takes its default, so adding a column needs nothing here; renaming or reshaping one needs a new shape and
an upgrade in `_field_values`.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import accumulate, chain
from operator import add, sub
from typing import Any, TypeVar
from uuid import UUID

from knowledge.models.base import Tracked
from knowledge.models.blobs import read_blobs, write_blobs
from knowledge.refusals import Refusal
from knowledge.text.folding import digest

Snapshot = dict[str, Any]
Row = TypeVar("Row", bound=Tracked)

SHAPE = 1
_LONGEST_INLINE = 400


class NewBlobs(dict[str, bytes]):
    """Values to store, which knows those that are versions of one field, so that each can rest on an earlier one."""

    def __init__(self) -> None:
        super().__init__()
        self.earlier: dict[str, list[str]] = {}
        self._versions: dict[tuple[UUID, str], list[str]] = defaultdict(list)

    def add_version(self, row: Tracked, field: str, sha256: str) -> None:
        versions = self._versions[row.id, field]
        if sha256 not in versions:
            self.earlier.setdefault(sha256, versions[-2:])
            versions.append(sha256)


def take_snapshot(row: Tracked, blobs: dict[str, bytes]) -> Snapshot:
    """Long values are added to `blobs`, which the caller stores."""
    snapshot: Snapshot = {"shape": SHAPE, "fields": {}, "texts": {}, "values": {}}
    for name in (field.attname for field in row._meta.concrete_fields if field.attname not in row.UNRECORDED):
        value = getattr(row, name)
        if isinstance(value, datetime | UUID):
            value = str(value)
        stored = _with_lengths(value) if name in row.BLOCK_MAPS else value
        written = json.dumps(stored, sort_keys=True) if isinstance(value, list | dict) else value
        if isinstance(written, str) and len(written) > _LONGEST_INLINE:
            data = written.encode()
            blobs[sha256 := digest(data)] = data
            snapshot["texts" if isinstance(value, str) else "values"][name] = sha256
            if name in row.BLOCK_MAPS:
                snapshot.setdefault("relative", []).append(name)
        else:
            snapshot["fields"][name] = value
            # An import record names its note's original bytes in a field of its own.
            sha256 = value if name == "sha256" else ""
        if sha256 and isinstance(blobs, NewBlobs):
            blobs.add_version(row, name, sha256)
    return snapshot


def row_from(model: type[Row], snapshot: Snapshot, blobs: Mapping[str, bytes]) -> Row:
    values = _field_values(snapshot, blobs)
    fields = (field for field in model._meta.concrete_fields if field.attname in values)
    return model(**{field.attname: field.to_python(values[field.attname]) for field in fields})


def hashes_in(snapshot: Snapshot | None) -> list[str]:
    return [*snapshot["texts"].values(), *snapshot["values"].values()] if snapshot else []


def store_blobs(vault_id: int, blobs: Mapping[str, bytes]) -> None:
    """Call it under the vault's lock."""
    write_blobs(vault_id, blobs, blobs.earlier if isinstance(blobs, NewBlobs) else {})


def load_blobs(vault_id: int, hashes: Iterable[str]) -> dict[str, bytes]:
    """One that is missing or damaged is left out."""
    return dict(read_blobs(vault_id, hashes))


def _field_values(snapshot: Snapshot, blobs: Mapping[str, bytes]) -> dict[str, Any]:
    if snapshot["shape"] != SHAPE:
        raise Refusal("COPY_UNREADABLE", "This part of the history was written by a newer version. Upgrade to read it.")
    if not all(sha256 in blobs for sha256 in hashes_in(snapshot)):
        raise Refusal("COPY_UNREADABLE", "A text that the history refers to is missing. Restore it from a backup.")
    values = {
        **snapshot["fields"],
        **{name: blobs[sha256].decode() for name, sha256 in snapshot["texts"].items()},
        **{name: json.loads(blobs[sha256]) for name, sha256 in snapshot["values"].items()},
    }
    relative = snapshot["values"].keys() & snapshot.get("relative", ())
    return values | {name: _with_offsets(values[name]) for name in relative}


def _with_lengths(spans: list[list[Any]]) -> list[Any]:
    """An edit moves the offsets of every later block, but changes no other block's gap or length.

    The list is flat, because making a list for each block takes several times as long, under the vault's lock.
    """
    flat = list(chain.from_iterable(spans))
    starts, ends = flat[1::4], flat[2::4]
    flat[1::4], flat[2::4] = map(sub, starts, [0, *ends]), map(sub, ends, starts)
    return flat


def _with_offsets(flat: list[Any]) -> list[list[Any]]:
    lengths = flat[2::4]
    ends = list(accumulate(map(add, flat[1::4], lengths)))
    return list(map(list, zip(flat[::4], map(sub, ends, lengths), ends, flat[3::4], strict=True)))

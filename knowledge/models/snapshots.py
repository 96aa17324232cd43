"""Rows as JSON for the history: `{"shape": 1, "fields": {…}, "texts": {…}, "values": {…}}`.

`texts` and `values` name the Blobs that hold long strings and long JSON values. A field that a snapshot lacks takes
its default, so adding a column needs nothing here; renaming or reshaping one needs a new shape and an upgrade in
`_field_values`.
"""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from knowledge.models.base import Tracked
from knowledge.models.batching import batches
from knowledge.models.history import Blob
from knowledge.refusals import Refusal
from knowledge.text.folding import digest

Snapshot = dict[str, Any]
Row = TypeVar("Row", bound=Tracked)

SHAPE = 1
_LONGEST_INLINE = 400


def take_snapshot(row: Tracked, blobs: dict[str, bytes]) -> Snapshot:
    """Long values are added to `blobs`, which the caller stores."""
    snapshot: Snapshot = {"shape": SHAPE, "fields": {}, "texts": {}, "values": {}}
    for field in row._meta.concrete_fields:
        value = getattr(row, field.attname)
        if isinstance(value, datetime | UUID):
            value = str(value)
        written = json.dumps(value, sort_keys=True) if isinstance(value, list | dict) else value
        if isinstance(written, str) and len(written) > _LONGEST_INLINE:
            data = written.encode()
            blobs[sha256 := digest(data)] = data
            snapshot["texts" if isinstance(value, str) else "values"][field.attname] = sha256
        else:
            snapshot["fields"][field.attname] = value
    return snapshot


def row_from(model: type[Row], snapshot: Snapshot, blobs: Mapping[str, bytes]) -> Row:
    values = _field_values(snapshot, blobs)
    fields = (field for field in model._meta.concrete_fields if field.attname in values)
    return model(**{field.attname: field.to_python(values[field.attname]) for field in fields})


def hashes_in(snapshot: Snapshot | None) -> list[str]:
    return [*snapshot["texts"].values(), *snapshot["values"].values()] if snapshot else []


def store_blobs(vault_id: int, blobs: Mapping[str, bytes]) -> None:
    rows = [Blob(vault_id=vault_id, sha256=sha256, data=data) for sha256, data in blobs.items()]
    Blob.objects.bulk_create(rows, ignore_conflicts=True)


def load_blobs(vault_id: int, hashes: Iterable[str]) -> dict[str, bytes]:
    return {
        sha256: bytes(data)
        for batch in batches(set(hashes))
        for sha256, data in Blob.objects.filter(vault_id=vault_id, sha256__in=batch).values_list("sha256", "data")
    }


def _field_values(snapshot: Snapshot, blobs: Mapping[str, bytes]) -> dict[str, Any]:
    if snapshot["shape"] != SHAPE:
        raise Refusal("COPY_UNREADABLE", "This part of the history was written by a newer version. Upgrade to read it.")
    if not all(sha256 in blobs for sha256 in hashes_in(snapshot)):
        raise Refusal("COPY_UNREADABLE", "A text that the history refers to is missing. Restore it from a backup.")
    return {
        **snapshot["fields"],
        **{name: blobs[sha256].decode() for name, sha256 in snapshot["texts"].items()},
        **{name: json.loads(blobs[sha256]) for name, sha256 in snapshot["values"].items()},
    }

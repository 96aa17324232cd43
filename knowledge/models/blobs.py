"""Storing Blobs so that history grows with the edits: a version of a value is a delta on an earlier one.

A chain of deltas begins at a whole value, its root. A base always has a lower id than what rests on it.
"""

import struct
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from knowledge.models.batching import batches
from knowledge.models.history import Blob
from knowledge.text.deltas import apply_delta, make_delta, unchanged_start
from knowledge.text.folding import digest

_SHORTEST_COMPRESSED = 4096
# The work of reading a chain is counted in bytes of delta. Each row adds a little, and so do the bytes that it shifts.
_COST_OF_A_ROW = 32
_SHIFTED_PER_COST = 100
# Relative to the value, so that a note which only grows is not stored whole again and again.
_MOST_COST_PER_BYTE = 4
_MOST_COST = 8_000_000


class _Place(NamedTuple):
    root: str
    cost: int


class _Row(NamedTuple):
    sha256: str
    base: str
    root: str
    data: bytes
    packed: bytes | None


def write_blobs(vault_id: int, values: Mapping[str, bytes], earlier: Mapping[str, Sequence[str]]) -> None:
    """`earlier` gives, for a value, the hashes of those that it may resemble. Call it under the vault's lock."""
    places = {}
    if any(earlier.get(sha256) or len(value) >= _SHORTEST_COMPRESSED for sha256, value in values.items()):
        places = _places(vault_id, {one for sha256 in values for one in (sha256, *earlier.get(sha256, ()))})
    new = [sha256 for sha256 in values if sha256 not in places]
    not_at_hand = {base for sha256 in new for base in earlier.get(sha256, ()) if base in places and base not in values}
    known = {**dict(read_blobs(vault_id, not_at_hand)), **values}
    rows = []
    for sha256 in new:
        bases = [
            (base, known[base], places[base]) for base in earlier.get(sha256, ()) if base in places and base in known
        ]
        rows.append(row := _packed(vault_id, sha256, values[sha256], bases))
        places[sha256] = _place_of(row)
    Blob.objects.bulk_create(rows, ignore_conflicts=True)


def read_blobs(vault_id: int, hashes: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Each value with its hash, in no given order. One that is missing or cannot be unpacked is left out."""
    missed: set[str] = set()
    yield from _read(vault_id, set(hashes), missed)
    # A reader holds no lock, so pruning may have moved a value to another chain between two queries.
    yield from _read(vault_id, missed, set())


def delete_blobs(vault_id: int, hashes: Collection[str]) -> None:
    """What rests on them is packed anew, so none of their own bytes stay. Call it under the vault's lock."""
    blobs = Blob.objects.filter(vault_id=vault_id)
    resting = blobs.exclude(base="").values_list("sha256", "base", "root")
    for root in {root for sha256, base, root in resting.iterator(2000) if base in hashes and sha256 not in hashes}:
        _repack_chain(vault_id, root, hashes)
    for batch in batches(hashes):
        blobs.filter(sha256__in=batch).delete()


def _places(vault_id: int, hashes: Iterable[str]) -> dict[str, _Place]:
    blobs = Blob.objects.filter(vault_id=vault_id).values_list("sha256", "root", "chain_cost")
    return {
        sha256: _Place(root or sha256, cost)
        for batch in batches(hashes)
        for sha256, root, cost in blobs.filter(sha256__in=batch)
    }


def _place_of(row: Blob) -> _Place:
    return _Place(row.root or row.sha256, row.chain_cost)


def _packed(vault_id: int, sha256: str, value: bytes, bases: Sequence[tuple[str, bytes, _Place]]) -> Blob:
    """A delta on the base that needs the shortest, unless the chain would then cost more to read than it saves."""
    row = Blob(vault_id=vault_id, sha256=sha256, data=b"")
    if value and bases:
        deltas = ((make_delta(old, value), base, place) for base, old, place in bases)
        delta, base, place = min(deltas, key=lambda one: len(one[0]))
        shifted = len(value) - unchanged_start(delta)
        cost = place.cost + _COST_OF_A_ROW + len(delta) + shifted // _SHIFTED_PER_COST
        if len(delta) < len(value) and cost < min(_MOST_COST_PER_BYTE * len(value), _MOST_COST):
            row.packed, row.base, row.root, row.chain_cost = _compressed(delta), base, place.root, cost
            return row
    if len(value) < _SHORTEST_COMPRESSED:
        row.data = value
    else:
        row.packed = _compressed(value)
    return row


def _compressed(data: bytes) -> bytes:
    # The fastest level, since this happens under the lock.
    return zlib.compress(data, 1)


def _rows(blobs: QuerySet[Blob]) -> Iterator[_Row]:
    return map(_Row._make, blobs.values_list(*_Row._fields))


def _read(vault_id: int, hashes: set[str], missed: set[str]) -> Iterator[tuple[str, bytes]]:
    blobs = Blob.objects.filter(vault_id=vault_id)
    by_root: dict[str, set[str]] = defaultdict(set)
    for batch in batches(hashes):
        for row in _rows(blobs.filter(sha256__in=batch)):
            if row.base:
                by_root[row.root].add(row.sha256)
            else:
                yield from _unpacked([row], {row.sha256})
    for roots in batches(by_root, 100):
        wanted = set().union(*(by_root[root] for root in roots))
        chains = blobs.filter(sha256__in=roots).values("id").union(blobs.filter(root__in=roots).values("id"), all=True)
        missed |= wanted
        for sha256, value in _unpacked(_rows(Blob.objects.filter(id__in=chains)), wanted):
            missed.discard(sha256)
            yield sha256, value


def _unpacked(rows: Iterable[_Row], wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """Each delta on the way to a wanted value is applied once, and a value is copied only where a chain forks."""
    unvisited = {row.sha256: row for row in rows}
    resting_on: dict[str, list[_Row]] = defaultdict(list)
    for sha256 in wanted:
        while row := unvisited.pop(sha256, None):
            resting_on[sha256 := row.base].append(row)
    pending = [(row, bytearray(), False) for row in resting_on[""]]
    while pending:
        row, value, is_shared = pending.pop()
        value = bytearray(value) if is_shared else value
        try:
            if row.base:
                apply_delta(value, zlib.decompress(row.packed or b""))
            else:
                value += row.data if row.packed is None else zlib.decompress(row.packed)
        except (zlib.error, struct.error):
            continue
        if row.sha256 in wanted and (not row.base or digest(bytes(value)) == row.sha256):
            yield row.sha256, bytes(value)
        # The first is taken last, so it may change the value that the others have copied by then.
        pending += [(one, value, number > 0) for number, one in enumerate(resting_on[row.sha256])]


def _repack_chain(vault_id: int, root: str, dropped: Collection[str]) -> None:
    """Each value that loses its base rests on the one before it that lost its own, or begins a chain."""
    blobs = Blob.objects.filter(vault_id=vault_id)
    members = [
        *blobs.filter(sha256=root).defer("data", "packed"),
        *blobs.filter(root=root).defer("data").order_by("id"),
    ]
    former_costs = {row.sha256: row.chain_cost for row in members}
    kept = [row for row in members if row.sha256 not in dropped]
    values = dict(read_blobs(vault_id, [row.sha256 for row in kept if row.base in dropped]))
    places: dict[str, _Place] = {}
    previous = ""
    for row in kept:
        if row.sha256 in values:
            bases = [(previous, values[previous], places[previous])] if previous else []
            packed = _packed(vault_id, row.sha256, values[row.sha256], bases)
            packed.id, previous = row.id, row.sha256
            packed.save(force_update=True)
            places[row.sha256] = _place_of(packed)
            continue
        former = _place_of(row)
        if base := places.get(row.base):
            row.root, row.chain_cost = base.root, base.cost + row.chain_cost - former_costs[row.base]
        places[row.sha256] = _place_of(row)
        if places[row.sha256] != former:
            row.save(update_fields=["root", "chain_cost"])

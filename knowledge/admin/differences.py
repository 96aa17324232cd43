"""Recorded changes, laid out for reading."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.actions.tables import TABLES
from knowledge.actor import Actor
from knowledge.models import ImportedFile, Tracked
from knowledge.models.snapshots import Snapshot, hashes_in, load_blobs, row_from
from knowledge.text.diffs import Piece, word_diff

MOST_SHOWN = 25
HIDDEN_TABLES = (ImportedFile.TABLE,)


@dataclass(frozen=True)
class Difference:
    row: Tracked
    is_new: bool
    fields: list[tuple[str, list[Piece]]]

    @property
    def noun(self) -> str:
        return str(getattr(self.row, "kind", self.row._meta.verbose_name))


def differences(actor: Actor, changes: Sequence[tuple[str, Snapshot | None, Snapshot | None]]) -> list[Difference]:
    changes = [change for change in changes if change[0] not in HIDDEN_TABLES][:MOST_SHOWN]
    blobs = load_blobs(actor.vault_id, (sha for _, *sides in changes for side in sides for sha in hashes_in(side)))
    found = []
    for table, *sides in changes:
        rules = TABLES[table]
        before, after = (row_from(rules.model, side, blobs) if side else None for side in sides)
        texts = [(name, _shown(before, name), _shown(after, name)) for name, *_ in rules.groups]
        fields = [(name.replace("_", " "), word_diff(old, new)) for name, old, new in texts if old != new]
        if row := after or before:
            found.append(Difference(row, before is None, fields))
    return found


def _shown(row: Tracked | None, name: str) -> str:
    return "" if row is None else str(getattr(row, name))

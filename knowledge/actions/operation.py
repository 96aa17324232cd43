"""The one write path: lock the vault, check, write rows, record the changes, refresh what is derived."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection, transaction
from django.db.models import F

from knowledge.actions.concerns import concerns_of
from knowledge.actions.hiding import settle_hiding
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import TableRules, Write
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Change, Concern, FeedEntry, Operation, Tracked, Vault
from knowledge.models.base import Authored, Hideable
from knowledge.models.batching import insert_objects, inserts_sent_together
from knowledge.models.snapshots import NewBlobs, store_blobs, take_snapshot
from knowledge.refusals import Refusal

_LOCK_NOT_AVAILABLE = "55P03"


@contextmanager
def vault_lock(vault_id: int) -> Iterator[int]:
    """A transaction that holds the vault's next sequence number. Taking it makes every other writer wait."""
    try:
        with transaction.atomic():
            yield _next_number(vault_id)
    except OperationalError as error:
        if "database is locked" in str(error) or getattr(error.__cause__, "sqlstate", "") == _LOCK_NOT_AVAILABLE:
            raise Refusal(
                "BUSY", "Another write held the vault for too long. Nothing was changed; try again."
            ) from error
        raise


def _next_number(vault_id: int) -> int:
    if connection.features.can_return_columns_from_insert:
        # In one statement, because the other writers wait through every round trip that follows the update.
        with connection.cursor() as cursor:
            update = f"UPDATE {Vault._meta.db_table} SET sequence = sequence + 1 WHERE id = %s RETURNING sequence"
            cursor.execute(update, [vault_id])
            if row := cursor.fetchone():
                return int(row[0])
    vault = Vault.objects.filter(id=vault_id)
    vault.update(sequence=F("sequence") + 1)
    return vault.values_list("sequence", flat=True).get()


@contextmanager
def operation(actor: Actor, action: str, summary: str = "", *, group: uuid.UUID | None = None) -> Iterator["Recorder"]:
    """Everything saved through the recorder happens wholly or not at all. If nothing is, nothing is recorded."""
    check_may_write(actor)
    with vault_lock(actor.vault_id) as number:
        recorder = Recorder(actor, action, summary, number, group)
        yield recorder
        with inserts_sent_together():
            recorder.finish()


def announce(vault_id: int, number: int, table: str, row_ids: Iterable[uuid.UUID]) -> None:
    """Tell every process's search index that these rows changed. Call it under `vault_lock`."""
    insert_objects(FeedEntry, [FeedEntry(vault_id=vault_id, number=number, table=table, row_ids=[*map(str, row_ids)])])


def check_may_write(actor: Actor) -> None:
    if actor.read_only:
        raise Refusal("READ_ONLY", "You may only read here. Ask a curator for a role or token that may write.")


def check_is_curator(actor: Actor, deed: str) -> None:
    if not actor.is_curator:
        raise Refusal("FORBIDDEN", say("Only a curator {deed}, in person.", deed=deed))


def check_permission(actor: Actor, writes: Sequence[Write[Any]], *, undoing: bool = False) -> None:
    for rules, of_table in by_table(writes):
        if not actor.is_person:
            rules.guard(actor, of_table, undoing=undoing)
        elif rules.needs_curator(of_table):
            check_is_curator(actor, say("changes the {row}", row=rules.describe(of_table[0].row)))


def check_version(row: Tracked, expected: int | None) -> None:
    if expected is not None and expected != row.version:
        raise Refusal(
            "VERSION_CONFLICT",
            say(
                "The {row} is at version {version}, not {expected}: it has changed since you read it. Nothing"
                " was saved. Read it again and redo your change.",
                row=TABLES[row.TABLE].describe(row),
                version=row.version,
                expected=expected,
            ),
        )


def by_table(writes: Sequence[Write[Any]]) -> Iterator[tuple[TableRules[Any], list[Write[Any]]]]:
    for table, rules in TABLES.items():
        if of_table := [write for write in writes if table == write.row.TABLE]:
            yield rules, of_table


class Recorder:
    def __init__(self, actor: Actor, action: str, summary: str, number: int, group: uuid.UUID | None) -> None:
        self.actor = actor
        self.stamp = actor.stamp
        identity = uuid.uuid4()
        self.operation = Operation(
            id=identity,
            vault_id=actor.vault_id,
            number=number,
            group=group or identity,
            action=action,
            summary=summary,
            actor_kind=actor.kind.value,
            **{name: value for name, value in self.stamp.items() if name != "kind"},
        )
        self.blobs: dict[str, bytes] = NewBlobs()
        self.reverts: list[Operation] = []
        self._changes: list[Change] = []
        self._writes: list[Write[Any]] = []
        self._related: list[Write[Any]] = []
        self._searchable: dict[str, dict[uuid.UUID, None]] = defaultdict(dict)

    @property
    def recorded(self) -> Operation | None:
        return self.operation if self._changes else None

    @property
    def saved_rows(self) -> list[Tracked]:
        return [write.after for write in self._writes if write.after]

    def save(self, *rows: Tracked) -> None:
        self.apply(self.writes_for(rows))

    def writes_for(self, rows: Sequence[Tracked]) -> list[Write[Any]]:
        """Pair each row with its stored state. A row that was read before another write is refused."""
        stored: dict[uuid.UUID, Tracked] = {}
        for table, rules in TABLES.items():
            if ids := [row.id for row in rows if table == row.TABLE and row.version]:
                stored |= rules.model.objects.visible_to(self.actor).in_bulk(ids)
        for row in rows:
            if row.version:
                if row.id not in stored:
                    raise Refusal("NOT_FOUND", say("The {row} no longer exists.", row=TABLES[row.TABLE].describe(row)))
                check_version(stored[row.id], row.version)
        writes = [Write(stored.get(row.id), row) for row in rows]
        for write in writes:
            TABLES[write.row.TABLE].credit(write, self.stamp)
        return writes

    def apply(self, writes: Sequence[Write[Any]], *, undoing: bool = False) -> None:
        writes = [write for write in writes if write.alters(*TABLES[write.row.TABLE].fields)]
        check_permission(self.actor, writes, undoing=undoing)
        self._writes += writes
        for rules, of_table in by_table(writes):
            for write in of_table:
                self._record(rules, write)
            rules.before_storing(of_table)
            with inserts_sent_together():
                _store(rules, of_table)
                rules.refresh(of_table)
            for row in rules.refresh_related(of_table):
                self._searchable[row.TABLE][row.id] = None
                self._related.append(Write(row, row))

    def discard(self) -> None:
        """Roll everything back when the operation ends. No query may follow."""
        self._changes.clear()
        transaction.set_rollback(True)

    def finish(self) -> None:
        if not self._changes:
            return
        insert_objects(Operation, [self.operation])
        if self.reverts:
            self.operation.reverts.add(*self.reverts)
        store_blobs(self.actor.vault_id, self.blobs)
        insert_objects(Change, self._changes)
        Concern.objects.bulk_create(concerns_of(self.operation, self._writes), batch_size=1000)
        for table, flipped in settle_hiding(self.actor, [*self._writes, *self._related]).items():
            self._searchable[table] |= dict.fromkeys(flipped)
        for table, row_ids in self._searchable.items():
            announce(self.actor.vault_id, self.operation.number, table, row_ids)

    def _record(self, rules: TableRules[Any], write: Write[Any]) -> None:
        before, after = write.before, write.after
        if after:
            after.vault_id = self.actor.vault_id
            after.version = (before or after).version + 1
            after.updated_at = self.operation.at
            if isinstance(after, Authored):
                after.author = after.author or self.stamp
                after.editor = self.stamp
            if isinstance(after, Hideable):
                after.hidden_since = before.hidden_since if before else None
                after.is_hidden = after.hidden_since is not None
            rules.prepare(self.actor, after)
        self._changes.append(
            Change(
                operation=self.operation,
                table=write.row.TABLE,
                row_id=write.row.id,
                before=before and take_snapshot(before, self.blobs),
                after=after and take_snapshot(after, self.blobs),
            )
        )
        for table, row_id in rules.searched_as(write):
            self._searchable[table][row_id] = None


def _store(rules: TableRules[Any], writes: Sequence[Write[Any]]) -> None:
    for write in writes:
        if write.before and not write.after:
            rules.model.objects.filter(id=write.before.id).delete()
    for write in writes:
        if write.before and write.after:
            write.after.save(force_update=True)
    insert_objects(rules.model, [write.row for write in writes if not write.before])

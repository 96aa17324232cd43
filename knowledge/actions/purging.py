"""Purging: the one change that cannot be undone. It removes rows from the trash, and every copy of their text."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from knowledge.actions.hiding import forget_tasks_about, settle_vault
from knowledge.actions.operation import Recorder, announce, check_is_curator, vault_lock
from knowledge.actions.pruning import drop_unneeded_blobs
from knowledge.actions.reindex import rebuild_indexes
from knowledge.actions.series import pause_for_other_writers
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import Doomed
from knowledge.actor import Actor
from knowledge.messages import say, term
from knowledge.models import (
    Change,
    Concern,
    EmbeddedRow,
    FeedEntry,
    Job,
    MechanicalCheck,
    Operation,
    State,
    Tracked,
    Vector,
)
from knowledge.models.base import Hideable
from knowledge.models.batching import batches
from knowledge.models.files import delete_file
from knowledge.models.wording import worded
from knowledge.queries.stored_files import files_in_use
from knowledge.refusals import Refusal
from knowledge.search.shelves import SHELVES

PURGED = "(About something that has been purged)"
_IMPORTS = ("import", "import_memory")
_AT_ONCE = 200


def purge(actor: Actor, row_ids: Collection[UUID]) -> int:
    """Rows in the trash, with all that hangs on them. Pages that quote them keep their own words."""
    check_is_curator(actor, "purges")
    ids, vault_id = set(row_ids), actor.vault_id
    if sum(map(len, _in_trash(actor, ids).values())) != len(ids):
        raise Refusal("NOT_FOUND", "Only what is in the trash can be purged, and some of this is not. Nothing was.")
    files = {file for file in files_in_use() if file[0] == vault_id}
    summary, group = say("Purge {count} item(s) from the trash", count=len(ids)), None
    turns = list(batches(ids, _AT_ONCE)) or [[]]
    for batch in turns:
        for rules in TABLES.values():
            rules.shrink_for_purging(batch)
        with vault_lock(vault_id) as number:
            doomed = _with_dependants(actor, _in_trash(actor, batch))
            _erase(actor, doomed)
            changed = {model.TABLE: list(of_table) for model, of_table in doomed.items()}
            uncovered = _sweep(vault_id) if batch is turns[-1] else {}
            for table in {shelf.table for shelf in SHELVES}:
                announce(vault_id, number, table, [*changed.get(table, ()), *uncovered.get(table, ())])
            (record := Recorder(actor, "purge", summary, number, group).operation).save()
            group = record.group
            transaction.on_commit(partial(_delete_unused, files))
        pause_for_other_writers()
    transaction.on_commit(partial(_scrub_disks, vault_id))
    return len(ids)


def _in_trash(actor: Actor, ids: Collection[UUID]) -> dict[type[Tracked], set[UUID]]:
    found: dict[type[Tracked], set[UUID]] = defaultdict(set)
    for model in (rules.model for rules in TABLES.values() if rules.model.has_trash()):
        for batch in batches(ids):
            trashed = model.objects.visible_to(actor).filter(id__in=batch, state=State.TRASHED)
            found[model].update(trashed.values_list("id", flat=True))
    return {model: of_table for model, of_table in found.items() if of_table}


def _with_dependants(actor: Actor, newest: dict[type[Tracked], set[UUID]]) -> Doomed:
    doomed: dict[type[Tracked], set[UUID]] = defaultdict(set)
    while newest:
        for model, ids in newest.items():
            doomed[model] |= ids
        subjects = [one for ids in newest.values() for one in ids]
        found = {rules.model: set(rules.purged_with(actor, newest)) for rules in TABLES.values()}
        for model in (rules.model for rules in TABLES.values() if rules.goes_with_what_it_names):
            for batch in batches(subjects):
                found[model].update(model.objects.filter(id__in=_concerning(batch)).values_list("id", flat=True))
        newest = {model: new for model, ids in found.items() if (new := ids - doomed.get(model, set()))}
    return doomed


def _erase(actor: Actor, doomed: Doomed) -> None:
    everything = [one for ids in doomed.values() for one in ids]
    for target, ids in doomed.items():
        for batch in batches(ids, _AT_ONCE):
            _forget_pointers(actor, target, batch)
    for batch in batches(everything, _AT_ONCE):
        _forget(actor, batch)
    forget_tasks_about(actor.vault_id, everything)
    for rules in reversed(TABLES.values()):
        for batch in batches(doomed.get(rules.model, ()), _AT_ONCE):
            rules.before_purging(batch)
            rules.model.objects.filter(id__in=batch).delete()


def _forget(actor: Actor, ids: list[UUID]) -> None:
    """The history of these rows, and the records that tell of them."""
    _blank_summaries(Operation.objects.filter(Operation.about(ids), vault_id=actor.vault_id))
    with_own_words = [table for table, rules in TABLES.items() if rules.has_own_words]
    Change.objects.filter(row_id__in=_concerning(ids)).exclude(table__in=with_own_words).delete()
    Change.objects.filter(row_id__in=ids).delete()
    Concern.objects.filter(Q(subject_id__in=ids) | Q(row_id__in=ids)).delete()
    Job.objects.filter(subject_id__in=ids).delete()
    EmbeddedRow.objects.filter(set__vault_id=actor.vault_id, row_id__in=ids).delete()


def _forget_pointers(actor: Actor, target: type[Tracked], ids: list[UUID]) -> None:
    """A row may be gone already, or point elsewhere by now, and no undo may point it back at one that is purged."""
    tests = [
        Q(table=table) & _pointing_at(ids, column)
        for table, rules in TABLES.items()
        for column, model in rules.references.items()
        # Concerns find those faster.
        if model is target and not (rules.has_concerns and issubclass(target, Hideable))
    ]
    if not tests:
        return
    changes = Change.objects.filter(Q(*tests, _connector=Q.OR), operation__vault_id=actor.vault_id)
    for batch in batches(changes.values_list("id", flat=True)):
        found = Change.objects.filter(id__in=batch)
        _blank_summaries(Operation.objects.filter(group__in=found.values("operation__group")))
        found.delete()


def _concerning(ids: Iterable[UUID]) -> QuerySet[Concern, Any]:
    return Concern.objects.filter(subject_id__in=ids).values("row_id")


def _blank_summaries(operations: QuerySet[Operation]) -> None:
    """An import's summary names only its folder or file."""
    operations.exclude(action__in=_IMPORTS).update(**worded(summary=term(PURGED)))


def _pointing_at(ids: list[UUID], column: str) -> Q:
    """The changes with one of the ids in this column, before or after."""
    named = [str(row_id) for row_id in ids]
    return Q(*((f"{side}__fields__{column}__in", named) for side in ("before", "after")), _connector=Q.OR)


def _sweep(vault_id: int) -> dict[str, list[UUID]]:
    """Take away the copies that are not known by a row's id. Returns the rows that nothing hides any more."""
    MechanicalCheck.objects.filter(vault_id=vault_id).delete()
    _drop_unused_vectors(vault_id)
    drop_unneeded_blobs(vault_id)
    # With every token changed, each machine's word index finds its history gone and rebuilds itself.
    FeedEntry.objects.filter(vault_id=vault_id).update(token=uuid.uuid4())
    return settle_vault(vault_id)


def _delete_unused(files: set[tuple[int, str]]) -> None:
    for file in files.difference(files_in_use()):
        delete_file(*file)
        files.remove(file)


def _scrub_disks(vault_id: int) -> None:
    rebuild_indexes(vault_id)
    if connection.vendor == "sqlite":
        connection.empty_log()  # type: ignore[attr-defined]


def _drop_unused_vectors(vault_id: int) -> None:
    """Vectors of a row's earlier versions are known only by their text, so all that nothing uses have to go."""
    rows = EmbeddedRow.objects.filter(set__vault_id=vault_id).values_list("passages", flat=True)
    used = {text_hash for passages in rows.iterator(2000) for _, text_hash in passages}
    vectors = Vector.objects.filter(set__vault_id=vault_id)
    for batch in batches([one for one, text_hash in vectors.values_list("id", "text_hash") if text_hash not in used]):
        Vector.objects.filter(id__in=batch).delete()

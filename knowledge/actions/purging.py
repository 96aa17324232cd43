"""Purging: the one change that cannot be undone. It removes rows from the trash, and every copy of their text."""

import json
import uuid
from collections.abc import Collection
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q

from knowledge.actions.derived import refresh_pages
from knowledge.actions.hiding import forget_tasks_about, settle_vault
from knowledge.actions.operation import Recorder, announce, check_is_curator, vault_lock
from knowledge.actions.pruning import drop_unneeded_blobs
from knowledge.actions.reindex import rebuild_indexes
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import (
    Advice,
    Change,
    Concern,
    EmbeddedRow,
    Entity,
    FeedEntry,
    ImportedFile,
    Job,
    Material,
    MechanicalCheck,
    Observation,
    Operation,
    Override,
    Page,
    Proposal,
    Relation,
    Space,
    State,
    Vector,
    Verdict,
    WebSnapshot,
)
from knowledge.models.batching import batches
from knowledge.models.files import delete_file
from knowledge.refusals import Refusal
from knowledge.text.link_keys import ids_within

PURGED = "(About something that has been purged)"
_WITH_OWN_WORDS = (Page.TABLE,)
_IMPORTS = ("import", "import_memory")


def purge(actor: Actor, row_ids: Collection[UUID]) -> int:
    """Pages, materials and the graph's entities, all in the trash. Pages that quote them keep their own words."""
    check_is_curator(actor, "purges")
    ids, vault_id = set(row_ids), actor.vault_id
    with vault_lock(vault_id) as number:
        files: set[str] = set()
        for batch in batches(ids, 200):
            entity_ids = _remove_entities(actor, batch)
            files |= _remove(actor, [row_id for row_id in batch if row_id not in entity_ids])
        forget_tasks_about(vault_id, ids)
        MechanicalCheck.objects.filter(vault_id=vault_id).delete()
        _drop_unused_vectors(vault_id)
        drop_unneeded_blobs(vault_id)
        # With every token changed, each machine's word index finds its history gone and rebuilds itself.
        FeedEntry.objects.filter(vault_id=vault_id).update(token=uuid.uuid4())
        uncovered = settle_vault(vault_id)
        for table in (Page.TABLE, Material.TABLE, Entity.TABLE):
            announce(vault_id, number, table, [*ids, *uncovered.get(table, ())])
        Recorder(
            actor, "purge", say("Purge {count} item(s) from the trash", count=len(ids)), number, None
        ).operation.save()
        transaction.on_commit(lambda: _scrub_disks(vault_id, files))
    return len(ids)


def _scrub_disks(vault_id: int, files: set[str]) -> None:
    for sha256 in files:
        if not any(
            model.objects.filter(vault_id=vault_id, sha256=sha256).exists() for model in (Material, WebSnapshot)
        ):
            delete_file(vault_id, sha256)
    rebuild_indexes(vault_id)
    if connection.vendor == "sqlite":
        connection.empty_log()  # type: ignore[attr-defined]


def _remove(actor: Actor, ids: list[UUID]) -> set[str]:
    """Returns the hashes of the stored files that the rows used."""
    pages = Page.objects.visible_to(actor).filter(id__in=ids, state=State.TRASHED)
    materials = Material.objects.visible_to(actor).filter(id__in=ids, state=State.TRASHED)
    if pages.count() + materials.count() != len(ids):
        raise Refusal("NOT_FOUND", "Only what is in the trash can be purged, and some of this is not. Nothing was.")
    files = {*materials.values_list("sha256", flat=True)}
    files |= {*WebSnapshot.objects.filter(material__in=ids).values_list("sha256", flat=True)}
    for drawn in batches(_drawn_only_from(actor, ids), 200):
        _erase_entities(actor, drawn, [])
    _forget(actor, ids)
    # An import record may be gone already, or stand for another row by now, so its snapshots are asked.
    Change.objects.filter(_pointing_at(ids, "page_id", "material_id"), table=ImportedFile.TABLE).delete()
    refresh_pages([], replacing=list(pages))
    pages.delete()
    materials.delete()
    return files


def _drawn_only_from(actor: Actor, ids: list[UUID]) -> list[UUID]:
    """The typed nodes taken from these documents, unless a person has worked on them or another document has them."""
    nodes = Entity.objects.visible_to(actor).filter(Q(origin_page__in=ids) | Q(origin_material__in=ids))
    edges = Relation.objects.visible_to(actor).filter(Q(source__in=nodes) | Q(target__in=nodes), state=State.LIVE)
    kept = {*Observation.objects.filter(entity__in=nodes, by_person=True).values_list("entity", flat=True)}
    kept |= {end for ends in edges.filter(by_person=True).values_list("source", "target") for end in ends}
    kept |= {*edges.filter(target=None).exclude(target_key__in=ids).values_list("source", flat=True)}
    return [one for one in nodes.filter(by_person=False).values_list("id", flat=True) if one not in kept]


def _remove_entities(actor: Actor, ids: list[UUID]) -> set[UUID]:
    """Those of the ids that are trashed entities, which are returned, with what hangs on them, as nodes on a map do."""
    entities = Entity.objects.visible_to(actor)
    if not (name_keys := dict(entities.filter(id__in=ids, state=State.TRASHED).values_list("id", "name_key"))):
        return set()
    for nodes in batches(entities.filter(map__in=name_keys).values_list("id", flat=True), 200):
        _erase_entities(actor, nodes, [])
    _erase_entities(actor, list(name_keys), list(filter(None, name_keys.values())))
    return set(name_keys)


def _erase_entities(actor: Actor, own: list[UUID], names: list[UUID]) -> None:
    loose = Q(source_key__in=names) | Q(target_key__in=names)
    relations = Relation.objects.visible_to(actor).filter(
        Q(source_key__in=own) | Q(target_key__in=own) | (loose & Q(state=State.TRASHED, space=Space.MEMORY))
    )
    gone = {*own, *relations.values_list("id", flat=True)}
    gone |= {*Observation.objects.filter(entity__in=own).values_list("id", flat=True)}
    overrides = Override.objects.visible_to(actor).values_list("id", "row_id")
    gone |= {override_id for override_id, row_id in overrides if row_id in gone}
    # A row that a proposal would add is not stored, so only the proposal's snapshots tell what it hangs on.
    proposals = Proposal.objects.visible_to(actor).values_list("id", "changes")
    gone |= {one for one, changes in proposals if not gone.isdisjoint(map(UUID, ids_within(json.dumps(changes))))}
    # A merge has moved these to another entity, and no undo may point them back at one that is gone.
    moved = Change.objects.filter(
        _pointing_at(own, "entity_id", "source_id", "target_id"),
        operation__vault_id=actor.vault_id,
        table__in=(Observation.TABLE, Relation.TABLE),
    )
    naming = Operation.objects.filter(group__in=moved.values("operation__group"))
    naming.exclude(action__in=_IMPORTS).update(summary=PURGED)
    moved.delete()
    for batch in batches(gone, 200):
        _forget(actor, batch)
        for model in (Proposal, Override, Relation, Observation, Entity):
            model.objects.filter(id__in=batch).delete()


def _forget(actor: Actor, ids: list[UUID]) -> None:
    """The history of these rows, and the records that tell of them."""
    operations = Operation.objects.filter(Operation.about(ids), vault_id=actor.vault_id)
    operations.exclude(action__in=_IMPORTS).update(summary=PURGED)
    concerning = Concern.objects.filter(subject_id__in=ids).values("row_id")
    Change.objects.filter(row_id__in=concerning).exclude(table__in=_WITH_OWN_WORDS).delete()
    for model in (Proposal, Verdict, Advice):
        model.objects.filter(id__in=concerning).delete()
    Change.objects.filter(row_id__in=ids).delete()
    Concern.objects.filter(Q(subject_id__in=ids) | Q(row_id__in=ids)).delete()
    Job.objects.filter(subject_id__in=ids).delete()
    EmbeddedRow.objects.filter(set__vault_id=actor.vault_id, row_id__in=ids).delete()


def _pointing_at(ids: list[UUID], *columns: str) -> Q:
    """The changes with one of the ids in one of these columns, before or after."""
    named = [str(row_id) for row_id in ids]
    fields = (f"{side}__fields__{column}__in" for side in ("before", "after") for column in columns)
    return Q(*((field, named) for field in fields), _connector=Q.OR)


def _drop_unused_vectors(vault_id: int) -> None:
    """Vectors of a row's earlier versions are known only by their text, so all that nothing uses have to go."""
    rows = EmbeddedRow.objects.filter(set__vault_id=vault_id).values_list("passages", flat=True)
    used = {text_hash for passages in rows.iterator(2000) for _, text_hash in passages}
    vectors = Vector.objects.filter(set__vault_id=vault_id)
    for batch in batches([one for one, text_hash in vectors.values_list("id", "text_hash") if text_hash not in used]):
        Vector.objects.filter(id__in=batch).delete()

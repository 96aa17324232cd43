"""The rules for tables that hold no writing of their own."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q

from knowledge.actions.references.joining import refresh_references
from knowledge.actions.tables.base import Doomed, Loss, Protected, TableRules, Write, is_stamp_of
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import ImportedFile, Material, ObjectType, Operation, Proposal, ProposalState, Switches, Tracked
from knowledge.models.base import Hideable
from knowledge.models.batching import batches
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal
from knowledge.text.link_keys import ids_within

_UNDECIDED = (ProposalState.PENDING, ProposalState.WITHDRAWN)


def may_decide(actor: Actor, proposal: Proposal) -> bool:
    """An extracted object only adds rows, so a curator can leave the decision to assistants."""
    if actor.is_person or not proposal.object_type_id:
        return actor.is_curator
    return switches_of(actor).assistants_decide_on_objects


def _was_decided_by_a_person(proposal: Proposal) -> bool:
    return proposal.state not in _UNDECIDED and proposal.editor["kind"] == "person"


class SwitchesRules(TableRules[Switches]):
    model = Switches
    groups = tuple((name,) for name in Switches.names())
    is_exported = False

    def describe(self, row: Switches) -> str:
        return say("vault's switches")

    def word_for(self, column: str) -> str:
        return column

    def guard(self, actor: Actor, writes: Sequence[Write[Switches]], *, undoing: bool) -> None:
        raise Refusal("FORBIDDEN", "Only a person sets a vault's switches, in the admin.")

    def needs_curator(self, writes: Sequence[Write[Switches]]) -> bool:
        return True

    def refresh_related(self, writes: Sequence[Write[Switches]]) -> Sequence[Tracked]:
        """An entry in a hidden folder joins only what is hidden too."""
        before, after = ({*side.hidden_keys} if side else set() for side in (writes[0].before, writes[0].after))
        if not (folders := [Q(folder_key__startswith=key) for key in before ^ after]):
            return ()
        materials = Material.objects.filter(Q(*folders, _connector=Q.OR), vault_id=writes[0].row.vault_id)
        return refresh_references(list(materials.filter(reference__has_key="id")))


class ObjectTypeRules(TableRules[ObjectType]):
    model = ObjectType

    def guard(self, actor: Actor, writes: Sequence[Write[ObjectType]], *, undoing: bool) -> None:
        raise Protected(say("Only a curator changes the {row}.", row=self.describe(writes[0].row)))

    def needs_curator(self, writes: Sequence[Write[ObjectType]]) -> bool:
        return True


class ImportedFileRules(TableRules[ImportedFile]):
    model = ImportedFile
    is_shown = False
    is_exported = False
    has_concerns = False
    groups = (
        ("path", "path_hash", "folder_id", "is_removed"),
        ("sha256", "text_hash", "title", "page_id", "material_id"),
    )

    def guard(self, actor: Actor, writes: Sequence[Write[ImportedFile]], *, undoing: bool) -> None:
        raise Protected(say("A person imported {path}.", path=writes[0].row.path))

    def merge(self, row: ImportedFile, start: ImportedFile, goal: ImportedFile, group: tuple[str, ...]) -> list[Loss]:
        """After a later import, the record must go on naming the file that the next one is merged against."""
        return [] if "sha256" in group and row.page_id else super().merge(row, start, goal, group)

    def make_room(self, actor: Actor, writes: Sequence[Write[ImportedFile]]) -> Iterator[str]:
        changing = {write.row.id for write in writes}
        for batch in batches(write.after for write in writes if write.after and write.alters("path_hash")):
            wanted = {(record.folder_id, record.path_hash) for record in batch}
            holders = ImportedFile.objects.filter(
                folder__in={record.folder_id for record in batch}, path_hash__in=[record.path_hash for record in batch]
            )
            for holder in holders:
                if holder.id not in changing and (holder.folder_id, holder.path_hash) in wanted:
                    raise Refusal(
                        "BLOCKED",
                        say("{path} has been imported again since. Undo that import first.", path=holder.path),
                    )
        return iter(())


class ProposalRules(TableRules[Proposal]):
    model = Proposal
    groups = (("state",),)
    is_exported = False
    is_written_last = True
    goes_with_what_it_names = True

    def named_by(self, row: Proposal) -> Iterator[str]:
        yield from (change["row_id"] for change in row.changes)
        if row.undoes:
            undone = Operation.objects.filter(group=row.undoes)
            for column in ("changes__row_id", "concerns__subject_id"):
                yield from map(str, filter(None, undone.values_list(column, flat=True)))

    def carried_by(self, row: Proposal) -> Sequence[Mapping[str, Any]]:
        return list(row.changes)

    def purged_with(self, actor: Actor, doomed: Doomed) -> Iterator[UUID]:
        """A row that a proposal would add is not stored, so only the proposal's snapshots tell what it hangs on."""
        yield from super().purged_with(actor, doomed)
        # One that only quotes a page or material keeps its own words.
        if ids := {str(one) for model, ids in doomed.items() if not issubclass(model, Hideable) for one in ids}:
            for identity, changes in Proposal.objects.visible_to(actor).values_list("id", "changes").iterator(200):
                if not ids.isdisjoint(ids_within(json.dumps(changes))):
                    yield identity

    def guard(self, actor: Actor, writes: Sequence[Write[Proposal]], *, undoing: bool) -> None:
        for write in writes:
            if write.before and may_decide(actor, write.before) and not _was_decided_by_a_person(write.before):
                continue
            if any(side and side.state not in _UNDECIDED for side in (write.before, write.after)):
                raise Refusal(
                    "FORBIDDEN",
                    say("A curator has decided the {row}; only one can undo it.", row=self.describe(write.row)),
                )
            if write.before and not is_stamp_of(actor, write.before.author):
                raise Refusal(
                    "FORBIDDEN", say("The {row} is not yours. A curator can reject it.", row=self.describe(write.row))
                )

    def needs_curator(self, writes: Sequence[Write[Proposal]]) -> bool:
        return any(side and side.state not in _UNDECIDED for write in writes for side in (write.before, write.after))

    def retired(self, row: Proposal) -> Proposal:
        if row.state == ProposalState.PENDING:
            row.state = ProposalState.WITHDRAWN
        return row

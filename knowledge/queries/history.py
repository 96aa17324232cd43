"""Reading the record of operations."""

from collections import Counter
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Count, F, Q, QuerySet

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Change, Concern, Operation, Proposal
from knowledge.models.snapshots import Row, hashes_in, load_blobs, row_from
from knowledge.queries.listing import Listing, page_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.link_keys import id_in


def get_operation(actor: Actor, operation_id: str | UUID) -> Operation:
    identity = id_in(str(operation_id))
    if identity and (found := Operation.objects.visible_to(actor).filter(id=identity).first()):
        return found
    raise Refusal(
        "NOT_FOUND",
        say(
            "No operation has the id {operation_id}. list_operations lists them.",
            operation_id=repr(clip(str(operation_id), 80)),
        ),
    )


def operation_groups(actor: Actor) -> QuerySet[Operation]:
    """The first operation of each group, newest first: an import is one entry, however many batches it took."""
    return Operation.objects.visible_to(actor).filter(id=F("group")).order_by("-number")


def list_operations(actor: Actor, *, row_id: UUID | None = None, offset: int = 0, limit: int) -> Listing[Operation]:
    operations = operation_groups(actor)
    if row_id:
        operations = operations.filter(on_row(row_id))
    return page_of(operations, offset, limit)


def on_row(row_id: UUID) -> Q:
    """The groups that changed a row, or that filed, accepted or rejected a proposal to change it."""
    proposing = Concern.objects.filter(subject_id=row_id, row_id__in=Proposal.objects.values("id"))
    changing = Change.objects.filter(row_id=row_id).values("operation__group")
    return Q(id__in=changing.union(proposing.values("operation__group"), all=True))


def version_at(row: Row, version: int) -> Row | None:
    """`row`, which has come through the gate, as it was at that version. None if the history no longer has it."""
    changes = Change.objects.filter(row_id=row.id, before__fields__version=version)
    if not (snapshot := changes.values_list("before", flat=True).first()):
        return row if version == row.version else None
    return row_from(type(row), snapshot, load_blobs(row.vault_id, hashes_in(snapshot)))


def group_of(actor: Actor, operation: Operation) -> list[Operation]:
    return list(Operation.objects.visible_to(actor).filter(group=operation.group).order_by("number"))


def change_counts(actor: Actor, operations: Iterable[Operation]) -> Counter[UUID]:
    """How many rows each of these operations' groups changed."""
    members = Operation.objects.visible_to(actor).filter(group__in=[operation.group for operation in operations])
    return Counter(dict(members.values_list("group").annotate(rows=Count("changes"))))

"""Reading the record of operations."""

from collections import Counter
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Count, F, QuerySet

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Change, Operation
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
        operations = operations.filter(id__in=Change.objects.filter(row_id=row_id).values("operation__group"))
    return page_of(operations, offset, limit)


def group_of(actor: Actor, operation: Operation) -> list[Operation]:
    return list(Operation.objects.visible_to(actor).filter(group=operation.group).order_by("number"))


def change_counts(actor: Actor, operations: Iterable[Operation]) -> Counter[UUID]:
    """How many rows each of these operations' groups changed."""
    members = Operation.objects.visible_to(actor).filter(group__in=[operation.group for operation in operations])
    return Counter(dict(members.values_list("group").annotate(rows=Count("changes"))))

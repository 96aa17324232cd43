"""Undoing all that one client did since a given time, as one operation."""

from datetime import datetime

from knowledge.actions.operation import check_is_curator, operation
from knowledge.actions.undo import Estimate, revert
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Operation
from knowledge.refusals import Refusal
from knowledge.text.folding import clip


def undo_client(
    actor: Actor, client: str, since: datetime, *, user: str = "", confirm: bool = False, dry_run: bool = False
) -> tuple[list[Operation], Estimate]:
    """The operations that are taken back, newest first. Without a `user`, the client's work for everybody."""
    check_is_curator(actor, "undoes all that a client did")
    with operation(actor, "undo") as recorder:
        done = Operation.objects.visible_to(actor).filter(client=client, at__gte=since).order_by("-number")
        operations = list((done.filter(user=user) if user else done).prefetch_related("reverts"))
        # What it did and then undid itself cancels out. Undoing that undo would bring the deed back.
        own = set(operations)
        targets = [
            one
            for one in operations
            if not one.undone_by_id and not ((reverted := one.reverts.all()) and own.issuperset(reverted))
        ]
        if not targets:
            raise Refusal("NOTHING_TO_UNDO", "Nothing that this client did since then is still in force.")
        recorder.operation.summary = say(
            'Undo {count} operation(s) of the client "{client}"', count=len(targets), client=clip(client, 100)
        )
        estimate = revert(recorder, targets, confirm=confirm or dry_run)
        if dry_run:
            recorder.discard()
    return targets, estimate

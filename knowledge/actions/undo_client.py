"""Undoing all that one client did since a given time, as one entry of the history."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from knowledge.actions.operation import check_is_curator
from knowledge.actions.reversal import plan_reversal, standing
from knowledge.actions.undo import Consent, Estimate, undo_operations
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Operation
from knowledge.refusals import Refusal
from knowledge.text.folding import clip


def undo_client(
    actor: Actor,
    client: str,
    since: datetime,
    *,
    user: str = "",
    confirm: bool = False,
    dry_run: bool = False,
    seen: str = "",
    leave_out: Collection[UUID] = (),
) -> tuple[list[Operation], Estimate]:
    """The operations that are taken back, newest first. Without a `user`, the client's work for everybody."""
    check_is_curator(actor, "undoes all that a client did")

    def find() -> list[Operation]:
        done = Operation.objects.visible_to(actor).filter(client=client, at__gte=since).order_by("-number")
        if not (targets := standing(list(done.filter(user=user) if user else done))):
            raise Refusal("NOTHING_TO_UNDO", "Nothing that this client did since then is still in force.")
        return targets

    targets = find()
    if dry_run:
        return targets, plan_reversal(actor, targets, leave_out).estimate
    summary = say('Undo {count} operation(s) of the client "{client}"', count=len(targets), client=clip(client, 100))
    return targets, undo_operations(actor, find, summary, Consent(confirm=confirm, seen=seen, leave_out=leave_out))[0]

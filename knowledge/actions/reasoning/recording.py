"""One call as one operation, which a repeat with the same idempotency key does not make again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from knowledge.actions.graph.draft import Draft
from knowledge.actions.operation import operation
from knowledge.actions.proposing import Outcome
from knowledge.actor import Actor
from knowledge.models import Proposal, ProposalState, Receipt
from knowledge.queries.reasoning.items import view_of
from knowledge.refusals import Refusal
from knowledge.search.entity_caches import Names
from knowledge.text.folding import digest

Ids = dict[str, Any]
"""What a write made or found: `uid`, `created`, and the uids of any other nodes."""


@dataclass(frozen=True)
class Retry:
    """`request` is the rest of the call, written out."""

    key: str
    request: str

    def by(self, *caller: str) -> "Retry":
        """Another caller's use of the same key is no repeat."""
        return Retry("\n".join([*caller, self.key]), self.request)


@dataclass(frozen=True)
class Recorded:
    ids: Ids
    outcome: Outcome = field(default_factory=lambda: Outcome(None))
    is_repeat: bool = False


def record(actor: Actor, action: str, write: Callable[[Draft], Ids], retry: Retry | None = None) -> Recorded:
    """A call that is refused does not use up its key."""
    Names.of(actor.vault_id).catch_up()
    key = retry and digest(f"{actor.user}\n{retry.key}")
    with operation(actor, action) as recorder:
        if retry and (receipt := Receipt.objects.visible_to(actor).filter(key=key).first()):
            return _repeated(actor, receipt, retry)
        draft = Draft(recorder, view_of(actor).scope)
        ids = write(draft)
        draft.save()
        if retry and key:
            proposal = draft.outcome.proposal
            Receipt.objects.create(
                vault_id=actor.vault_id,
                key=key,
                fingerprint=digest(retry.request),
                result={"ids": ids, "proposal": proposal and str(proposal.id)},
                operation_id=draft.outcome.operation.id if draft.outcome.operation else None,
            )
    return Recorded(ids, draft.outcome)


def _repeated(actor: Actor, receipt: Receipt, retry: Retry) -> Recorded:
    if receipt.fingerprint != digest(retry.request):
        raise Refusal("KEY_REUSED", "That idempotency_key was used with other arguments. Give each write its own key.")
    proposal = Proposal.objects.visible_to(actor).filter(id=receipt.result["proposal"]).first()
    if (receipt.operation and receipt.operation.undone_by_id) or (
        proposal and proposal.state == ProposalState.REJECTED
    ):
        raise Refusal(
            "KEY_REUSED", "What that idempotency_key wrote has been taken back. To write it again, use a new key."
        )
    waiting = proposal if proposal and proposal.state == ProposalState.PENDING else None
    return Recorded(receipt.result["ids"], Outcome(receipt.operation, waiting), is_repeat=True)

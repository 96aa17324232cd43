"""Filing proposals: what becomes of a write that would change a person's text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from knowledge.actions.operation import Recorder
from knowledge.actions.tables import TABLES
from knowledge.actions.tables.base import Protected, Write
from knowledge.messages import say
from knowledge.models import Observation, Operation, Proposal, ProposalState, Tracked
from knowledge.models.snapshots import take_snapshot
from knowledge.text.folding import digest


@dataclass(frozen=True)
class Outcome:
    """With a `proposal`, the write itself was not made. Without an `operation`, there was nothing to record."""

    operation: Operation | None
    proposal: Proposal | None = None


def outcome_of(recorder: Recorder, proposal: Proposal | None = None) -> Outcome:
    if proposal and not recorder.recorded:
        filings = Operation.objects.visible_to(recorder.actor).filter(changes__row_id=proposal.id)
        return Outcome(filings.order_by("-number").first(), proposal)
    return Outcome(recorder.recorded, proposal)


def save_or_propose(recorder: Recorder, *rows: Tracked) -> Outcome:
    writes = recorder.writes_for(rows)
    try:
        recorder.apply(writes)
    except Protected as protected:
        proposal = draft_proposal(recorder, recorder.operation.summary, protected.message, writes, protected.page_id)
        return file_proposal(recorder, proposal)
    return outcome_of(recorder)


def draft_proposal(
    recorder: Recorder, summary: str, reason: str, writes: Sequence[Write[Any]], page_id: UUID | None
) -> Proposal:
    changes = []
    for write in writes:
        if isinstance(author := getattr(write.after, "author", None), dict) and not author:
            write.row.author = recorder.stamp
        before, after = (side and take_snapshot(side, recorder.blobs) for side in (write.before, write.after))
        changes.append({"table": write.row.TABLE, "row_id": str(write.row.id), "before": before, "after": after})
    content = [
        [_identity(write), write.row.version, *(getattr(write.row, name) for name in TABLES[write.row.TABLE].fields)]
        for write in writes
    ]
    fingerprint = digest(json.dumps(content, default=str, sort_keys=True))
    return Proposal(summary=summary, reason=reason, page_id=page_id, changes=changes, fingerprint=fingerprint)


def _identity(write: Write[Any]) -> UUID | None:
    """A new observation gets another id each time that the same request is made."""
    return None if isinstance(write.row, Observation) and not write.before else write.row.id


def file_proposal(recorder: Recorder, proposal: Proposal) -> Outcome:
    """Make the recorder's operation the filing of `proposal`. A repeated request gets the proposal already waiting."""
    waiting = Proposal.objects.visible_to(recorder.actor).filter(state=ProposalState.PENDING)
    if repeat := waiting.filter(fingerprint=proposal.fingerprint).first():
        return outcome_of(recorder, repeat)
    recorder.operation.action = "propose"
    recorder.operation.summary = say("Proposed: {summary}", summary=proposal.summary)
    recorder.save(proposal)
    return outcome_of(recorder, proposal)

"""The proposals that earlier imports filed for a file."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from knowledge.actions.operation import Recorder
from knowledge.models import ImportedFile, Proposal, ProposalState


class Offers:
    def __init__(self, recorder: Recorder, page_ids: Collection[UUID]) -> None:
        self._recorder = recorder
        self._by_record: dict[str, list[Proposal]] = defaultdict(list)
        proposals = Proposal.objects.visible_to(recorder.actor).filter(page__in=list(page_ids))
        for proposal in proposals.exclude(state=ProposalState.WITHDRAWN).order_by("created_at"):
            # The file's record is the last change of such a proposal.
            if proposal.changes and proposal.changes[-1]["table"] == ImportedFile.TABLE:
                self._by_record[proposal.changes[-1]["row_id"]].append(proposal)

    def find(self, record: ImportedFile, fingerprint: str) -> Proposal | None:
        """An offer of this text that waits or was turned down."""
        offers = (one for one in self._by_record[str(record.id)] if one.state != ProposalState.ACCEPTED)
        return next((one for one in offers if one.fingerprint == fingerprint), None)

    def base_of(self, record: ImportedFile) -> str:
        """The hash of the file to merge against. What a curator turned down is not brought up by each later save."""
        base = record.sha256
        for proposal in self._by_record[str(record.id)]:
            if proposal.state == ProposalState.REJECTED and proposal.created_at >= record.updated_at:
                base = proposal.changes[-1]["after"]["fields"]["sha256"]
        return base

    def withdraw(self, record: ImportedFile) -> None:
        """Editors save every few seconds, and only the file's latest state is worth a curator's time."""
        for proposal in self._by_record[str(record.id)]:
            if proposal.state == ProposalState.PENDING:
                proposal.state = ProposalState.WITHDRAWN
                self._recorder.save(proposal)

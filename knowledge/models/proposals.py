from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import Authored
from knowledge.models.materials import Material
from knowledge.models.object_types import ObjectType
from knowledge.models.pages import Page
from knowledge.models.wording import WordingField


class ProposalState(models.TextChoices):
    PENDING = "pending", _("Waiting")
    ACCEPTED = "accepted", _("Accepted")
    REJECTED = "rejected", _("Rejected")
    WITHDRAWN = "withdrawn", _("Withdrawn")


class Proposal(Authored):
    """A write that waits for a curator because it would change a person's text: either `changes` or an undo."""

    TABLE = "proposal"

    state = models.CharField(max_length=16, choices=ProposalState, default=ProposalState.PENDING)
    summary = models.TextField()
    summary_wording = WordingField(default=dict, editable=False)
    reason = models.TextField()
    reason_wording = WordingField(default=dict, editable=False)
    page = models.ForeignKey(Page, null=True, on_delete=models.CASCADE, related_name="proposals")
    material = models.ForeignKey(Material, null=True, on_delete=models.CASCADE, related_name="+", editable=False)
    object_type = models.ForeignKey(
        ObjectType,
        null=True,
        on_delete=models.CASCADE,
        related_name="+",
        editable=False,
        help_text="Of an object that was drawn from the page or material.",
    )
    changes = models.JSONField(default=list, help_text="Entries of table, row_id, before and after, as in Change.")
    undoes = models.UUIDField(null=True, help_text="The operation that it would undo.")
    fingerprint = models.CharField(max_length=64, help_text="Equal for a repeat of the same request.")

    class Meta:
        verbose_name, verbose_name_plural = _("proposal"), _("proposals")
        indexes = [
            models.Index(fields=["vault", "state"], name="proposal_by_state"),
            models.Index(fields=["vault", "fingerprint"], name="proposal_by_fingerprint"),
        ]

    def __str__(self) -> str:
        return self.summary

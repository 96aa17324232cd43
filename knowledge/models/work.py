"""Who holds a task, and which skills a person has published. Tasks and skills themselves are typed nodes."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import Authored, InVault, State
from knowledge.models.graph import Entity


class Lease(InVault):
    """It has no history, so no undo can lower its epoch or bring a former holder back. It names the last holder."""

    task = models.OneToOneField(Entity, primary_key=True, on_delete=models.CASCADE, related_name="+")
    epoch = models.PositiveBigIntegerField(default=0)
    writes = models.PositiveBigIntegerField(default=0, help_text="Added to the node's version, it gives the task's.")
    user = models.TextField(blank=True)
    agent = models.TextField(blank=True)
    session = models.TextField(blank=True, help_text="Empty once it is released.")
    repository = models.TextField(blank=True, help_text="Where it was claimed, if a hook has told.")
    expires_at = models.DateTimeField()
    is_resumable = models.BooleanField(default=False, help_text="Its holder takes it up again at the next start.")

    class Meta:
        indexes = [
            models.Index(fields=["vault", "user", "agent", "is_resumable", "expires_at"], name="lease_by_holder")
        ]

    @property
    def holder(self) -> str:
        return f"{self.user}/{self.agent}"


class Publication(Authored):
    """A skill as a person read and published it. A later change to the skill reaches nobody until it is published."""

    TABLE = "publication"

    skill = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="+", editable=False)
    name = models.CharField(_("name"), max_length=64)
    description = models.TextField(_("description"))
    content = models.TextField(_("content"))
    license = models.TextField(_("licence"), blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.LIVE, editable=False)

    class Meta:
        verbose_name, verbose_name_plural = _("published skill"), _("published skills")

    def __str__(self) -> str:
        return self.name

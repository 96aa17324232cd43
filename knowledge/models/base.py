"""What all tables share: a vault, the read gate and, for those with a history, a version."""

import uuid
from typing import ClassVar, Self, TypeVar

from django.db import models
from django.utils import timezone

from knowledge.actor import Actor
from knowledge.models.vaults import Vault

Row = TypeVar("Row", bound=models.Model, covariant=True)


class State(models.TextChoices):
    LIVE = "live"
    ARCHIVED = "archived"
    TRASHED = "trashed"

    @property
    def verb(self) -> str:
        """What putting something into this state is called."""
        return {"live": "Restore", "archived": "Archive", "trashed": "Trash"}[self.value]


class Gate(models.Manager[Row]):
    def visible_to(self, actor: Actor) -> models.QuerySet[Row]:
        """The read gate. Every read starts here."""
        return self.filter(vault_id=actor.vault_id)


class InVault(models.Model):
    vault = models.ForeignKey(Vault, on_delete=models.PROTECT, related_name="+", db_index=False, editable=False)

    objects: ClassVar[Gate[Self]] = Gate()

    class Meta:
        abstract = True


class Tracked(InVault):
    """A row that only an operation may write, so that each of its states is in the history."""

    TABLE: ClassVar[str]
    """Its name in changes and the feed, which outlives any renaming of the model."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    version = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class Authored(Tracked):
    """`author` and `editor` are the first and the latest writer: kind, user, client, model and session."""

    author = models.JSONField(default=dict, editable=False)
    editor = models.JSONField(default=dict, editable=False)

    class Meta:
        abstract = True

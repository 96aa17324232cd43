"""What was done, by whom, and every state that it replaced."""

import uuid
from collections.abc import Collection
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.actor import describe_writer
from knowledge.models.base import InVault, hidden_ids
from knowledge.models.wording import WordingField


class Operation(InVault):
    """One write. Operations that share a `group`, such as the batches of an import, are undone together."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    number = models.BigIntegerField()
    group = models.UUIDField(db_index=True, help_text="The id of the group's first operation.")
    action = models.CharField(max_length=40)
    summary = models.TextField()
    summary_wording = WordingField(default=dict, editable=False)
    at = models.DateTimeField(default=timezone.now)
    actor_kind = models.CharField(max_length=16)
    user = models.TextField()
    client = models.TextField(blank=True)
    model = models.TextField(blank=True)
    session = models.TextField(blank=True)
    reverts = models.ManyToManyField("self", symmetrical=False, related_name="+", blank=True)
    undone_by = models.ForeignKey(
        "self", null=True, on_delete=models.PROTECT, related_name="+", help_text="The undo now in force, if any."
    )
    unfinished = models.CharField(
        max_length=64, blank=True, default="", help_text="On a group's first: a hash of its task, until that has ended."
    )

    class Meta:
        verbose_name, verbose_name_plural = _("operation"), _("operations")
        indexes = [models.Index(fields=["unfinished"], condition=~Q(unfinished=""), name="unfinished_operation")]
        constraints = [models.UniqueConstraint(fields=["vault", "number"], name="one_operation_per_number")]

    def __str__(self) -> str:
        return self.summary

    @classmethod
    def open_to_assistants(cls) -> Q:
        return ~cls.about(hidden_ids("page", "material"))

    @staticmethod
    def about(row_ids: object) -> Q:
        """The groups that changed one of these rows, or another row that concerns one."""
        changing = Change.objects.filter(row_id__in=row_ids).values("operation__group")
        concerning = Concern.objects.filter(subject_id__in=row_ids).values("operation__group")
        return Q(group__in=changing.union(concerning, all=True))

    @property
    def who(self) -> str:
        return describe_writer({"kind": self.actor_kind, "user": self.user, "client": self.client, "model": self.model})


class Change(models.Model):
    """One row before and after an operation, as snapshots. A side is null where the row did not exist."""

    operation = models.ForeignKey(Operation, on_delete=models.CASCADE, related_name="changes")
    table = models.CharField(max_length=32)
    row_id = models.UUIDField(db_index=True)
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)


class Concern(models.Model):
    """That a changed row, such as a proposal or a claim, tells of a page or material. Hiding and purging follow it."""

    operation = models.ForeignKey(Operation, on_delete=models.CASCADE, related_name="concerns")
    row_id = models.UUIDField()
    subject_id = models.UUIDField(db_index=True)


class Blob(InVault):
    """A large value of a snapshot or an imported file's bytes, stored once. `models/blobs.py` reads and writes them.

    A row holds its value as it is, compressed, or as a compressed delta on the value of an earlier row.
    """

    sha256 = models.CharField(max_length=64)
    data = models.BinaryField(help_text="The value. The column is empty if it is packed, but an object has it whole.")
    packed = models.BinaryField(null=True, help_text="The value or its delta, compressed.")
    base = models.CharField(max_length=64, default="", help_text="The hash of the value that the delta applies to.")
    root = models.CharField(max_length=64, default="", help_text="The hash of the whole value that begins the chain.")
    chain_cost = models.IntegerField(default=0, help_text="The work of reading the chain up to here.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vault", "sha256"], name="one_blob_per_hash")]
        indexes = [models.Index(fields=["vault", "root"], name="blob_by_root")]

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:
        from knowledge.models.blobs import read_blobs

        blob = super().from_db(db, field_names, values)
        if "data" in field_names and not blob.data and blob.packed is not None:
            blob.data = dict(read_blobs(blob.vault_id, [blob.sha256])).get(blob.sha256, b"")
        return blob


class FeedEntry(InVault):
    """Rows whose searchable text changed. The token tells this entry from one of the same number in a restored copy."""

    table = models.CharField(max_length=32)
    number = models.BigIntegerField()
    token = models.UUIDField(default=uuid.uuid4)
    row_ids = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vault", "table", "number"], name="one_entry_per_number")]

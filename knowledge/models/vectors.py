"""Embeddings. They are derived, but slow to make, so they are kept in the database and made once."""

from django.db import models

from knowledge.models.base import InVault


class VectorSet(InVault):
    """One model's vectors for one table, and how far along the change feed they are."""

    model = models.CharField(max_length=500)
    table = models.CharField(max_length=32)
    number = models.BigIntegerField(default=0, help_text="The last feed entry whose rows are all embedded.")
    revision = models.BigIntegerField(default=0, help_text="Rises with each batch of rows.")
    holder = models.UUIDField(null=True, help_text="The process that is filling it.")
    held_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vault", "model", "table"], name="one_set_per_model")]


class Vector(models.Model):
    """A passage's direction as int8, by the hash of its text."""

    set = models.ForeignKey(VectorSet, on_delete=models.CASCADE, related_name="vectors", db_index=False)
    text_hash = models.CharField(max_length=32)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["set", "text_hash"], name="one_vector_per_text")]


class EmbeddedRow(models.Model):
    """Which vectors a page or material has. One that is not live has none."""

    set = models.ForeignKey(VectorSet, on_delete=models.CASCADE, related_name="rows", db_index=False)
    row_id = models.UUIDField()
    kind = models.CharField(max_length=16)
    number = models.BigIntegerField(help_text="The feed's head when the row was read.")
    revision = models.BigIntegerField()
    passages = models.JSONField(help_text="Each passage's offset and text hash.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["set", "row_id"], name="one_embedding_per_row")]
        indexes = [models.Index(fields=["set", "revision"], name="embedded_by_revision")]

"""Dense measurements of one entity. A batch of points is one row of history, however many it holds."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import Authored, InVault, State
from knowledge.models.graph import Entity
from knowledge.models.materials import Material
from knowledge.models.pages import Page


class TimeSeries(Authored):
    TABLE = "time_series"

    entity = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="+", editable=False)
    material = models.ForeignKey(
        Material,
        null=True,
        on_delete=models.SET_NULL,
        related_name="+",
        editable=False,
        help_text="What its name and unit were taken from.",
    )
    page = models.ForeignKey(Page, null=True, on_delete=models.SET_NULL, related_name="+", editable=False)
    name = models.CharField(_("name"), max_length=200)
    unit = models.CharField(_("unit"), max_length=60, blank=True)
    period_unit = models.CharField(max_length=16, blank=True, help_text="What a point covers. Empty for an instant.")
    fiscal_year_end = models.PositiveSmallIntegerField(default=12, help_text="The last month of its years.")
    state = models.CharField(max_length=16, choices=State, default=State.LIVE, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("series")

    def __str__(self) -> str:
        return self.name


class PointBatch(Authored):
    """Where two batches have a point at one time, the later batch counts."""

    TABLE = "point_batch"

    series = models.ForeignKey(TimeSeries, on_delete=models.CASCADE, related_name="+", editable=False)
    material = models.ForeignKey(Material, null=True, on_delete=models.CASCADE, related_name="+", editable=False)
    page = models.ForeignKey(Page, null=True, on_delete=models.CASCADE, related_name="+", editable=False)
    place = models.TextField(blank=True, help_text="The table and rows that it was taken from.")
    count = models.PositiveIntegerField(default=0)
    position = models.BigIntegerField(default=0)
    state = models.CharField(max_length=16, choices=State, default=State.LIVE, editable=False)

    class Meta:
        verbose_name, verbose_name_plural = _("batch of points"), _("batches of points")

    def __str__(self) -> str:
        return self.place or str(self.count)


class PointChunk(InVault):
    """A stretch of a batch, so that a window loads only its own. It is written with its batch and never changed."""

    batch = models.ForeignKey(PointBatch, on_delete=models.CASCADE, related_name="+", db_index=False)
    first = models.BigIntegerField()
    last = models.BigIntegerField()
    data = models.BinaryField(help_text="Pairs of a time in microseconds and a value, little-endian.")

    class Meta:
        indexes = [models.Index(fields=["batch", "last", "first"], name="chunk_by_time")]

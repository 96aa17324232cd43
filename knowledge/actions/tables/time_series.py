import struct
from collections.abc import Iterator, Sequence
from typing import TypeVar
from uuid import UUID

from knowledge.actions.tables.base import TableRules, Write, is_stamp_of
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import PointBatch, PointChunk, State, TimeSeries
from knowledge.models.base import Authored

Row = TypeVar("Row", bound=Authored)


class _OwnRules(TableRules[Row]):
    def guard(self, actor: Actor, writes: Sequence[Write[Row]], *, undoing: bool) -> None:
        """An assistant adds, and takes back what it has added itself."""
        if others := [write for write in writes if write.before and not is_stamp_of(actor, write.before.editor)]:
            super().guard(actor, others, undoing=undoing)


class TimeSeriesRules(_OwnRules[TimeSeries]):
    model = TimeSeries

    def _batches_lost(self, writes: Sequence[Write[TimeSeries]]) -> list[PointBatch]:
        leaving = [write.row.id for write in writes if write.before and write.row.state == State.TRASHED]
        return list(PointBatch.objects.filter(series__in=leaving, state=State.LIVE)) if leaving else []

    def guard(self, actor: Actor, writes: Sequence[Write[TimeSeries]], *, undoing: bool) -> None:
        if any(not is_stamp_of(actor, batch.author) for batch in self._batches_lost(writes)):
            TableRules.guard(self, actor, writes, undoing=undoing)
        super().guard(actor, writes, undoing=undoing)

    def dependants(self, actor: Actor, writes: Sequence[Write[TimeSeries]], changing: set[UUID]) -> Iterator[str]:
        if count := sum(batch.count for batch in self._batches_lost(writes) if batch.id not in changing):
            yield say("Points that were added since would go out of sight too ({count:,}).", count=count)


class PointBatchRules(_OwnRules[PointBatch]):
    model = PointBatch

    def exported_with(self, row_id: UUID) -> dict[str, object]:
        chunks = PointChunk.objects.filter(batch=row_id).order_by("first").values_list("data", flat=True)
        return {"points": [point for data in chunks for point in struct.iter_unpack("<qd", data)]}

"""Reading a series: its extent, and its points in a stretch of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import Max, Min, QuerySet

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import PointBatch, PointChunk, State, TimeSeries
from knowledge.models.batching import batches
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.link_keys import id_in
from knowledge.text.tables.table import Numbers, Positions
from knowledge.text.time_buckets import EARLIEST, LATEST

POINT = np.dtype([("t", "<i8"), ("value", "<f8")])


@dataclass(frozen=True)
class Points:
    times: Positions
    values: Numbers
    batch_ids: Sequence[UUID] = ()
    """Of those that were read for them."""


def live_series(actor: Actor) -> QuerySet[TimeSeries]:
    return TimeSeries.objects.visible_to(actor).filter(state=State.LIVE, entity__state=State.LIVE)


def series_of(actor: Actor, entity_id: UUID) -> list[TimeSeries]:
    return list(live_series(actor).filter(entity=entity_id).order_by("name", "id"))


def get_series(actor: Actor, uid: str | UUID) -> TimeSeries:
    if series := live_series(actor).filter(id=id_in(str(uid)) or UUID(int=0)).select_related("entity").first():
        return series
    raise Refusal(
        "NOT_FOUND", say("No series has the uid {uid}. list_for_entity gives them.", uid=repr(clip(str(uid), 80)))
    )


def batches_of(actor: Actor, series: TimeSeries) -> QuerySet[PointBatch]:
    return PointBatch.objects.visible_to(actor).filter(series=series, state=State.LIVE)


def origins_of(actor: Actor, series: TimeSeries, points: Points) -> list[tuple[Source | None, PointBatch]]:
    used = batches_of(actor, series).filter(id__in=points.batch_ids[:200]).select_related("material", "page")
    return [(batch.material or batch.page, batch) for batch in used.order_by("position")]


def extent_of(actor: Actor, series: TimeSeries) -> tuple[int, int] | None:
    ends = PointChunk.objects.filter(batch__in=batches_of(actor, series)).aggregate(start=Min("first"), end=Max("last"))
    return None if ends["start"] is None else (ends["start"], ends["end"])


def points_of(
    actor: Actor, series: TimeSeries, start: int = EARLIEST, end: int = LATEST, *, limit: int | None = None
) -> Points:
    """In [start, end), by time."""
    return points_in(batches_of(actor, series), start, end, limit)


def points_in(chosen: QuerySet[PointBatch], start: int, end: int, limit: int | None = None) -> Points:
    chunks = PointChunk.objects.filter(batch__in=chosen, last__gte=start, first__lt=end)
    waiting = list(chunks.order_by("first").values_list("first", "id"))
    loaded: list[tuple[int, UUID, np.ndarray]] = []
    points = np.empty(0, POINT)
    # With a limit, twice as many chunks are loaded each time, until the next one begins after the last point wanted.
    while waiting and (limit is None or len(points) < limit or waiting[0][0] <= points["t"][limit - 1]):
        taken = len(waiting) if limit is None else len(loaded) + 1
        for ids in batches(one for _, one in waiting[:taken]):
            rows = PointChunk.objects.filter(id__in=ids).values_list("batch__position", "batch", "data")
            loaded += [(position, batch_id, np.frombuffer(data, POINT)) for position, batch_id, data in rows]
        waiting = waiting[taken:]
        points = np.concatenate([part for _, _, part in sorted(loaded, key=lambda one: (one[0], one[2]["t"][0]))])
        points = last_at_each_time(points[(points["t"] >= start) & (points["t"] < end)])
    return Points(points["t"][:limit], points["value"][:limit], [*dict.fromkeys(one[1] for one in loaded)])


def last_at_each_time(points: np.ndarray) -> np.ndarray:
    if np.all(np.diff(points["t"]) > 0):
        return points
    points = points[np.argsort(points["t"], kind="stable")]
    return np.asarray(points[np.append(np.diff(points["t"]) > 0, True)])

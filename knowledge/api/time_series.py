"""Series, and the points that an instrument or a script sends."""

from typing import Any, Literal
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import AwareDatetime, BaseModel, Field, StrictInt

from knowledge.actions import time_series
from knowledge.api.base import CREATED, Done, Given, Paged, Paging, Request, Text, answering, done, paged
from knowledge.queries.listing import page_of
from knowledge.queries.sources import get_source
from knowledge.queries.tables import get_table
from knowledge.queries.time_series import get_series, live_series, points_of
from knowledge.text.time_buckets import EARLIEST, LATEST, microseconds_of, zone_named

router = Router(tags=["series"])

_ENTITY = Field(min_length=1, max_length=1000, description="A node's uid, or a name to find or make an entity by.")


class SeriesOut(BaseModel):
    id: UUID
    entity_id: UUID
    name: str
    unit: str
    period_unit: str
    fiscal_year_end: int


class NewSeries(Given):
    entity: Text = _ENTITY
    name: Text
    unit: Text = ""
    period_unit: Literal["", "year", "quarter", "month", "week", "day", "hour"] = Field(
        "", description="What a point covers, if it is no instant."
    )
    fiscal_year_end: int = Field(12, ge=1, le=12, description="The month in which its years and quarters end.")


class Point(Given):
    t: StrictInt | AwareDatetime = Field(description="Microseconds since 1970 in UTC, or a time with its offset.")
    value: float


class NewPoints(Given):
    points: list[Point] = Field(min_length=1, max_length=100_000)
    unit: Text = Field("", description="If it is not that of the series.")


class FromTable(Given):
    entity: Text = _ENTITY
    source_id: Text
    table: Text = ""
    time_column: Text
    value_column: Text
    name: Text = Field("", description="By default, the column's.")
    time_zone: Text = Field(description="Of the instrument's clock, such as UTC or Europe/Berlin.")


class Stretch(BaseModel):
    start: int = Field(EARLIEST, ge=EARLIEST, le=LATEST)
    end: int = Field(LATEST, ge=EARLIEST, le=LATEST)
    limit: int = Field(1000, ge=1, le=100_000)


class PointsOut(BaseModel):
    points: list[Point]
    next_start: int | None


def _written(added: time_series.Added) -> Status[Done]:
    warnings = [f"{added.repeated} of the points share their time with a later one, and were left out."] * bool(
        added.repeated
    )
    return done(added.outcome, added.series, warnings, status=201)


@router.get("", response=answering(Paged[SeriesOut]))
def list_series(request: Request, paging: Query[Paging]) -> Any:
    return paged(page_of(live_series(request.auth).order_by("name", "id"), paging.offset, paging.limit), paging, vars)


@router.post("", response=CREATED)
def create_series(request: Request, given: NewSeries) -> Any:
    return _written(time_series.create_series(request.auth, **given.model_dump()))


@router.post("/from-table", response=CREATED)
def add_points_from_table(request: Request, given: FromTable) -> Any:
    """Adds a column to the entity's series of that name, which is made if need be."""
    source, columns = get_source(request.auth, given.source_id), (given.time_column, given.value_column)
    table, zone = get_table(request.auth, source, given.table), zone_named(given.time_zone)
    return _written(
        time_series.add_column(request.auth, source, table, columns, given.entity, name=given.name, zone=zone)
    )


@router.post("/{uuid:id}/points", response=CREATED)
def add_points(request: Request, id: UUID, given: NewPoints) -> Any:
    """One batch, which is undone as a whole."""
    times = [one.t if isinstance(one.t, int) else microseconds_of(one.t) for one in given.points]
    return _written(
        time_series.add_points(request.auth, str(id), times, [one.value for one in given.points], given.unit)
    )


@router.get("/{uuid:id}/points", response=answering(PointsOut))
def get_points(request: Request, id: UUID, given: Query[Stretch]) -> Any:
    found = points_of(request.auth, get_series(request.auth, id), given.start, given.end, limit=given.limit + 1)
    points = [{"t": t, "value": value} for t, value in zip(found.times.tolist(), found.values.tolist(), strict=True)]
    return {"points": points[: given.limit], "next_start": points[-1]["t"] if points[given.limit :] else None}

"""Making a series, and adding points to it from a table or as they are sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from knowledge.actions.graph.draft import Draft
from knowledge.actions.operation import Recorder, operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actions.reasoning.placing import NewNode, Placer
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, Material, Page, PointBatch, PointChunk, State, TimeSeries
from knowledge.queries.reasoning.items import get_node, view_of
from knowledge.queries.sources import Source
from knowledge.queries.tables import rows_named
from knowledge.queries.time_series import POINT, get_series, last_at_each_time, points_in, series_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold_name, one_line
from knowledge.text.link_keys import id_in
from knowledge.text.tables.columns import converted
from knowledge.text.tables.table import Numbers, Positions, Table
from knowledge.text.time_buckets import EARLIEST, LATEST, in_utc

MOST_POINTS = 2_000_000
_POINTS_IN_A_CHUNK = 4096


@dataclass(frozen=True)
class Added:
    series: TimeSeries
    outcome: Outcome
    count: int = 0
    repeated: int = 0
    """Points that share their time with a later one of the same batch, and were left out."""


def create_series(actor: Actor, entity: str, name: str, unit: str = "", **calendar: str | int) -> Added:
    """`entity` is a uid, or the name of an entity to find or make. A series of this name that it has is used again."""
    with operation(actor, "create_series", say('Add the series "{name}"', name=clip(name, 80))) as recorder:
        series = _series(recorder, entity, name, unit, **calendar)
    return Added(series, outcome_of(recorder))


def add_points(actor: Actor, series_uid: str, times: Sequence[int], values: Sequence[float], unit: str = "") -> Added:
    """Times are in microseconds since 1970, UTC."""
    if any(not EARLIEST <= time < LATEST for time in times):
        raise _out_of_range()
    with operation(actor, "add_points") as recorder:
        series = get_series(actor, series_uid)
        return _add(
            recorder, series, np.array(times, np.int64), np.array(values, float), unit or series.unit, PointBatch()
        )


def add_column(
    actor: Actor, source: Source, table: Table, columns: tuple[str, str], entity: str, *, name: str = "", zone: tzinfo
) -> Added:
    """`columns` names that of the times and that of the values. `zone` is the instrument's, unless its times say."""
    clock, measured = map(table.column, columns)
    if clock.type != "time" or measured.type != "number":
        raise Refusal("INVALID_ARGUMENT", "A series takes a column of dates and times, and one of numbers.")
    kept = ~(np.isnan(clock.values) | np.isnan(measured.values))
    if len(times := clock.values[kept].astype(np.int64)) and not EARLIEST <= times.min() <= times.max() < LATEST:
        raise _out_of_range()
    times = times if clock.is_utc else in_utc(times, zone)
    batch = PointBatch(
        material=source if isinstance(source, Material) else None,
        page=source if isinstance(source, Page) else None,
        place=f"{table.place}, {measured.name}, {rows_named(table.rows[kept])}",
    )
    with operation(actor, "add_points") as recorder:
        series = _series(
            recorder, entity, name or measured.name, measured.unit, material=batch.material, page=batch.page
        )
        return _add(recorder, series, times, measured.values[kept], measured.unit, batch)


def _out_of_range() -> Refusal:
    return Refusal("INVALID_ARGUMENT", "A time is in microseconds since 1970, between the years 1000 and 9000.")


def _entity(recorder: Recorder, given: str) -> Entity:
    if id_in(given):
        return get_node(recorder.actor, given)
    draft = Draft(recorder, view_of(recorder.actor).scope)
    bearers = list(draft.view.stored(Entity).filter(name__iexact=one_line(given)).order_by("position")[:20])
    if len(bearers := [one for one in bearers if one.type == "Object"] or bearers) > 1:
        raise Refusal(
            "INVALID_ARGUMENT", say('Several things are called "{name}". Give the uid.', name=clip(given, 80))
        )
    entity = bearers[0] if bearers else Placer(draft).add(NewNode("Entity", given))
    draft.save()
    return entity


def _series(recorder: Recorder, entity: str, name: str, unit: str, **columns: object) -> TimeSeries:
    if not (name := clip(one_line(name), 200)):
        raise Refusal("INVALID_ARGUMENT", "A series needs a name.")
    owner = _entity(recorder, entity)
    for series in series_of(recorder.actor, owner.id):
        if fold_name(series.name) == fold_name(name):
            _in_unit_of(series, np.ones(1), unit)
            return series
    recorder.save(series := TimeSeries(entity=owner, name=name, unit=clip(one_line(unit), 60), **columns))
    return series


def _in_unit_of(series: TimeSeries, values: Numbers, unit: str) -> Numbers:
    if np.isnan(converted(1.0, unit, series.unit)):
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                'The series "{name}" is in {unit}, and {other} cannot be turned into that.',
                name=series.name,
                unit=series.unit or say("no unit"),
                other=clip(unit, 40) or say("no unit"),
            ),
        )
    return np.asarray(converted(values, unit, series.unit))


def _add(
    recorder: Recorder, series: TimeSeries, times: Positions, values: Numbers, unit: str, batch: PointBatch
) -> Added:
    if not 0 < len(times) <= MOST_POINTS or not np.all(np.isfinite(values)):
        raise Refusal(
            "INVALID_ARGUMENT", say("A batch has 1 to {most:,} points, each with a finite value.", most=MOST_POINTS)
        )
    points = np.empty(len(times), POINT)
    points["t"], points["value"] = times, _in_unit_of(series, values, unit)
    points = last_at_each_time(points)
    if not recorder.actor.is_person:
        _spare_peoples_points(series, points["t"])
    batch.series, batch.count, batch.position = series, len(points), recorder.operation.number
    recorder.operation.summary = say('Add points to "{name}" ({count:,})', name=series.name, count=len(points))
    recorder.save(batch)
    parts = (points[start : start + _POINTS_IN_A_CHUNK] for start in range(0, len(points), _POINTS_IN_A_CHUNK))
    PointChunk.objects.bulk_create(
        (
            PointChunk(
                vault_id=batch.vault_id,
                batch=batch,
                first=int(part["t"][0]),
                last=int(part["t"][-1]),
                data=part.tobytes(),
            )
            for part in parts
        ),
        batch_size=50,
    )
    return Added(series, outcome_of(recorder), len(points), len(times) - len(points))


def _spare_peoples_points(series: TimeSeries, times: Positions) -> None:
    theirs = PointBatch.objects.filter(series=series, state=State.LIVE, author__kind="person")
    if np.isin(points_in(theirs, int(times[0]), int(times[-1]) + 1).times, times).any():
        raise Refusal("FORBIDDEN", "A person has added points at some of these times, and only a person replaces them.")

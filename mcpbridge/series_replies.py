"""The replies of mindgraph_series_query."""

import re
from datetime import datetime, tzinfo

from knowledge.actor import Actor
from knowledge.models import TimeSeries
from knowledge.queries.reasoning.items import get_node
from knowledge.queries.time_series import Points, extent_of, get_series, origins_of, points_of, series_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.time_buckets import (
    EARLIEST,
    LATEST,
    aggregated,
    bucket_starts,
    microseconds_of,
    moment_of,
    zone_named,
)
from mcpbridge.json_replies import Json, answer, answer_json, as_is
from mcpbridge.replies import as_json
from mcpbridge.tools.mindgraph.conventions import needed
from mcpbridge.tools.mindgraph.series import SeriesQuery

_ORIGINS_NAMED = 5


def answer_query(actor: Actor, args: SeriesQuery) -> str:
    zone = zone_named(args.time_zone)
    if args.action == "list_for_entity":
        entity = get_node(actor, needed(args.entity_uid, "entity_uid", args.action))
        return answer({"entity_uid": str(entity.id)}, {"series": (series_of(actor, entity.id), series_json)})
    series = get_series(actor, needed(args.series_uid, "series_uid", args.action))
    if args.action == "latest":
        return answer(latest_json(actor, series, zone))
    start, end = _time(args.start, zone, EARLIEST), _time(args.end, zone, LATEST)
    if start >= end:
        raise Refusal("INVALID_ARGUMENT", "from must be before to.")
    start = max(start, _time(args.cursor, zone, start))
    if args.action == "window":
        points = points_of(actor, series, start, end, limit=args.limit + 1)
        # No reply holds more than a few thousand.
        pairs = zip(points.times[:3000].tolist(), points.values[:3000].tolist(), strict=True)
        return _page(actor, series, points, "points", [{"t": t, "value": value} for t, value in pairs], args.limit)
    bucket, aggregate = needed(args.bucket, "bucket", args.action), needed(args.agg, "agg", args.action)
    first, last = extent_of(actor, series) or (0, -1)
    whole_start, end = _time(args.start, zone, first), _time(args.end, zone, last + 1)
    starts = bucket_starts(whole_start, end, bucket, zone, series.fiscal_year_end) if whole_start < end else []
    points = points_of(actor, series, whole_start, end)
    buckets = [
        {"t": one.start, "start": moment_of(one.start, zone).isoformat(), "value": one.value, "n": one.points}
        for one in (aggregated(points.times, points.values, starts, aggregate, args.fill) if starts else ())
        if not args.cursor or one.start >= start
    ]
    return _page(actor, series, points, "buckets", buckets, args.limit)


def _time(written: str, zone: tzinfo, default: int) -> int:
    if not (written := written.strip()):
        return default
    try:
        if re.fullmatch(r"-?\d{1,19}(\.0)?", written):
            return min(max(int(written.removesuffix(".0")), EARLIEST), LATEST)
        moment = datetime.fromisoformat(written)
    except ValueError:
        raise Refusal(
            "INVALID_ARGUMENT", f"{clip(written, 40)!r} is no time. Give microseconds, or 2026-03-01T14:30."
        ) from None
    return min(max(microseconds_of(moment if moment.tzinfo else moment.replace(tzinfo=zone)), EARLIEST), LATEST)


def series_json(series: TimeSeries) -> Json:
    calendar = {"period_unit": series.period_unit, "fiscal_year_end": series.fiscal_year_end % 12}
    return {
        "series_uid": str(series.id),
        "name": series.name,
        "unit": series.unit,
        "temporality": "period" if series.period_unit else "instant",
    } | {name: value for name, value in calendar.items() if value}


def latest_json(actor: Actor, series: TimeSeries, zone: tzinfo) -> Json:
    points = points_of(actor, series)
    shape = _head(actor, series, points) | {"n_points": len(points.times)}
    if not len(points.times):
        return shape | dict.fromkeys(("min_t", "max_t", "latest_t", "latest_value"))
    first, last = int(points.times[0]), int(points.times[-1])
    latest = {
        "latest_t": last,
        "latest_at": moment_of(last, zone).isoformat(),
        "latest_value": float(points.values[-1]),
    }
    return shape | {"min_t": first, "max_t": last} | latest


def _head(actor: Actor, series: TimeSeries, points: Points) -> Json:
    origins = [
        {"uid": source.source_id, "label": clip(source.title, 120), "place": batch.place}
        if source
        else {"sent_by": batch.author.get("user"), "at": batch.created_at.isoformat(timespec="seconds")}
        for source, batch in origins_of(actor, series, points)[:_ORIGINS_NAMED]
    ]
    more = {"more_sources": len(points.batch_ids) - len(origins)} if points.batch_ids[_ORIGINS_NAMED:] else {}
    return series_json(series) | {"entity": clip(series.entity.name, 120), "sources": origins} | more


def _page(actor: Actor, series: TimeSeries, points: Points, key: str, items: list[Json], limit: int) -> str:
    reply = answer_json(_head(actor, series, points), {key: (items[: min(limit, 2999)], as_is)})
    reply.pop("omitted", None)
    rest = items[len(reply[key]) :]
    return as_json(reply | {"next_cursor": str(rest[0]["t"]) if rest else None})

"""Asking a series."""

from typing import Literal

from pydantic import Field

from mcpbridge.registry import Call, Effect
from mcpbridge.tools.mindgraph.conventions import Called, graph_tool


class SeriesQuery(Called):
    action: Literal["list_for_entity", "latest", "window", "aggregate"]
    entity_uid: str = ""
    series_uid: str = ""
    start: str = Field("", alias="from", description="Microseconds since 1970 in UTC, or an ISO date or time.")
    end: str = Field("", alias="to", description="Like from, and not included. By default, the series' end.")
    cursor: str = Field("", description="A cut reply's next_cursor.")
    limit: int = Field(1000, ge=1, le=10_000)
    bucket: Literal["year", "quarter", "month", "week", "day", "hour"] | None = None
    agg: Literal["sum", "mean", "min", "max", "count", "std_dev", "last"] | None = None
    fill: Literal["none", "null", "prev"] = Field("none", description="What a bucket without points gets.")
    time_zone: str = Field("UTC", description="Of the buckets, and of ISO times without an offset.")


@graph_tool(Effect.READS)
def mindgraph_series_query(call: Call, args: SeriesQuery) -> str:
    """Read an entity's measurements over time: list its series, or get one's latest value, its points in a window, or
    aggregates by the calendar. t is in microseconds since 1970, UTC."""
    # It needs numpy, which a server's start does without.
    from mcpbridge.series_replies import answer_query

    return answer_query(call.actor, args)

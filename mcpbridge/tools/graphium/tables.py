"""Asking a table."""

from pydantic import Field

from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, Reply, tool


class QueryTable(Paged):
    source_id: str
    table: str = Field("", description="Its number, sheet or caption. Not needed if one table has the columns.")
    more_source_ids: list[str] = Field([], max_length=50, description="Adds their rows, with a column `file`.")
    columns: list[str] = Field([], max_length=100)
    where: list[str] = Field([], max_length=20, description='"T > 300 K", "id = S2", "t between 1 and 2 h", "row = 7"')
    group_by: list[str] = Field([], max_length=5)
    aggregate: list[str] = Field([], max_length=20, description='"max(uptake)"; or min mean median std sum count last')
    sort: str = Field("", description='"-uptake" for the highest first.')
    x: str = Field("", description="Plot y against this column, with a line for each group.")
    y: list[str] = Field([], max_length=12)
    log: str = Field("", description='Logarithmic axes: "x", "y" or "xy".')
    limit: int = Field(20, ge=1, le=200)


@tool(Effect.READS)
def query_table(call: Call, args: QueryTable) -> str | Reply:
    """Filter, aggregate and plot the tables of a CSV, Excel or instrument file, a note or a paper. With only sourceId
    it lists them and their columns. Never calculate from a table yourself: cite what this returns."""
    from mcpbridge.table_replies import answer_query

    return answer_query(call, args)

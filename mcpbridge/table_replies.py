"""The replies of query_table. They need numpy, which a server's start does without."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from knowledge.extract.result import Picture
from knowledge.queries.listing import Listing, slice_of
from knowledge.queries.sources import Source, get_source
from knowledge.queries.tables import get_table, rows_named, tables_of
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.tables.asking import Answer, Question, as_passage, ask, stacked
from knowledge.text.tables.table import Column, Table
from mcpbridge.registry import Call, Reply
from mcpbridge.replies import counted, named, paged, some, within_limit

if TYPE_CHECKING:
    from mcpbridge.tools.graphium.tables import QueryTable

_COLUMNS_DESCRIBED = 40
_REMARKS_SHOWN = 6
_FIX = "A person can correct how a file is read, on its table's page in the admin."


def answer_query(call: Call, args: "QueryTable") -> str | Reply:
    sources = [get_source(call.actor, one) for one in dict.fromkeys([args.source_id, *args.more_source_ids])]
    question = Question(args.columns, args.where, args.group_by, args.aggregate, args.sort)
    if bool(args.x) != bool(args.y):
        raise Refusal("INVALID_ARGUMENT", "A plot needs both x and y.")
    if question == Question([], [], [], []) and not (
        args.x or args.table or sources[1:] or "limit" in args.model_fields_set
    ):
        return _describe(call, sources[0], args.offset)
    parts = [(source, _table_for(call, source, args, question)) for source in sources]
    table = stacked([(source.title, one) for source, one in parts]) if parts[1:] else parts[0][1]
    answer = ask(table, question)
    lines = [*_origins(parts, answer), *_remarks([table, *(one for _, one in parts if parts[1:])])]
    lines += [] if parts[1:] or (args.x and not args.aggregate) else _how_to_cite(sources[0], table, question)
    if not args.x:
        return _rows(call, lines, answer.table, args, has_numbers=not question.is_aggregated)
    picture, plotted = _plot(table, answer, args, sources)
    lines.append(plotted)
    text = _rows(call, lines, answer.table, args, has_numbers=False) if args.aggregate else "\n".join(lines)
    return Reply(within_limit(text), pictures=[picture])


def _table_for(call: Call, source: Source, args: "QueryTable", question: Question) -> Table:
    def fits(table: Table) -> bool:
        try:
            ask(Table([one.at(np.arange(1)) for one in table.columns], table.rows[:1]), question)
            return all(table.column(name) for name in filter(None, [args.x, *args.y]))
        except Refusal:
            return False

    fitting = [] if args.table else list(filter(fits, tables_of(call.actor, source)))
    return fitting[0] if len(fitting) == 1 else get_table(call.actor, source, args.table)


def _describe(call: Call, source: Source, offset: int) -> str:
    tables = tables_of(call.actor, source) or [get_table(call.actor, source)]
    after = _FIX if any(table.remarks and table.cells for table in tables) else ""
    head = f"# {named(source)}\n{counted(len(tables), 'table')}."
    return paged(call, head, slice_of(list(tables), offset, len(tables)), "tables", _described, after)


def _described(table: Table) -> str:
    extent = ", ".join(filter(None, [table.cells, counted(len(table.rows), "row")]))
    lines = [f"## {table.place[0].upper()}{table.place[1:]} ({extent}){f': {table.caption}' if table.caption else ''}"]
    lines += [f"- {clip(one.title, 80)}: {_summary(one)}" for one in table.columns[:_COLUMNS_DESCRIBED]]
    if others := table.columns[_COLUMNS_DESCRIBED:]:
        lines.append(f"- and {some((clip(one.title, 40) for one in others), 60)}")
    return "\n".join([*lines, *(f"Note: {remark}" for remark in table.remarks[:_REMARKS_SHOWN])])


def _summary(column: Column) -> str:
    filled = column.values[~np.isnan(column.values)]
    if not len(filled):
        return "empty"
    gaps = f", {len(column.values) - len(filled):,} empty" if len(filled) < len(column.values) else ""
    if column.type == "text":
        return f"text ({some((clip(word, 30) for word in column.words), 4)}){gaps}"
    return f"{column.type}, {column.shown(filled.min())} to {column.shown(filled.max())}{gaps}"


def _origins(parts: Sequence[tuple[Source, Table]], answer: Answer) -> list[str]:
    lines, start = [], 0
    for source, table in parts:
        used = answer.used[(answer.used >= start) & (answer.used < start + len(table.rows))] - start
        lines.append(
            f"From {named(source)}, {table.place}, {rows_named(table.rows[used])} ({len(used):,} of"
            f" {len(table.rows):,})."
        )
        start += len(table.rows)
    return lines


def _remarks(tables: Sequence[Table]) -> list[str]:
    remarks = [*dict.fromkeys(f"Note: {remark}" for table in tables for remark in table.remarks)]
    return [some(remarks, _REMARKS_SHOWN, "\n")] if remarks else []


def _how_to_cite(source: Source, table: Table, question: Question) -> list[str]:
    passage = as_passage(table, question)
    return [f"Cite it as [[source:{source.source_id}|{passage}]]"] if passage else []


def _rows(call: Call, lines: list[str], table: Table, args: "QueryTable", *, has_numbers: bool) -> str:
    if not len(table.rows):
        return "\n".join([*lines, "No row meets the conditions."])
    columns = [table.column("row")] * (has_numbers and "row" not in [one.name for one in table.columns])
    columns += table.columns[: 2 * _COLUMNS_DESCRIBED]
    shown = range(args.offset, min(args.offset + args.limit, len(table.rows)))

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(clip(cell, 200).replace("|", "\\|") for cell in cells) + " |"

    def row(at: int) -> str:
        head = [line([one.title for one in columns]), "|" + "---|" * len(columns)] if at == args.offset else []
        return "\n".join([*head, line([one.shown(one.values[at]) for one in columns])])

    after = "More columns are left out; name those that you need." if table.columns[2 * _COLUMNS_DESCRIBED :] else ""
    return paged(call, "\n".join(lines), Listing(list(shown), len(table.rows), args.offset), "rows", row, after)


def _plot(table: Table, answer: Answer, args: "QueryTable", sources: Sequence[Source]) -> tuple[Picture, str]:
    """Of the rows themselves, unless y names an aggregate."""
    from knowledge.text.tables import plots

    if args.aggregate and all(answer.table.find(name) for name in args.y):
        drawn, keys = answer.table, [name for name in args.group_by if table.column(name) != table.find(args.x)]
    else:
        drawn = Table([one.at(answer.used) for one in table.columns], table.rows[answer.used])
        keys = args.group_by or [table.columns[0].name] * bool(sources[1:])
    x, ys = drawn.column(args.x), [drawn.column(name) for name in args.y]
    title = some((source.title for source in sources), 2)
    png = plots.plot(x, ys, [drawn.column(name) for name in keys], title, log=args.log.lower())
    plotted = f"Plotted: {', '.join(y.title for y in ys)} against {x.title}."
    return Picture(png, "image/png", plots.WIDTH, plots.HEIGHT), plotted

"""Filtering, sorting, grouping and aggregating a table. A question is data, and nothing in it is run."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.amounts import read_amount
from knowledge.text.folding import clip, fold
from knowledge.text.tables import cells
from knowledge.text.tables.columns import converted
from knowledge.text.tables.table import ROW, Column, Numbers, Positions, Table

MOST_GROUPS = 10_000
FILE = "file"

Mask = NDArray[np.bool_]

AGGREGATES: dict[str, Callable[[Numbers], float]] = {
    "count": len,
    "sum": lambda values: float(np.sum(values)),
    "mean": lambda values: float(np.mean(values)),
    "median": lambda values: float(np.median(values)),
    "min": lambda values: float(np.min(values)),
    "max": lambda values: float(np.max(values)),
    "std": lambda values: float(np.std(values, ddof=1)) if len(values) > 1 else math.nan,
    "first": lambda values: values[0],
    "last": lambda values: values[-1],
}
_OTHER_NAMES = {"avg": "mean", "average": "mean", "std_dev": "std", "stdev": "std", "sd": "std"}
_OPERATOR = re.compile(
    r"\s*(<=|>=|!=|==|[<>=≤≥≠])\s*|\s+(contains|between|is not empty|is empty)(?:\s+|$)", re.IGNORECASE
)
_SIGNS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
_CITED = re.compile(r"table (\d{1,3}): (.+?)(?:; where (.+?))?(?:; by (.+))?", re.DOTALL)
# They would end a citation, or be taken for its joints.
_UNQUOTABLE = re.compile(r"[\[\]|;\n]")
_CONVERSION_NOISE = 1e-12


@dataclass(frozen=True)
class Question:
    columns: Sequence[str] = ()
    where: Sequence[str] = ()
    """Such as `T > 300 K`. All must hold."""
    group_by: Sequence[str] = ()
    aggregate: Sequence[str] = ()
    """Such as `max(uptake)`."""
    sort: str = ""
    """A column of the answer, after a minus for the highest first."""

    @property
    def is_aggregated(self) -> bool:
        return bool(self.aggregate or self.group_by)


@dataclass(frozen=True)
class Answer:
    table: Table
    """The rows asked for, or a row for each group."""
    used: Positions
    """The positions in the asked table of the rows that meet the conditions."""


def ask(table: Table, question: Question) -> Answer:
    kept = np.ones(len(table.rows), bool)
    for condition in question.where:
        kept &= _meets(table, condition)
    used = np.flatnonzero(kept)
    if question.is_aggregated:
        result = _aggregated(table, question, used)
        order = _order(result, question.sort, np.arange(len(result.rows)))
        chosen = result.columns
    else:
        result, order = table, _order(table, question.sort, used)
        chosen = [table.column(name) for name in question.columns] or table.columns
    return Answer(replace(result, columns=[one.at(order) for one in chosen], rows=result.rows[order]), used)


def _order(table: Table, sort: str, positions: Positions) -> Positions:
    if not sort:
        return positions
    is_falling = sort.startswith("-") and not table.find(sort)
    values = table.column(sort[is_falling:]).values[positions]
    return positions[np.argsort(-values if is_falling else values, kind="stable")]


def _refuse(condition: str, reason: str) -> NoReturn:
    raise Refusal(
        "INVALID_ARGUMENT",
        say("The condition {clause} cannot be read: {reason}.", clause=repr(clip(condition, 100)), reason=reason),
    )


def _split(table: Table, condition: str) -> tuple[Column, str, str]:
    """A column's name can hold a sign too, as `<I>` does."""
    signs = [found for found in _OPERATOR.finditer(condition) if found.start()]
    if not signs:
        _refuse(condition, say("write a column, one of = != < <= > >= contains between, and a value"))
    found = next((one for one in signs if table.find(condition[: one.start()])), signs[0])
    sign = (found[1] or found[2]).lower()
    return (
        table.column(condition[: found.start()]),
        _SIGNS.get(sign, sign),
        condition[found.end() :].strip().strip("\"'"),
    )


def _meets(table: Table, condition: str) -> Mask:
    column, sign, written = _split(table, condition)
    values, is_filled = column.values, ~np.isnan(column.values)
    if sign.startswith("is "):
        return is_filled if "not" in sign else ~is_filled
    if column.type == "text":
        if sign not in ("=", "!=", "contains"):
            _refuse(condition, say("{column} holds text, which takes =, != or contains", column=column.name))
        wanted = fold(written)
        codes = [
            at
            for at, word in enumerate(map(fold, column.words))
            if (wanted in word if sign == "contains" else wanted == word)
        ]
        return np.isin(values, codes, invert=sign == "!=")
    if sign == "contains":
        _refuse(condition, say("{column} holds no text", column=column.name))
    ends = re.split(r"\s+and\s+", written) if sign == "between" else [written]
    if len(ends) != 1 + (sign == "between"):
        _refuse(condition, say("write between 2 and 5"))
    last = cells.split_number(ends[-1])
    spans = [_span(column, end, condition, last[1] if last else "") for end in ends]
    low, high = min(span[0] for span in spans), max(span[1] for span in spans)
    tests = {"<": values < low, "<=": values <= high, ">": values > high, ">=": values >= low}
    return tests[sign] if sign in tests else ((tests["<="] & tests[">="]) != (sign == "!=")) & is_filled


def _span(column: Column, written: str, condition: str, shared_unit: str) -> tuple[float, float]:
    """The values that count as equal to what is written: all of a day, or a number with the noise of conversion."""
    if column.type == "time":
        found = cells.date_parts(written)
        if not found or len(found["a"] or "") != 4 or math.isnan(start := cells.microseconds(found, "")):
            _refuse(condition, say("write a time as 2026-03-01 or 2026-03-01 14:30"))
        return start, start + (0 if found["h"] else 86400e6 - 1)
    bare = written.removesuffix(column.unit).strip()
    bare = bare if cells.kind_of(bare) == cells.NUMBER else written
    amount = read_amount(f"{bare} {shared_unit}" if bare == written and cells.kind_of(bare) == cells.NUMBER else bare)
    if not amount or amount.low != amount.high or amount.remark:
        _refuse(condition, say("{text} is not one number, in a unit that is known", text=repr(clip(written, 40))))
    value = amount.numbers_on(amount.scale)[0] if amount.unit else amount.low
    if re.fullmatch(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?", digits := bare.removesuffix(amount.unit).strip()):
        value = float(digits)
    if amount.unit and math.isnan(
        value := float(converted(value, amount.unit, column.unit, is_difference=column.is_difference))
    ):
        unit = column.unit or say("no unit")
        _refuse(condition, say("{column} has {unit}, so give a number in that", column=column.name, unit=unit))
    noise = abs(value) * _CONVERSION_NOISE + (_CONVERSION_NOISE if amount.scale.offset else 0) if amount.unit else 0
    return value - noise, value + noise


def _read_aggregate(table: Table, written: str) -> tuple[str, Column]:
    found = re.fullmatch(r"\s*(\w+)\s*(?:\((.*)\))?\s*", written, re.DOTALL)
    name = found and _OTHER_NAMES.get(found[1].lower(), found[1].lower())
    if not found or name not in AGGREGATES or (name != "count" and not found[2]):
        raise Refusal(
            "INVALID_ARGUMENT",
            say("Write an aggregate as max(column), with one of {names}.", names=", ".join(AGGREGATES)),
        )
    column = table.column(found[2] if found[2] not in (None, "", "*") else ROW)
    allowed = {"text": ("count", "first", "last"), "time": ("count", "first", "last", "min", "max", "mean", "median")}
    if name not in allowed.get(column.type, AGGREGATES):
        raise Refusal("INVALID_ARGUMENT", say("{column} holds no numbers.", column=column.name))
    return name, column


def _groups(keys: Sequence[Column], used: Positions) -> list[Positions]:
    if not keys or not len(used):
        return [] if keys else [used]
    codes = np.zeros(len(used), np.int64)
    for key in keys:
        values = np.nan_to_num(key.values[used], nan=np.inf)
        if len(distinct := np.unique(values)) * (codes.max() + 1) > MOST_GROUPS**2:
            distinct = np.arange(MOST_GROUPS + 1.0)
        codes = codes * len(distinct) + np.searchsorted(distinct, values)
        if len(distinct) > MOST_GROUPS or len(present := np.unique(codes)) > MOST_GROUPS:
            raise Refusal("TOO_LARGE", say("That makes more than {most:,} groups. Filter first.", most=MOST_GROUPS))
        codes = np.searchsorted(present, codes)
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(used[order], np.cumsum(np.bincount(codes))[:-1])


def _aggregated(table: Table, question: Question, used: Positions) -> Table:
    keys = [table.column(name) for name in question.group_by]
    groups = _groups(keys, used)
    columns = [key.at(np.array([group[0] for group in groups], np.int64)) for key in keys]
    for name, column in (_read_aggregate(table, one) for one in question.aggregate or ["count"]):
        filled = [group[~np.isnan(column.values[group])] for group in groups]
        values = np.array(
            [AGGREGATES[name](column.values[one]) if len(one) or name == "count" else np.nan for one in filled], float
        )
        title = "count" if (name, column.name) == ("count", ROW) else f"{name}({column.name})"
        columns.append(
            Column(title, "", "number", values) if name == "count" else replace(column, name=title, values=values)
        )
        if name in ("min", "max"):
            holding = [one[column.values[one] == value][:1] for one, value in zip(filled, values, strict=True)]
            rows = [table.rows[one[0]] if len(one) else np.nan for one in holding]
            columns.append(Column(f"row of {title}", "", "number", np.array(rows, float)))
    return Table(columns, np.arange(1, len(groups) + 1))


def stacked(tables: Sequence[tuple[str, Table]]) -> Table:
    """The columns that all have, in the first one's units, and a column that names each row's file."""
    first, columns = tables[0][1], []
    remarks: list[str] = []
    for column in first.columns:
        twins = [table.find(column.name) for _, table in tables]
        alike = [one for one in twins if one and one.type == column.type and one.is_utc == column.is_utc]
        if len(alike) < len(tables) or any(np.isnan(converted(1.0, one.unit, column.unit)) for one in alike):
            remarks.append(say("{column} is left out: not every table has it in a like unit.", column=column.name))
            continue
        words = sorted({word for one in alike for word in one.words})
        columns.append(replace(column, values=np.concatenate([*_on_one_scale(alike, words)]), words=words))
    dropped = list({one.name for _, table in tables for one in table.columns} - {one.name for one in columns})
    files = np.concatenate([np.full(len(table.rows), float(at)) for at, (_, table) in enumerate(tables)])
    named = Column(FILE if not first.find(FILE) else "source file", "", "text", files, [name for name, _ in tables])
    return Table(
        [named, *columns], np.concatenate([table.rows for _, table in tables]), remarks=remarks, dropped=dropped
    )


def _on_one_scale(columns: Sequence[Column], words: list[str]) -> Iterator[Numbers]:
    codes = {word: at for at, word in enumerate(words)}
    for column in columns:
        if column.type == "text":
            recoded = np.array([*(codes[word] for word in column.words), np.nan])
            yield recoded[np.nan_to_num(column.values, nan=-1).astype(int)]
        else:
            yield np.asarray(converted(column.values, column.unit, columns[0].unit, is_difference=column.is_difference))


def as_passage(table: Table, question: Question) -> str:
    """What stands after the bar of a citation. Empty if a value in the question cannot stand there."""

    def name_of(column: Column) -> str:
        is_odd = _UNQUOTABLE.search(column.name) or re.search(r", | and |[<>*_`$\\~]", column.name)
        return f"#{table.columns.index(column) + 1}" if is_odd else column.name

    if question.is_aggregated:
        aggregates = (_read_aggregate(table, one) for one in question.aggregate or ["count"])
        chosen = [f"{name}({name_of(column)})" for name, column in aggregates]
    else:
        chosen = [name_of(table.column(name)) for name in question.columns] or ["all"]
    conditions = [
        f"{name_of(column)} {sign} {value}".strip()
        for column, sign, value in (_split(table, one) for one in question.where)
    ]
    if any(map(_UNQUOTABLE.search, conditions)):
        return ""
    keys = ", ".join(name_of(table.column(name)) for name in question.group_by)
    parts = [
        f"table {table.number}: {', '.join(chosen)}",
        *(f"where {one}" for one in conditions),
        keys and f"by {keys}",
    ]
    return "; ".join(filter(None, parts))


def read_passage(passage: str) -> tuple[int, Question] | None:
    """The table's number and the question, if the passage is one."""
    if not (found := _CITED.fullmatch(passage.strip())):
        return None
    chosen = [] if found[2] == "all" else found[2].split(", ")
    aggregates = [one for one in chosen if one.partition("(")[0] in AGGREGATES and one.endswith(")")]
    where, keys = found[3].split("; where ") if found[3] else [], found[4].split(", ") if found[4] else []
    return int(found[1]), Question([] if aggregates else chosen, where, keys, aggregates)

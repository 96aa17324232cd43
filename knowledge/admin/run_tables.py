"""A table of runs as the address sorts and filters it, and as a plot and a CSV file."""

import operator
import re
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from knowledge.admin.addresses import url_of
from knowledge.queries.runs import Column, Run, Value
from knowledge.text.folding import clip, fold
from knowledge.text.spreadsheets import as_csv

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?"
_RANGE = re.compile(rf"({_NUMBER}) *(?:\.\.|[-–~〜]|to) *({_NUMBER})")
_COMPARISON = re.compile(rf"([<>]?=?) *({_NUMBER})")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "": operator.eq}
NOTE, DATE = "note", "date"


def heading_of(column: Column) -> str:
    return str(column) if column.name else _("Other")


def number_in(values: list[Value]) -> float | None:
    numbers = {value.number for value in values}
    return numbers.pop() if len(numbers) == 1 else None


class RunTable:
    """`?sort=-time (h)` sorts by a column, and `?only:time (h)=>2` filters by one. `unread` has the filters that mean
    nothing."""

    def __init__(self, request: HttpRequest, columns: list[Column], rows: list[Run]) -> None:
        self.request, self.columns = request, columns
        self.unread: list[str] = []
        if text := fold(self.filter_on(NOTE)):
            rows = [run for run in rows if text in fold(run.page.title)]
        if text := self.filter_on(DATE):
            rows = [run for run in rows if _day(run).startswith(text)]
        for column in (one for one in columns if self.filter_on(heading_of(one))):
            if test := _test_for(column, self.filter_on(heading_of(column))):
                rows = [run for run in rows if any(map(test, run.values.get(column, [])))]
            else:
                self.unread.append(self.filter_on(heading_of(column)))
        self.rows = self._sorted(rows, request.GET.get("sort", ""))

    def filter_on(self, key: str) -> str:
        return self.request.GET.get(f"only:{key}", "").strip()

    def _sorted(self, rows: list[Run], order: str) -> list[Run]:
        """Rows without a value come last, whichever way it is sorted."""
        keys: dict[str, Callable[[Run], Any]] = {
            NOTE: lambda run: fold(run.page.title),
            DATE: lambda run: run.page.date,
        }
        keys |= {heading_of(column): _key_for(column) for column in self.columns}
        if not (key := keys.get(order.removeprefix("-"))):
            return rows
        filled = sorted((run for run in rows if key(run) is not None), key=key, reverse=order.startswith("-"))
        return [*filled, *(run for run in rows if key(run) is None)]

    def heads(self, columns: list[Column]) -> list[dict[str, Any]]:
        order = self.request.GET.get("sort", "")
        named = [
            (NOTE, _("Note"), ""),
            (DATE, _("Date"), "2026-05"),
            *((heading_of(one), heading_of(one), "> 0" * bool(one.scale)) for one in columns),
        ]
        ways = {order.removeprefix("-"): "descending" if order.startswith("-") else "ascending"}
        return [
            {
                "key": key,
                "title": title,
                "example": example,
                "filter": self.filter_on(key),
                "way": ways.get(key),
                "sort": f"-{key}" if order == key else key,
            }
            for key, title, example in named
        ]

    def plot(self) -> dict[str, Any] | None:
        columns = [column for column in self.columns if column.scale][:60]
        points = [
            {
                "title": clip(run.page.title, 60),
                "url": url_of(run.page, block=run.block_id),
                "values": [
                    *(number_in(run.values.get(column, [])) for column in columns),
                    run.page.date.timestamp() * 1000,
                ],
            }
            for run in self.rows
        ]
        return {"axes": [*map(heading_of, columns), _("Date")], "points": points} if columns else None

    def csv(self, name: str) -> HttpResponse:
        """A column with a unit holds only numbers. What is no plain number stands beside it, as it was written."""
        cells: dict[str, list[Any]] = {
            _("Note"): [run.page.title for run in self.rows],
            _("Date"): [*map(_day, self.rows)],
            _("Step"): [None if run.step is None else run.step + 1 for run in self.rows],
        }
        for column in self.columns:
            values = [run.values.get(column, []) for run in self.rows]
            heading, written = heading_of(column), ["; ".join(value.written for value in one) for one in values]
            heading += " " * (heading in cells)
            cells[heading] = [*map(number_in, values)] if column.scale else written
            if column.scale and any(one and number_in(one) is None for one in values):
                cells[_("%s, as written") % heading] = written
        cells["URL"] = [self.request.build_absolute_uri(url_of(run.page, block=run.block_id)) for run in self.rows]
        if any(run.sentences for run in self.rows):
            cells[_("Read from the text")] = [" ".join(run.sentences) for run in self.rows]
        response = HttpResponse(
            as_csv([list(cells), *zip(*cells.values(), strict=True)]), content_type="text/csv; charset=utf-8"
        )
        response["Content-Disposition"] = content_disposition_header(True, f"{clip(name, 80)}.csv") or ""
        return response


def _day(run: Run) -> str:
    return timezone.localtime(run.page.date).date().isoformat()


def _key_for(column: Column) -> Callable[[Run], Any]:
    def key(run: Run) -> Any:
        values = run.values.get(column, [])
        return next(
            (value.about for value in values if value.about)
            if column.scale
            else (fold(value.written) for value in values),
            None,
        )

    return key


def _test_for(column: Column, typed: str) -> Callable[[Value], bool] | None:
    """Numbers are in the column's unit, and a range must pass at both ends."""
    text = fold(typed).replace("−", "-").replace("≥", ">=").replace("≤", "<=")
    if not column.scale:
        return lambda value: text in fold(value.written)
    text = text.removesuffix(fold(column.unit.replace("degC", "°C"))).strip()
    if found := _RANGE.fullmatch(text):
        bounds = [(">=", float(found[1])), ("<=", float(found[2]))]
    elif found := _COMPARISON.fullmatch(text):
        bounds = [(found[1], float(found[2]))]
    else:
        return None
    return lambda value: (
        bool(value.about)
        and all(_TESTS[sign](float(f"{number:.9g}"), bound) for sign, bound in bounds for number in value.about or ())
    )

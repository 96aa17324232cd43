"""A series: its plot, its batches and its points, and adding a table's column to one."""

from datetime import UTC
from typing import Any
from uuid import UUID

import numpy as np
from django import forms
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from knowledge.actions.time_series import Added, add_column
from knowledge.admin.addresses import graph_url
from knowledge.admin.data_tables import source_at
from knowledge.admin.site import attempt, screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import TimeSeries
from knowledge.queries.sources import Source
from knowledge.queries.tables import get_table
from knowledge.queries.time_series import batches_of, points_of
from knowledge.refusals import Refusal
from knowledge.text.spreadsheets import as_csv
from knowledge.text.tables.table import Column, Table
from knowledge.text.time_buckets import moment_of, zone_named


@screen("admin/series/<uuid:series_id>/", "series")
def series_page(request: HttpRequest, series_id: UUID) -> HttpResponse:
    series = find_row(request, TimeSeries, series_id)
    batches = batches_of(actor_of(request), series).select_related("material", "page").order_by("-position")[:100]
    return show(
        request,
        "series",
        series.name,
        series=series,
        batches=batches,
        section=(series.entity.name[:60], graph_url(series.entity)),
    )


@screen("admin/series/<uuid:series_id>/plot/", "series_plot")
def series_plot(request: HttpRequest, series_id: UUID) -> HttpResponse:
    from knowledge.text.tables.plots import plot

    series = find_row(request, TimeSeries, series_id)
    points = points_of(actor_of(request), series)
    x, y = (
        Column("UTC", "", "time", points.times.astype(np.float64)),
        Column(series.name, series.unit, "number", points.values),
    )
    return HttpResponse(plot(x, [y], [], series.entity.name), content_type="image/png")


@screen("admin/series/<uuid:series_id>/csv/", "series_csv")
def series_csv(request: HttpRequest, series_id: UUID) -> HttpResponse:
    series = find_row(request, TimeSeries, series_id)
    points = points_of(actor_of(request), series)
    rows = (
        [moment_of(t, UTC).isoformat(), value]
        for t, value in zip(points.times.tolist(), points.values.tolist(), strict=True)
    )
    head = ["time", f"{series.name} ({series.unit})".removesuffix(" ()")]
    response = HttpResponse(as_csv([head, *rows]), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{series.name[:80]}.csv") or ""
    return response


class ColumnForm(forms.Form):
    entity = forms.CharField(
        label=_("What was measured"),
        max_length=1000,
        help_text=_("The name of a sample, an instrument or a place. A new name makes a new entity."),
    )
    time_column = forms.ChoiceField(label=_("Times"))
    value_column = forms.ChoiceField(label=_("Values"))
    name = forms.CharField(
        label=_("Name of the series"), max_length=200, required=False, help_text=_("Empty: the column's.")
    )
    time_zone = forms.CharField(label=_("Time zone of the instrument's clock"), initial=settings.TIME_ZONE)

    def __init__(self, table: Table, *args: Any) -> None:
        super().__init__(*args)
        for name, kind in (("time_column", "time"), ("value_column", "number")):
            choices = [(f"#{at}", one.title) for at, one in enumerate(table.columns, 1) if one.type == kind]
            self.fields[name] = forms.ChoiceField(label=self.fields[name].label, choices=choices)


def _table_at(request: HttpRequest, source_id: UUID, number: int) -> tuple[Source, Table]:
    source = source_at(request, source_id)
    try:
        return source, get_table(actor_of(request), source, str(number))
    except Refusal as refusal:
        raise Http404 from refusal


@screen("tables/<uuid:source_id>/<int:number>/series/", "series_from_table")
def open_form(request: HttpRequest, source_id: UUID, number: int) -> HttpResponse:
    source, table = _table_at(request, source_id, number)
    return _show_form(request, source, table, ColumnForm(table))


@screen("tables/<uuid:source_id>/<int:number>/series/save/", "save_series_from_table", posts=True)
def save(request: HttpRequest, source_id: UUID, number: int) -> HttpResponse:
    source, table = _table_at(request, source_id, number)
    form, added = ColumnForm(table, request.POST), list[Added]()

    def add() -> None:
        given = form.cleaned_data
        columns, zone = (given["time_column"], given["value_column"]), zone_named(given["time_zone"])
        added.append(
            add_column(actor_of(request), source, table, columns, given["entity"], name=given["name"], zone=zone)
        )

    if form.is_valid() and attempt(request, add, _("Saved.")):
        return redirect("series", added[0].series.id)
    return _show_form(request, source, table, form)


def _show_form(request: HttpRequest, source: Source, table: Table, form: ColumnForm) -> HttpResponse:
    action, back = reverse("save_series_from_table", args=[source.id, table.number]), reverse("table", args=[source.id])
    return show(
        request, "form", _("Add to a series"), form=form, action=action, section=(source.title, back), cancel=back
    )

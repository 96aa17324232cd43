"""A table of a file or note: sorted, filtered, plotted and downloaded, and how its file is read."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from knowledge.actions.table_layouts import set_table_layout
from knowledge.admin.addresses import url_of
from knowledge.admin.base import page_number
from knowledge.admin.site import attempt, screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import Material, Page
from knowledge.queries.sources import Source
from knowledge.queries.tables import get_table, has_own_tables, tables_of
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from knowledge.text.spreadsheets import as_csv
from knowledge.text.tables.asking import Question, ask, read_passage
from knowledge.text.tables.checking import told
from knowledge.text.tables.reading import NO_SEPARATOR, SPACES, WIDE_SPACES
from knowledge.text.tables.table import Layout, Table

_PER_PAGE = 100
_SEPARATORS = {"tab": "\t", ",": ",", ";": ";", "|": "|", "spaces": SPACES, "wide": WIDE_SPACES, "none": NO_SEPARATOR}
_WORK_IT_OUT = ("", _("Work it out"))


def source_at(request: HttpRequest, source_id: UUID) -> Source:
    try:
        return find_row(request, Material, source_id)
    except Http404:
        return find_row(request, Page, source_id)


def _asked(request: HttpRequest, source: Source) -> tuple[Table, Question]:
    """From a citation's passage, or from the screen's own fields."""
    given = {name: storable(request.GET.get(name, "")) for name in ("quote", "table", "where", "sort")}
    if cited := read_passage(given["quote"]):
        return get_table(actor_of(request), source, str(cited[0])), cited[1]
    where = [one for one in given["where"].split(";") if one.strip()]
    return get_table(actor_of(request), source, given["table"] or "1"), Question(where=where, sort=given["sort"])


def _rows(request: HttpRequest, source: Source) -> Table:
    try:
        table, question = _asked(request, source)
        return ask(table, Question(where=question.where, sort=question.sort)).table
    except Refusal as refusal:
        raise Http404 from refusal


@screen("tables/<uuid:source_id>/", "table")
def table_page(request: HttpRequest, source_id: UUID) -> HttpResponse:
    source, context = source_at(request, source_id), dict[str, Any]()
    try:
        context["is_file"] = has_own_tables(source)
        context["tables"] = tables_of(actor_of(request), source)
        context["table"], question = _asked(request, source)
        context |= {"where": "; ".join(question.where), "sort": question.sort}
        context["result"] = told(ask(context["table"], question).table) if question.is_aggregated else ""
        context |= _page_of(request, ask(context["table"], Question(where=question.where, sort=question.sort)).table)
    except Refusal as refusal:
        context["problem"] = refusal.message
    return show(
        request, "table", source.title, source=source, section=(clip(source.title, 60), url_of(source)), **context
    )


def _page_of(request: HttpRequest, table: Table) -> dict[str, Any]:
    number, numbered = page_number(request), list(enumerate(table.columns, 1))
    shown = range(len(table.rows))[(number - 1) * _PER_PAGE : number * _PER_PAGE]
    numeric = [f"#{at}" for at, column in numbered if column.type == "number"]
    across = next((f"#{at}" for at, column in numbered if column.type != "text"), "#1")
    return {
        "columns": [(f"#{at}", f"-#{at}", column) for at, column in numbered],
        "rows": [(table.rows[at], [(one.type, one.shown(one.values[at])) for one in table.columns]) for at in shown],
        "count": len(table.rows),
        "x": request.GET.get("x") or across,
        "y": request.GET.get("y") or next((one for one in numeric if one != across), "".join(numeric[:1])),
        "has_times": any(column.type == "time" for column in table.columns),
        "earlier": number - 1,
        "later": number + 1 if number * _PER_PAGE < len(table.rows) else 0,
    }


@screen("tables/<uuid:source_id>/plot/", "table_plot")
def table_plot(request: HttpRequest, source_id: UUID) -> HttpResponse:
    from knowledge.text.tables.plots import plot

    table = _rows(request, source := source_at(request, source_id))
    try:
        x, y = (table.column(request.GET.get(axis, "")) for axis in "xy")
        return HttpResponse(plot(x, [y], [], source.title), content_type="image/png")
    except Refusal as refusal:
        raise Http404 from refusal


@screen("tables/<uuid:source_id>/csv/", "table_csv")
def table_csv(request: HttpRequest, source_id: UUID) -> HttpResponse:
    table = _rows(request, source := source_at(request, source_id))
    rows = zip(*(map(column.cell, column.values) for column in table.columns), strict=True)
    response = HttpResponse(
        as_csv([[one.title for one in table.columns], *rows]), content_type="text/csv; charset=utf-8"
    )
    response["Content-Disposition"] = (
        content_disposition_header(True, f"{clip(source.title, 80)} {table.number}.csv") or ""
    )
    return response


class LayoutForm(forms.Form):
    separator = forms.ChoiceField(
        label=_("Separator"),
        required=False,
        choices=[
            _WORK_IT_OUT,
            ("tab", _("Tab")),
            *((one, one) for one in ",;|"),
            ("spaces", _("Spaces")),
            ("wide", _("Two or more spaces")),
            ("none", _("None: one column")),
        ],
    )
    decimal_mark = forms.ChoiceField(
        label=_("Decimal mark"), required=False, choices=[_WORK_IT_OUT, (".", "1.5"), (",", "1,5")]
    )
    date_order = forms.ChoiceField(
        label=_("Dates"),
        required=False,
        choices=[_WORK_IT_OUT, ("day", "31/12/2026"), ("month", "12/31/2026"), ("year", "26/12/31")],
    )
    ranges = forms.CharField(
        label=_("Ranges"),
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 3}),
        help_text=_(
            "One table on each line, with its column names, such as A12:F90 or Sheet 2!B3:D. Empty: they are"
            " looked for."
        ),
    )
    head_rows = forms.IntegerField(label=_("Rows of names and units in each range"), min_value=0, max_value=5)
    units = forms.CharField(
        label=_("Units"),
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 3}),
        help_text=_("One on each line, such as “Temp = °C”, where the file gives none or a wrong one."),
    )

    def clean_units(self) -> dict[str, str]:
        pairs = [line.rpartition("=") for line in self.cleaned_data["units"].splitlines() if line.strip()]
        if not all(name.strip() for name, _sign, _unit in pairs):
            raise forms.ValidationError(self.fields["units"].help_text)
        return {name.strip(): unit.strip() for name, _sign, unit in pairs}

    def layout(self) -> Layout:
        given = self.cleaned_data
        ranges = tuple(filter(None, map(str.strip, given["ranges"].splitlines())))
        return replace(Layout(**given), separator=_SEPARATORS.get(given["separator"], ""), ranges=ranges)


@screen("tables/<uuid:material_id>/layout/", "table_layout")
def open_layout(request: HttpRequest, material_id: UUID) -> HttpResponse:
    material = find_row(request, Material, material_id)
    layout = Layout(**material.table_layout)
    texts = {
        "separator": next((name for name, sign in _SEPARATORS.items() if sign == layout.separator), ""),
        "ranges": "\n".join(layout.ranges),
        "units": "\n".join(f"{name} = {unit}" for name, unit in layout.units.items()),
    }
    return _show_layout(request, material, LayoutForm(initial=vars(layout) | texts))


@screen("tables/<uuid:material_id>/layout/save/", "save_table_layout", posts=True)
def save_layout(request: HttpRequest, material_id: UUID) -> HttpResponse:
    material, form = find_row(request, Material, material_id), LayoutForm(request.POST)
    if form.is_valid() and attempt(
        request, lambda: set_table_layout(actor_of(request), material.id, form.layout()), _("Saved.")
    ):
        return redirect("table", material.id)
    return _show_layout(request, material, form)


def _show_layout(request: HttpRequest, material: Material, form: LayoutForm) -> HttpResponse:
    action, back = reverse("save_table_layout", args=[material.id]), reverse("table", args=[material.id])
    return show(
        request, "form", _("How the file is read"), form=form, action=action, section=(material.name, back), cancel=back
    )

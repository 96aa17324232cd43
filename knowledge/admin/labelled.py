"""The materials, tools and outputs that labels name, and each one's runs as a table, a plot and a CSV file."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from knowledge.actor import Actor
from knowledge.admin.addresses import url_of
from knowledge.admin.base import page_number
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import actor_of
from knowledge.queries.entities import Entity, find_entities, list_entities
from knowledge.queries.runs import Column, Run, Value, runs_mentioning, runs_of
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from knowledge.text.spreadsheets import as_csv

_ROLES = ("material", "tool", "output")
_PER_PAGE = 100
_MOST_COLUMNS = 12
_MOST_EXPORTED = 5000


@screen("admin/labelled/", "labelled")
def labelled(request: HttpRequest) -> HttpResponse:
    actor, text, number = actor_of(request), _words(request), page_number(request)
    role = request.GET["role"] if request.GET.get("role") in _ROLES else _ROLES[0]
    offset = (number - 1) * _PER_PAGE
    if text:
        listing = find_entities(actor, text=text, role=role, offset=offset, limit=_PER_PAGE)
    else:
        listing = list_entities(actor, role=role, offset=offset, limit=_PER_PAGE)
    later = number + 1 if listing.total > offset + _PER_PAGE else 0
    context = {"roles": _ROLES, "role": role, "text": text, "earlier": number - 1, "later": later}
    return show(request, "labelled", _("Entities"), entities=listing.items, **context)


@screen("admin/labelled/<slug:entity_id>/", "runs")
def runs(request: HttpRequest, entity_id: str) -> HttpResponse:
    actor, offset = actor_of(request), (page_number(request) - 1) * _PER_PAGE
    entity = _entity(actor, entity_id)
    table = runs_of(actor, entity_id, offset=offset, limit=_PER_PAGE)
    return _show_runs(request, entity.text, *table, entity=entity, csv_url=reverse("runs_csv", args=[entity.id]))


@screen("admin/runs/", "runs_by_words")
def runs_by_words(request: HttpRequest) -> HttpResponse:
    text, offset = _words(request), (page_number(request) - 1) * _PER_PAGE
    table = runs_mentioning(actor_of(request), text, offset=offset, limit=_PER_PAGE)
    csv_url = reverse("runs_by_words_csv", query={"q": text})
    return _show_runs(request, text or _("Runs"), *table, text=text, csv_url=csv_url)


@screen("admin/labelled/<slug:entity_id>/runs.csv", "runs_csv")
def runs_csv(request: HttpRequest, entity_id: str) -> HttpResponse:
    actor = actor_of(request)
    entity = _entity(actor, entity_id)
    columns, rows, _more = runs_of(actor, entity_id, limit=None)
    return _csv(request, entity.text, columns, rows)


@screen("admin/runs.csv", "runs_by_words_csv")
def runs_by_words_csv(request: HttpRequest) -> HttpResponse:
    columns, rows, has_more = runs_mentioning(actor_of(request), _words(request), limit=_MOST_EXPORTED)
    if has_more:
        return HttpResponse(_("Too many notes have these words. Add a word."), content_type="text/plain", status=400)
    return _csv(request, _words(request), columns, rows)


def _words(request: HttpRequest) -> str:
    return clip(storable(request.GET.get("q", "")), 200)


def _show_runs(
    request: HttpRequest, title: str, columns: list[Column], rows: list[Run], has_more: bool, **context: Any
) -> HttpResponse:
    shown, number = columns[:_MOST_COLUMNS], page_number(request)
    role = context["entity"].role if "entity" in context else _ROLES[0]
    return show(
        request,
        "runs",
        title,
        section=(_("Entities"), f"{reverse('labelled')}?role={role}"),
        headings=[_heading(column) for column in shown],
        has_more_columns=len(columns) > len(shown),
        has_sentences=any(run.sentences for run in rows),
        rows=[(run, [run.values.get(column, []) for column in shown]) for run in rows],
        plot=_plot([column for column in shown if column.scale], rows),
        earlier=number - 1,
        later=number + 1 if has_more else 0,
        **context,
    )


def _csv(request: HttpRequest, name: str, columns: list[Column], rows: list[Run]) -> HttpResponse:
    has_sentences = any(run.sentences for run in rows)
    headings = [_("Note"), _("Date"), _("Step"), *map(_heading, columns), "URL"]
    table: list[list[Any]] = [headings + [_("Read from the text")] * has_sentences]
    for run in rows:
        address = request.build_absolute_uri(url_of(run.page, block=run.block_id))
        cells = [_cell(run.values.get(column, [])) for column in columns]
        table.append([run.page.title, _day(run), None if run.step is None else run.step + 1, *cells, address])
        table[-1] += [" ".join(run.sentences)] * has_sentences
    response = HttpResponse(as_csv(table), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{clip(name, 80)}.csv") or ""
    return response


def _entity(actor: Actor, entity_id: str) -> Entity:
    for entity in find_entities(actor, entity_id=entity_id, limit=1).items:
        return entity
    raise Http404


def _heading(column: Column) -> str:
    return str(column) if column.name else _("Other")


def _day(run: Run) -> str:
    return timezone.localtime(run.page.date).date().isoformat()


def _cell(values: list[Value]) -> str | float:
    """A single number goes in as a number, in the column's unit. Anything else goes in as written."""
    return "; ".join(value.written for value in values) if (number := _number(values)) is None else number


def _number(values: list[Value]) -> float | None:
    numbers = {value.number for value in values}
    return numbers.pop() if len(numbers) == 1 else None


def _plot(columns: list[Column], rows: list[Run]) -> dict[str, Any] | None:
    points = [
        {
            "title": run.page.title,
            "url": url_of(run.page, block=run.block_id),
            "values": [*(_number(run.values.get(column, [])) for column in columns), run.page.date.timestamp() * 1000],
        }
        for run in rows
    ]
    return {"axes": [*map(_heading, columns), _("Date")], "points": points} if columns else None

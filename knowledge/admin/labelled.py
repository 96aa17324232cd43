"""The materials, tools and outputs that labels name, and each one's runs as a table, a plot and a CSV file."""

from functools import partial

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from knowledge.actions.vaults import set_switches
from knowledge.actor import Actor
from knowledge.admin.base import page_number
from knowledge.admin.run_tables import RunTable
from knowledge.admin.site import attempt, back, screen, show
from knowledge.admin.visitors import actor_of
from knowledge.models import Label
from knowledge.queries.entities import Entity, find_entities, list_entities
from knowledge.queries.runs import MOST_NOTES, all_runs, runs_of
from knowledge.queries.vaults import switches_of
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, one_line

_ROLES = ("material", "tool", "output")
_PER_PAGE = 100
_MOST_COLUMNS = 12


@screen("admin/labelled/", "labelled")
def labelled(request: HttpRequest) -> HttpResponse:
    actor, text, number = actor_of(request), _words(request), page_number(request)
    role, offset = request.GET["role"] if request.GET.get("role") in _ROLES else "", (number - 1) * _PER_PAGE
    find = partial(find_entities, text=text) if text else list_entities
    listings = [find(actor, role=one, offset=offset, limit=_PER_PAGE) for one in ([role] if role else _ROLES)]
    switches = switches_of(actor)
    entities = sorted((one for listing in listings for one in listing.items), key=lambda one: -one.notes)
    return show(
        request,
        "labelled",
        _("Runs"),
        entities=[(one, switches.spellings_of(one.text)[1:]) for one in entities],
        roles=_ROLES,
        role=role,
        text=text,
        earlier=number - 1,
        later=number + 1 if any(listing.total > offset + _PER_PAGE for listing in listings) else 0,
    )


@screen("admin/labelled/same/save/", "same_spellings", posts=True)
def take_as_the_same(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    if not actor.is_curator:
        raise PermissionDenied
    if len(spellings := dict.fromkeys(one_line(storable(one)) for one in request.POST.getlist("spelling"))) < 2:
        messages.warning(request, _("Tick two or more spellings first."))
        return back(request)
    lines = f"{switches_of(actor).same_spellings}\n{' = '.join(spellings)}".strip()
    attempt(
        request,
        lambda: set_switches(actor, {"same_spellings": lines}),
        _("Their runs are now shown together. Switches lists such groups."),
    )
    return back(request)


@screen("admin/labelled/<slug:entity_id>/", "runs")
def runs(request: HttpRequest, entity_id: str) -> HttpResponse:
    return _show_runs(request, _entity(actor_of(request), entity_id), reverse("runs_csv", args=[entity_id]))


@screen("admin/runs/", "runs_by_words")
def runs_by_words(request: HttpRequest) -> HttpResponse:
    return _show_runs(request, Entity("", "", _words(request), 0, 0), reverse("runs_by_words_csv"))


@screen("admin/labelled/<slug:entity_id>/runs.csv", "runs_csv")
def runs_csv(request: HttpRequest, entity_id: str) -> HttpResponse:
    entity = _entity(actor_of(request), entity_id)
    columns, rows, has_more = all_runs(actor_of(request), entity.text, entity.role, entity.id)
    if has_more:
        columns, rows, _more = runs_of(actor_of(request), entity_id, limit=None)
    return RunTable(request, columns, rows).csv(entity.text)


@screen("admin/runs.csv", "runs_by_words_csv")
def runs_by_words_csv(request: HttpRequest) -> HttpResponse:
    columns, rows, has_more = all_runs(actor_of(request), _words(request))
    if has_more:
        return HttpResponse(_("Too many notes have these words. Add a word."), content_type="text/plain", status=400)
    return RunTable(request, columns, rows).csv(_words(request))


def _words(request: HttpRequest) -> str:
    return clip(storable(request.GET.get("q", "")), 200)


def _show_runs(request: HttpRequest, entity: Entity, csv_url: str) -> HttpResponse:
    actor, number = actor_of(request), page_number(request)
    columns, rows, is_cut = all_runs(actor, clip(entity.text, 200), entity.role, entity.id)
    table, shown = RunTable(request, columns, rows), columns[: None if "wide" in request.GET else _MOST_COLUMNS]
    on_page = table.rows[(number - 1) * _PER_PAGE : number * _PER_PAGE]
    return show(
        request,
        "runs",
        entity.text or _("Runs"),
        section=(_("Runs"), reverse("labelled")),
        entity=entity,
        spellings=switches_of(actor).spellings_of(entity.text)[1:],
        table=table,
        total=len(rows),
        most_notes=MOST_NOTES if is_cut else 0,
        heads=table.heads(shown),
        has_more_columns=len(columns) > len(shown),
        has_sentences=any(run.sentences for run in on_page),
        rows=[(run, [run.values.get(column, []) for column in shown]) for run in on_page],
        plot=table.plot(),
        csv_url=csv_url,
        earlier=number - 1,
        later=number + 1 if table.rows[number * _PER_PAGE :] else 0,
    )


def _entity(actor: Actor, entity_id: str) -> Entity:
    for entity in find_entities(actor, entity_id=entity_id, limit=1).items:
        return entity
    # Only notes in the archive or the trash name it.
    for label in Label.objects.visible_to(actor).filter(entity_id=entity_id)[:1]:
        return Entity(entity_id, label.role, label.text, 0, 0)
    raise Http404

"""The search over everything."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from knowledge.admin.addresses import graph_url, url_of
from knowledge.admin.base import page_number
from knowledge.admin.site import screen, show
from knowledge.admin.spaces import SCREENS
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import KINDS, SECTIONS
from knowledge.models import Entity, Material
from knowledge.queries.everything import Found, search_everything
from knowledge.queries.listing import Listing
from knowledge.queries.search import Filters
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable

_HITS = 15
_LAST_PAGE = 30
_KINDS = (
    {"": _("Everything")}
    | SECTIONS
    | {
        "files": _("Materials"),
        "references": _("References"),
        "tables": _("Tables"),
        "memory": _("Memory"),
        "maps": _("Mind maps"),
        "goals": _("Goals and decisions"),
        "objects": _("Objects"),
        "tasks": _("Tasks"),
    }
)


class FilterForm(forms.Form):
    kind = forms.ChoiceField(
        label=_("Type"), choices=_KINDS, required=False, widget=forms.Select({"data-submits": True})
    )
    folder = forms.CharField(
        label=_("Folder"), required=False, widget=forms.TextInput({"data-complete": "folder", "size": 14})
    )
    tag = forms.CharField(label=_("Tag"), required=False, widget=forms.TextInput({"size": 10}))
    since = forms.DateField(label=_("Since"), required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label=_("Until"), required=False, widget=forms.DateInput({"type": "date"}))


def _start_of(day: date | None, days_later: int = 0) -> datetime | None:
    return (
        timezone.make_aware(datetime.combine(day + timedelta(days_later), time()))
        if day and 1 < day.year < 9999
        else None
    )


@screen("admin/find/", "search")
def search(request: HttpRequest) -> HttpResponse:
    text, form = storable(request.GET.get("q", "")).strip(), FilterForm(request.GET)
    number, found, problem = min(page_number(request), _LAST_PAGE), Listing[Found]([], 0), ""
    form.is_valid()
    given = form.cleaned_data
    filters = Filters(
        folder=given.get("folder", ""),
        tag=given.get("tag", ""),
        since=_start_of(given.get("since")),
        before=_start_of(given.get("until"), 1),
    )
    is_asked = bool(text or filters != Filters())
    try:
        if is_asked:
            found = search_everything(
                actor_of(request), text, given.get("kind", ""), filters, offset=(number - 1) * _HITS, limit=_HITS
            )
    except Refusal as refusal:
        problem = refusal.message
    return show(
        request,
        "search",
        _("Search"),
        text=text,
        form=form,
        is_asked=is_asked,
        hits=[_shown(one, text) for one in found.items],
        remark=found.remark,
        problem=problem,
        earlier=number - 1,
        later=number + 1 if found.total > number * _HITS and number < _LAST_PAGE else 0,
    )


def _shown(found: Found, text: str) -> dict[str, Any]:
    row = found.row
    if isinstance(row, Entity):
        query = {"mark": found.snippet.strip("…")[:80], "branch": found.branch and found.branch.name}
        address = graph_url(row)
        address += ("&" if "?" in address else "?") + urlencode({name: value for name, value in query.items() if value})
        kind = SCREENS[row.space].kind(row)
        return {"found": found, "title": row.name, "kind": kind, "address": address}
    places = [
        (
            place.page,
            url_of(
                row,
                find=text[:600],
                **({"offset": place.start or 1} if isinstance(row, Material) else {"block": place.block_id}),
            ),
        )
        for place in found.places
    ]
    address = places[0][1] if places else url_of(row)
    return {
        "found": found,
        "title": row.title,
        "kind": KINDS[row.kind],
        "address": address,
        "pages": [one for one in places if one[0]],
    }

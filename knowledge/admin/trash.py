"""The trash and the archive, for pages, materials, entities, maps and goals together."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from knowledge.actions.purging import purge
from knowledge.admin.base import page_number
from knowledge.admin.shelving import shelve
from knowledge.admin.site import attempt, back, screen, show
from knowledge.admin.visitors import actor_of
from knowledge.models import LINEAGE_TYPES, Entity, Material, Page, State
from knowledge.queries.links import links_to
from knowledge.queries.sources import Source, find_sources

_PER_PAGE = 100


@screen("admin/trash/", "trash")
def trash(request: HttpRequest) -> HttpResponse:
    actor, number = actor_of(request), page_number(request)
    state = State.ARCHIVED if request.GET.get("state") == State.ARCHIVED else State.TRASHED
    end = number * _PER_PAGE
    pages = Page.objects.visible_to(actor).filter(state=state).defer("body", "blocks").order_by("-updated_at")
    materials = Material.objects.visible_to(actor).filter(state=state).order_by("-updated_at")
    # A map's deleted nodes come back through its own undo.
    entities = Entity.objects.visible_to(actor).filter(state=state, map=None).order_by("-updated_at")
    rows: list[Source | Entity] = [*pages[: end + 1], *materials[: end + 1], *entities[: end + 1]]
    rows.sort(key=lambda row: row.updated_at, reverse=True)
    return show(
        request,
        "trash",
        _("Trash and archive"),
        state=state,
        rows=rows[end - _PER_PAGE : end],
        earlier=number - 1,
        later=number + 1 if rows[end:] else 0,
    )


@screen("admin/trash/act/", "act_on_trash", posts=True)
def act(request: HttpRequest) -> HttpResponse:
    actor, deed = actor_of(request), request.POST.get("deed")
    chosen = list(find_sources(actor, request.POST.getlist("id")).values())
    if deed in ("ask", "purge") and not actor.is_curator:
        raise PermissionDenied
    if not chosen:
        messages.warning(request, _("Choose something first."))
    elif deed == "ask":
        resting = {one.link.page: None for one in links_to(actor, chosen, LINEAGE_TYPES)}
        return show(request, "purge", _("Purge"), rows=chosen, resting=list(resting))
    elif deed == "purge":
        attempt(request, lambda: purge(actor, [row.id for row in chosen]), _("Purged for good."))
        return redirect("trash")
    else:
        shelve(request, chosen, State.TRASHED if deed == State.TRASHED else State.LIVE)
    return back(request)

"""Home, and the search over everything."""

import shlex
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from graphium_site.launching import own_command
from knowledge.actor import ActorKind
from knowledge.admin.base import page_number
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import SECTIONS
from knowledge.models import UNFINISHED, Job, JobState, Material, Page, State
from knowledge.queries.attention import jobs_in, waiting_proposals
from knowledge.queries.doubts import doubts_in
from knowledge.queries.graph.view import Scope, View
from knowledge.queries.history import operation_groups
from knowledge.queries.marked_search import search_with_marks
from knowledge.queries.materials import search_materials
from knowledge.queries.memory.browsing import outlines
from knowledge.queries.search import Filters
from knowledge.queries.standing import Mark
from knowledge.queries.upkeep import check_knowledge
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable

_LATELY = 8
_HITS = 15
_FILES = "files"
_MEMORY = "memory"


def home(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    pages = Page.objects.visible_to(actor)
    is_owner = getattr(request.user, "is_superuser", False)
    return show(
        request,
        "home",
        _("Home"),
        is_empty=not pages.exists() and not Material.objects.visible_to(actor).exists(),
        # The server's own paths are nobody else's business.
        command=shlex.join(own_command()) if is_owner else "graphium",
        data_folder=shlex.quote(str(settings.GRAPHIUM_ROOT)) if is_owner else "",
        waiting=waiting_proposals(actor),
        failed=jobs_in(actor, JobState.FAILED),
        unfinished=jobs_in(actor, *UNFINISHED),
        jobs=Job.objects.visible_to(actor).order_by("-created_at")[:4],
        operations=operation_groups(actor).filter(actor_kind__in=[ActorKind.ASSISTANT, ActorKind.JOB])[:_LATELY],
        recent=pages.filter(state=State.LIVE).defer("body", "blocks").order_by("-updated_at")[:_LATELY],
    )


@screen("admin/attention/", "attention")
def attention(request: HttpRequest) -> HttpResponse:
    """Home loads this afterwards, since it reads every knowledge page."""
    actor = actor_of(request)
    counts = {"findings": len(check_knowledge(actor)[1]), "doubts": len(doubts_in(actor, outcomes=[""]))}
    return TemplateResponse(request, "knowledge/_attention.html", counts)


@screen("admin/find/", "search")
def search(request: HttpRequest) -> HttpResponse:
    actor, text, kind = actor_of(request), storable(request.GET.get("q", "")).strip(), request.GET.get("kind", "")
    number = page_number(request)
    offset, pages, files, entities, problem = (number - 1) * _HITS, None, None, None, ""
    marks: dict[UUID, list[Mark]] = {}
    try:
        if text and kind not in (_FILES, _MEMORY):
            pages, marks = search_with_marks(
                actor, text, Filters(kinds=[kind] if kind in SECTIONS else []), offset=offset, limit=_HITS
            )
        if text and kind == _FILES:
            files = search_materials(actor, text, offset=offset, limit=_HITS)
        elif text and kind == _MEMORY:
            entities = outlines(View(Scope(actor)), text=text, offset=offset, limit=_HITS)
        elif text and not kind and number == 1:
            entities = outlines(View(Scope(actor)), text=text, limit=5)
            files = search_materials(actor, text, limit=5)
    except Refusal as refusal:
        problem = refusal.message
    paged = pages or files or entities
    return show(
        request,
        "search",
        _("Search"),
        text=text,
        kind=kind,
        tabs=[("", _("All")), *SECTIONS.items(), (_FILES, _("Materials")), (_MEMORY, _("Memory"))],
        pages=pages,
        marked_hits=[(hit, marks[hit.page.id][:3]) for hit in (pages.items if pages else ())],
        files=files,
        entities=entities,
        problem=problem,
        earlier=number - 1,
        later=number + 1 if paged and paged.total > offset + _HITS else 0,
    )

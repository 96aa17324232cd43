"""Source check: each doubted sentence beside what its source says."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from knowledge.actions.decisions import decide_findings
from knowledge.admin.site import attempt, back, screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import Decision, Page
from knowledge.queries.doubts import doubts_in, passages_for

_OUTCOMES = ("", Decision.ACCEPTED, Decision.DISMISSED)


@screen("admin/source-check/", "source_check")
def source_check(request: HttpRequest) -> HttpResponse:
    only = find_row(request, Page, request.GET["page"]) if request.GET.get("page") else None
    actor, outcome = actor_of(request), request.GET.get("outcome", "")
    doubts = doubts_in(actor, [only] if only else None, _OUTCOMES)
    shown = Paginator([doubt for doubt in doubts if doubt.outcome == outcome], 20).get_page(request.GET.get("p"))
    passages = passages_for(actor, list(shown))
    names = (_("To review"), _("Accepted, to be mended"), _("Dismissed"))
    return show(
        request,
        "source_check",
        _("Source check"),
        only=only,
        outcome=outcome,
        tabs=[
            (one, name, sum(doubt.outcome == one for doubt in doubts))
            for one, name in zip(_OUTCOMES, names, strict=True)
        ],
        paged=shown,
        items=list(zip(shown, passages, strict=True)),
    )


@screen("admin/findings/<uuid:page_id>/<uuid:finding_id>/", "decide_finding", posts=True)
def decide(request: HttpRequest, page_id: UUID, finding_id: UUID) -> HttpResponse:
    said = {
        Decision.ACCEPTED: _("Accepted. It stays listed until the sentence is mended."),
        Decision.DISMISSED: _("Dismissed."),
    }
    if (outcome := request.POST.get("outcome", "")) not in said:
        raise Http404
    attempt(request, lambda: decide_findings(actor_of(request), {finding_id: page_id}, outcome), said[outcome])
    return back(request)

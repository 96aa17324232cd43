"""Check: each finding with its remedy."""

from collections import Counter
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.actions.knowledge import confirm_sources
from knowledge.admin.site import attempt, back, screen, show
from knowledge.admin.visitors import actor_of
from knowledge.models import PageKind
from knowledge.queries.knowledge import summary_of
from knowledge.queries.upkeep import Problem, check_knowledge

_NAMES = {
    Problem.CONTRADICTION: gettext_lazy("Contradiction"),
    Problem.DUPLICATE: gettext_lazy("Duplicate"),
    Problem.SOURCE_MISSING: gettext_lazy("Missing source"),
    Problem.SOURCE_CHANGED: gettext_lazy("Source changed"),
    Problem.BROKEN_LINK: gettext_lazy("Broken link"),
    Problem.EMPTY: gettext_lazy("Empty"),
    Problem.ORPHAN: gettext_lazy("Orphan"),
    Problem.ARCHIVE_CANDIDATE: gettext_lazy("Archive candidate"),
    Problem.ADVICE: gettext_lazy("A model's opinion"),
}


@screen("admin/check/", "check")
def check(request: HttpRequest) -> HttpResponse:
    checked, findings = check_knowledge(actor_of(request))
    counts, chosen = Counter(finding.problem for finding in findings), request.GET.get("problem", "")
    findings = [finding for finding in findings if chosen in ("", finding.problem.name)]
    shown = Paginator(findings, 30).get_page(request.GET.get("p"))
    items = [
        {
            "finding": finding,
            "name": _NAMES[finding.problem],
            "pages": [(page, summary_of(page)) for page in finding.pages[:10]],
            "may_merge": finding.problem in (Problem.DUPLICATE, Problem.ADVICE)
            and len(finding.pages) > 1
            and all(page.kind == PageKind.TOPIC for page in finding.pages),
        }
        for finding in shown
    ]
    tabs = [
        ("", _("All"), counts.total()),
        *((problem.name, _NAMES[problem], count) for problem, count in counts.items()),
    ]
    return show(request, "check", _("Check"), checked=checked, tabs=tabs, chosen=chosen, paged=shown, items=items)


@screen("admin/check/<uuid:page_id>/<int:version>/confirm/", "confirm_sources", posts=True)
def confirm(request: HttpRequest, page_id: UUID, version: int) -> HttpResponse:
    attempt(request, lambda: confirm_sources(actor_of(request), str(page_id), version), _("Marked as up to date."))
    return back(request)

"""Home."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from knowledge.actor import ActorKind
from knowledge.admin.search import search as search
from knowledge.admin.site import screen, show
from knowledge.admin.start import first_steps
from knowledge.admin.visitors import actor_of
from knowledge.connections import last_connection
from knowledge.models import UNFINISHED, Job, JobState, Material, Page, State
from knowledge.queries.attention import jobs_in, waiting_proposals
from knowledge.queries.doubts import doubts_in
from knowledge.queries.history import operation_groups
from knowledge.queries.upkeep import check_knowledge

_LATELY = 8


def home(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    pages = Page.objects.visible_to(actor)
    is_empty = not pages.exists() and not Material.objects.visible_to(actor).exists()
    return show(
        request,
        "home",
        _("Home"),
        is_empty=is_empty,
        **(first_steps(request) if is_empty else {"connection": last_connection(actor.vault_id)}),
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

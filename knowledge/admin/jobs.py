from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from knowledge.actions.jobs import retry_jobs
from knowledge.admin.base import GatedAdmin
from knowledge.admin.site import admin_site, attempt
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import moment, said
from knowledge.models import Job, JobState


class JobStateFilter(admin.SimpleListFilter):
    title = _("state")
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [(state.value, str(state.label)) for state in JobState]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Job]) -> QuerySet[Job]:
        return queryset.filter(state=self.value()) if self.value() in JobState.values else queryset


@admin.register(Job, site=admin_site)
class JobAdmin(GatedAdmin):
    list_display = ("work", "standing", "report", "started")
    list_display_links = None
    list_filter = (JobStateFilter,)
    ordering = ("-created_at",)
    actions = ("retry",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def changeform_view(self, request: HttpRequest, *args: object, **kwargs: object) -> HttpResponse:
        return redirect("admin:knowledge_job_changelist")

    @admin.display(description=_("Job"))
    def work(self, job: Job) -> str:
        return said(job.summary)

    @admin.display(description=_("State"))
    def standing(self, job: Job) -> str:
        return render_to_string("knowledge/_job_state.html", {"job": job})

    @admin.display(description=_("Progress or result"))
    def report(self, job: Job) -> str:
        return said(job.message)

    @admin.display(description=_("When"))
    def started(self, job: Job) -> str:
        return moment(job.created_at)

    @admin.action(description=_("Retry the failed ones"), permissions=["change"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        ids = list(jobs.filter(state=JobState.FAILED).values_list("id", flat=True))
        done = _("Queued again: %s") % len(ids) if ids else _("None of these has failed.")
        attempt(request, lambda: retry_jobs(actor_of(request), ids), done)

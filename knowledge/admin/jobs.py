from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from knowledge.actions.jobs import retry_jobs
from knowledge.admin.base import GatedAdmin
from knowledge.admin.site import actor_of, admin_site
from knowledge.models import Job


@admin.register(Job, site=admin_site)
class JobAdmin(GatedAdmin):
    list_display = ("summary", "state", "attempts", "message", "created_at")
    list_display_links = None
    list_filter = ("state", "kind")
    ordering = ("-created_at",)
    actions = ("retry",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return obj is None and bool(super().has_change_permission(request))

    @admin.action(description="Retry the failed ones", permissions=["change"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        count = retry_jobs(actor_of(request), list(jobs.values_list("id", flat=True)))
        messages.success(request, f"Queued again: {count}.")

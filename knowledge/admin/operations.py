from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from knowledge.actions.undo import foresee_undo, undo_operation
from knowledge.admin.differences import HIDDEN_TABLES, MOST_SHOWN, differences
from knowledge.admin.review import ReviewAdmin, foreseen
from knowledge.admin.site import actor_of, admin_site
from knowledge.models import Change, Operation


@admin.register(Operation, site=admin_site)
class OperationAdmin(ReviewAdmin):
    list_display = ("summary", "at", "who", "standing")
    ordering = ("-number",)
    search_fields = ("summary",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Operation]:
        return super().get_queryset(request).filter(id=F("group"))

    @admin.display(description="State")
    def standing(self, operation: Operation) -> str:
        return "Undone" if operation.undone_by_id else "In force"

    def show(self, request: HttpRequest, row: Operation) -> HttpResponse:
        actor = actor_of(request)
        changes = Change.objects.filter(operation__group=row.group).exclude(table__in=HIDDEN_TABLES).order_by("id")
        return self.review_page(
            request,
            row,
            "knowledge/operation.html",
            differences=differences(actor, list(changes.values_list("table", "before", "after")[:MOST_SHOWN])),
            not_shown=max(0, changes.count() - MOST_SHOWN),
            **foreseen(lambda: foresee_undo(actor, row)),
        )

    def decide(self, request: HttpRequest, row: Operation) -> HttpResponse:
        confirm = "confirm" in request.POST
        if self.attempt(request, lambda: undo_operation(actor_of(request), row.id, confirm=confirm), "Undone."):
            return redirect("admin:knowledge_operation_changelist")
        return redirect(request.path)

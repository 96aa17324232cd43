"""Screens on which a curator reads what a write did or would do, and decides."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from knowledge.actions.undo import Estimate
from knowledge.admin.base import GatedAdmin
from knowledge.admin.site import show
from knowledge.admin.visitors import find_row
from knowledge.admin.wording import said
from knowledge.refusals import Refusal


class ReviewAdmin(GatedAdmin):
    """Its rows are never edited. Their page shows them and takes a decision."""

    list_display_links = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        row = find_row(request, self.model, object_id)
        if request.method == "POST" and not self.has_change_permission(request, row):
            raise PermissionDenied
        return self.decide(request, row) if request.method == "POST" else self.review(request, row)

    def review(self, request: HttpRequest, row: Any) -> HttpResponse:
        raise NotImplementedError

    def decide(self, request: HttpRequest, row: Any) -> HttpResponse:
        raise NotImplementedError

    def link_to(self, row: Any) -> str:
        address = reverse(f"admin:knowledge_{self.opts.model_name}_change", args=[row.id])
        return format_html('<a class="g-title" href="{}">{}</a>', address, said(row.summary))

    def review_page(self, request: HttpRequest, row: Any, **context: Any) -> HttpResponse:
        name = self.opts.model_name
        section = (capfirst(self.opts.verbose_name_plural), reverse(f"admin:knowledge_{name}_changelist"))
        may_decide = self.has_change_permission(request)
        return show(request, name, said(row.summary), row=row, section=section, may_decide=may_decide, **context)


def foreseen(foresee: Callable[[], Estimate]) -> dict[str, Any]:
    try:
        return {"estimate": foresee()}
    except Refusal as refusal:
        return {"impossible": refusal.message}

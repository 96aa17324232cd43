"""Screens on which a curator reads what a write did or would do, and decides."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from knowledge.actions.undo import Estimate
from knowledge.admin.base import GatedAdmin
from knowledge.refusals import Refusal


class ReviewAdmin(GatedAdmin):
    """Its rows are never edited. Their page shows them and takes a decision."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        row = self.get_object(request, object_id)
        if row is None:
            raise Http404
        permitted = self.has_change_permission if request.method == "POST" else self.has_view_permission
        if not permitted(request, row):
            raise PermissionDenied
        return self.decide(request, row) if request.method == "POST" else self.show(request, row)

    def show(self, request: HttpRequest, row: Any) -> HttpResponse:
        raise NotImplementedError

    def decide(self, request: HttpRequest, row: Any) -> HttpResponse:
        raise NotImplementedError

    def review_page(self, request: HttpRequest, row: Any, template: str, **context: Any) -> HttpResponse:
        shared = {
            "opts": self.opts,
            "original": row,
            "title": str(row),
            "may_decide": self.has_change_permission(request),
        }
        return TemplateResponse(request, template, self.admin_site.each_context(request) | shared | context)


def foreseen(foresee: Callable[[], Estimate]) -> dict[str, Any]:
    try:
        return {"estimate": foresee()}
    except Refusal as refusal:
        return {"impossible": refusal.message}

"""Screens on which a curator reads what a write did or would do, and decides."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from knowledge.actions.undo import Estimate
from knowledge.admin.base import GatedAdmin
from knowledge.admin.site import attempt, show
from knowledge.admin.visitors import find_row
from knowledge.admin.wording import said
from knowledge.refusals import Refusal
from knowledge.text.link_keys import id_in

_MOST_REMARKS = 15
_MOST_IN_AN_ADDRESS = 100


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


def given_consent(request: HttpRequest) -> dict[str, Any]:
    return {"confirm": "confirm" in request.POST, "seen": request.POST.get("seen", "")}


def left_out(given: QueryDict) -> set[UUID]:
    return set(filter(None, map(id_in, given.getlist("leave"))))


def undo_as_agreed(request: HttpRequest, undo: Callable[..., Estimate], estimate_address: str) -> HttpResponse:
    """A refusal leads back to the estimate, as it is by then."""
    leave_out = left_out(request.GET) | left_out(request.POST)

    def carry_out() -> None:
        if "spare" in request.POST:
            leave_out.update(one.row_id for one in undo(dry_run=True, leave_out=left_out(request.GET)).conflicts)
        for remark in undo(leave_out=leave_out, **given_consent(request)).left[:_MOST_REMARKS]:
            messages.warning(request, said(remark))

    if attempt(request, carry_out, _("Undone.")):
        return redirect("admin:knowledge_operation_changelist")
    query = request.GET.copy()
    query["estimate"] = ""
    query.setlist("leave", sorted(map(str, left_out(request.GET) | left_out(request.POST)))[:_MOST_IN_AN_ADDRESS])
    return redirect(f"{estimate_address}?{query.urlencode()}")

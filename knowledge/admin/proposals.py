"""Proposals: changes to people's writing that wait for a curator."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from knowledge.actions.proposals import accept_proposal, foresee_proposal, reject_proposals
from knowledge.admin.differences import MOST_SHOWN, differences
from knowledge.admin.review import ReviewAdmin, foreseen, given_consent
from knowledge.admin.site import admin_site, attempt
from knowledge.admin.visitors import actor_of, is_curator
from knowledge.admin.wording import moment, said, writer
from knowledge.models import Change, Proposal, ProposalState
from knowledge.refusals import Refusal


class ProposalStateFilter(admin.SimpleListFilter):
    title = _("state")
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [(state.value, str(state.label)) for state in list(ProposalState)[1:]]

    def choices(self, changelist: Any) -> Any:
        first, *rest = super().choices(changelist)
        return [{**first, "display": ProposalState.PENDING.label}, *rest]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Proposal]) -> QuerySet[Proposal]:
        return queryset.filter(state=self.value() if self.value() in ProposalState.values else ProposalState.PENDING)


@admin.register(Proposal, site=admin_site)
class ProposalAdmin(ReviewAdmin):
    list_display = ("deed", "standing", "proposed_by", "when")
    list_filter = (ProposalStateFilter,)
    ordering = ("-created_at",)
    actions = ("accept", "reject")

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return is_curator(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Proposal]:
        return super().get_queryset(request).select_related("page").defer("page__body", "page__blocks")

    @admin.display(description=_("What"))
    def deed(self, proposal: Proposal) -> str:
        return self.link_to(proposal)

    @admin.display(description=_("State"))
    def standing(self, proposal: Proposal) -> str:
        if proposal.state == ProposalState.PENDING and proposal.page and proposal.page.updated_at > proposal.updated_at:
            return format_html('<span class="g-chip g-warn">{}</span>', _("Its page has changed since"))
        return format_html('<span class="g-chip">{}</span>', proposal.get_state_display())

    @admin.display(description=_("Who"))
    def proposed_by(self, proposal: Proposal) -> str:
        return writer(proposal.author)

    @admin.display(description=_("When"))
    def when(self, proposal: Proposal) -> str:
        return moment(proposal.created_at)

    @admin.action(description=_("Accept"), permissions=["change"])
    def accept(self, request: HttpRequest, proposals: QuerySet[Proposal]) -> None:
        """Oldest first. One that would overwrite a later change is left for its own page."""
        accepted = 0
        for proposal in proposals.order_by("created_at"):
            try:
                accept_proposal(actor_of(request), proposal.id)
                accepted += 1
            except Refusal as refusal:
                messages.warning(
                    request, format_html("{} {}: {}", _("Left waiting:"), self.link_to(proposal), said(refusal.message))
                )
        if accepted:
            messages.success(request, _("Accepted: %s") % accepted)

    @admin.action(description=_("Reject"), permissions=["change"])
    def reject(self, request: HttpRequest, proposals: QuerySet[Proposal]) -> None:
        ids = [proposal.id for proposal in proposals]
        attempt(request, lambda: reject_proposals(actor_of(request), ids), _("Rejected."))

    def review(self, request: HttpRequest, row: Proposal) -> HttpResponse:
        actor = actor_of(request)
        changes = [(change["table"], change["before"], change["after"]) for change in row.changes]
        if row.undoes:
            undone = Change.objects.filter(operation__group=row.undoes, before__isnull=False).order_by("id")
            changes = list(undone.values_list("table", "after", "before")[:MOST_SHOWN])
        is_pending = row.state == ProposalState.PENDING
        estimate = foreseen(lambda: foresee_proposal(actor, row)) if is_pending else {}
        return self.review_page(request, row, differences=differences(actor, changes), **estimate)

    def decide(self, request: HttpRequest, row: Proposal) -> HttpResponse:
        actor = actor_of(request)
        if "reject" in request.POST:
            done = attempt(request, lambda: reject_proposals(actor, [row.id]), _("Rejected."))
        else:
            done = attempt(request, lambda: accept_proposal(actor, row.id, **given_consent(request)), _("Accepted."))
        return redirect("admin:knowledge_proposal_changelist" if done else request.path)

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from knowledge.actions.proposals import accept_proposal, foresee_proposal, reject_proposals
from knowledge.actor import describe_writer
from knowledge.admin.differences import MOST_SHOWN, differences
from knowledge.admin.review import ReviewAdmin, foreseen
from knowledge.admin.site import actor_of, admin_site
from knowledge.models import Change, Proposal, ProposalState


@admin.register(Proposal, site=admin_site)
class ProposalAdmin(ReviewAdmin):
    list_display = ("summary", "state", "proposed_by", "created_at")
    list_filter = ("state",)
    ordering = ("-created_at",)

    @admin.display(description="Proposed by")
    def proposed_by(self, proposal: Proposal) -> str:
        return describe_writer(proposal.author)

    def show(self, request: HttpRequest, row: Proposal) -> HttpResponse:
        actor = actor_of(request)
        changes = [(change["table"], change["before"], change["after"]) for change in row.changes]
        if row.undoes:
            undone = Change.objects.filter(operation__group=row.undoes, before__isnull=False).order_by("id")
            changes = list(undone.values_list("table", "after", "before")[:MOST_SHOWN])
        is_pending = row.state == ProposalState.PENDING
        return self.review_page(
            request,
            row,
            "knowledge/proposal.html",
            proposed_by=self.proposed_by(row),
            differences=differences(actor, changes),
            **(foreseen(lambda: foresee_proposal(actor, row)) if is_pending else {}),
        )

    def decide(self, request: HttpRequest, row: Proposal) -> HttpResponse:
        actor, confirm = actor_of(request), "confirm" in request.POST
        if "reject" in request.POST:
            done = self.attempt(request, lambda: reject_proposals(actor, [row.id]), "Rejected.")
        else:
            done = self.attempt(request, lambda: accept_proposal(actor, row.id, confirm=confirm), "Accepted.")
        return redirect("admin:knowledge_proposal_changelist" if done else request.path)

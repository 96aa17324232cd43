"""What the screens for all kinds of page share."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.decorators import staff_member_required
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from unfold.views import ChangeList
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from knowledge.actions.notes import set_state
from knowledge.actor import describe_writer
from knowledge.admin.base import VersionedForm
from knowledge.admin.shelving import ShelvingAdmin, StateFilter
from knowledge.admin.site import actor_of, use_vault
from knowledge.models import Material, Page, PageKind
from knowledge.queries.search import Filters, rank_pages
from knowledge.refusals import Refusal
from knowledge.text.decoding import unify_newlines

_MOST_HITS = 300


class RankedList(ChangeList):  # type: ignore[misc]
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        if "rank" in queryset.query.annotations and "o" not in self.params:
            return ["rank", "pk"]
        ordering: list[Any] = super().get_ordering(request, queryset)
        return ordering

    def get_queryset(self, request: HttpRequest, *args: Any, **kwargs: Any) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request, *args, **kwargs)
        return rows.order_by(*self.get_ordering(request, rows)).defer("body", "blocks")


class PageForm(VersionedForm):
    title = forms.CharField(widget=UnfoldAdminTextInputWidget)
    body = forms.CharField(
        widget=UnfoldAdminTextareaWidget(attrs={"rows": 24, "style": "font-family: monospace"}),
        required=False,
        strip=False,
        help_text='Markdown. Items under "## Procedure" are steps, [tool:: die] is a label, [[source:id]] a citation.',
    )

    def clean_body(self) -> str:
        # Browsers send CRLF whatever was stored, which must not count as an edit.
        body = unify_newlines(self.cleaned_data["body"])
        return str(self.instance.body) if body == unify_newlines(self.instance.body) else body


class PageAdmin(ShelvingAdmin):
    kind: PageKind
    list_filter = (StateFilter,)
    ordering = ("-date",)
    search_fields = ("title",)
    search_help_text = 'Words, or "a phrase"'
    set_state = staticmethod(set_state)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Page]:
        return super().get_queryset(request).filter(kind=self.kind)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[RankedList]:
        return RankedList

    def get_search_results(self, request: HttpRequest, pages: QuerySet[Page], text: str) -> tuple[QuerySet[Page], bool]:
        if not text.strip():
            return pages, False
        if request.GET.get("state"):
            # Only live pages are in the word index.
            return pages.filter(title__icontains=text.strip()), False
        try:
            ids = [
                one.id
                for one in rank_pages(actor_of(request), text, Filters(kinds=[self.kind]), limit=_MOST_HITS).matches
            ]
        except Refusal as refusal:
            messages.error(request, refusal.message)
            ids = []
        ranks = Case(*(When(id=page_id, then=rank) for rank, page_id in enumerate(ids)), default=0)
        return pages.filter(id__in=ids).annotate(rank=ranks), False

    @admin.display(description="Written by")
    def written_by(self, page: Page) -> str:
        return describe_writer(page.author)


def admin_url(source: Page | Material) -> str:
    return reverse(
        f"admin:knowledge_{source.kind if isinstance(source, Page) else 'material'}_change", args=[source.id]
    )


@staff_member_required
def open_page(request: HttpRequest, page_id: UUID) -> HttpResponse:
    """A page's stable address, which works whichever vault was open."""
    page = get_object_or_404(Page.objects.select_related("vault"), id=page_id)
    use_vault(request, page.vault.slug)
    return redirect(admin_url(page))

"""What the screens for all kinds of page share."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from knowledge.actions.notes import set_state
from knowledge.admin.base import VersionedForm
from knowledge.admin.rendering import PART_CHARACTERS, rendered
from knowledge.admin.shelving import MOST_HITS, ShelvingAdmin, StateFilter, ranked
from knowledge.admin.shelving import RankedList as RankedList
from knowledge.admin.site import screen
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import said, writer
from knowledge.models import Name, Page, PageKind, State
from knowledge.queries.search import Filters, rank_pages
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable, unify_newlines
from knowledge.text.folding import one_line
from knowledge.text.link_keys import link_key


class BodyWidget(UnfoldAdminTextareaWidget):  # type: ignore[misc]
    # A browser drops a line break after the opening tag. Django's template puts one there, and unfold's does not.
    template_name = "django/forms/widgets/textarea.html"


class PageForm(VersionedForm):
    title = forms.CharField(label=_("Title"), widget=UnfoldAdminTextInputWidget)
    body = forms.CharField(
        label=_("Text"),
        widget=BodyWidget(attrs={"rows": 26}),
        required=False,
        strip=False,
    )

    def clean_body(self) -> str:
        # Browsers send CRLF whatever was stored, which must not count as an edit.
        body = unify_newlines(self.cleaned_data["body"])
        return str(self.instance.body) if body == unify_newlines(self.instance.body) else body


class PageAdmin(ShelvingAdmin):
    kind: PageKind
    set_state = staticmethod(set_state)
    list_filter: tuple[Any, ...] = (StateFilter,)
    ordering = ("-date",)
    search_fields = ("title",)
    search_help_text = _('Words, or "a phrase"')
    change_form_template = "knowledge/edit.html"
    compressed_fields = False
    not_listed = ("body", "blocks")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Page]:
        return super().get_queryset(request).filter(kind=self.kind)

    def twin(self, request: HttpRequest, title: str, body: str, **columns: str) -> Page | None:
        """What this very form has saved already, before a second click or the Back button."""
        named = Name.objects.visible_to(actor_of(request)).filter(key=link_key(title)).values("page")
        twin = (
            self.get_queryset(request)
            .filter(id__in=named, state=State.LIVE, title=one_line(title), body=body, **columns)
            .first()
        )
        if twin:
            messages.info(request, _("It had been saved already, so no second one was made."))
        return twin

    def get_search_results(self, request: HttpRequest, pages: QuerySet[Page], text: str) -> tuple[QuerySet[Page], bool]:
        if not text.strip():
            return pages, False
        if request.GET.get("state"):
            # Only live pages are in the word index.
            return pages.filter(title__icontains=text.strip()), False
        try:
            ids = [
                one.id
                for one in rank_pages(actor_of(request), text, Filters(kinds=[self.kind]), limit=MOST_HITS).matches
            ]
        except Refusal as refusal:
            messages.error(request, said(refusal.message))
            ids = []
        return ranked(pages.filter(id__in=ids), ids), False

    @admin.display(description=_("Written by"))
    def written_by(self, page: Page) -> str:
        return writer(page.author)

    @admin.display(description=_("Date"), ordering="date")
    def day(self, page: Page) -> str:
        return date_format(timezone.localtime(page.date), "Y-m-d")


@screen("admin/preview/", "preview", posts=True)
def preview(request: HttpRequest) -> HttpResponse:
    """What the editor holds, as it would be read. Nothing is saved."""
    page = Page(folder=storable(request.POST.get("folder", "")), title=request.POST.get("title", ""))
    page.body = unify_newlines(storable(request.POST.get("body", "")))[:PART_CHARACTERS]
    try:
        page.sources = [{"id": source_id} for source_id in page.cited_ids]
        counts = {"steps": len(page.parsed.steps), "labels": len(page.parsed.labels)}
        context = {"body": rendered(actor_of(request), page), **counts}
    except Refusal as refusal:
        context = {"problem": refusal.message}
    return TemplateResponse(request, "knowledge/_preview.html", context)

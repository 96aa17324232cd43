"""Topics, Q&A pages, claims and insights."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from unfold.widgets import UnfoldAdminSelectWidget

from knowledge.actions.knowledge import create_page, edit_page
from knowledge.admin.pages import PageAdmin, PageForm, admin_url
from knowledge.admin.site import actor_of, admin_site
from knowledge.models import ASTERISM_TYPES, Answer, Claim, Insight, Page, PageKind, Topic
from knowledge.queries.claims import describe_claim_or_insight
from knowledge.queries.knowledge import MAINTAINED, references_of


class KnowledgeAdmin(PageAdmin):
    form = PageForm
    fields: tuple[str, ...] = ("title", "body", "references", "opened_version")
    readonly_fields = ("references", "facts")
    list_display = ("title", "source_count", "updated_at", "written_by")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.kind in MAINTAINED and bool(super().has_add_permission(request))

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if page := super().get_object(request, *args, **kwargs):
            page.references = references_of(actor_of(request), page)
            page.facts = list(describe_claim_or_insight(page, page.references, actor_of(request)))
        return page

    def save_model(self, request: HttpRequest, page: Page, form: PageForm, change: bool) -> None:
        actor, typed = actor_of(request), form.cleaned_data
        if change:
            saved = edit_page(
                actor,
                str(page.id),
                title=typed["title"],
                body=typed["body"],
                expected_version=typed["opened_version"] or 0,
                asterism_type=typed.get("asterism_type"),
            )
        else:
            saved = create_page(actor, self.kind, typed["title"], typed["body"])
            page.id = saved.page.id
        for warning in saved.warnings:
            messages.warning(request, warning)

    @admin.display(description="Sources")
    def source_count(self, page: Page) -> int:
        return len(page.sources)

    @admin.display(description="References")
    def references(self, page: Any) -> str:
        def item(one: Any) -> str:
            if one.source is None:
                return format_html("{} {} (not in the vault)", one.title, one.id)
            remark = " (in the trash)" if one.is_gone else " (changed since)" if one.has_changed else ""
            return format_html('<a class="text-link" href="{}">{}</a>{}', admin_url(one.source), one.title, remark)

        return format_html_join("", "<div>{}</div>", ([item(one)] for one in getattr(page, "references", ()))) or "None"

    @admin.display(description="Details")
    def facts(self, page: Any) -> str:
        return format_html_join("", "<div><strong>{}</strong>: {}</div>", page.facts)


@admin.register(Topic, site=admin_site)
class TopicAdmin(KnowledgeAdmin):
    kind = PageKind.TOPIC


@admin.register(Answer, site=admin_site)
class AnswerAdmin(KnowledgeAdmin):
    kind = PageKind.ANSWER


class ClaimForm(PageForm):
    asterism_type = forms.ChoiceField(
        choices=[("", "By the rules"), *((name, name.capitalize()) for name in ASTERISM_TYPES)],
        required=False,
        widget=UnfoldAdminSelectWidget,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["asterism_type"] = self.instance.curated.get("asterism_type", "")


@admin.register(Claim, site=admin_site)
class ClaimAdmin(KnowledgeAdmin):
    kind = PageKind.CLAIM
    form = ClaimForm
    fields = ("title", "body", "asterism_type", "facts", "references", "opened_version")


@admin.register(Insight, site=admin_site)
class InsightAdmin(KnowledgeAdmin):
    kind = PageKind.INSIGHT
    fields = ("title", "body", "facts", "references", "opened_version")

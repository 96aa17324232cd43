"""Topics, Q&A pages, claims and insights."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminSelectWidget

from knowledge.actions.knowledge import create_page, edit_page
from knowledge.admin.merging import MOST_MERGED
from knowledge.admin.pages import PageAdmin, PageForm
from knowledge.admin.site import admin_site
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import SECTIONS, said
from knowledge.models import ASTERISM_TYPES, Answer, Claim, Insight, Page, PageKind, Topic
from knowledge.queries.knowledge import MAINTAINED


class KnowledgeAdmin(PageAdmin):
    form = PageForm
    fields: tuple[str, ...] = ("title", "body", "opened_version")
    list_display = ("linked_title", "source_count", "day", "written_by")
    list_before_template = "knowledge/_knowledge_tabs.html"
    sections = tuple((kind, name) for kind, name in SECTIONS.items() if kind != PageKind.NOTE)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.kind in MAINTAINED and bool(super().has_add_permission(request))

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
        elif twin := self.twin(request, typed["title"], typed["body"]):
            page.id = twin.id
            return
        else:
            saved = create_page(actor, self.kind, typed["title"], typed["body"])
            page.id = saved.page.id
        for warning in saved.warnings:
            messages.warning(request, said(warning))

    @admin.display(description=_("Sources"))
    def source_count(self, page: Page) -> int:
        return len(page.sources)


@admin.register(Topic, site=admin_site)
class TopicAdmin(KnowledgeAdmin):
    kind = PageKind.TOPIC
    actions = ("merge", *KnowledgeAdmin.actions)

    @admin.action(description=_("Merge"), permissions=["change"])
    def merge(self, request: HttpRequest, topics: QuerySet[Page]) -> HttpResponse | None:
        ids = [str(one) for one in topics.values_list("id", flat=True)[: MOST_MERGED + 1]]
        if 1 < len(ids) <= MOST_MERGED:
            return redirect(f"{reverse('merge')}?{urlencode({'page': ids}, doseq=True)}")
        messages.warning(request, _("Choose from two to ten topics."))
        return None


@admin.register(Answer, site=admin_site)
class AnswerAdmin(KnowledgeAdmin):
    kind = PageKind.ANSWER


class ClaimForm(PageForm):
    asterism_type = forms.ChoiceField(
        label=_("Type in the Asterism export"),
        choices=[("", _("By the rules")), *((name, name.capitalize()) for name in ASTERISM_TYPES)],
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
    fields = ("title", "body", "asterism_type", "opened_version")


@admin.register(Insight, site=admin_site)
class InsightAdmin(KnowledgeAdmin):
    kind = PageKind.INSIGHT

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest
from unfold.views import ChangeList
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from knowledge.actions.notes import create_note, edit_note, set_state
from knowledge.actor import describe_writer
from knowledge.admin.base import VersionedForm
from knowledge.admin.shelving import ShelvingAdmin, StateFilter
from knowledge.admin.site import actor_of, admin_site
from knowledge.models import Note, PageKind
from knowledge.queries.search import Filters, ranked_page_ids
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


class NoteForm(VersionedForm):
    title = forms.CharField(widget=UnfoldAdminTextInputWidget)
    folder = forms.CharField(widget=UnfoldAdminTextInputWidget, required=False, help_text="Such as Runs/2026.")
    body = forms.CharField(
        widget=UnfoldAdminTextareaWidget(attrs={"rows": 24, "style": "font-family: monospace"}),
        required=False,
        strip=False,
        help_text='Markdown. Numbered items under "## Procedure" are steps; [material:: Cu] is a label.',
    )

    def clean_body(self) -> str:
        # Browsers send CRLF whatever was stored, which must not count as an edit.
        body = unify_newlines(self.cleaned_data["body"])
        return str(self.instance.body) if body == unify_newlines(self.instance.body) else body


@admin.register(Note, site=admin_site)
class NoteAdmin(ShelvingAdmin):
    form = NoteForm
    fields = ("title", "folder", "body", "opened_version")
    list_display = ("title", "folder", "date", "written_by")
    list_filter = (StateFilter,)
    ordering = ("-date",)
    search_fields = ("title",)
    search_help_text = 'Words, or "a phrase"'
    set_state = staticmethod(set_state)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Note]:
        return super().get_queryset(request).filter(kind=PageKind.NOTE)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[RankedList]:
        return RankedList

    def get_search_results(self, request: HttpRequest, notes: QuerySet[Note], text: str) -> tuple[QuerySet[Note], bool]:
        if not text.strip():
            return notes, False
        if request.GET.get("state"):
            # Only live pages are in the word index.
            return notes.filter(title__icontains=text.strip()), False
        try:
            ids = ranked_page_ids(actor_of(request), text, Filters(kinds=[PageKind.NOTE]), limit=_MOST_HITS)
        except Refusal as refusal:
            messages.error(request, refusal.message)
            ids = []
        ranks = Case(*(When(id=page_id, then=rank) for rank, page_id in enumerate(ids)), default=0)
        return notes.filter(id__in=ids).annotate(rank=ranks), False

    def save_model(self, request: HttpRequest, note: Note, form: NoteForm, change: bool) -> None:
        typed = {name: form.cleaned_data[name] for name in ("title", "body", "folder")}
        if change:
            edit_note(actor_of(request), note.id, expected_version=form.cleaned_data["opened_version"] or 0, **typed)
        else:
            note.id = create_note(actor_of(request), **typed).page.id

    @admin.display(description="Written by")
    def written_by(self, note: Note) -> str:
        return describe_writer(note.author)

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from knowledge.actions.notes import create_note, edit_note
from knowledge.actions.objects.refreshing import refresh_objects
from knowledge.admin.ingesting import add_to_knowledge
from knowledge.admin.pages import PageAdmin, PageForm
from knowledge.admin.shelving import FolderFilter, StateFilter
from knowledge.admin.site import admin_site
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import said
from knowledge.models import Note, PageKind


class NoteForm(PageForm):
    folder = forms.CharField(
        label=_("Folder"), widget=UnfoldAdminTextInputWidget({"placeholder": "Runs/2026"}), required=False
    )


@admin.register(Note, site=admin_site)
class NoteAdmin(PageAdmin):
    kind = PageKind.NOTE
    form = NoteForm
    fields = (("title", "folder"), "body", "opened_version")
    list_display = ("linked_title", "linked_folder", "day", "written_by")
    list_filter = (StateFilter, FolderFilter)
    actions = (*PageAdmin.actions, add_to_knowledge)

    def save_model(self, request: HttpRequest, note: Note, form: NoteForm, change: bool) -> None:
        typed = {name: form.cleaned_data[name] for name in ("title", "body", "folder")}
        if change:
            edit_note(actor_of(request), note.id, expected_version=form.cleaned_data["opened_version"] or 0, **typed)
        else:
            note.id = create_note(actor_of(request), **typed).page.id
        if typed["body"].startswith("---") or form.initial.get("body", "").startswith("---"):
            for problem in refresh_objects(actor_of(request), with_databases=False).problems[:3]:
                messages.warning(request, said(problem))

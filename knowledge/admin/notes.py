from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminTextInputWidget

from knowledge.actions.notes import create_note, edit_note
from knowledge.admin.ingesting import add_to_knowledge
from knowledge.admin.pages import PageAdmin, PageForm
from knowledge.admin.site import actor_of, admin_site
from knowledge.models import Note, PageKind


class NoteForm(PageForm):
    folder = forms.CharField(widget=UnfoldAdminTextInputWidget, required=False, help_text="Such as Runs/2026.")


@admin.register(Note, site=admin_site)
class NoteAdmin(PageAdmin):
    kind = PageKind.NOTE
    form = NoteForm
    fields = ("title", "folder", "body", "opened_version")
    list_display = ("title", "folder", "date", "written_by")
    actions = (*PageAdmin.actions, add_to_knowledge)

    def save_model(self, request: HttpRequest, note: Note, form: NoteForm, change: bool) -> None:
        typed = {name: form.cleaned_data[name] for name in ("title", "body", "folder")}
        if change:
            edit_note(actor_of(request), note.id, expected_version=form.cleaned_data["opened_version"] or 0, **typed)
        else:
            note.id = create_note(actor_of(request), **typed).page.id

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from knowledge.actions.materials import hide_attachments
from knowledge.actions.notes import create_note, edit_note
from knowledge.actions.objects.refreshing import refresh_objects
from knowledge.actions.renaming import move_notes
from knowledge.admin.ingesting import add_to_knowledge
from knowledge.admin.pages import PageAdmin, PageForm
from knowledge.admin.shelving import FolderFilter, StateFilter, warn_of_new_path
from knowledge.admin.site import admin_site, attempt, screen, show
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import said
from knowledge.models import Note, PageKind
from knowledge.queries.note_paths import folder_tree
from knowledge.queries.search import Filters, filtered_pages
from knowledge.queries.tags import list_tags
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.link_keys import id_in

_MOST_TAGS = 500


class NoteForm(PageForm):
    folder = forms.CharField(
        label=_("Folder"),
        widget=UnfoldAdminTextInputWidget({"placeholder": "Runs/2026", "data-complete": "folder"}),
        required=False,
    )
    file_name = forms.CharField(label=_("File name"), widget=UnfoldAdminTextInputWidget, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["file_name"] = paths.file_name_of(self.instance.path)


class TagFilter(FolderFilter):
    title = _("tag")
    parameter_name = "tag"

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        tagged = filtered_pages(actor_of(request), Filters(tag=storable(self.value() or "")))
        return queryset.filter(id__in=tagged.values("id")) if self.value() else queryset


@admin.register(Note, site=admin_site)
class NoteAdmin(PageAdmin):
    kind = PageKind.NOTE
    form = NoteForm
    list_display = ("linked_title", "linked_folder", "day", "written_by")
    list_filter = (StateFilter, FolderFilter, TagFilter)
    list_before_template = "knowledge/_note_tabs.html"
    actions = ("move", *PageAdmin.actions, add_to_knowledge)

    def get_fields(self, request: HttpRequest, note: Note | None = None) -> list[Any]:
        return ["title", ("folder", "file_name") if note else "folder", "body", "opened_version"]

    def save_model(self, request: HttpRequest, note: Note, form: NoteForm, change: bool) -> None:
        actor, given = actor_of(request), form.cleaned_data
        typed = {name: given[name] for name in ("title", "body", "folder")}
        if change:
            edit_note(
                actor, note.id, expected_version=given["opened_version"] or 0, file_name=given["file_name"], **typed
            )
        else:
            twin = self.twin(request, typed["title"], typed["body"], folder=paths.clean_folder(typed["folder"]))
            note.id = (saved := twin or create_note(actor, **typed).page).id
            if not twin and (wanted := paths.join(saved.folder, paths.file_name_for(saved.title))) != saved.path:
                warn_of_new_path(request, wanted, saved.path)
        hide_attachments(actor, [note.id])
        if typed["body"].startswith("---") or form.initial.get("body", "").startswith("---"):
            for problem in refresh_objects(actor, with_databases=False).problems[:3]:
                messages.warning(request, said(problem))

    @admin.action(description=_("Move to a folder"), permissions=["change"])
    def move(self, request: HttpRequest, notes: QuerySet[Note]) -> HttpResponse:
        return _move_form(request, [str(one) for one in notes.values_list("id", flat=True)])


class MoveForm(forms.Form):
    notes = forms.CharField(widget=forms.HiddenInput)
    folder = forms.CharField(
        label=_("Folder"),
        widget=forms.TextInput({"data-complete": "folder", "autofocus": True}),
        required=False,
        help_text=_("A new name makes a new folder. Leave it empty for the top of the vault."),
    )


def _move_form(request: HttpRequest, ids: list[str], folder: str = "") -> HttpResponse:
    return show(
        request,
        "form",
        _("Move to a folder"),
        form=MoveForm(initial={"notes": " ".join(ids), "folder": folder}),
        action=reverse("move_notes"),
        cancel=reverse("admin:knowledge_note_changelist"),
        explanation=_("Notes chosen: %s. Links to them and from them will lead where they do now.") % len(ids),
    )


@screen("admin/notes/move/", "move_notes", posts=True)
def move(request: HttpRequest) -> HttpResponse:
    ids, folder = request.POST.get("notes", "").split(), storable(request.POST.get("folder", ""))

    def write() -> None:
        for one in move_notes(actor_of(request), [*filter(None, map(id_in, ids))], folder):
            if paths.file_name_of(one.page.path) != paths.file_name_of(one.former_path):
                warn_of_new_path(request, one.former_path, one.page.path)

    if not attempt(request, write, _("Moved.")):
        return _move_form(request, ids, folder)
    return redirect(reverse("admin:knowledge_note_changelist", query={"folder": paths.clean_folder(folder)}))


@screen("admin/notes/folders/", "folders")
def folders(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    return show(request, "folders", _("Notes"), tree=folder_tree(actor), tags=list_tags(actor)[:_MOST_TAGS])

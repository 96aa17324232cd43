from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from knowledge import limits
from knowledge.actions import materials
from knowledge.actions.jobs import queue_reading
from knowledge.actions.path_notes import add_note_file
from knowledge.admin.addresses import url_of
from knowledge.admin.base import VersionedForm
from knowledge.admin.ingesting import add_to_knowledge
from knowledge.admin.shelving import MOST_HITS, FolderFilter, ShelvingAdmin, StateFilter, ranked
from knowledge.admin.site import admin_site, attempt, show
from knowledge.admin.visitors import actor_of
from knowledge.admin.wording import KINDS, said
from knowledge.extract.result import Cause
from knowledge.models import Material, MaterialType
from knowledge.queries.materials import rank_materials
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import clip


class MaterialForm(VersionedForm):
    name = forms.CharField(label=_("Name"), widget=UnfoldAdminTextInputWidget)
    folder = forms.CharField(label=_("Folder"), widget=UnfoldAdminTextInputWidget, required=False)


class TypeFilter(admin.SimpleListFilter):
    title = _("Type")
    parameter_name = "type"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, Any]]:
        return [(value, KINDS[value]) for value in MaterialType.values]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Material]) -> QuerySet[Material]:
        return queryset.filter(type=self.value()) if self.value() in MaterialType.values else queryset


@admin.register(Material, site=admin_site)
class MaterialAdmin(ShelvingAdmin):
    form = MaterialForm
    set_state = staticmethod(materials.set_material_state)
    fields = ("name", "folder", "opened_version")
    list_display = ("linked_title", "kind", "linked_folder", "text", "day")
    list_filter = (StateFilter, TypeFilter, FolderFilter)
    list_select_related = ("extraction",)
    ordering = ("-created_at",)
    search_fields = ("name", "url", "reference")
    actions = (*ShelvingAdmin.actions, "read_again", add_to_knowledge)
    search_help_text = _("Words of the name or the text")

    def get_search_results(
        self, request: HttpRequest, rows: QuerySet[Material], text: str
    ) -> tuple[QuerySet[Material], bool]:
        named = super().get_search_results(request, rows, text)[0]
        if not text.strip() or len(text) > limits.QUERY_CHARACTERS:
            return named, False
        ids = [one.id for one in rank_materials(actor_of(request), text, limit=MOST_HITS).matches]
        return ranked(named | rows.filter(id__in=ids), ids), False

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        given: list[UploadedFile | str] = [*request.FILES.getlist("files"), *request.POST.get("urls", "").split()]
        if given and all([self._add(request, one) for one in given]):  # noqa: C419 (one failure must not stop the rest)
            return redirect("admin:knowledge_material_changelist")
        if request.method == "POST" and not given:
            messages.error(request, _("Choose a file or give a URL."))
        section = (_("Materials"), reverse("admin:knowledge_material_changelist"))
        return show(request, "add_materials", _("Add files or web pages"), section=section)

    def _add(self, request: HttpRequest, given: UploadedFile | str) -> bool:
        actor, folder = actor_of(request), request.POST.get("folder", "")
        try:
            if isinstance(given, str):
                added = materials.register_url(actor, given, folder=folder)
            elif (name := given.name or "").lower().endswith((".md", ".markdown")):
                return self._add_note(request, given, paths.join(paths.clean_folder(folder), name))
            else:
                if (given.content_type or "").startswith("image/") and (
                    name := materials.name_for_embedding(actor, given, name)
                ) != given.name:
                    messages.info(
                        request, _("To show %(given)s in a note, write ![[%(name)s]].") % {"given": given, "name": name}
                    )
                added = materials.add_material(actor, given, name, folder=folder)
        except Refusal as refusal:
            messages.error(request, f"{given}: {said(refusal.message)}")
            return False
        known = (
            _("%(given)s is back, as %(name)s.") if added.restored else _("%(given)s is stored already, as %(name)s.")
        )
        message = known if added.duplicate else _("%(given)s was added.")
        messages.success(request, message % {"given": given, "name": added.material})
        if added.remark:
            messages.info(request, said(added.remark))
        if (
            added.duplicate
            and folder.strip()
            and added.material.folder_key != paths.folder_key(paths.clean_folder(folder))
        ):
            messages.warning(request, _("%s was not moved to that folder. Edit it to move it.") % added.material)
        return True

    def _add_note(self, request: HttpRequest, given: UploadedFile, path: str) -> bool:
        note = add_note_file(actor_of(request), path, given.read(limits.NOTE_BYTES + 1))
        messages.success(
            request, format_html('{} <a href="{}"><u>{}</u></a>', _("It is a note:"), url_of(note), note.title)
        )
        return True

    def save_model(self, request: HttpRequest, material: Material, form: MaterialForm, change: bool) -> None:
        version = form.cleaned_data["opened_version"] or 0
        materials.edit_material(
            actor_of(request), material.id, name=material.name, folder=material.folder, expected_version=version
        )

    @admin.display(description=_("Type"), ordering="type")
    def kind(self, material: Material) -> str:
        return str(KINDS[material.type])

    @admin.display(description=_("Text"))
    def text(self, material: Material) -> str:
        extraction = getattr(material, "extraction", None)
        if material.type == MaterialType.REFERENCE or (
            material.type == MaterialType.IMAGE and extraction and extraction.cause == Cause.IMAGE_ONLY
        ):
            return ""
        if not extraction or extraction.cause:
            tone, text = (
                ("warn", said(extraction.message)) if extraction else ("info g-unfinished", _("Waiting to be read"))
            )
            return format_html('<span class="g-chip g-{}" title="{}">{}</span>', tone, text, clip(str(text), 60))
        return _("%s characters") % f"{extraction.characters:,}"

    @admin.display(description=_("Added"), ordering="created_at")
    def day(self, material: Material) -> str:
        return date_format(timezone.localtime(material.created_at), "Y-m-d")

    @admin.action(description=_("Read the text again"), permissions=["change"])
    def read_again(self, request: HttpRequest, rows: QuerySet[Material]) -> None:
        attempt(
            request, lambda: queue_reading(list(rows), again=True, fetch=True), _("They will be read again; see Jobs.")
        )

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminTextInputWidget

from knowledge.actions import materials
from knowledge.actions.jobs import queue_reading
from knowledge.admin.base import VersionedForm
from knowledge.admin.ingesting import add_to_knowledge
from knowledge.admin.shelving import ShelvingAdmin, StateFilter
from knowledge.admin.site import actor_of, admin_site
from knowledge.models import Material
from knowledge.models.files import open_file
from knowledge.queries.materials import used_in
from knowledge.refusals import Refusal


class MaterialForm(VersionedForm):
    name = forms.CharField(widget=UnfoldAdminTextInputWidget)
    folder = forms.CharField(widget=UnfoldAdminTextInputWidget, required=False)


@admin.register(Material, site=admin_site)
class MaterialAdmin(ShelvingAdmin):
    form = MaterialForm
    fields = ("name", "folder", "original", "text", "users", "opened_version")
    readonly_fields = ("original", "text", "users")
    list_display = ("name", "type", "folder", "text", "created_at")
    list_filter = (StateFilter, "type")
    list_select_related = ("extraction",)
    ordering = ("-created_at",)
    search_fields = ("name", "url")
    actions = (*ShelvingAdmin.actions, "read_again", add_to_knowledge)
    set_state = staticmethod(materials.set_material_state)

    def get_urls(self) -> list[URLPattern]:
        download = path("<uuid:material_id>/file/", self.admin_site.admin_view(self.download), name="material_file")
        return [download, *super().get_urls()]

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if material := super().get_object(request, *args, **kwargs):
            material.used_in = used_in(actor_of(request), [material])[material.id]
        return material

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        given: list[UploadedFile | str] = [*request.FILES.getlist("files"), *request.POST.get("urls", "").split()]
        if given and all([self._add(request, one) for one in given]):  # noqa: C419 (one failure must not stop the rest)
            return redirect("admin:knowledge_material_changelist")
        if request.method == "POST" and not given:
            messages.error(request, "Choose a file or give a URL.")
        context = self.admin_site.each_context(request) | {"opts": self.opts, "title": "Add materials"}
        return TemplateResponse(request, "knowledge/add_materials.html", context)

    def _add(self, request: HttpRequest, given: UploadedFile | str) -> bool:
        actor, folder = actor_of(request), request.POST.get("folder", "")
        try:
            if isinstance(given, str):
                added = materials.register_url(actor, given, folder=folder)
            else:
                added = materials.add_material(actor, given, given.name or "", folder=folder)
        except Refusal as refusal:
            messages.error(request, f"{given}: {refusal.message}")
            return False
        known = f"is {'back from the trash or archive' if added.restored else 'stored already'}, as {added.material}"
        messages.success(request, f"{given} {known if added.duplicate else 'was added'}.")
        return True

    def save_model(self, request: HttpRequest, material: Material, form: MaterialForm, change: bool) -> None:
        version = form.cleaned_data["opened_version"] or 0
        materials.edit_material(
            actor_of(request), material.id, name=material.name, folder=material.folder, expected_version=version
        )

    def download(self, request: HttpRequest, material_id: object) -> HttpResponseBase:
        material = self.get_queryset(request).filter(id=material_id, url="").first()
        if not material or not self.has_view_permission(request, material):
            raise Http404
        try:
            stream = open_file(material.vault_id, material.sha256)
        except Refusal as refusal:
            messages.error(request, refusal.message)
            return redirect("admin:knowledge_material_changelist")
        # Always a download, so that uploaded HTML and SVG never run on our origin.
        response = FileResponse(
            stream, as_attachment=True, filename=material.name, content_type="application/octet-stream"
        )
        response["Content-Security-Policy"] = "sandbox"
        return response

    @admin.display(description="Original")
    def original(self, material: Material) -> str:
        if material.url:
            return format_html('<a class="text-link" href="{0}" rel="noreferrer">{0}</a>', material.url)
        link = reverse("admin:material_file", args=[material.id])
        return format_html('<a class="text-link" href="{}">Download</a> ({})', link, filesizeformat(material.size))

    @admin.display(description="Text")
    def text(self, material: Material) -> str:
        if not hasattr(material, "extraction"):
            return "Waiting to be read"
        extraction = material.extraction
        return extraction.message if extraction.cause else f"{extraction.characters:,} characters. {extraction.message}"

    @admin.display(description="Used in")
    def users(self, material: Any) -> str:
        return "; ".join(page.title for page in material.used_in) or "Nothing yet"

    @admin.action(description="Read the text again", permissions=["change"])
    def read_again(self, request: HttpRequest, rows: QuerySet[Material]) -> None:
        self.attempt(request, lambda: queue_reading(list(rows), again=True), "They will be read again; see Jobs.")

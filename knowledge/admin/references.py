"""A material's reference: showing it, and correcting it."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge.actions.references.editing import edit_reference
from knowledge.admin.addresses import url_of
from knowledge.admin.site import attempt, screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import Material
from knowledge.text.references.fields import person, written_name, year_of

_LABELS: dict[str, Any] = {
    "title": _("Title"),
    "author": _("Authors"),
    "issued": _("Year"),
    "container-title": _("Journal"),
    "volume": _("Volume"),
    "issue": _("Issue"),
    "page": _("Page range"),
    "DOI": "DOI",
    "id": _("Citation key"),
}


class ReferenceForm(forms.Form):
    """It carries each field as it was opened, so that only what was typed is saved, whatever has changed meanwhile."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, label in _LABELS.items():
            self.fields[name] = forms.CharField(label=label, required=False, show_hidden_initial=True)
        self.fields["author"].widget = forms.Textarea({"rows": 5})
        self.fields["author"].help_text = _("One to a line, as Family, Given.")


def _as_texts(material: Material) -> dict[str, str]:
    reference = material.reference
    authors = "\n".join(map(written_name, reference.get("author", ())))
    return {name: reference.get(name, "") for name in _LABELS} | {
        "author": authors,
        "issued": str(year_of(reference) or ""),
    }


def reference_facts(material: Material) -> list[tuple[object, str]]:
    return [(_LABELS[name], text.replace("\n", "; ")) for name, text in _as_texts(material).items() if text]


@screen("materials/<uuid:material_id>/reference/", "material_reference")
def open_form(request: HttpRequest, material_id: UUID) -> HttpResponse:
    material = find_row(request, Material, material_id)
    return _show_form(request, material, ReferenceForm(initial=_as_texts(material)))


@screen("materials/<uuid:material_id>/reference/save/", "save_reference", posts=True)
def save(request: HttpRequest, material_id: UUID) -> HttpResponse:
    material, form = find_row(request, Material, material_id), ReferenceForm(request.POST)
    if form.is_valid():
        given = {name: form.cleaned_data[name] for name in form.changed_data}
        if "author" in given:
            given["author"] = [person(line) for line in given["author"].splitlines()]
        if attempt(request, lambda: edit_reference(actor_of(request), material.id, given), _("Saved.")):
            return redirect(url_of(material))
    return _show_form(request, material, form)


def _show_form(request: HttpRequest, material: Material, form: ReferenceForm) -> HttpResponse:
    action, section = reverse("save_reference", args=[material.id]), (material.name, url_of(material))
    return show(
        request, "form", _("Edit the reference"), form=form, action=action, section=section, cancel=url_of(material)
    )

"""What the admin's screens share: they read through the gate and write through actions."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from unfold.admin import ModelAdmin

from knowledge.admin.site import actor_of
from knowledge.refusals import Refusal


class GatedAdmin(ModelAdmin):  # type: ignore[misc]
    """Nothing is deleted here: pages go to the trash, and history stays."""

    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model.objects.visible_to(actor_of(request))
        return rows

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def attempt(self, request: HttpRequest, write: Callable[[], object], success: str) -> bool:
        try:
            write()
        except Refusal as refusal:
            messages.error(request, refusal.message)
            return False
        messages.success(request, success)
        return True


class VersionedForm(forms.ModelForm):  # type: ignore[type-arg]
    """Carries the version that was opened, so that a stale form is refused."""

    opened_version = forms.IntegerField(widget=forms.HiddenInput, required=False)
    refusal: Refusal | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["opened_version"] = self.instance.version

    def clean(self) -> dict[str, Any] | None:
        if self.refusal and self.refusal.code == "VERSION_CONFLICT":
            raise forms.ValidationError(
                "This was changed by someone else after you opened it, so nothing was saved. Your text is kept below:"
                " open the current version in another tab and carry your changes over."
            )
        if self.refusal:
            raise forms.ValidationError(self.refusal.message)
        return super().clean()


class ActionFormAdmin(GatedAdmin):
    """A change form whose `save_model` calls an action. A refusal shows the form again with all that was typed."""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            response: HttpResponse = super().changeform_view(request, *args, **kwargs)
        except Refusal as refusal:
            request.refusal = refusal  # type: ignore[attr-defined]
            response = super().changeform_view(request, *args, **kwargs)
        return response

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> type[VersionedForm]:
        form: type[VersionedForm] = super().get_form(request, *args, **kwargs)
        form.refusal = getattr(request, "refusal", None)
        return form

    # Operations are the record; Django's own log would be a second, partial one.
    def log_addition(self, *args: Any) -> None: ...

    def log_change(self, *args: Any) -> None: ...

"""What the admin's screens share: they read through the gate and write through actions."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from unfold.admin import ModelAdmin

from knowledge.admin.stale_forms import take_in_changes, version_given
from knowledge.admin.visitors import actor_of, find_row, may_write
from knowledge.admin.wording import said
from knowledge.queries.history import version_at
from knowledge.refusals import Refusal
from knowledge.text.decoding import unify_newlines
from knowledge.text.diffs import word_diff

_COUNTED_AHEAD = 2000
STALE = gettext_noop(
    "This was changed by someone else after you opened it, so nothing was saved. Your text is kept below. Carry"
    " their changes over before you save again, or yours will replace them."
)


class NearPaginator(Paginator):  # type: ignore[type-arg]
    """Counts only a little way past the page shown, so a list costs the same however long it is."""

    template_name = "knowledge/_pagination.html"
    most = _COUNTED_AHEAD

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[: self.most].count())

    @property
    def has_more(self) -> bool:
        return self.count == self.most


def page_number(request: HttpRequest, name: str = "p") -> int:
    given = request.GET.get(name, "")
    return max(1, int(given)) if given.isdecimal() and len(given) < 8 else 1


class GatedAdmin(ModelAdmin):  # type: ignore[misc]
    """Nothing is deleted here: pages go to the trash, and history stays."""

    show_full_result_count = False
    list_per_page = 50
    list_max_show_all = 0
    sidebar_icon = ""
    """A Material Symbols name. With one, the sidebar lists the table."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may_write(request)

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return may_write(request)

    def get_paginator(self, request: HttpRequest, rows: QuerySet[Any], per_page: int, *args: Any) -> NearPaginator:
        paginator = NearPaginator(rows, per_page)
        paginator.most += (page_number(request) - 1) * per_page
        return paginator

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if request.method == "POST" and not self.has_change_permission(request):
            raise PermissionDenied
        response: HttpResponse = super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})
        return response

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        if request.POST.get("select_across") == "1" and NearPaginator(queryset, 1).has_more:
            messages.error(request, _("That is more than the list has counted. Narrow it with a filter first."))
            return None
        response: HttpResponse | None = super().response_action(request, queryset)
        return response

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        find_row(request, self.model, object_id)
        return super().get_object(request, object_id)

    def history_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        raise Http404

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = self.model.objects.visible_to(actor_of(request))
        return rows

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


class VersionedForm(forms.ModelForm):  # type: ignore[type-arg]
    """Carries the version that was opened. What was changed since is merged in, and a clash is refused."""

    opened_version = forms.IntegerField(widget=forms.HiddenInput, required=False)
    refusal: Refusal | None = None
    is_stale = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["opened_version"] = self.instance.version

    def full_clean(self) -> None:
        if self.is_bound and version_given(self.data) != self.instance.version:
            opened = version_at(self.instance, version_given(self.data))
            is_merged = opened and take_in_changes(self, type(self)(instance=opened).initial, self.initial)
            self.is_stale = not is_merged or getattr(opened, "state", "") != getattr(self.instance, "state", "")
            # Having been told, the editor may save over the newer version on purpose. That can be undone too.
            self.data = {**dict(self.data.items()), "opened_version": self.instance.version}
        self.is_stale |= bool(self.refusal and self.refusal.code == "VERSION_CONFLICT")
        super().full_clean()

    def clean(self) -> dict[str, Any] | None:
        if self.is_stale:
            raise forms.ValidationError(_(STALE))
        if self.refusal:
            raise forms.ValidationError(said(self.refusal.message))
        return super().clean()


class ActionFormAdmin(GatedAdmin):
    """A change form whose `save_model` calls an action. A refusal shows the form again with all that was typed."""

    change_form_before_template = "knowledge/_against_stored.html"

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        # Django's own wrapper would hold a transaction, and on SQLite the write lock, even to show the form.
        arguments = (request, object_id, form_url, extra_context)
        try:
            response: HttpResponse = self._changeform_view(*arguments)
        except Refusal as refusal:
            request.refusal = refusal  # type: ignore[attr-defined]
            response = self._changeform_view(*arguments)
        return response

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        form = context["adminform"].form
        if form.is_stale:
            # The form's initial values were read for this request, so they are the current version's.
            pairs = {field.label: (field.initial, form.cleaned_data.get(field.name)) for field in form.visible_fields()}
            texts = {
                label: [unify_newlines(str("" if one is None else one)) for one in pair]
                for label, pair in pairs.items()
            }
            context["against_stored"] = [
                (label, word_diff(old, new)) for label, (old, new) in texts.items() if old != new
            ]
        return super().render_change_form(request, context, *args, **kwargs)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> type[VersionedForm]:
        form: type[VersionedForm] = super().get_form(request, *args, **kwargs)
        form.refusal = getattr(request, "refusal", None)
        return form

    # Operations are the record; Django's own log would be a second, partial one.
    def log_addition(self, *args: Any) -> None: ...

    def log_change(self, *args: Any) -> None: ...

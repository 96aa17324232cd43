"""Users and vaults, which are a superuser's, and a vault's members, which are its curators'."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from knowledge.actions.access import set_member
from knowledge.actor import Role
from knowledge.admin.site import admin_site, attempt, screen, show
from knowledge.admin.visitors import actor_of
from knowledge.models import Membership, Vault
from knowledge.models.access import ROLE_NAMES


class SuperusersOnly:
    """Nothing is deleted: history names its users, and a vault holds people's work."""

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return bool(getattr(request.user, "is_superuser", False))

    has_add_permission = has_change_permission = has_view_permission

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


class AccountForm(UserChangeForm):  # type: ignore[misc]
    def clean(self) -> Any:
        given, superusers = super().clean(), User.objects.filter(is_superuser=True, is_active=True)
        if not (given.get("is_superuser") and given.get("is_active")) and [*superusers] == [self.instance]:
            raise forms.ValidationError(_("This is the only superuser. Make somebody else one first."))
        return given


@admin.register(User, site=admin_site)
class AccountAdmin(SuperusersOnly, UserAdmin, ModelAdmin):  # type: ignore[misc, type-arg]
    form = AccountForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    fieldsets = (
        (None, {"fields": ("username", "password", "first_name", "last_name", "email", "is_active", "is_superuser")}),
    )
    list_display = ("username", "email", "is_active", "is_superuser")
    list_filter = ()


@admin.register(Vault, site=admin_site)
class VaultAdmin(SuperusersOnly, ModelAdmin):  # type: ignore[misc]
    list_display = ("name", "slug")

    def get_readonly_fields(self, request: HttpRequest, obj: Vault | None = None) -> list[str]:
        return ["slug"] if obj else []

    def save_model(self, request: HttpRequest, vault: Vault, form: Any, change: bool) -> None:
        # Writing the whole row would put back the sequence number that the form was opened with.
        vault.save(update_fields=["name"] if change else None)


class MemberForm(forms.Form):
    user = forms.ModelChoiceField(User.objects.all(), to_field_name="username")
    role = forms.ChoiceField(choices=ROLE_NAMES)


@screen("admin/members/", "members")
def members(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    if not actor.is_curator:
        raise PermissionDenied
    rows = list(Membership.objects.visible_to(actor).select_related("user").order_by("user__username"))
    return show(request, "members", _("Members"), rows=rows, roles=ROLE_NAMES)


@screen("admin/members/save/", "save_member", posts=True)
def save_member(request: HttpRequest) -> HttpResponse:
    form = MemberForm(request.POST)
    if not actor_of(request).is_curator:
        raise PermissionDenied
    if not form.is_valid():
        messages.error(request, _("There is no account of that name."))
        return redirect("members")
    actor, user = actor_of(request), form.cleaned_data["user"]
    role = None if "remove" in request.POST else Role(form.cleaned_data["role"])
    if "add" in request.POST and Membership.objects.visible_to(actor).filter(user=user).exists():
        messages.error(request, _("%s is a member already. Change the role in their own row.") % user)
    elif role:
        attempt(
            request,
            lambda: set_member(actor, user, role),
            _("%(user)s is now: %(role)s.") % {"user": user, "role": ROLE_NAMES[role]},
        )
    else:
        attempt(
            request,
            lambda: set_member(actor, user, None),
            _("%s is no longer a member. Their tokens that reached only this vault are revoked.") % user,
        )
    return redirect("members")

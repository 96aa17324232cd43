"""Tokens, with which assistants and programs connect over HTTP. A reader may have one too."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from knowledge.actions.access import LONGEST_TOKEN_NAME, MOST_TOKEN_DAYS, create_token, revoke_tokens
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import actor_of, is_curator, visitor_of
from knowledge.models import Token
from knowledge.queries.access import roles_of, tokens_managed_by


class TokenForm(forms.Form):
    name = forms.CharField(
        label=_("Name"), max_length=LONGEST_TOKEN_NAME, help_text=_("History shows it as the client.")
    )
    days = forms.IntegerField(label=_("Expires after, in days"), min_value=1, max_value=MOST_TOKEN_DAYS, required=False)
    this_vault_only = forms.BooleanField(label=_("This vault only"), required=False, initial=True)
    read_only = forms.BooleanField(label=_("Read-only"), required=False)
    acts_as_person = forms.BooleanField(
        label=_("Acts as you in person"),
        required=False,
        help_text=_("For your own programs, in this vault only. It can change people's notes, and MCP refuses it."),
    )


@screen("admin/tokens/", "tokens")
def tokens(request: HttpRequest, form: TokenForm | None = None, secret: str = "") -> HttpResponse:
    form = form or TokenForm()
    if not is_curator(request):
        del form.fields["acts_as_person"]
    actor, vault = actor_of(request), visitor_of(request).vault
    managed = tokens_managed_by(_user(request), actor)
    # A member's token for all their vaults writes here too. It is shown, but is not this curator's to revoke.
    reaching = Token.objects.filter(vault=None, user__memberships__vault=vault) if actor.is_curator else managed
    found = (
        Token.objects.filter(Q(id__in=managed) | Q(id__in=reaching))
        .select_related("user", "vault")
        .order_by("-created_at")[:500]
    )
    revocable, roles = (
        {*managed.values_list("id", flat=True)},
        {user: roles_of(user) for user in {one.user for one in found}},
    )
    rows = [
        (token, token.id in revocable, {role for one, role in roles[token.user].items() if token.vault in (None, one)})
        for token in found
    ]
    base_url = settings.GRAPHIUM_BASE_URL or request.build_absolute_uri("/").rstrip("/")
    return show(request, "tokens", _("Tokens"), rows=rows, form=form, secret=secret, base_url=base_url)


@screen("admin/tokens/new/", "create_token", posts=True, for_readers=True)
def create(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request.POST)
    if request.POST.get("acts_as_person") and not is_curator(request):
        raise PermissionDenied
    if form.is_valid() and any(
        not one.has_expired for one in _user(request).tokens.filter(name=form.cleaned_data["name"], revoked_at=None)
    ):
        form.add_error("name", _("You have a token of this name. Revoke it, or choose another name."))
    if not form.is_valid():
        return tokens(request, form)
    typed = form.cleaned_data
    is_bound = typed.pop("this_vault_only") or typed["acts_as_person"]
    return tokens(
        request, secret=create_token(_user(request), vault=visitor_of(request).vault if is_bound else None, **typed)[1]
    )


@screen("admin/tokens/<int:token_id>/revoke/", "revoke_token", posts=True, for_readers=True)
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    managed = tokens_managed_by(_user(request), actor_of(request))
    revoke_tokens(managed.filter(id=get_object_or_404(managed, id=token_id).id))
    messages.success(request, _("Revoked."))
    return redirect("tokens")


def _user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user

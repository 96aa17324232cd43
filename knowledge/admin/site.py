"""The admin site, and who is using it in which vault."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from unfold.sites import UnfoldAdminSite

from knowledge.actor import Actor, ActorKind
from knowledge.models import DEFAULT_VAULT, Vault

_SESSION_KEY = "vault"


def current_vault(request: HttpRequest) -> Vault:
    if not hasattr(request, "_vault"):
        vaults = Vault.objects.in_bulk([request.session.get(_SESSION_KEY, ""), DEFAULT_VAULT], field_name="slug")
        request._vault = vaults.get(request.session.get(_SESSION_KEY)) or vaults[DEFAULT_VAULT]  # type: ignore[attr-defined]
    vault: Vault = request._vault  # type: ignore[attr-defined]
    return vault


def actor_of(request: HttpRequest) -> Actor:
    return Actor(
        kind=ActorKind.PERSON, vault_id=current_vault(request).id, user=request.user.get_username(), client="admin"
    )


def vault_name(request: HttpRequest) -> str:
    return f"Vault: {current_vault(request).name}" if request.user.is_staff else ""


def vault_choices(request: HttpRequest) -> list[dict[str, Any]]:
    vaults = Vault.objects.order_by("name") if request.user.is_staff else []
    return [
        {"icon": "database", "title": vault.name, "link": reverse("admin:use_vault", args=[vault.slug])}
        for vault in vaults
    ]


def use_vault(request: HttpRequest, slug: str) -> HttpResponse:
    request.session[_SESSION_KEY] = get_object_or_404(Vault, slug=slug).slug
    return redirect("admin:knowledge_note_changelist")


class CuratorSite(UnfoldAdminSite):  # type: ignore[misc]
    index_title = "Home"

    def extra_urls(self) -> list[URLPattern]:
        return [path("vault/<slug:slug>/", self.admin_view(use_vault), name="use_vault")]


admin_site = CuratorSite()

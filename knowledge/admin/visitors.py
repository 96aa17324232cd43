"""Who is using the admin, in which vault and with which role."""

from dataclasses import dataclass
from typing import TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404, HttpRequest

from knowledge.actor import Actor, ActorKind, Role
from knowledge.models import Vault
from knowledge.models.base import InVault
from knowledge.queries.access import actor_for, roles_of

Row = TypeVar("Row", bound=InVault)

_SESSION_KEY = "vault"


@dataclass
class Visitor:
    roles: dict[Vault, Role]
    vault: Vault | None


def visitor_of(request: HttpRequest) -> Visitor:
    """A form names the vault that it was opened in, since another tab may have switched since."""
    if not hasattr(request, "visitor"):
        roles = roles_of(request.user) if isinstance(request.user, User) else {}
        by_slug = {vault.slug: vault for vault in roles}
        if posted := request.POST.get("in_vault"):
            vault = by_slug.get(posted)
        else:
            vault = by_slug.get(request.session.get(_SESSION_KEY, "")) or next(iter(roles), None)
        request.visitor = Visitor(roles, vault)  # type: ignore[attr-defined]
    visitor: Visitor = request.visitor  # type: ignore[attr-defined]
    return visitor


def actor_of(request: HttpRequest) -> Actor:
    visitor = visitor_of(request)
    if not visitor.vault or not isinstance(request.user, User):
        raise PermissionDenied
    return actor_for(request.user, visitor.vault, visitor.roles[visitor.vault], ActorKind.PERSON, "admin")


def may_write(request: HttpRequest) -> bool:
    return bool(visitor_of(request).vault) and not actor_of(request).read_only


def is_curator(request: HttpRequest) -> bool:
    return bool(visitor_of(request).vault) and actor_of(request).is_curator


def enter_vault(request: HttpRequest, vault: Vault) -> None:
    visitor_of(request).vault = vault
    if request.session.get(_SESSION_KEY) != vault.slug:
        request.session[_SESSION_KEY] = vault.slug


def find_row(request: HttpRequest, model: type[Row], row_id: object, *, in_passing: bool = False) -> Row:
    """A row of any vault that is open to the visitor, which becomes the current one: an address works from anywhere.

    `in_passing` is for this request only, so that a tab that polls does not switch the vault of the others.
    """
    visitor = visitor_of(request)
    for vault in sorted(visitor.roles, key=lambda vault: vault != visitor.vault):
        assert isinstance(request.user, User)
        actor = actor_for(request.user, vault, visitor.roles[vault], ActorKind.PERSON)
        try:
            row = model.objects.visible_to(actor).filter(pk=row_id).first()
        except (ValidationError, ValueError):
            break
        if row:
            visitor.vault = vault
            if not in_passing:
                enter_vault(request, vault)
            return row
    raise Http404

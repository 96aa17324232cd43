"""Memberships and tokens."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from knowledge.actions.operation import check_is_curator
from knowledge.actor import Actor, Role
from knowledge.messages import say
from knowledge.models import Membership, Token, Vault
from knowledge.queries.access import roles_of
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import digest, one_line

_PREFIX = "graphium_"
LONGEST_TOKEN_NAME = 100
MOST_TOKEN_DAYS = 36_500


def set_member(actor: Actor, user: User, role: Role | None) -> None:
    """Without a role, the user leaves the vault."""
    check_is_curator(actor, say("changes who may enter a vault"))
    curators = Membership.objects.visible_to(actor).filter(role=Role.CURATOR).values_list("user", flat=True)
    if role is not Role.CURATOR and list(curators) == [user.id]:
        raise Refusal(
            "LAST_CURATOR", say("{user} is this vault's only curator. Make somebody else one first.", user=user)
        )
    if role:
        Membership.objects.update_or_create(vault_id=actor.vault_id, user=user, defaults={"role": role})
    else:
        Membership.objects.filter(vault_id=actor.vault_id, user=user).delete()
        if not user.is_superuser:
            # They would work again if the user came back.
            revoke_tokens(user.tokens.filter(vault_id=actor.vault_id) if roles_of(user) else user.tokens.all())


def create_token(
    user: User,
    name: str,
    *,
    vault: Vault | None = None,
    read_only: bool = False,
    acts_as_person: bool = False,
    days: int | None = None,
) -> tuple[Token, str]:
    """The token and its secret, which cannot be had again."""
    name = one_line(storable(name))
    if not 0 < len(name) <= LONGEST_TOKEN_NAME:
        raise Refusal(
            "INVALID_ARGUMENT",
            say("A token's name has 1 to {most} characters.", most=LONGEST_TOKEN_NAME),
        )
    if days is not None and not 0 < days <= MOST_TOKEN_DAYS:
        raise Refusal(
            "INVALID_ARGUMENT",
            say("A token lasts 1 to {most:,} days, or for good.", most=MOST_TOKEN_DAYS),
        )
    roles = roles_of(user)
    if not roles or (vault and vault not in roles):
        raise Refusal(
            "FORBIDDEN",
            say("{user} is no member of the vault {vault}.", user=user, vault=vault.slug)
            if vault
            else say("{user} is no member of any vault.", user=user),
        )
    if acts_as_person and Role.CURATOR not in ([roles[vault]] if vault else roles.values()):
        raise Refusal(
            "FORBIDDEN", say("Only a curator has a token that acts as a person, and {user} is none.", user=user)
        )
    secret = _PREFIX + secrets.token_urlsafe(32)
    token = Token.objects.create(
        user=user,
        name=name,
        sha256=digest(secret),
        vault=vault,
        read_only=read_only,
        acts_as_person=acts_as_person,
        expires_at=timezone.now() + timedelta(days=days) if days else None,
    )
    return token, secret


def revoke_tokens(tokens: QuerySet[Token]) -> int:
    return tokens.filter(revoked_at=None).update(revoked_at=timezone.now())

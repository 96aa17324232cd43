"""OAuth grants. Each is a Token without a secret, so that roles, history and revoking need not tell the two apart."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, RefreshToken, clear_expired
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.oauth2.rfc6749.errors import InvalidGrantError

from knowledge.actions.access import LONGEST_TOKEN_NAME, create_token, revoke_tokens
from knowledge.models import Token, Vault
from knowledge.queries.access import roles_with
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, digest

READ, WRITE = "read", "write"
_UNUSED_CLIENTS_STAY = timedelta(days=30)


def is_our_resource(resource: str, host: str) -> bool:
    """This server goes by the `host` that the request named, and by that of its base URL."""
    hosts = [host, urlsplit(settings.GRAPHIUM_BASE_URL).netloc or host]
    try:
        address = urlsplit(resource)
    except ValueError:
        return False
    return address.netloc.lower() in map(str.lower, hosts) and address.path.rstrip("/") in ("", "/mcp")


def find_grant(secret: str, host: str) -> Token | None:
    """None for what is no access token. One that has lapsed is refused here, so that it does not count as a guess."""
    found = AccessToken.objects.filter(token_checksum=digest(storable(secret)), refresh_token__isnull=False)
    if not (access := found.select_related("refresh_token").first()):
        return None
    grant = _standing_grant(access.refresh_token)
    if not grant or access.is_expired() or not any(is_our_resource(one, host) for one in access.resource):
        raise Refusal("UNAUTHORIZED", "That access token is expired, revoked or for another server. Sign in again.")
    grant.read_only |= not access.allow_scopes([WRITE])
    return grant


def _standing_grant(refresh: RefreshToken) -> Token | None:
    grant = Token.objects.filter(oauth_family=refresh.token_family, revoked_at=None).select_related("user").first()
    return grant if grant and roles_with(grant) else None


def forget_lapsed() -> None:
    """Anyone may register a client, so those that nobody went on to use must not pile up."""
    clear_expired()
    _revoke_abandoned()
    long_ago = timezone.now() - _UNUSED_CLIENTS_STAY
    Application.objects.filter(created__lt=long_ago, refreshtoken=None, grant=None).delete()


def _revoke_abandoned() -> None:
    """So that Tokens does not list as good a grant that its client gave back or lost."""
    live = RefreshToken.objects.filter(revoked=None, token_family__isnull=False).values("token_family")
    revoke_tokens(Token.objects.exclude(oauth_family=None).exclude(oauth_family__in=live))


class GrantValidator(OAuth2Validator):  # type: ignore[misc]
    def validate_scopes(self, client_id: str, scopes: list[str], client: Any, request: Any, *_: Any, **__: Any) -> bool:
        """Clients add scopes of their own, such as offline_access. Those are passed over."""
        request.scopes = [READ] if {READ, WRITE} & {*scopes} == {READ} else [READ, WRITE]
        return True

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Any, *args: Any, **kwargs: Any) -> bool:
        if not super().validate_refresh_token(refresh_token, client, request, *args, **kwargs):
            _revoke_abandoned()
            return False
        return bool(_standing_grant(request.refresh_token_instance))

    def is_within_original_scope(self, scopes: list[str], refresh_token: str, request: Any, *_: Any, **__: Any) -> bool:
        """A client may repeat what it first asked for. It gets what it was granted, and no more."""
        request.scopes = self.get_original_scopes(refresh_token, request).split()
        return True

    def revoke_token(self, *args: Any, **kwargs: Any) -> None:
        super().revoke_token(*args, **kwargs)
        _revoke_abandoned()

    @transaction.atomic
    def save_bearer_token(self, token: dict[str, Any], request: Any, *args: Any, **kwargs: Any) -> None:
        super().save_bearer_token(token, request, *args, **kwargs)
        if request.grant_type != "authorization_code":
            return
        # A client chooses its own name, so the mark keeps it from passing for one that a person named.
        name = f"{clip(request.client.name, LONGEST_TOKEN_NAME - 10) or 'Unnamed client'} (OAuth)"
        vault = Vault.objects.get(id=request.claims["vault"])
        try:
            grant, _ = create_token(request.user, name, vault=vault, read_only=WRITE not in request.scopes)
        except Refusal as refusal:
            raise InvalidGrantError(request=request) from refusal
        grant.oauth_family = RefreshToken.objects.get(token_checksum=digest(token["refresh_token"])).token_family
        grant.save(update_fields=["oauth_family"])

"""Slowing down the guessing of passwords and tokens."""

from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone

from knowledge.models import FailedAttempt, Token
from knowledge.queries.access import find_token
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import digest

WINDOW = timedelta(minutes=15)
_TOKEN_FAILURES = 20

Limits = Mapping[str, int]
"""How many failures each key may have within the window."""


def sign_in_limits(address: str, username: str) -> Limits:
    """The tight limit is on the pair, so that a stranger elsewhere cannot easily lock a colleague out."""
    name = storable(username).casefold()
    return {f"pair {address} {name}": 10, f"address {address}": 50, f"name {name}": 100}


def check_not_throttled(limits: Limits) -> None:
    allowed = {digest(key): most for key, most in limits.items()}
    recent = FailedAttempt.objects.filter(key__in=allowed, at__gt=timezone.now() - WINDOW)
    if any(count >= allowed[key] for key, count in recent.values_list("key").annotate(Count("id"))):
        raise Refusal("THROTTLED", "Too many failed attempts. Wait 15 minutes, then try again.")


def record_failure(limits: Limits) -> None:
    FailedAttempt.objects.filter(at__lte=timezone.now() - WINDOW).delete()
    FailedAttempt.objects.bulk_create(FailedAttempt(key=digest(key)) for key in limits)


def secret_in(authorization: str) -> str:
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        raise Refusal("UNAUTHORIZED", "Send the header `Authorization: Bearer <token>`. The admin makes tokens.")
    return secret.strip()


def authenticate(authorization: str, address: str) -> Token:
    """The token of an Authorization header. A good one always passes, since a whole lab may share an address."""
    if token := find_token(secret_in(authorization)):
        return token
    limits = {f"token {address}": _TOKEN_FAILURES}
    check_not_throttled(limits)
    record_failure(limits)
    raise Refusal("UNAUTHORIZED", "That token is unknown, revoked or expired. Make a new one in the admin.")

"""The first account. There is no default password: whoever can read the server's output gets a one-time link."""

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError
from django.urls import reverse

from knowledge.sign_in_tokens import sign_in_tokens


def first_sign_in_path() -> str | None:
    """A link for the owner, until some superuser has a password."""
    superusers = list(User.objects.filter(is_superuser=True, is_active=True).order_by("id"))
    if any(user.has_usable_password() for user in superusers):
        return None
    if not superusers and User.objects.filter(username=settings.GRAPHIUM_USER).exists():
        return None
    try:
        owner = superusers[0] if superusers else User.objects.create_superuser(settings.GRAPHIUM_USER)
    except IntegrityError:
        # Another web process, started at the same moment, has just made the account.
        return first_sign_in_path()
    return reverse("sign_in", args=[owner.id, sign_in_tokens.make_token(owner)])

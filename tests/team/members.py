from django.contrib.auth.models import User
from django.test import Client

from knowledge.actions.access import create_token
from knowledge.actions.vaults import ensure_vault
from knowledge.models import Membership


def member(role, vault="default", name=""):
    user = User.objects.create_user(name or f"{role}-of-{vault}")
    Membership.objects.create(user=user, vault=ensure_vault(vault), role=role)
    return user


def token_of(user, name="laptop", **options):
    return create_token(user, name, **options)[1]


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


class Api:
    """Django's test client, speaking JSON with a token."""

    def __init__(self, token):
        self.client = Client(headers={"Authorization": f"Bearer {token}"} if token else {})

    def __call__(self, method, path, body=None):
        content = {"data": body, "content_type": "application/json"} if body is not None else {}
        return getattr(self.client, method.lower())(f"/api/v1/{path}", **content)

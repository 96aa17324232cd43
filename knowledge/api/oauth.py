"""The OAuth endpoints that a client calls by itself. They are django-oauth-toolkit's, held to the one flow of MCP."""

import json
from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils.decorators import method_decorator
from django.views.decorators.csrf import csrf_exempt
from oauth2_provider import views
from pydantic import BaseModel, Field, ValidationError, field_validator

from knowledge.actions.grants import forget_lapsed
from knowledge.actions.throttle import check_not_throttled, record_failure
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip

_REGISTRATIONS = 60
"""From one address in the throttle's window. A hosted assistant registers for a whole lab from a few addresses."""
_CODE_FLOW = ["authorization_code", "refresh_token"]


def _error(code: str, description: str, status: int = 400) -> JsonResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status)


class _Client(BaseModel):
    redirect_uris: list[str] = Field(min_length=1, max_length=20)
    client_name: str | None = None
    token_endpoint_auth_method: str | None = None
    grant_types: list[str] = _CODE_FLOW

    @field_validator("redirect_uris")
    @classmethod
    def _are_safe(cls, addresses: list[str]) -> list[str]:
        for address in addresses:
            if len(address) > 2000 or " " in address or not address.isprintable():
                raise ValueError("each is one address of at most 2,000 characters")
            if (parts := urlsplit(address)).scheme == "http" and parts.hostname not in (
                "127.0.0.1",
                "::1",
                "localhost",
            ):
                raise ValueError("http is only for the user's own machine")
        return addresses

    @field_validator("client_name")
    @classmethod
    def _is_plain(cls, name: str | None) -> str:
        return clip(storable(name or ""), 200)

    @field_validator("grant_types")
    @classmethod
    def _has_code_flow(cls, asked: list[str]) -> list[str]:
        if "authorization_code" not in asked:
            raise ValueError("only authorization_code is offered")
        return _CODE_FLOW


@method_decorator(csrf_exempt, name="dispatch")
class _Registration(views.DynamicClientRegistrationView):  # type: ignore[misc]
    def post(self, request: HttpRequest) -> HttpResponse:
        limits = {f"registration {request.META.get('REMOTE_ADDR')}": _REGISTRATIONS}
        try:
            check_not_throttled(limits)
            client = _Client.model_validate_json(request.body)
        except Refusal:
            return _error("temporarily_unavailable", "Too many registrations. Wait 15 minutes.", 429)
        except ValidationError as error:
            first = error.errors()[0]
            return _error("invalid_client_metadata", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
        record_failure(limits)
        forget_lapsed()
        request._body = client.model_dump_json(exclude_none=True).encode()
        response: HttpResponse = super().post(request)
        if "client_secret" in (reply := json.loads(response.content)):
            method = client.token_endpoint_auth_method or "client_secret_basic"
            return JsonResponse(
                reply | {"client_secret_expires_at": 0, "token_endpoint_auth_method": method}, status=201
            )
        return response


@method_decorator(csrf_exempt, name="dispatch")
class _Token(views.TokenView):  # type: ignore[misc]
    def post(self, request: HttpRequest) -> Any:
        if request.POST.get("grant_type") not in _CODE_FLOW:
            return _error("unsupported_grant_type", f"Use one of: {', '.join(_CODE_FLOW)}.")
        return super().post(request)


class _Resource(views.OAuthProtectedResourceMetadataView):  # type: ignore[misc]
    def get_resource(self, request: HttpRequest) -> str:
        return request.build_absolute_uri("/mcp")


urlpatterns = [
    path(
        ".well-known/oauth-authorization-server", views.OAuthServerMetadataView.as_view(), name="oauth-server-metadata"
    ),
    path(".well-known/oauth-protected-resource", _Resource.as_view(), name="oauth-resource-metadata"),
    path(".well-known/oauth-protected-resource/mcp", _Resource.as_view()),
    path("oauth/token", _Token.as_view(), name="token"),
    path("oauth/revoke", views.RevokeTokenView.as_view(), name="revoke-token"),
    path("oauth/register", _Registration.as_view(), name="dcr-register"),
    path(
        "oauth/register/<str:client_id>",
        views.DynamicClientRegistrationManagementView.as_view(http_method_names=["get"]),
        name="dcr-register-management",
    ),
]

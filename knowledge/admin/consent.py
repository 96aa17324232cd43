"""The screen on which a person lets an MCP client into a vault."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from oauth2_provider.exceptions import OAuthToolkitError
from oauth2_provider.forms import AllowForm
from oauth2_provider.views import AuthorizationView
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error

from knowledge.actions.grants import READ, is_our_resource
from knowledge.actor import Role
from knowledge.admin.middleware import POLICY
from knowledge.admin.site import admin_site
from knowledge.admin.visitors import visitor_of


class ConsentForm(AllowForm):  # type: ignore[misc]
    vault = forms.TypedChoiceField(label=gettext_lazy("Vault"), coerce=int)
    read_only = forms.BooleanField(label=gettext_lazy("Read-only"), required=False)


class ConsentView(AuthorizationView):  # type: ignore[misc]
    template_name = "knowledge/consent.html"
    form_class = ConsentForm

    def dispatch(self, request: HttpRequest) -> HttpResponse:
        # With these a client could skip the screen, or sign a person out.
        request.GET = asked = request.GET.copy()  # type: ignore[assignment]
        for name in ("approval_prompt", "prompt"):
            asked.pop(name, None)
        response: HttpResponse = super().dispatch(request)
        # Browsers hold the redirect that answers a form to the rule for forms, and this one leads to the client.
        response["Content-Security-Policy"] = POLICY.replace(" form-action 'self';", "")
        response["Cache-Control"] = "no-store"
        return response

    def validate_authorization_request(self, request: HttpRequest) -> Any:
        scopes, credentials = super().validate_authorization_request(request)
        self._check_resources(request.GET.getlist("resource"), credentials)
        return scopes, credentials

    def get_form(self, form_class: Any = None) -> Any:
        form, visitor = super().get_form(form_class), visitor_of(self.request)
        form.fields["vault"].choices = [(vault.id, str(vault)) for vault in visitor.roles]
        form.initial["vault"] = visitor.vault and visitor.vault.id
        form.initial["read_only"] = form.initial["scope"] == READ
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        address = urlsplit(kwargs.get("redirect_uri") or "")
        context: dict[str, Any] = super().get_context_data(**kwargs)
        return context | {"returns_to": f"{address.scheme}://{address.netloc}"}

    def render_to_response(self, context: dict[str, Any], **kwargs: Any) -> Any:
        frame = admin_site.each_context(self.request) | {"title": _("Connect an assistant"), "is_popup": True}
        return super().render_to_response(frame | context, **kwargs)

    def form_valid(self, form: ConsentForm) -> Any:
        self.chosen = form.cleaned_data
        return super().form_valid(form)

    def create_authorization_response(self, request: HttpRequest, scopes: str, credentials: Any, allow: bool) -> Any:
        self._check_resources(credentials.setdefault("resource", [request.build_absolute_uri("/mcp")]), credentials)
        roles = {vault.id: role for vault, role in visitor_of(request).roles.items()}
        if self.chosen["read_only"] or roles[self.chosen["vault"]] is Role.READER:
            scopes = READ
        # The toolkit keeps claims with the code, and hands them to GrantValidator when the code is used.
        credentials["claims"] = {"vault": self.chosen["vault"]}
        return super().create_authorization_response(request, scopes, credentials, allow)

    def _check_resources(self, resources: list[str], credentials: dict[str, Any]) -> None:
        host = self.request.get_host()
        if not all(is_our_resource(one, host) for one in resources):
            error = CustomOAuth2Error("invalid_target", "That resource is not this server.", state=credentials["state"])
            raise OAuthToolkitError(error=error, redirect_uri=credentials["redirect_uri"])

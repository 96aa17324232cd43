"""Signing in: with a password, under a throttle, or with the one-time link of a first start."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from unfold.forms import AuthenticationForm

from knowledge.actions.throttle import check_not_throttled, record_failure, sign_in_limits
from knowledge.admin.wording import said
from knowledge.queries.access import roles_of
from knowledge.refusals import Refusal
from knowledge.sign_in_tokens import sign_in_tokens


class SignInForm(AuthenticationForm):  # type: ignore[misc]
    def clean(self) -> Any:
        limits = sign_in_limits(self.request.META.get("REMOTE_ADDR", ""), self.cleaned_data.get("username", ""))
        try:
            check_not_throttled(limits)
            return super().clean()
        except Refusal as refusal:
            raise ValidationError(said(refusal.message)) from refusal
        except ValidationError:
            record_failure(limits)
            raise

    def get_invalid_login_error(self) -> ValidationError:
        return ValidationError(_("That name and password do not match."))

    def confirm_login_allowed(self, user: User) -> None:
        if not roles_of(user):
            raise ValidationError(_("You are no member of any vault yet. Ask a curator to add you."))


@never_cache
@require_GET
def sign_in(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(id=user_id, is_active=True).first()
    if not user or not sign_in_tokens.check_token(user, token):
        has_password = any(one.has_usable_password() for one in User.objects.filter(is_superuser=True, is_active=True))
        advice = _("Sign in with your password.") if has_password else _("Restart the server for a new one.")
        messages.error(request, " ".join([_("That sign-in link has been used or has expired."), advice]))
        return redirect("admin:login")
    login(request, user)
    link = reverse("admin:auth_user_password_change", args=[user.id])
    messages.info(request, format_html('<a href="{}"><u>{}</u></a>', link, _("Set a password for next time.")))
    return redirect("admin:index")

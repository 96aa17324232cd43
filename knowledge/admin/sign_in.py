from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from knowledge.sign_in_tokens import sign_in_tokens


@never_cache
@require_GET
def sign_in(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(id=user_id, is_active=True).first()
    if not user or not sign_in_tokens.check_token(user, token):
        messages.error(request, "That sign-in link has been used or has expired. Restart the server for a new one.")
        return redirect("admin:login")
    login(request, user)
    link = reverse("admin:auth_user_password_change", args=[user.id])
    messages.info(
        request, format_html('You are signed in. <a href="{}"><u>Set a password</u></a> for next time.', link)
    )
    return redirect("admin:index")

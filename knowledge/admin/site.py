"""The admin site: who gets in, and what every screen is given."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar
from urllib.parse import quote

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe
from unfold.sites import UnfoldAdminSite

from knowledge.admin.sign_in import SignInForm
from knowledge.admin.visitors import enter_vault, is_curator, may_write, visitor_of
from knowledge.admin.wording import said
from knowledge.refusals import Refusal

View = TypeVar("View", bound=Callable[..., HttpResponseBase])

screens: list[URLPattern] = []
"""The addresses that belong to no model. They lie at the site's root, so that those of pages are short and stable."""


class CuratorSite(UnfoldAdminSite):  # type: ignore[misc]
    login_form = SignInForm

    def has_permission(self, request: HttpRequest) -> bool:
        return visitor_of(request).vault is not None

    def admin_view(self, view: Callable[..., HttpResponseBase], cacheable: bool = False) -> Any:
        """Tells forms.js which draft has been saved. A form that is shown again, or refused, keeps its draft."""

        @wraps(view)
        def telling(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            response = view(request, *args, **kwargs)
            if response.status_code == 302 and "draft" in request.POST and not hasattr(request, "refusal"):
                response.set_cookie("graphium_saved", quote(request.POST["draft"][:500], safe=""), samesite="Lax")
            return response

        return super().admin_view(telling, cacheable)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context: dict[str, Any] = super().each_context(request)
        rights = {"may_write": may_write(request), "is_curator": is_curator(request)}
        return context | rights | {"vault": visitor_of(request).vault, "redirect_to": request.get_full_path()}

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        from knowledge.admin.home import home

        return home(request)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: object = None) -> HttpResponse:
        return redirect("admin:index")


admin_site = CuratorSite()


def screen(route: str, name: str, *, posts: bool = False, for_readers: bool = False) -> Callable[[View], View]:
    """Serve a view to those who may enter. One that `posts` takes nothing else, and is as a rule closed to readers."""

    def register(view: View) -> View:
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if posts and not for_readers and not may_write(request):
                raise PermissionDenied
            return view(request, **arguments)

        screens.append(
            path(route, admin_site.admin_view((require_POST if posts else require_safe)(guarded)), name=name)
        )
        return view

    return register


def show(request: HttpRequest, template: str, title: object, **context: Any) -> TemplateResponse:
    context = admin_site.each_context(request) | {"title": title} | context
    return TemplateResponse(request, f"knowledge/{template}.html", context)


def attempt(request: HttpRequest, write: Callable[[], object], success: object) -> bool:
    try:
        write()
    except Refusal as refusal:
        if refusal.code in ("FORBIDDEN", "READ_ONLY") and not is_curator(request):
            raise PermissionDenied(refusal.message) from refusal
        messages.error(request, said(refusal.message))
        request.refusal = refusal  # type: ignore[attr-defined]
        return False
    messages.success(request, str(success))
    return True


def back(request: HttpRequest) -> HttpResponse:
    origin = request.headers.get("Referer", "")
    return redirect(origin if url_has_allowed_host_and_scheme(origin, request.get_host()) else "admin:index")


@screen("admin/vault/<slug:slug>/", "use_vault")
def use_vault(request: HttpRequest, slug: str) -> HttpResponse:
    for vault in visitor_of(request).roles:
        if vault.slug == slug:
            enter_vault(request, vault)
            return redirect("admin:index")
    raise Http404

"""Checking a draft: each of its sentences beside the passage that comes nearest."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from knowledge.admin.site import screen, show
from knowledge.admin.stale_forms import version_given
from knowledge.admin.visitors import actor_of
from knowledge.queries.text_check import check_text
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable, unify_newlines

_SENTENCES_AT_ONCE = 100


@screen("admin/check-text/", "check_text")
def form(request: HttpRequest) -> HttpResponse:
    return show(request, "text_check", _("Check a draft"))


@screen("admin/check-text/run/", "run_check_text", posts=True, for_readers=True)
def run(request: HttpRequest) -> HttpResponse:
    text, offset = storable(unify_newlines(request.POST.get("text", ""))), version_given(request.POST, "offset")
    context: dict[str, Any] = {"text": text}
    try:
        checked = check_text(actor_of(request), text, offset=offset, limit=_SENTENCES_AT_ONCE)
        end = offset + len(checked.items)
        context |= {"checked": checked.items, "later": end if end < checked.total else 0}
    except Refusal as refusal:
        context["problem"] = refusal.message
    return show(request, "text_check", _("Check a draft"), **context)

"""Merging topics, side by side."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from knowledge.actions.knowledge import merge_topics
from knowledge.actions.operation import check_version
from knowledge.admin.addresses import url_of
from knowledge.admin.rendering import rendered
from knowledge.admin.site import attempt, screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.admin.wording import said
from knowledge.models import Page, PageKind
from knowledge.text.decoding import unify_newlines

MOST_MERGED = 10


@screen("admin/merge/", "merge")
def merge_form(request: HttpRequest) -> HttpResponse:
    pages = _chosen(request)
    return _form(request, pages, _joined(pages))


@screen("admin/merge/save/", "save_merge", posts=True)
def save_merge(request: HttpRequest) -> HttpResponse:
    pages, body = _chosen(request), unify_newlines(request.POST.get("body", ""))
    kept = next((page for page in pages if str(page.id) == request.POST.get("keep")), pages[0])

    def merge() -> None:
        for page in pages:
            opened = request.POST.get(f"version-{page.id}", "")
            check_version(page, int(opened) if opened.isdecimal() else 0)
        others = [str(page.id) for page in pages if page != kept]
        written = merge_topics(actor_of(request), str(kept.id), others, body, expected_version=kept.version)
        for warning in written.warnings:
            messages.warning(request, said(warning))

    return redirect(url_of(kept)) if attempt(request, merge, _("Merged.")) else _form(request, pages, body, kept)


def _chosen(request: HttpRequest) -> list[Page]:
    pages = [find_row(request, Page, one) for one in dict.fromkeys(request.GET.getlist("page")[: MOST_MERGED + 1])]
    if not 1 < len(pages) <= MOST_MERGED or {(page.vault_id, page.kind) for page in pages} != {
        (pages[0].vault_id, PageKind.TOPIC)
    }:
        raise Http404
    return pages


def _joined(pages: list[Page]) -> str:
    """A draft that loses nothing: every paragraph of every page, once."""
    paragraphs = [pages[0].body.strip()]
    for page in pages[1:]:
        known = {part for text in paragraphs for part in text.split("\n\n")}
        paragraphs += [part for part in page.body.strip().split("\n\n") if part not in known or "```" in page.body]
    return "\n\n".join(paragraphs) + "\n"


def _form(request: HttpRequest, pages: list[Page], body: str, kept: Page | None = None) -> HttpResponse:
    sides = [(page, rendered(actor_of(request), page)) for page in pages]
    return show(request, "merge", _("Merge topics"), sides=sides, body=body, kept=kept or pages[0])

"""Merging topics, side by side."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from knowledge.actions.knowledge import merge_topics
from knowledge.admin.addresses import url_of
from knowledge.admin.rendering import rendered
from knowledge.admin.site import attempt, screen, show
from knowledge.admin.stale_forms import version_given
from knowledge.admin.visitors import actor_of, find_row
from knowledge.admin.wording import said
from knowledge.models import Page, PageKind
from knowledge.queries.history import version_at
from knowledge.text.block_merging import merge_texts
from knowledge.text.decoding import unify_newlines
from knowledge.text.folding import clip
from knowledge.text.headings import joined_by_headings

MOST_MERGED = 10


@screen("admin/merge/", "merge")
def merge_form(request: HttpRequest) -> HttpResponse:
    pages = _chosen(request)
    return _form(request, pages, _joined(pages))


@screen("admin/merge/save/", "save_merge", posts=True)
def save_merge(request: HttpRequest) -> HttpResponse:
    pages, body = _chosen(request), unify_newlines(request.POST.get("body", ""))
    kept = next((page for page in pages if str(page.id) == request.POST.get("keep")), pages[0])
    opened = [version_at(page, version_given(request.POST, f"version-{page.id}")) for page in pages]
    if any(not old or old.version != page.version for old, page in zip(opened, pages, strict=True)):
        # Without the versions that were opened, nothing in the present pages counts as seen.
        merged = merge_texts(_joined(list(filter(None, opened))) if all(opened) else "", _joined(pages), body)
        messages.error(
            request,
            _("A topic was changed after you opened this, so nothing was merged. The draft has taken the change in."),
        )
        for clash in filter(None, (clash.ours for clash in merged.clashes)):
            messages.warning(request, _("Your draft replaces this: %s") % clip(clash, 500))
        return _form(request, pages, merged.version.text, kept)

    def merge() -> None:
        others = {str(page.id): page.version for page in pages if page != kept}
        written = merge_topics(
            actor_of(request), str(kept.id), list(others), body, expected_version=kept.version, absorbed_versions=others
        )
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
    return joined_by_headings([page.body for page in pages])


def _form(request: HttpRequest, pages: list[Page], body: str, kept: Page | None = None) -> HttpResponse:
    sides = [(page, rendered(actor_of(request), page)) for page in pages]
    return show(request, "merge", _("Merge topics"), sides=sides, body=body, kept=kept or pages[0])

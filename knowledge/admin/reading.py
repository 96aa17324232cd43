"""The reading page of a note or knowledge page, at its stable address."""

from bisect import bisect_right
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from knowledge.actions.jobs import queue_ingest
from knowledge.actions.label_acceptance import accept_labels
from knowledge.actor import Actor
from knowledge.admin import diagrams
from knowledge.admin.addresses import url_of
from knowledge.admin.aims import Aim, aim_in, is_aimed
from knowledge.admin.base import page_number
from knowledge.admin.rendering import PART_CHARACTERS, rendered
from knowledge.admin.shelving import shelve
from knowledge.admin.site import attempt, back, screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.admin.wording import SECTIONS
from knowledge.models import DRAWN, LinkType, Page, PageKind, Proposal, ProposalState, State
from knowledge.queries.assistant_labels import label_sets
from knowledge.queries.claims import describe_claim_or_insight
from knowledge.queries.doubts import doubts_in
from knowledge.queries.history import list_operations
from knowledge.queries.knowledge import references_of
from knowledge.queries.links import links_from, links_to
from knowledge.queries.procedures import procedure_of
from knowledge.queries.source_check import FLAGGED
from knowledge.queries.sources import find_sources
from knowledge.queries.standing import marks_of
from knowledge.text.block_ids import BlockSpan
from knowledge.text.folding import fold_name
from knowledge.text.mermaid import MOST_STEPS
from knowledge.text.plain import readable

_MOST_LISTED = 30


@screen("pages/<uuid:page_id>/", "page")
def read_page(request: HttpRequest, page_id: UUID) -> HttpResponse:
    page = find_row(request, Page, page_id)
    actor, block = actor_of(request), _block(request, page)
    passage = aim_in(request, page.body, block) if is_aimed(request) else Aim()
    if not passage.span and block and request.GET.get("quote"):
        passage = aim_in(request, page.body)
    aim = passage.span or block
    quote = page.body[slice(*passage.span)] if passage.span else ""
    aimed_block = next((span.id for span in page.spans if aim and span.end > aim[0]), "")
    start, end = _part(
        page, page_number(request, "offset") if aim is None and "offset" in request.GET else (aim or (0, 0))[0]
    )

    marks = marks_of(actor, [page])[page.id]
    doubted = {mark.block_id for mark in marks}

    def classes(span: BlockSpan) -> str:
        is_cited = aim and span.start < aim[1] and aim[0] < span.end
        return " ".join(
            ["g-text-cited"] * bool(is_cited)
            + ["g-text-doubted"] * (span.id in doubted)
            + ["g-text-persons"] * (span.by_person and page.kind != PageKind.NOTE)
        )

    steps = procedure_of(actor, page, limit=MOST_STEPS)
    backlinks = list({one.link.page: one.link for one in links_to(actor, [page]) if one.link.page != page}.values())
    return show(
        request,
        "page",
        page.title,
        page=page,
        section=(SECTIONS[page.kind], reverse(f"admin:knowledge_{page.kind}_changelist")),
        edit_url=reverse(f"admin:knowledge_{page.kind}_change", args=[page.id]),
        body=rendered(actor, page, start, end, quote=quote, block_id=aimed_block, classes=classes),
        aim=passage,
        is_aim_lost=aim is None and any(name in request.GET for name in ("quote", "block", "heading")),
        earlier_url=start and url_of(page, offset=_part(page, start - 1)[0]),
        later_url=end < len(page.body) and url_of(page, offset=end),
        procedure=diagrams.procedure(steps.items),
        has_tables=any(block.kind == "table" for block in page.parsed.blocks),
        more_steps=steps.total - len(steps.items),
        lineage=diagrams.lineage(actor, page),
        label_sets=label_sets(page),
        marks=marks[:_MOST_LISTED],
        backlinks=backlinks[:_MOST_LISTED],
        more_backlinks=len(backlinks[_MOST_LISTED:]),
        operations=list_operations(actor, row_id=page.id, limit=5).items,
        proposals=Proposal.objects.visible_to(actor).filter(page=page, state=ProposalState.PENDING)[:_MOST_LISTED],
        **({} if page.kind == PageKind.NOTE else _knowledge(actor, page)),
    )


def _knowledge(actor: Actor, page: Page) -> dict[str, Any]:
    references = references_of(actor, page)
    sources = {one.id: one.source for one in references if one.source}
    evidence = page.details.get("evidence", ())
    return {
        "references": references,
        "facts": list(describe_claim_or_insight(page, references, actor)),
        "evidence": [(one["span"], sources[one["source"]]) for one in evidence if one["source"] in sources],
        "doubts": len(doubts_in(actor, [page])) if page.kind in FLAGGED else 0,
        "contradicted": [one.target for one in links_from(actor, [page], [LinkType.CONTRADICTS]) if one.target]
        if page.kind in DRAWN
        else [],
        "has_persons_blocks": any(span.by_person for span in page.spans),
    }


def _block(request: HttpRequest, page: Page) -> tuple[int, int] | None:
    """The block or heading that the address names."""
    block, heading = request.GET.get("block"), fold_name(request.GET.get("heading", ""))
    for span in page.spans if block or heading else ():
        text = page.body[span.start : span.end] if heading else ""
        if span.id == block or (text.startswith("#") and fold_name(readable(text)) == heading):
            return span.start, span.end
    return None


def _part(page: Page, offset: int) -> tuple[int, int]:
    """The part that holds `offset`. Parts end between blocks, unless one block fills them."""
    starts, start = [span.start for span in page.spans], 0
    while (end := start + PART_CHARACTERS) < len(page.body):
        last_block = starts[bisect_right(starts, end) - 1] if starts else 0
        end = last_block if start < last_block <= end else end
        if offset < end:
            return start, end
        start = end
    return start, len(page.body)


@screen("admin/labels/<uuid:page_id>/<int:version>/accept/", "accept_labels", posts=True)
def accept_assistant_labels(request: HttpRequest, page_id: UUID, version: int) -> HttpResponse:
    attempt(request, lambda: accept_labels(actor_of(request), page_id, version), _("Accepted."))
    return back(request)


@screen("admin/sources/<uuid:source_id>/<str:deed>/", "act_on", posts=True)
def act_on(request: HttpRequest, source_id: UUID, deed: str) -> HttpResponse:
    """The buttons of a page or material: a state to put it in, or `ingest`."""
    source = find_sources(actor_of(request), [str(source_id)]).get(str(source_id))
    if not source or (deed != "ingest" and deed not in State.values):
        raise Http404
    if deed == "ingest":
        attempt(request, lambda: queue_ingest(actor_of(request), [source]), _("Queued for the model; see Jobs."))
    else:
        shelve(request, [source], State(deed))
    return back(request)

"""A material's page: its text a page at a time, where it is used, and the file itself."""

from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from knowledge.admin import diagrams
from knowledge.admin.addresses import url_of
from knowledge.admin.aims import Aim, aim_in, is_aimed
from knowledge.admin.base import page_number
from knowledge.admin.references import reference_facts
from knowledge.admin.rendering import picture_url
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.admin.wording import said
from knowledge.downloads import streamed
from knowledge.extract import formats
from knowledge.models import Extraction, Material, MaterialType, StoredTables, TextPart
from knowledge.models.files import open_file
from knowledge.queries.materials import used_in
from knowledge.queries.source_text import stored_text
from knowledge.queries.source_views import view_source
from knowledge.refusals import Refusal

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp")
_LONGEST_MARK = 600
_SVG = "image/svg+xml"


@screen("materials/<uuid:material_id>/", "material")
def read_material(request: HttpRequest, material_id: UUID) -> HttpResponse:
    material = find_row(request, Material, material_id)
    actor, quote = actor_of(request), request.GET.get("quote", "")
    extraction = Extraction.objects.visible_to(actor).filter(material=material).first()
    text = stored_text(actor, material) if is_aimed(request) and extraction and not extraction.cause else None
    parts = TextPart.objects.visible_to(actor).filter(material=material).order_by("position")
    named = (
        parts.filter(end__gt=page_number(request, "offset")).values_list("start", "end").first()
        if "offset" in request.GET
        else None
    )
    passage = aim_in(request, text.whole(), None if quote else named) if text else Aim()
    aim = passage.span or (text.locate(text.whole(), quote, least=1) if text and quote else None)
    if aim:
        shown = list(parts.filter(end__gt=aim[0], start__lt=aim[1]))
    elif "page" in request.GET:
        shown = list(parts.filter(page=page_number(request, "page")))
    else:
        shown = list(parts.filter(end__gt=page_number(request, "offset") if "offset" in request.GET else -1)[:1])
    last = parts.defer("text").last()
    neighbours = parts.filter(position__in=[shown[0].position - 1, shown[-1].position + 1]) if shown else []
    steps = {one.position > shown[0].position: _url_of_part(material, one) for one in neighbours}
    return show(
        request,
        "material",
        material.title,
        material=material,
        section=(_("Materials"), reverse("admin:knowledge_material_changelist")),
        extraction=extraction,
        parts=[(part, _cut(part, aim), _page_picture_url(material, part, aim)) for part in shown],
        reference=reference_facts(material),
        last=last,
        aim=passage,
        has_tables=material.type == MaterialType.DATA
        or StoredTables.objects.filter(material=material).exists()
        or parts.filter(text__contains="|---").exists(),
        earlier_url=steps.get(False),
        later_url=steps.get(True),
        is_aim_lost=bool(quote) and not aim,
        picture=picture_url(material),
        used_in=used_in(actor, [material])[material.id][:100],
        lineage=diagrams.lineage(actor, material),
    )


def _url_of_part(material: Material, part: TextPart) -> str:
    return url_of(material, page=part.page) if part.page else url_of(material, offset=part.start)


def _page_picture_url(material: Material, part: TextPart, aim: tuple[int, int] | None) -> str:
    if material.type != MaterialType.PDF or not part.page:
        return ""
    marked = _cut(part, aim)[1][:_LONGEST_MARK]
    return (
        reverse("material_picture", args=[material.id]) + "?" + urlencode({"page": str(part.page), "passage": marked})
    )


@screen("materials/<uuid:material_id>/picture/", "material_picture")
def page_picture(request: HttpRequest, material_id: UUID) -> HttpResponse:
    material = find_row(request, Material, material_id)
    try:
        shown = view_source(
            actor_of(request),
            material,
            page=max(1, page_number(request, "page")),
            passage=request.GET.get("passage", ""),
        )
    except Refusal as refusal:
        raise Http404 from refusal
    return HttpResponse(
        shown.picture.data, content_type=shown.picture.mime_type, headers={"Cache-Control": "private, max-age=3600"}
    )


def _cut(part: TextPart, aim: tuple[int, int] | None) -> tuple[str, str, str]:
    """The text before, inside and after the aim."""
    start, end = (max(0, offset - part.start) for offset in aim or (0, 0))
    return part.text[:start], part.text[start:end], part.text[end:]


@screen("materials/<uuid:material_id>/file/", "material_file")
def download(request: HttpRequest, material_id: UUID) -> HttpResponseBase:
    return _file(request, material_id, is_viewed=False)


@screen("materials/<uuid:material_id>/view/", "material_view")
def view(request: HttpRequest, material_id: UUID) -> HttpResponseBase:
    return _file(request, material_id, is_viewed=True)


def _file(request: HttpRequest, material_id: UUID, *, is_viewed: bool) -> HttpResponseBase:
    """Only what its own bytes show to be a picture or a PDF opens here. Uploaded HTML and SVG must never run."""
    material = find_row(request, Material, material_id)
    if not material.has_file:
        raise Http404
    try:
        stream = open_file(material.vault_id, material.sha256)
    except Refusal as refusal:
        messages.error(request, said(refusal.message))
        return redirect(url_of(material))
    kind = formats.mime_type("", stream.read(formats.HEAD_BYTES)) if is_viewed else ""
    stream.seek(0)
    is_inline = kind in (*_PICTURES, formats.PDF)
    # As an attachment, an SVG still shows in an <img>, where its scripts do not run.
    fallback = _SVG if is_viewed and material.name.lower().endswith(".svg") else "application/octet-stream"
    response = FileResponse(
        stream, as_attachment=not is_inline, filename=material.name, content_type=kind if is_inline else fallback
    )
    # Browsers' PDF viewers, which keep a document's scripts away from the page, refuse to work in a sandbox.
    policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    response["Content-Security-Policy"] = "frame-ancestors 'none'" if kind == formats.PDF else f"sandbox; {policy}"
    return streamed(request, response, stream)

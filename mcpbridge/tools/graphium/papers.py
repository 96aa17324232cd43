"""Seeing a source, and listing references."""

from typing import Literal

from pydantic import Field

from knowledge.models import Material
from knowledge.queries import source_views
from knowledge.queries.listing import slice_of
from knowledge.queries.materials import get_material
from knowledge.queries.references import csl_items, reference_list
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from mcpbridge.arguments import Arguments, Paged
from mcpbridge.registry import Call, Effect, Reply, tool
from mcpbridge.replies import as_json, counted, named, paged, quoted, some

_MOST_LISTED = 500


class ViewSource(Arguments):
    source_id: str
    page: int | None = Field(None, ge=1, le=10**6)
    figure: str = Field("", description='"3", "Table 2", words of a caption, or the N of a [Picture N].')
    region: list[float] = Field([], description="Zoom in: [left, top, right, bottom], each from 0 to 1.")


@tool(Effect.READS)
def view_source(call: Call, args: ViewSource) -> Reply:
    """See a PDF's page, figure or table, or a picture, as an image. Use it for plots, gels and signs shown as �."""
    material = get_material(call.actor, args.source_id)
    shown = source_views.view_source(call.actor, material, page=args.page, figure=args.figure, region=args.region)
    place = f"page {shown.page}, " if material.type == "pdf" else ""
    lines = [f"# {named(material)}", f"{place}{shown.picture.width}×{shown.picture.height} pixels".capitalize()]
    if shown.caption:
        lines += [] if shown.picture.is_found else ["Its edges were not found, so this is the whole page."]
        lines.append(quoted(clip(shown.caption, 2000)))
    return Reply("\n".join(lines), pictures=[shown.picture])


class FormatReferences(Paged):
    note_id: str = Field("", description="A note or page, for all that it cites.")
    ids: list[str] = Field([], max_length=_MOST_LISTED, description="Source ids or @keys.")
    format: Literal["text", "bibtex", "csl-json"] = "text"
    style: str = Field("apa", description="A CSL style, such as nature or ieee.")


@tool(Effect.READS)
def format_references(call: Call, args: FormatReferences) -> str:
    """Give the reference list of a page or of some papers. Copy it; never write a reference from memory."""
    if not (ids := [*filter(None, [args.note_id]), *args.ids]):
        raise Refusal("INVALID_ARGUMENT", "Give noteId, or ids.")
    listed = reference_list(call.actor, ids)
    if listed.unknown == list(dict.fromkeys(ids)):
        raise Refusal("UNKNOWN_SOURCE", f"Nothing has the id or key {clip(ids[0], 80)!r}. search_media gives both.")
    remarks = [f"Not in the vault: {some((clip(one, 80) for one in listed.unknown), 10)}."] * bool(listed.unknown)
    remarks += [f"Left out, having no reference: {some(map(named, listed.others), 10, '; ')}."] * bool(listed.others)
    head = "\n".join([f"{counted(len(listed.works), 'reference')}.", *remarks])
    if not listed.works:
        return head
    entries = slice_of(_entries(listed.works, args), args.offset, _MOST_LISTED)
    return paged(call, head, entries, "references", str)


def _entries(works: list[Material], args: FormatReferences) -> list[str]:
    items = csl_items(works)
    if args.format == "csl-json":
        # One to a line, and a whole array when they are put together.
        lines = [as_json({name: value for name, value in item.items() if name != "abstract"}) for item in items]
        return ("[" + ",\n".join(lines) + "]").split("\n")
    if args.format == "bibtex":
        from knowledge.text.references.bibtex import as_bibtex

        return [as_bibtex([item]) for item in items]
    from knowledge.text.references.styles import in_style

    return in_style(items, args.style)

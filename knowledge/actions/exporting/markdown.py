"""A page as Obsidian can read it: its links name files, and what is kept beside its text is in the front matter."""

import re
from collections.abc import Sequence
from dataclasses import replace

import yaml
from django.utils import timezone

from knowledge.actions.exporting.layout import Layout
from knowledge.actor import Actor, describe_writer
from knowledge.messages import Message
from knowledge.models import Material, Page, PageKind, TextPart
from knowledge.queries.claims import describe_claim_or_insight
from knowledge.queries.knowledge import Reference as SourceReference
from knowledge.queries.knowledge import references_of
from knowledge.queries.links import ResolvedLink, spells_path
from knowledge.queries.standing import marks_of
from knowledge.text import paths
from knowledge.text.folding import clip
from knowledge.text.front_matter import read_front_matter
from knowledge.text.inline import Reference
from knowledge.text.link_keys import id_in
from knowledge.text.link_rewriting import fits_wikilink, relative_target, rewrite_links, written

_OPENING_LINE = re.compile(r"---[ \t]*(?:\r\n?|\n)")
_UNFIT_FOR_ALIAS = str.maketrans("[]|", "()/")


def page_text(actor: Actor, page: Page, links: Sequence[ResolvedLink], layout: Layout) -> str:
    place = layout.places[page.id][0]
    text = _with_file_links(page, paths.folder_of(place), links, layout)
    fields: dict[str, object] = {}
    if page.title != (page.parsed.title or paths.without_note_suffix(paths.file_name_of(place))):
        fields["title"] = page.title
    if page.kind != PageKind.NOTE:
        fields |= _knowledge_fields(actor, page, layout)
    return _with_front_matter(text, fields)


def web_page_text(actor: Actor, material: Material) -> str:
    fields: dict[str, object] = {"title": material.name, "url": material.url}
    if hasattr(material, "snapshot"):
        fields["fetched"] = timezone.localtime(material.snapshot.fetched_at).isoformat(timespec="seconds")
    parts = TextPart.objects.visible_to(actor).filter(material=material).order_by("position")
    return f"---\n{_yaml(fields)}---\n" + "".join(parts.values_list("text", flat=True))


def _with_file_links(page: Page, folder: str, links: Sequence[ResolvedLink], layout: Layout) -> str:
    """Obsidian follows a link by file name only, and not by id, title or alias."""
    targets = {found.link.target: found.target for found in links if found.target}

    def rewrite(link: Reference) -> Reference | None:
        target = targets.get(link.target)
        if not target or (link.form == "path" and "://" in link.target):
            return None
        if not (places := layout.places.get(target.id)):
            is_web_citation = link.form == "citation" and isinstance(target, Material) and target.url
            return Reference("url", link.target.removeprefix("url:"), alias=link.alias) if is_web_citation else None
        if link.form != "citation" and any(spells_path(link.target, folder, place) for place in places):
            return None
        if link.form == "path":
            return replace(link, target=relative_target(places[0], folder))
        if not fits_wikilink(name := layout.link_to(places[0])):
            return None
        if link.form == "citation":
            return Reference("wikilink", name, alias=clip(link.alias, 1500).translate(_UNFIT_FOR_ALIAS))
        shown = link.alias or ("" if link.form == "embed" or id_in(link.target) else link.target)
        return replace(link, target=name, alias=shown)

    return rewrite_links(page.body, page.parsed, rewrite) if targets else page.body


def _knowledge_fields(actor: Actor, page: Page, layout: Layout) -> dict[str, object]:
    def link(source_id: str, otherwise: str = "") -> str:
        places = layout.places.get(identity) if (identity := id_in(source_id)) else None
        return written(Reference("wikilink", layout.link_to(places[0]))) if places else otherwise or source_id

    def source(reference: SourceReference) -> str:
        named = f"{reference.title} ({reference.id})" if reference.title else reference.id
        return link(str(reference.source.id) if reference.source else "", named)

    references = references_of(actor, page)
    fields: dict[str, object] = {
        "kind": page.kind,
        "date": timezone.localtime(page.date).isoformat(timespec="seconds"),
        "written_by": describe_writer(page.author),
        "state": page.state,
        "aliases": page.details.get("aliases"),
        "sources": [source(reference) for reference in references],
        "references": [
            one.source.full_title for one in references if isinstance(one.source, Material) and one.source.reference
        ],
        "contradicts": [link(other) for other in page.details.get("conflicts_with", ())],
        "related": [link(other["id"]) for other in page.details.get("related_claims", ())],
        **dict(describe_claim_or_insight(page, references, actor)),
        "quoted_evidence": page.details.get("evidence"),
        "doubted": [
            {"sentence": mark.sentence, "standing": str(mark.standing), "reason": mark.reason}
            for mark in marks_of(actor, [page])[page.id]
        ],
    }
    return {name: value for name, value in fields.items() if value}


def _with_front_matter(text: str, fields: dict[str, object]) -> str:
    """The text's own entries stay as they are, and win."""
    own = read_front_matter(text)
    added = {name: value for name, value in fields.items() if name.lower() not in own.values}
    if not added:
        return text
    if not own.end:
        return f"---\n{_yaml(added)}---\n{text}"
    opening = _OPENING_LINE.search(text)
    assert opening is not None
    extended = text[: opening.end()] + _yaml(added) + text[opening.end() :]
    return extended if read_front_matter(extended).broken == own.broken else text


class _Dumper(yaml.SafeDumper):
    """It writes a Message as the text that it is."""


_Dumper.add_representer(Message, lambda dumper, text: dumper.represent_str(str(text)))


def _yaml(fields: dict[str, object]) -> str:
    return yaml.dump(fields, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**31)

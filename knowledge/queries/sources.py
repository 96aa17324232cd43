"""Finding what a source id names: a page by its id, a file by `pdf:…` and the like, a web page by `url:…`,
a paper by `@key`."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Material, MaterialType, Name, Page, State
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, digest
from knowledge.text.link_keys import citation_key_in, id_in, url_in

Source = Page | Material


def find_sources(actor: Actor, source_ids: Iterable[str]) -> dict[str, Source]:
    """The rows that these ids name, in any state. Unknown ids are left out."""
    wanted = {source_id: id_in(source_id) or url_in(source_id) for source_id in source_ids}
    ids = {key for key in wanted.values() if isinstance(key, UUID)}
    materials = Material.objects.visible_to(actor)
    found: dict[UUID | str | None, Source] = {**Page.objects.visible_to(actor).in_bulk(ids)}
    found.update(materials.in_bulk(ids - found.keys()))
    if hashes := [digest(key) for key in wanted.values() if isinstance(key, str)]:
        found.update({material.url: material for material in materials.filter(sha256__in=hashes).exclude(url="")})
    by_key = _by_citation_key(actor, [source_id for source_id, key in wanted.items() if not key])
    return {source_id: found[key] for source_id, key in wanted.items() if key in found} | by_key


def _by_citation_key(actor: Actor, source_ids: list[str]) -> dict[str, Source]:
    keys = {source_id: key for source_id in source_ids if (key := citation_key_in(source_id))}
    names = (
        Name.objects.visible_to(actor).filter(key__in=keys.values(), page=None).select_related("material")
        if keys
        else []
    )
    owners = {name.key: name.owner for name in sorted(names, key=lambda name: key_preference(name.owner), reverse=True)}
    return {source_id: owners[key] for source_id, key in keys.items() if key in owners}


def key_preference(source: Source) -> tuple[object, ...]:
    """Where works share a citation key, one that a person gave it comes before one that got it by being read."""
    is_given = isinstance(source, Material) and source.reference.get("custom", {}).get("is_given")
    return source.state != State.LIVE, not is_given, source.author.get("kind") != "person", source.created_at, source.id


def get_source(actor: Actor, source_id: str) -> Source:
    if source := find_sources(actor, [source_id]).get(source_id):
        return source
    if url_in(source_id):
        raise Refusal("UNKNOWN_SOURCE", "That URL is not registered. Only a person can register one, in the admin.")
    raise Refusal(
        "UNKNOWN_SOURCE",
        say(
            "Nothing has the id {source_id}. search_notes and search_media give exact ids.",
            source_id=repr(clip(source_id, 80)),
        ),
    )


def fingerprint(source: Source) -> str:
    """Equal for as long as a source says the same. A file's content never changes."""
    if isinstance(source, Material) and source.type == MaterialType.REFERENCE:
        return digest((source.entry.get("fields", {}) | source.reference_edits).get("abstract", ""))[:32]
    return (source.sha256 if isinstance(source, Material) else digest(f"{source.title}\n{source.body}"))[:32]


def sources_called(actor: Actor, text: str, most: int) -> list[Source]:
    """Live pages and materials with `text` in their titles. Those that begin with it go first, then the latest."""
    pages = Page.objects.visible_to(actor).filter(state=State.LIVE, title__icontains=text).defer("body", "blocks")
    files = Material.objects.visible_to(actor).filter(
        Q(name__icontains=text) | Q(reference__title__icontains=text), state=State.LIVE
    )
    found: list[Source] = [*pages.order_by("-updated_at")[: 10 * most], *files.order_by("-updated_at")[: 10 * most]]
    found.sort(key=lambda one: (not one.title.casefold().startswith(text.casefold()), -one.updated_at.timestamp()))
    return found[:most]

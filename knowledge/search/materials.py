"""Materials as the word index sees them: whole, to rank them, and part by part, to find the page."""

from collections.abc import Collection, Iterator
from itertools import chain
from uuid import UUID

from knowledge.extract.result import BIBLIOGRAPHY
from knowledge.models import Material, MaterialType, State, TextPart
from knowledge.models.batching import batches
from knowledge.search.index import catch_up
from knowledge.search.schema import HIDDEN, Entry, Shelf, nested_facets
from knowledge.text.drawings import writing_in
from knowledge.text.references.fields import authors_of

_DRAWINGS = (".excalidraw", ".drawio", ".tldr", ".svg", ".canvas")


def _live(vault_id: int, ids: Collection[UUID] | None) -> Iterator[Material]:
    live = Material.objects.filter(vault_id=vault_id, state=State.LIVE, joined_to=None)
    for batch in batches(list(live.order_by("sha256").values_list("id", flat=True)) if ids is None else ids):
        yield from live.filter(id__in=batch).select_related("extraction").order_by("sha256")


def _parts(material: Material) -> Iterator[tuple[int, str]]:
    if hasattr(material, "extraction") and material.extraction.method == BIBLIOGRAPHY:
        return
    parts = TextPart.objects.filter(material=material).order_by("position").values_list("position", "text")
    # Between fields, a comma is no thousands separator.
    is_table = material.type == MaterialType.DATA
    is_data = material.name.lower().endswith(_DRAWINGS)
    for position, text in parts.iterator(200):
        text = writing_in(text) if is_data else text
        yield position, text.replace(",", " ") if is_table else text


def _whole_entries(vault_id: int, ids: Collection[UUID] | None) -> Iterator[Entry]:
    for material in _live(vault_id, ids):
        title = material.extraction.title if hasattr(material, "extraction") else ""
        reference = material.reference
        authors = [name["family"] for name in authors_of(reference)]
        known_as = [material.title, reference.get("DOI", ""), *material.citation_keys, *authors] if reference else []
        names = "\n".join([material.name, title, material.url, *material.paths, *material.aliases, *known_as])
        facets = [
            f"type:{material.type}",
            *nested_facets("folder", material.folder_key),
            *[HIDDEN] * material.is_hidden,
        ]
        texts = chain([names], (text for _, text in _parts(material)))
        yield Entry(material.id, texts, names, facets, material.created_at, file_names=[material.name])


def _part_entries(vault_id: int, ids: Collection[UUID] | None) -> Iterator[Entry]:
    for material in _live(vault_id, ids):
        for position, text in _parts(material):
            yield Entry(material.id, [text], "", [f"material:{material.id}"], material.created_at, position)


MATERIALS = Shelf("materials", Material.TABLE, _whole_entries)
MATERIAL_PARTS = Shelf("material-parts", Material.TABLE, _part_entries)


def index_materials(vault_id: int) -> None:
    """Do now what the next search would otherwise have to wait for."""
    for shelf in (MATERIALS, MATERIAL_PARTS):
        catch_up(vault_id, shelf)

"""Where things are read."""

from collections.abc import Callable

from django.urls import reverse
from django.utils.http import urlencode

from knowledge.models import Entity, Material, Page, Space
from knowledge.text.labels import entity_id


def url_of(source: Page | Material, **place: object) -> str:
    """`place` may give a `block`, a PDF's `page`, an `offset` or a `quote`."""
    query = urlencode({name: str(value) for name, value in place.items() if value})
    return reverse("page" if isinstance(source, Page) else "material", args=[source.id]) + (query and f"?{query}")


def _in_memory(entity: Entity) -> str:
    return reverse("memory_entity", args=[entity.id])


def _on_canvas(entity: Entity) -> str:
    return reverse("map", args=[entity.map_id or entity.id]) + (f"?node={entity.id}" if entity.map_id else "")


_ADDRESS_BY_SPACE: dict[str, Callable[[Entity], str]] = {Space.MEMORY: _in_memory, Space.MINDMAP: _on_canvas}
"""A space with screens of its own says here where its entities are read."""


def graph_url(entity: Entity) -> str:
    """Empty for a space that has no screens."""
    address = _ADDRESS_BY_SPACE.get(entity.space)
    return address(entity) if address else ""


def entity_url(role: str, text: str) -> str:
    return reverse("runs", args=[entity_id(role, text)])

"""Where things are read."""

import re

from django.urls import reverse
from django.utils.http import urlencode

from knowledge.admin.spaces import SCREENS
from knowledge.models import Entity, Material, Page
from knowledge.text.labels import entity_id


def url_of(source: Page | Material, **place: object) -> str:
    """`place` may give a `block`, a PDF's `page`, an `offset`, a `quote`, and words to `find`."""
    query = urlencode({name: str(value) for name, value in place.items() if value})
    if re.match(r"table \d+: ", str(place.get("quote", ""))):
        return reverse("table", args=[source.id], query={"quote": str(place["quote"])})
    return reverse("page" if isinstance(source, Page) else "material", args=[source.id]) + (query and f"?{query}")


def graph_url(entity: Entity) -> str:
    return SCREENS[entity.space].url(entity)


def entity_url(role: str, text: str) -> str:
    if role == "tag":
        return reverse("admin:knowledge_note_changelist", query={"tag": text})
    return reverse("runs", args=[entity_id(role, text)])

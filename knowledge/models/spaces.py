"""The graph's spaces, and the rules in which they differ. Code that serves them all asks here, and names none."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import models


class Space(models.TextChoices):
    MEMORY = "memory", "memory"
    MINDMAP = "mindmap", "mind map"
    REASONING = "reasoning", "reasoning"


@dataclass(frozen=True, kw_only=True)
class SpaceRules:
    noun: str = "node"
    holder_noun: str = ""
    """What an entity that holds others is called, in a space where every other entity is held by one."""
    has_unique_names: bool = False
    has_one_edge_per_pair: bool = False
    hides_with_sources: bool = False
    """Its entities are drawn from documents, and are hidden from assistants whenever one of those is."""
    writes_read_whole_rows: bool = False
    """Its actions look at details and authors, which a brief view leaves out."""
    unread_on_edges: tuple[str, ...] = ()
    """Columns that its views of an edge never show."""
    overruling_statuses: tuple[str, ...] = ()
    """They put an entity's words out of force, so only a person gives one to what a person wrote."""


DEFAULT_SPACE = Space.MEMORY
SPACES: Mapping[str, SpaceRules] = {
    Space.MEMORY: SpaceRules(noun="entity", has_unique_names=True),
    Space.MINDMAP: SpaceRules(holder_noun="map", has_one_edge_per_pair=True),
    Space.REASONING: SpaceRules(
        hides_with_sources=True,
        writes_read_whole_rows=True,
        unread_on_edges=("author", "editor", "updated_at", "vault", "version"),
        overruling_statuses=("superseded",),
    ),
}

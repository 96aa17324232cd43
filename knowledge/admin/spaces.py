"""How each of the graph's spaces appears in the screens that serve them all: addresses, history and purging."""

from typing import Any, Protocol
from uuid import UUID

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.admin.map_wording import STATUS_NAMES, TEXT_HEADINGS
from knowledge.admin.reasoning_wording import status_name, type_name
from knowledge.admin.wording import KINDS
from knowledge.models import Entity, Observation, Relation, Space
from knowledge.models.graph import GraphRow, is_map
from knowledge.queries.mindmap.nodes import Role, place_of
from knowledge.text.folding import clip


class Names(Protocol):
    def name(self, row_id: UUID | None) -> str: ...

    def ends(self, relation: Relation) -> tuple[str, str]: ...

    def sentence(self, relation: Relation) -> str: ...


class SpaceScreens:
    entity_screen: str
    purge_extent: Any

    def url(self, entity: Entity) -> str:
        return reverse(self.entity_screen, args=[entity.id])

    def kind(self, entity: Entity) -> Any:
        return KINDS[entity.space]

    def heading(self, names: Names, row: GraphRow) -> str:
        if isinstance(row, Relation):
            return _("Relation: %s") % names.sentence(row)
        if isinstance(row, Observation):
            return _("Observation of %s") % names.name(row.entity_id)
        return _("Entity: %s") % clip(str(row), 120)

    def fields(self, row: GraphRow) -> dict[str, str]:
        """By label, without its details."""
        if isinstance(row, Entity):
            return {_("Name"): row.name, _("Type"): row.type, _("Status"): status_name(row.status)}
        if isinstance(row, Observation):
            return {_("Text"): row.text, _("Role"): row.role}
        assert isinstance(row, Relation)
        return {_("Type"): row.type, _("Importance"): f"{row.importance:g}"}


class _Memory(SpaceScreens):
    entity_screen = "memory_entity"
    purge_extent = gettext_lazy(
        "It goes for good, with its observations and relations on every branch, their history and their "
        "proposals. Backups keep their copies, and so does an entity that it was merged into."
    )


class _Maps(SpaceScreens):
    purge_extent = gettext_lazy(
        "The map goes for good, with its nodes, their history and their proposals. The notes and materials "
        "that it cites stay, and backups keep their copies."
    )

    def url(self, entity: Entity) -> str:
        return reverse("map", args=[entity.map_id or entity.id]) + (f"?node={entity.id}" if entity.map_id else "")

    def heading(self, names: Names, row: GraphRow) -> str:
        if isinstance(row, Observation):
            return str(TEXT_HEADINGS.get(row.role, "%s")) % names.name(row.entity_id)
        if isinstance(row, Relation) and row.target_id:
            return _("Edge: %s") % names.sentence(row)
        if isinstance(row, Relation):
            return str(TEXT_HEADINGS[Role.SOURCE]) % " → ".join(names.ends(row))
        return (_("Mind map: %s") if isinstance(row, Entity) and is_map(row) else _("Node: %s")) % clip(str(row), 120)

    def fields(self, row: GraphRow) -> dict[str, str]:
        if isinstance(row, Observation):
            return {_("Text"): row.text}
        if isinstance(row, Relation):
            return {_("Label"): row.type} if row.target_id else {}
        assert isinstance(row, Entity)
        if is_map(row):
            return {_("Title"): row.name}
        place = "{}, {}".format(*place_of(row.layout))
        return {
            _("Title"): row.name,
            _("Status"): str(STATUS_NAMES.get(row.status, row.status)),
            _("Place"): _("%s, collapsed") % place if row.layout.get("collapsed") else place,
        }


class _Reasoning(SpaceScreens):
    entity_screen = "reasoning_node"
    purge_extent = gettext_lazy("The node goes for good, with its edges and its history. Backups keep their copies.")

    def fields(self, row: GraphRow) -> dict[str, str]:
        if isinstance(row, Observation):
            return {_("Text"): row.text}
        return super().fields(row) | ({_("Type"): type_name(row.type)} if isinstance(row, Entity) else {})

    def heading(self, names: Names, row: GraphRow) -> str:
        if isinstance(row, Entity):
            return f"{type_name(row.type)}: {clip(row.name, 120)}"
        if isinstance(row, Observation):
            return _("Text of %s") % names.name(row.entity_id)
        return super().heading(names, row)

    def kind(self, entity: Entity) -> Any:
        return type_name(entity.type)


SCREENS: dict[str, SpaceScreens] = {Space.MEMORY: _Memory(), Space.MINDMAP: _Maps(), Space.REASONING: _Reasoning()}

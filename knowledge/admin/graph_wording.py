"""The graph's rows in words: by the names of what they point at, never by ids."""

from collections.abc import Iterable
from uuid import UUID

from django.utils.translation import gettext as _

from knowledge.actor import Actor
from knowledge.admin.addresses import graph_url
from knowledge.admin.map_wording import STATUS_NAMES, TEXT_HEADINGS
from knowledge.admin.reasoning_wording import status_name, type_name
from knowledge.models import Branch, Entity, Material, Observation, Override, Page, Relation, Space, State
from knowledge.models.graph import MAIN, GraphRow, InSpace, OnBranch, is_map
from knowledge.queries.claims import worded
from knowledge.queries.mindmap.nodes import Role, place_of
from knowledge.text.folding import clip


class GraphNames:
    """Loads all that these rows point at, in a fixed number of queries."""

    def __init__(self, actor: Actor, rows: Iterable[InSpace]) -> None:
        given = list(rows)
        self._overridden: dict[UUID, GraphRow] = {}
        for model in (Entity, Observation, Relation):
            ids = [row.row_id for row in given if isinstance(row, Override) and row.row_table == model.TABLE]
            self._overridden |= model.objects.visible_to(actor).in_bulk(ids)

        def pointed_at(*fields: str) -> set[UUID]:
            pointing = (*given, *self._overridden.values())
            return {one for row in pointing for field in fields if (one := getattr(row, field, None))}

        self._entities = Entity.objects.visible_to(actor).in_bulk(
            pointed_at("id", "entity_id", "source_id", "target_id")
        )
        materials = Material.objects.visible_to(actor).filter(id__in=pointed_at("material_id"))
        self._names: dict[UUID | None, str] = {
            # What a proposal would make is not stored yet.
            **{row.id: row.name for row in given if isinstance(row, Entity)},
            **{entity.id: entity.name for entity in self._entities.values()},
            **{material.id: material.title for material in materials},
            **dict(Page.objects.visible_to(actor).filter(id__in=pointed_at("page_id")).values_list("id", "title")),
            **dict(Branch.objects.visible_to(actor).filter(id__in=pointed_at("branch_id")).values_list("id", "name")),
        }

    def address(self, row: InSpace) -> str:
        """Of the entity that the row is or belongs to, if that is stored."""
        entity_id = getattr(row, "entity_id", None) or getattr(row, "source_id", None) or row.id
        return graph_url(self._entities[entity_id]) if entity_id in self._entities else ""

    def heading(self, row: InSpace) -> str:
        if row.space == Space.MINDMAP:
            return self._heading_on_map(row)
        if row.space == Space.REASONING and isinstance(row, Entity):
            return f"{type_name(row.type)}: {clip(row.name, 120)}"
        if row.space == Space.REASONING and isinstance(row, Observation):
            return _("Text of %s") % self._name(row.entity_id)
        if isinstance(row, Override):
            overridden = self._overridden.get(row.row_id)
            return self.heading(overridden) if overridden else self._name(None)
        if isinstance(row, Relation):
            return _("Relation: %s") % self.sentence(row)
        if isinstance(row, Observation):
            return _("Observation of %s") % self._name(row.entity_id)
        return (_("Branch: %s") if isinstance(row, Branch) else _("Entity: %s")) % clip(str(row), 120)

    def sentence(self, relation: Relation) -> str:
        source, target = self._ends(relation)
        return " → ".join(filter(None, [source, clip(relation.type, 40), target]))

    def fields(self, row: InSpace) -> dict[str, str]:
        """By label. What goes without saying for a new row is left to `placement`."""
        if isinstance(row, Branch):
            return {_("Name"): row.name, _("Description"): row.description}
        if isinstance(row, Override):
            if row.importance is not None:
                return {_("Importance on this branch"): f"{row.importance:g}"}
            return {_("Hidden on this branch"): str(self._overridden.get(row.row_id, ""))}
        assert isinstance(row, GraphRow)
        details = "\n".join(f"{key.replace('_', ' ')}: {worded(item)}" for key, item in sorted(row.details.items()))
        if row.space == Space.MINDMAP:
            return _fields_on_map(row) | {_("Details"): details}
        if isinstance(row, Entity):
            return {
                _("Name"): row.name,
                _("Type"): row.type,
                _("Status"): status_name(row.status),
                _("Details"): details,
            }
        if isinstance(row, Observation):
            return {_("Text"): row.text, _("Role"): row.role, _("Details"): details}
        assert isinstance(row, Relation)
        return {_("Type"): row.type, _("Importance"): f"{row.importance:g}", _("Details"): details}

    def placement(self, row: InSpace) -> dict[str, str]:
        found = {_("State"): str(State(row.state).label)}
        if isinstance(row, OnBranch):
            found[_("Branch")] = self._name(row.branch_id) if row.branch_id else MAIN
        if isinstance(row, Observation):
            found[_("Entity")] = self._name(row.entity_id)
        if isinstance(row, Relation):
            found[_("Ends")] = " → ".join(self._ends(row))
        return found

    def _heading_on_map(self, row: InSpace) -> str:
        if isinstance(row, Observation):
            return str(TEXT_HEADINGS.get(row.role, "%s")) % self._name(row.entity_id)
        if isinstance(row, Relation) and row.target_id:
            return _("Edge: %s") % self.sentence(row)
        if isinstance(row, Relation):
            return str(TEXT_HEADINGS[Role.SOURCE]) % " → ".join(self._ends(row))
        return (_("Mind map: %s") if isinstance(row, Entity) and is_map(row) else _("Node: %s")) % clip(str(row), 120)

    def _ends(self, relation: Relation) -> tuple[str, str]:
        target_id = relation.target_id or relation.page_id or relation.material_id
        source = self._name(relation.source_id) if relation.source_id else clip(relation.loose_source, 70)
        return source, self._name(target_id) if target_id else clip(relation.loose_target, 70)

    def _name(self, row_id: UUID | None) -> str:
        return clip(self._names[row_id], 70) if row_id in self._names else _("Not in the vault")


def _fields_on_map(row: GraphRow) -> dict[str, str]:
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

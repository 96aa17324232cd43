"""The graph's rows in words: by the names of what they point at, never by ids."""

from collections.abc import Iterable
from uuid import UUID

from django.utils.translation import gettext as _

from knowledge.actor import Actor
from knowledge.admin.addresses import graph_url
from knowledge.admin.spaces import SCREENS
from knowledge.models import Branch, Entity, Material, Observation, Override, Page, Relation, State
from knowledge.models.graph import MAIN, GraphRow, InSpace, OnBranch
from knowledge.queries.claims import worded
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
        if isinstance(row, GraphRow):
            return SCREENS[row.space].heading(self, row)
        if isinstance(row, Override):
            overridden = self._overridden.get(row.row_id)
            return self.heading(overridden) if overridden else self.name(None)
        return _("Branch: %s") % clip(str(row), 120)

    def sentence(self, relation: Relation) -> str:
        source, target = self.ends(relation)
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
        return SCREENS[row.space].fields(row) | {_("Details"): details}

    def placement(self, row: InSpace) -> dict[str, str]:
        found = {_("State"): str(State(row.state).label)}
        if isinstance(row, OnBranch):
            found[_("Branch")] = self.name(row.branch_id) if row.branch_id else MAIN
        if isinstance(row, Observation):
            found[_("Entity")] = self.name(row.entity_id)
        if isinstance(row, Relation):
            found[_("Ends")] = " → ".join(self.ends(row))
        return found

    def ends(self, relation: Relation) -> tuple[str, str]:
        target_id = relation.target_id or relation.page_id or relation.material_id
        source = self.name(relation.source_id) if relation.source_id else clip(relation.loose_source, 70)
        return source, self.name(target_id) if target_id else clip(relation.loose_target, 70)

    def name(self, row_id: UUID | None) -> str:
        return clip(self._names[row_id], 70) if row_id in self._names else _("Not in the vault")

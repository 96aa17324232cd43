"""What one branch of one space shows. Every read of the graph goes through a View."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from knowledge.actor import Actor
from knowledge.models import Branch, Entity, Material, Observation, Override, Page, Relation, Space, State
from knowledge.models.batching import batches
from knowledge.models.graph import MAIN, OnBranch, name_key
from knowledge.models.prepared import fetch
from knowledge.models.spaces import DEFAULT_SPACE, SPACES

Row = TypeVar("Row", bound=OnBranch)

KEY_FIELDS: dict[type[OnBranch], tuple[str, ...]] = {
    Entity: ("id", "name_key"),
    Observation: ("entity_id",),
    Relation: ("source_key", "target_key"),
}
"""The columns by which a table's rows are looked up."""
_BRIEF_FIELDS: dict[type[OnBranch], tuple[str, ...]] = {
    Entity: ("name", "name_key", "type"),
    Observation: ("entity", "text"),
    Relation: ("source", "target", "page", "material", "loose_source", "loose_target", "type"),
}
_IN_ORDER = attrgetter("position")


@dataclass(frozen=True)
class Scope:
    """Without a `branch` it is main. Without a `map_id` it is the whole space."""

    actor: Actor
    space: Space = DEFAULT_SPACE
    branch: Branch | None = None
    map_id: UUID | None = None

    @property
    def branch_id(self) -> UUID | None:
        return self.branch.id if self.branch else None

    @property
    def branch_name(self) -> str:
        return self.branch.name if self.branch else MAIN


def page_reference(page_id: UUID) -> str:
    """What stands for a page where an entity's name is expected."""
    return f"note:{page_id}"


@dataclass(frozen=True, slots=True)
class Edge:
    """A relation with its ends as the view has them. An end is None where it is no entity: a page, say."""

    relation: Relation
    source: Entity | None
    target: Entity | None
    page: Page | None
    material: Material | None = None

    @classmethod
    def to(cls, relation: Relation, source: Entity, end: Entity | Page | Material) -> "Edge":
        if isinstance(end, Entity):
            return cls(relation, source, end, None)
        return cls(relation, source, None, end) if isinstance(end, Page) else cls(relation, source, None, None, end)

    @property
    def document(self) -> Page | Material | None:
        return self.page or self.material

    @property
    def triple(self) -> tuple[str, str, str]:
        """From, to and type."""
        relation = self.relation
        target = page_reference(self.page.id) if self.page else relation.loose_target
        source = self.source.name if self.source else relation.loose_source
        return source, self.target.name if self.target else target, relation.type

    def beyond(self, entity: Entity) -> Entity | None:
        return self.target if self.source == entity else self.source


@dataclass(frozen=True)
class Graph:
    """Entities in the order of their creation, with all their observations and every relation that touches them."""

    entities: list[Entity]
    observations: dict[UUID, list[Observation]]
    edges: list[Edge]

    def texts_of(self, entity: Entity) -> list[str]:
        return [observation.text for observation in self.observations[entity.id]]


class View:
    """Made for one call. A `brief` one loads only names, texts and ends, in a third of the time.

    If main and the branch have each made an entity of one name, they show as one, as a merge would leave them.
    """

    def __init__(self, scope: Scope, *, brief: bool = False) -> None:
        self.scope = scope
        self._brief = brief
        self._branch_ids = (None, scope.branch_id)

    def entities(self) -> list[Entity]:
        return sorted((row for row in self._shown(Entity, None) if row.id not in self.twins), key=_IN_ORDER)

    def resolve(self, keys: Collection[UUID] | None) -> dict[UUID, Entity]:
        """Entities by id and by name key."""
        found = {}
        for row in self._shown(Entity, keys):
            found[row.id] = found[row.name_key or row.id] = self.twins.get(row.id, row)
        return found

    def named(self, names: Iterable[str]) -> dict[str, Entity]:
        return {entity.name: entity for entity in self.resolve({*map(name_key, names)}).values()}

    def observations(self, entities: Sequence[Entity] | None) -> dict[UUID, list[Observation]]:
        """By entity id. None stands for all, and may add those of entities that are out of sight."""
        grouped: dict[UUID, list[Observation]] = defaultdict(list)
        for row in sorted(self._shown(Observation, None if entities is None else self.ids_of(entities)), key=_IN_ORDER):
            grouped[self.twins[row.entity_id].id if row.entity_id in self.twins else row.entity_id].append(row)
        return grouped

    def edges(
        self, entities: Sequence[Entity] | None, names: Iterable[str] = (), *, documents: Iterable[UUID] = ()
    ) -> list[Edge]:
        """Those that touch these entities or documents, or have a loose end of these names. None stands for all."""
        keys = None
        if entities is not None:
            keys = {*self.ids_of(entities), *filter(None, (one.name_key for one in entities)), *map(name_key, names)}
            keys.update(documents)
        return self._with_ends(self._shown(Relation, keys), entities or (), is_all=keys is None)

    def edges_of_type(self, *kinds: str) -> list[Edge]:
        return self._with_ends([*filter(self.shows, self.stored(Relation).filter(type__in=kinds))], ())

    def _with_ends(self, relations: list[Relation], entities: Sequence[Entity], *, is_all: bool = False) -> list[Edge]:
        relations.sort(key=_IN_ORDER)
        end_keys = [_end_keys(relation) for relation in relations]
        ends = {entity.id: entity for entity in entities}
        ends |= self.resolve(None if is_all else {key for pair in end_keys for key in pair} - ends.keys())
        pages = self._pages({relation.page_id for relation in relations if relation.page_id})
        materials = self._materials({relation.material_id for relation in relations if relation.material_id})
        edges = []
        for relation, (source_key, target_key) in zip(relations, end_keys, strict=True):
            source, target, page = ends.get(source_key), ends.get(target_key), pages.get(target_key)
            if (relation.source_id and not source) or (relation.target_id and not target):
                continue
            document = (edge := Edge(relation, source, target, page, materials.get(target_key))).document
            if not (relation.page_id or relation.material_id) or (document and document.state != State.TRASHED):
                edges.append(edge)
        return edges

    def graph(self, entities: Iterable[Entity] | None = None) -> Graph:
        """Of these entities, or of the whole scope."""
        if entities is None:
            return Graph(self.entities(), self.observations(None), self.edges(None))
        chosen = sorted(set(entities), key=_IN_ORDER)
        return Graph(chosen, self.observations(chosen), self.edges(chosen))

    def ids_of(self, entities: Sequence[Entity]) -> list[UUID]:
        """With the ids of their twins on the branch."""
        ids = {entity.id for entity in entities}
        return [*ids, *(twin_id for twin_id, entity in self.twins.items() if entity.id in ids)]

    def stored(self, model: type[Row]) -> QuerySet[Row]:
        """Today's live rows of main and the branch, for a search in SQL. What it finds must still pass `shows`."""
        on_branch = Q(branch=None) | Q(branch=self.scope.branch_id)
        return model.objects.visible_to(self.scope.actor).filter(on_branch, space=self.scope.space, state=State.LIVE)

    def shows(self, row: OnBranch) -> bool:
        return row.branch_id in self._branch_ids and not (self._hidden and row.id in self._hidden)

    @cached_property
    def overrides(self) -> list[Override]:
        return sorted(self._own(Override), key=_IN_ORDER) if self.scope.branch else []

    @cached_property
    def twins(self) -> dict[UUID, Entity]:
        """Main's entity by the id of the branch's own of the same name."""
        own = {row.name_key: row.id for row in self._own(Entity) if row.name_key} if self.scope.branch else {}
        on_main = (row for row in self._shown(Entity, own) if not row.branch_id)
        return {own[row.name_key]: row for row in on_main if row.name_key}

    @cached_property
    def _hidden(self) -> set[UUID]:
        return {override.row_id for override in self.overrides if override.importance is None}

    @cached_property
    def _importances(self) -> dict[UUID, float]:
        return {one.row_id: one.importance for one in self.overrides if one.importance is not None}

    def _shown(self, model: type[Row], keys: Collection[UUID] | None) -> list[Row]:
        rows = [row for row in self._live(model, keys) if self.shows(row)] if keys is None or keys else []
        for row in rows if self._importances else ():
            if isinstance(row, Relation) and row.id in self._importances:
                row.importance = self._importances[row.id]
        return rows

    def _live(self, model: type[Row], keys: Collection[UUID] | None) -> list[Row]:
        """The space's live rows, of every branch."""
        query = (self.scope.actor, self.scope.space, self.scope.map_id, model, self._brief)
        if keys is None:
            return fetch(_live_rows, query)
        rows = [row for batch in batches(keys, 256) for row in fetch(_live_rows, query, _padded(batch))]
        return list({row.id: row for row in rows}.values()) if len(keys) > 256 else rows

    def _own(self, model: type[Row]) -> list[Row]:
        return list(model.objects.visible_to(self.scope.actor).filter(branch=self.scope.branch_id, state=State.LIVE))

    def _pages(self, ids: Collection[UUID]) -> dict[UUID, Page]:
        if not ids:
            return {}
        return Page.objects.visible_to(self.scope.actor).only("kind", "state", "title").in_bulk(ids)

    def _materials(self, ids: Collection[UUID]) -> dict[UUID, Material]:
        return Material.objects.visible_to(self.scope.actor).in_bulk(ids) if ids else {}


def _end_keys(relation: Relation) -> tuple[UUID, UUID]:
    target_key = relation.target_id or relation.page_id or relation.material_id or name_key(relation.loose_target)
    return relation.source_id or name_key(relation.loose_source), target_key


def _padded(keys: list[UUID]) -> list[UUID]:
    """To a power of two, because a statement is prepared for each count."""
    return keys + keys[:1] * ((1 << (len(keys) - 1).bit_length()) - len(keys))


def _live_rows(query: tuple[Actor, Space, UUID | None, type[Any], bool], keys: list[UUID]) -> QuerySet[Any]:
    actor, space, map_id, model, brief = query
    rows: QuerySet[Any] = model.objects.visible_to(actor).filter(space=space, state=State.LIVE)
    if keys:
        rows = rows.filter(Q(*((f"{field}__in", keys) for field in KEY_FIELDS[model]), _connector=Q.OR))
    if map_id and (model is Entity or not keys):
        on_map = Entity.objects.filter(map=map_id).values("id")
        rows = rows.filter(map=map_id) if model is Entity else rows.filter(**{f"{KEY_FIELDS[model][0]}__in": on_map})
    if model is Relation:
        rows = rows.defer(*SPACES[space].unread_on_edges)
    return rows.only("branch", "position", *_BRIEF_FIELDS[model]) if brief else rows

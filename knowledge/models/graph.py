"""The graph: entities, what is known of each, and the relations between them. Its spaces share nothing but tables."""

import hashlib
from collections.abc import Iterable
from typing import ClassVar
from uuid import UUID

from django.db import models
from django.db.models import Q
from django.db.models.expressions import RawSQL

from knowledge.models.base import Authored, InVault, State, hidden_ids
from knowledge.models.history import Operation
from knowledge.models.materials import Material
from knowledge.models.pages import Page
from knowledge.models.spaces import DEFAULT_SPACE, SPACES, SpaceRules
from knowledge.models.spaces import Space as Space

MAIN = "main"
"""What the rows of no branch are called."""
DEFAULT_IMPORTANCE = 0.3
BETWEEN_PARTS = "\n\n"
"""Joins the observations of one role into a text. Each addition is a row, so each keeps its own author."""


SPACES_WITH_UNIQUE_NAMES = tuple(Space(space) for space, rules in SPACES.items() if rules.has_unique_names)
_HIDING_SPACES = [space for space, rules in SPACES.items() if rules.hides_with_sources]
_LIVE = Q(state="live")


def name_key(name: str) -> UUID:
    """An exact name in the shape of an id, so that one index and one query find a row by either."""
    return UUID(bytes=hashlib.sha256(name.encode()).digest()[:16])


class InSpace(Authored):
    space = models.CharField(max_length=16, choices=Space, default=DEFAULT_SPACE, editable=False)
    state = models.CharField(max_length=16, choices=State, default=State.LIVE, editable=False)

    class Meta:
        abstract = True

    @property
    def space_rules(self) -> SpaceRules:
        return SPACES[self.space]


class Branch(InSpace):
    """It sees main and its own rows. Putting it in the trash takes them out of sight with it."""

    TABLE = "branch"

    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "branches"
        constraints = [
            models.UniqueConstraint(fields=["vault", "space", "name"], condition=_LIVE, name="one_branch_per_name")
        ]

    def __str__(self) -> str:
        return self.name


class OnBranch(InSpace):
    """Main's null is kept out of the index by branch, or a planner might take that index to narrow a read of main."""

    branch = models.ForeignKey(
        Branch, null=True, on_delete=models.CASCADE, related_name="+", db_index=False, editable=False
    )
    position = models.BigIntegerField(default=0, editable=False, help_text="Rises in the order of creation.")

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["branch"], condition=Q(branch__isnull=False), name="%(class)s_by_branch")]


class GraphRow(OnBranch):
    details = models.JSONField(default=dict, editable=False, help_text="The fields that only its space has.")
    by_person = models.BooleanField(default=False, editable=False, help_text="A person wrote or edited it.")
    credits = models.JSONField(default=dict, editable=False, help_text="Who set its text or status since it was made.")

    TEXT: ClassVar[str]
    """The column that holds its words."""
    ENTITY_KEYS: ClassVar[tuple[str, ...]]
    """The indexed columns that name the entities which it is, or belongs to."""

    class Meta(OnBranch.Meta):
        abstract = True

    @property
    def writer(self) -> dict[str, str]:
        """Who gave it its present words."""
        return dict(self.credits.get(self.TEXT) or self.author)

    @classmethod
    def open_to_assistants(cls) -> Q:
        """A typed node is hidden with any document that its words come from, and its texts and edges with it."""
        is_open = Q(*(~Q(**{f"{end}__in": _hidden_nodes()}) for end in cls.ENTITY_KEYS))
        return cls.open_by_own_columns() & (~Q(space__in=_HIDING_SPACES) | is_open)


def _hidden_nodes() -> RawSQL:
    pages, materials, either = (hidden_ids(*tables).sql for tables in (["page"], ["material"], ["page", "material"]))
    return RawSQL(
        f"SELECT id FROM knowledge_entity WHERE origin_page_id IN ({pages})"
        f" UNION ALL SELECT id FROM knowledge_entity WHERE origin_material_id IN ({materials})"
        f" UNION ALL SELECT source_key FROM knowledge_relation WHERE target_key IN ({either})"
        " AND type IN ('DERIVED_FROM', 'EXTRACTED_FROM') AND state = 'live'",
        [],
    )


class Entity(GraphRow):
    """Putting it in the trash takes its observations and relations out of sight with it."""

    TABLE = "entity"
    TEXT = "name"
    ENTITY_KEYS = ("id",)

    map = models.ForeignKey(
        "self",
        null=True,
        on_delete=models.CASCADE,
        related_name="+",
        db_index=False,
        editable=False,
        help_text="The entity that holds it, as a mind map holds its nodes.",
    )
    name = models.TextField()
    name_key = models.UUIDField(null=True, editable=False, help_text="Null in a space where names may repeat.")
    type = models.TextField()
    status = models.CharField(max_length=32, blank=True, default="", editable=False)
    layout = models.JSONField(default=dict, editable=False, help_text="Where a canvas draws it, and if collapsed.")
    origin_page = models.ForeignKey(
        Page,
        null=True,
        on_delete=models.SET_NULL,
        related_name="+",
        db_index=False,
        editable=False,
        help_text="What its words were taken from. It is hidden from assistants whenever that is.",
    )
    origin_material = models.ForeignKey(
        Material, null=True, on_delete=models.SET_NULL, related_name="+", db_index=False, editable=False
    )

    class Meta(GraphRow.Meta):
        verbose_name_plural = "entities"
        indexes = [
            *GraphRow.Meta.indexes,
            models.Index(fields=["name_key"], name="entity_by_name"),
            models.Index(fields=["map"], condition=Q(map__isnull=False), name="entity_by_map"),
            models.Index(fields=["origin_page"], condition=Q(origin_page__isnull=False), name="entity_by_page"),
            models.Index(
                fields=["origin_material"], condition=Q(origin_material__isnull=False), name="entity_by_material"
            ),
            models.Index(fields=["vault", "space", "type"], condition=~Q(space="memory"), name="entity_by_type"),
            models.Index(fields=["vault", "status", "position"], condition=Q(type="Task"), name="task_by_status"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["name_key", "vault", "space"], condition=_LIVE & Q(branch=None), name="one_name_on_main"
            ),
            models.UniqueConstraint(fields=["name_key", "branch"], condition=_LIVE, name="one_name_on_a_branch"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def status_setter(self) -> dict[str, str]:
        return dict(self.credits.get("status") or self.author)

    @property
    def origin_id(self) -> UUID | None:
        return self.origin_page_id or self.origin_material_id


def is_map(entity: Entity) -> bool:
    return bool(entity.space_rules.holder_noun) and not entity.map_id


def noun_for(entity: Entity) -> str:
    return entity.space_rules.holder_noun if is_map(entity) else entity.space_rules.noun


class Observation(GraphRow):
    TABLE = "observation"
    TEXT = "text"
    ENTITY_KEYS = ("entity",)

    entity = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="observations")
    role = models.CharField(max_length=32, blank=True, help_text="For a space that tells several sorts of text apart.")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text


def joined(parts: Iterable[Observation]) -> str:
    """A part that has been emptied stays as a row, and is no part of the text."""
    return BETWEEN_PARTS.join(part.text for part in parts if part.text)


class Relation(GraphRow):
    """From an entity to an entity, page or material. A loose end is a name, and meets whichever entity bears it."""

    TABLE = "relation"
    TEXT = "type"
    ENTITY_KEYS = ("source_key", "target_key")

    source = models.ForeignKey(Entity, null=True, on_delete=models.CASCADE, related_name="+", db_index=False)
    target = models.ForeignKey(Entity, null=True, on_delete=models.CASCADE, related_name="+", db_index=False)
    page = models.ForeignKey(Page, null=True, on_delete=models.CASCADE, related_name="+")
    material = models.ForeignKey(Material, null=True, on_delete=models.CASCADE, related_name="+")
    loose_source = models.TextField(blank=True, editable=False)
    loose_target = models.TextField(blank=True, editable=False)
    source_key = models.UUIDField(db_index=True, editable=False, help_text="The end's id, or a loose end's name key.")
    target_key = models.UUIDField(db_index=True, editable=False)
    type = models.TextField()
    importance = models.FloatField(default=DEFAULT_IMPORTANCE)

    def __str__(self) -> str:
        return self.type


class Override(OnBranch):
    """What a branch has done to one of main's rows: hidden it, or given it another importance."""

    TABLE = "override"

    row_table = models.CharField(max_length=32)
    row_id = models.UUIDField()
    importance = models.FloatField(null=True, help_text="Null hides the row.")

    def __str__(self) -> str:
        return f"{'deletion' if self.importance is None else 'importance'} of {self.row_table} {self.row_id}"


class RelationUsage(InVault):
    """How often both ends were recalled together. Reading changes it, so it has no history."""

    relation = models.OneToOneField(Relation, primary_key=True, on_delete=models.CASCADE, related_name="+")
    count = models.PositiveIntegerField(default=0)
    density = models.FloatField(default=0, help_text="The count, with earlier recalls faded, as of `last_at`.")
    last_at = models.DateTimeField()


class Seat(InVault):
    """Where the holder of a token is working in memory, kept here because each request may reach another process."""

    token_id = models.BigIntegerField()
    branch = models.ForeignKey(Branch, null=True, on_delete=models.CASCADE, related_name="+")
    session = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vault", "token_id"], name="one_seat_per_token")]


class Receipt(InVault):
    """What a call with an idempotency key did, so that its repeat does nothing. It holds no stored text."""

    key = models.CharField(max_length=64, help_text="A hash of the caller and their key.")
    fingerprint = models.CharField(max_length=64, help_text="A hash of the other arguments.")
    result = models.JSONField()
    operation = models.ForeignKey(Operation, null=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vault", "key"], name="one_receipt_per_key")]


BRANCHED_MODELS: tuple[type[OnBranch], ...] = (Entity, Observation, Relation, Override)

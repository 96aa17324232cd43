"""The graph's entities in the groups that a person knows them by."""

from collections.abc import Sequence

from django.db.models import QuerySet

from knowledge.actor import Actor
from knowledge.models import Entity, Space
from knowledge.queries.reasoning.types import NODE_TYPES

_WORK = ("Task", "Plan", "PlanStep", "Execution", "Skill")
GRAPH_KINDS: dict[str, tuple[Space, Sequence[str]]] = {
    "memory": (Space.MEMORY, ()),
    "maps": (Space.MINDMAP, ()),
    "goals": (Space.REASONING, [name for name in NODE_TYPES if name not in (*_WORK, "Object")]),
    "objects": (Space.REASONING, ["Object"]),
    "tasks": (Space.REASONING, _WORK),
}


def entities_in_space_of(actor: Actor, group: str) -> QuerySet[Entity]:
    space = GRAPH_KINDS[group][0]
    entities = Entity.objects.visible_to(actor).filter(space=space)
    # The index by type leaves memory out, and a database uses it only if the query says so too.
    return entities if space == Space.MEMORY else entities.exclude(space=Space.MEMORY)

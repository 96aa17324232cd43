"""What has been done to a map, and what waits to be."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from knowledge.actor import Actor
from knowledge.models import Change, Concern, Entity, Observation, Operation, Proposal, ProposalState, Relation
from knowledge.queries.history import operation_groups

_MOST_STEPS = 200
_ABOUT_THE_MAP_ITSELF = ("create_map", "edit_map")


@dataclass(frozen=True)
class Steps:
    """The operations that an editor's Undo and Redo would take back, the next first."""

    to_undo: list[Operation]
    to_redo: list[Operation]


def latest_number(actor: Actor) -> int:
    """One look at an index, and different after any write to the vault."""
    return Operation.objects.visible_to(actor).aggregate(last=Max("number"))["last"] or 0


def operations_on(actor: Actor, on_map: Entity) -> QuerySet[Operation]:
    """Newest first."""
    changes = Change.objects.filter(_is_on(actor, on_map, "row_id"))
    return operation_groups(actor).filter(id__in=changes.values("operation__group"))


def proposals_about(actor: Actor, on_map: Entity) -> QuerySet[Proposal]:
    concerning = Concern.objects.filter(_is_on(actor, on_map, "subject_id")).values("row_id")
    pending = Proposal.objects.visible_to(actor).filter(state=ProposalState.PENDING)
    return pending.filter(id__in=concerning).order_by("created_at")


def own_steps(actor: Actor, on_map: Entity) -> Steps:
    """Undoing someone else's work is a change like any other. A new change ends what could be redone."""
    own = operations_on(actor, on_map).filter(actor_kind=actor.kind.value, user=actor.user)
    lately = list(own.exclude(action__in=_ABOUT_THE_MAP_ITSELF).prefetch_related("reverts")[:_MOST_STEPS])
    depths: dict[UUID, int] = {}
    steps = Steps([], [])
    for one in reversed(lately):
        # 0 is a change, 1 its undo, 2 the redo, and so on.
        depth = depths[one.id] = max((depths.get(target.id, -1) for target in one.reverts.all()), default=-1) + 1
        if not depth:
            steps.to_redo.clear()
        if not one.undone_by_id and (not depth or depth % 2):
            (steps.to_redo if depth else steps.to_undo).insert(0, one)
    return steps


def _is_on(actor: Actor, on_map: Entity, field: str) -> Q:
    """The map, its nodes, their texts and their edges, in whatever state."""
    nodes = Entity.objects.visible_to(actor).filter(map=on_map).values("id")
    texts = Observation.objects.filter(Q(entity__in=nodes) | Q(entity=on_map)).values("id")
    edges = Relation.objects.filter(source_key__in=nodes).values("id")
    return Q(*((f"{field}__in", rows) for rows in ([on_map.id], nodes, texts, edges)), _connector=Q.OR)

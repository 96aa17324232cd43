"""Entities as the word index and the vectors see them: each with its observations."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from uuid import UUID

from knowledge.models import Entity, Observation, State
from knowledge.models.batching import batches
from knowledge.search.schema import Entry, Shelf

TextsByBranch = dict[UUID | None, list[str]]


def branch_facet(branch_id: UUID | None) -> str:
    return f"branch:{branch_id or 'main'}"


def vector_kind(space: str, *, on_branch: bool) -> str:
    return f"{space}+" if on_branch else space


def with_texts(ids: Collection[UUID]) -> Iterator[tuple[Entity, TextsByBranch]]:
    """Those that are live, with the observations that each branch holds."""
    for batch in batches(ids):
        texts: dict[UUID, TextsByBranch] = defaultdict(lambda: defaultdict(list))
        observations = Observation.objects.filter(entity__in=batch, state=State.LIVE).order_by("position")
        for entity_id, branch_id, text in observations.values_list("entity", "branch", "text"):
            texts[entity_id][branch_id].append(text)
        entities = Entity.objects.filter(id__in=batch, state=State.LIVE).order_by("position")
        for entity in entities.only("space", "branch", "map", "name", "type", "created_at"):
            yield entity, texts[entity.id]


def live_ids(vault_id: int) -> list[UUID]:
    live = Entity.objects.filter(vault_id=vault_id, state=State.LIVE)
    return list(live.order_by("position").values_list("id", flat=True))


def _entries(vault_id: int, ids: Collection[UUID] | None) -> Iterator[Entry]:
    """A branch's observations get an entry of their own, so that their words find nothing on main."""
    for entity, texts in with_texts(live_ids(vault_id) if ids is None else ids):
        own = [entity.name, entity.type, *texts.pop(entity.branch_id, [])]
        facets = [f"space:{entity.space}", f"map:{entity.map_id}", f"type:{entity.type[:200]}"]
        texts[entity.branch_id] = []
        for branch_id, added in texts.items():
            shown_on = branch_facet(branch_id or entity.branch_id)
            yield Entry(entity.id, [*own, *added], entity.name, [*facets, shown_on], entity.created_at)


ENTITIES = Shelf("entities", Entity.TABLE, _entries)

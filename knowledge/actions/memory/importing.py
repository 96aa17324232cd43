"""Bringing in another product's memory. Importing a file again adds only what is new in it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils import timezone

from knowledge.actions.graph.draft import Draft, drafting_in, name_rows
from knowledge.actions.graph.usage import store_usage
from knowledge.actions.series import BATCH_BYTES, Series, in_batches
from knowledge.messages import say
from knowledge.models import Entity, RelationUsage
from knowledge.queries.graph.finding import page_referred_to
from knowledge.queries.graph.view import Scope
from knowledge.text.memory_files import FileEntity, FileRelation, MemoryFile, Origin

_ROWS_PER_OPERATION = 1500


@dataclass
class Imported:
    """Both counts are by table. `loose` counts the new relations with an end that no entity bears the name of."""

    added: Counter[str] = field(default_factory=Counter)
    known: Counter[str] = field(default_factory=Counter)
    loose: int = 0
    operation_id: UUID | None = None


def import_memory(
    scope: Scope, file: MemoryFile, label: str, progress: Callable[[int, int], None] = lambda done, total: None
) -> Imported:
    """In short operations that are undone together, so that other writers get in between."""
    imported = Imported()
    series = Series(scope.actor, "import_memory", task=f"{scope.branch_id} {label}")
    entities = in_batches(file.entities, _weight, most=_ROWS_PER_OPERATION)
    steps: list[tuple[Any, Sequence[Any]]] = [(_add_entities, batch) for batch in entities]
    steps += [(_add_relations, batch) for batch in in_batches(file.relations, most=_ROWS_PER_OPERATION)]
    for done, (add, batch) in enumerate(steps, 1):
        with drafting_in(series.batch(), scope) as draft:
            draft.summarise(say("Import memory from {names}", names=name_rows([label])))
            counters = add(draft, batch, imported)
        store_usage(scope.actor, counters)
        progress(done, len(steps))
    series.finish()
    imported.operation_id = series.group
    return imported


def _weight(entity: FileEntity) -> int:
    return (1 + len(entity.observations)) * BATCH_BYTES // _ROWS_PER_OPERATION


def _fields(origin: Origin) -> dict[str, Any]:
    """Assistants wrote these files, so only what a file marks as the user's is protected as a person's."""
    fields: dict[str, Any] = {"by_person": origin.writer.lower() == "user"}
    if origin.writer:
        fields["details"] = {"imported_writer": origin.writer}
    return fields | ({"created_at": min(origin.at, timezone.now())} if origin.at else {})


def _add_entities(draft: Draft, entities: Sequence[FileEntity], imported: Imported) -> list[RelationUsage]:
    homes = draft.view.named(entity.name for entity in entities)
    present = draft.view.observations(list(homes.values()))
    known = {(entity_id, one.text) for entity_id, rows in present.items() for one in rows}
    for entity in entities:
        (imported.known if entity.name in homes else imported.added)[Entity.TABLE] += 1
        if entity.name not in homes:
            homes[entity.name] = draft.add_entity(entity.name, entity.type, **_fields(entity.origin))
        home = homes[entity.name]
        for text, origin in entity.observations:
            is_known = (home.id, text) in known
            (imported.known if is_known else imported.added)["observation"] += 1
            if not is_known:
                known.add((home.id, text))
                draft.observe(home, text, **_fields(origin))
    return []


def _add_relations(draft: Draft, relations: Sequence[FileRelation], imported: Imported) -> list[RelationUsage]:
    found = draft.view.named(name for one in relations for name in (one.source, one.target))
    sources = {one.source for one in relations}
    known = {edge.triple for edge in draft.view.edges([found[name] for name in sources & found.keys()], sources)}
    counters = []
    for one in relations:
        is_known = (triple := (one.source, one.target, one.type)) in known
        (imported.known if is_known else imported.added)["relation"] += 1
        if is_known:
            continue
        known.add(triple)
        source, target = found.get(one.source), found.get(one.target)
        page = page_referred_to(draft.view, one.target) if not target and one.target.startswith("note:") else None
        imported.loose += not (source and (target or page))
        fields = _fields(one.origin) | ({} if one.importance is None else {"importance": one.importance})
        relation = draft.relate(source or one.source, target or page or one.target, one.type, **fields)
        if one.last_accessed:
            last_at = min(one.last_accessed, timezone.now())
            counters.append(
                RelationUsage(relation_id=relation.id, count=one.count, density=one.density, last_at=last_at)
            )
    return counters

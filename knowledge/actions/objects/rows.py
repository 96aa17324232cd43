"""The rows of the graph that stand for one record. Their ids follow from it, so writing it again changes nothing."""

import uuid
from collections.abc import Iterator

from knowledge.actions.graph.draft import ends
from knowledge.actions.reasoning.fields import LABEL_CHARACTERS
from knowledge.messages import say
from knowledge.models import Entity, ObjectType, Observation, Relation
from knowledge.models.graph import GraphRow
from knowledge.models.object_types import FIELD, OBJECT
from knowledge.queries.objects.reading import FILE, NOTES, object_id
from knowledge.queries.objects.records import Record
from knowledge.queries.reasoning.types import DEFAULT_WEIGHT
from knowledge.queries.sources import Source, fingerprint
from knowledge.text.folding import clip, one_line
from knowledge.text.object_definitions import NAME, Field, Value


def node_for(kind: ObjectType, name: str) -> Entity:
    name = clip(one_line(name), LABEL_CHARACTERS)
    return Entity(id=object_id(kind, name), name=name, type=OBJECT, details={"object_type": str(kind.id)})


def rows_for(kind: ObjectType, record: Record, problems: list[str], mapping: str = "") -> Iterator[GraphRow]:
    """The node first. A value that does not fit its field is left out, and named in `problems`."""
    yield (node := node_for(kind, record.name))
    values: list[tuple[Field, Value]] = [(Field(NAME, "text"), node.name)]
    for name, written in record.written.items():
        try:
            values.append((kind.declared[name], kind.declared[name].fitted(written)))
        except ValueError as error:
            where = ", ".join(filter(None, [clip(record.source.title, 60) if record.source else "", record.place]))
            problems.append(
                say(
                    '{name} ({where}): "{value}" is no {field}, since {reason}.',
                    name=clip(node.name, 60),
                    where=where,
                    value=clip(written, 40),
                    field=name,
                    reason=error.args[0],
                )
            )
    source = record.source
    facts = {"way": record.way, "place": record.place, "mapping": mapping, "quote": record.quote}
    facts |= {"source": str(source.id), "fingerprint": fingerprint(source)} if source else {}
    origin = f"{record.way} {source and source.id} {record.place if record.way not in (NOTES, FILE) else ''}"
    for field, value in values:
        identity = uuid.uuid5(node.id, f"{origin} {field.name} {record.quote}")
        details = {name: fact for name, fact in (facts | {"unit": field.unit}).items() if fact} | {
            "field": field.name,
            "value": value,
        }
        text = f"{kind.name if field.name == NAME else field.name}: {field.shown(value)}"
        yield Observation(id=identity, entity_id=node.id, role=FIELD, text=text, details=details)
    if source:
        yield edge(node, source, "DERIVED_FROM", mapping)


def edge(node: Entity, end: Entity | Source, kind: str, mapping: str = "") -> Relation:
    identity, details = uuid.uuid5(node.id, f"{kind} {end.id} {bool(mapping)}"), {"mapping": mapping} if mapping else {}
    return Relation(id=identity, type=kind, importance=DEFAULT_WEIGHT, details=details, **ends(node, end))


def links_of(kind: ObjectType, row: GraphRow, types: dict[str, ObjectType]) -> Iterator[Relation]:
    """For a value that names another object. `types` are by folded name. The other object may not exist."""
    field = kind.declared.get(row.details.get("field", ""))
    if isinstance(row, Observation) and field and field.is_relation and (other := types.get(field.kind.lower())):
        target = node_for(other, str(row.details["value"]))
        if target.id != row.entity_id:
            yield edge(Entity(id=row.entity_id), target, field.edge_type, row.details.get("mapping", ""))

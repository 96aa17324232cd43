"""A type's objects as a table, so that they are asked as any other."""

import numpy as np

from knowledge.actor import Actor
from knowledge.models import ObjectType
from knowledge.queries.objects.reading import Thing, nodes_of, things
from knowledge.text.object_definitions import NAME, Field
from knowledge.text.tables.cells import date_parts, microseconds
from knowledge.text.tables.table import Column, Table


def table_of(actor: Actor, kind: ObjectType) -> tuple[Table, list[Thing]]:
    """Row 1 is the first of the objects."""
    found = things(actor, list(nodes_of(actor, [kind])))
    columns = [
        Column.of_words(NAME, [one.node.name for one in found]),
        *(_column(field, found) for field in kind.declared.values()),
    ]
    return Table(columns, np.arange(1, len(found) + 1)), found


def _column(field: Field, found: list[Thing]) -> Column:
    said = [one.said[field.name][0] if field.name in one.said else None for one in found]
    if field.kind == "number":
        numbers = [one.value if one and one.field == field else np.nan for one in said]
        return Column(field.name, field.unit, "number", np.array(numbers, float))
    texts = [one.shown if one else "" for one in said]
    if field.kind == "date":
        times = [microseconds(parts, "") if parts else np.nan for parts in map(date_parts, texts)]
        return Column(field.name, "", "time", np.array(times, float))
    return Column.of_words(field.name, texts)

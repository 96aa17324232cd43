"""Reading and writing many rows at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connections, models

Item = TypeVar("Item")

_PLAIN_TYPES = frozenset((str, int, float, bool, type(None)))


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Lists short enough for one `IN (…)` on either database."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def insert_objects(model: type[models.Model], objects: Sequence[models.Model]) -> None:
    """`insert_rows` for new objects. Those whose key the database gives do not learn it."""
    fields = [field for field in model._meta.concrete_fields if not isinstance(field, models.AutoField)]
    insert_rows(model, [{field.attname: field.pre_save(one, True) for field in fields} for one in objects])
    for one in objects:
        one._state.adding, one._state.db = False, "default"


def insert_rows(model: type[models.Model], rows: Sequence[Mapping[str, Any]]) -> None:
    """Like `bulk_create` for rows given by attribute name, in a tenth of its time, which is spent under the lock."""
    if not rows:
        return
    fields = [field for field in model._meta.concrete_fields if field.attname in rows[0]]
    database = connections["default"]
    columns = []
    for field in fields:
        values = [row[field.attname] for row in rows]
        if field.db_type(database) in ("uuid", "char(32)") or isinstance(field, models.DateTimeField):
            prepared = {value: field.get_db_prep_save(value, database) for value in set(values)}
            values = [prepared[value] for value in values]
        elif isinstance(field, models.JSONField) or not _PLAIN_TYPES.issuperset(map(type, values)):
            values = [field.get_db_prep_save(value, database) for value in values]
        columns.append(values)
    quote = database.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(field.column) for field in fields)})"
    placeholders = f"({', '.join(['%s'] * len(fields))})"
    execute_for_rows(f"INSERT INTO {target} VALUES {placeholders}", placeholders, list(zip(*columns, strict=True)))


def execute_for_rows(sql: str, placeholders: str, rows: Sequence[Sequence[Any]]) -> None:
    """`executemany` for an INSERT with these `placeholders` after its VALUES."""
    database = connections["default"]
    with database.cursor() as cursor:
        # Postgres would parse and plan each row's statement anew, and the driver's pipeline costs extra round trips.
        if database.vendor == "postgresql":
            for batch in batches(rows, 100):
                together = sql.replace(placeholders, ", ".join([placeholders] * len(batch)), 1)
                cursor.execute(together, [value for row in batch for value in row])
        else:
            cursor.executemany(sql, rows)

"""Reading and writing many rows at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import connections, models

Item = TypeVar("Item")

_ROWS_AT_ONCE = 100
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
    if database.vendor != "postgresql":
        with database.cursor() as cursor:
            cursor.executemany(sql, rows)
        return
    # Postgres would parse and plan each row's statement anew, and the driver's pipeline costs extra round trips.
    held = next((one for one in database.execute_wrappers if isinstance(one, _HeldInserts)), None)
    inserts = held or _HeldInserts()
    for batch in batches(rows, _ROWS_AT_ONCE):
        inserts.add(sql.replace(placeholders, ", ".join([placeholders] * len(batch)), 1), batch)
    if not held:
        inserts.send()


@contextmanager
def inserts_sent_together() -> Iterator[None]:
    """On Postgres, what `execute_for_rows` is given waits for the next other query, or for the end of the block.

    It is for a transaction that others wait for, where each round trip counts, and that fails whole if the block does.
    """
    database = connections["default"]
    if any(isinstance(one, _HeldInserts) for one in database.execute_wrappers):
        yield
        return
    with database.execute_wrapper(held := _HeldInserts()):
        yield
        held.send()


class _HeldInserts:
    def __init__(self) -> None:
        self._statements: list[str] = []
        self._rows: list[Sequence[Any]] = []

    def __call__(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        self.send()
        return execute(*arguments)

    def add(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        self._statements.append(sql)
        self._rows += rows
        if len(self._rows) >= _ROWS_AT_ONCE:
            self.send()

    def send(self) -> None:
        statements, rows, self._statements, self._rows = self._statements, self._rows, [], []
        if statements:
            with connections["default"].cursor() as cursor:
                cursor.execute("; ".join(statements), [value for row in rows for value in row])

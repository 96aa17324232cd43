"""Queries whose SQL is built once. On the hottest reads, building it costs the ORM ten times what running it does."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar
from uuid import UUID, uuid4

from django.db import connections
from django.db.models import Model, QuerySet, UUIDField

Row = TypeVar("Row", bound=Model)
Scope = TypeVar("Scope", bound=Hashable)

_AS_STORED = UUIDField().get_db_prep_value


@dataclass(frozen=True)
class _Statement:
    model: type[Model]
    sql: str
    params: tuple[Any, ...]
    id_positions: dict[int, int]
    """Which of the ids goes to which parameter."""
    fields: list[str]
    annotations: list[str]
    converters: dict[int, Any]


def fetch(build: Callable[[Scope, list[UUID]], QuerySet[Row]], scope: Scope, ids: Sequence[UUID] = ()) -> list[Row]:
    """`list(build(scope, ids))`, for a `build` that depends on its arguments alone and selects no related rows."""
    database = connections["default"]
    statement = _statement(build, scope, len(ids))
    params = list(statement.params)
    for position, number in statement.id_positions.items():
        params[position] = _AS_STORED(ids[number], database)
    with database.cursor() as cursor:
        cursor.execute(statement.sql, params)
        rows = [list(row) for row in cursor.fetchall()]
    found: list[Any] = []
    for row in rows:
        for position, (converters, expression) in statement.converters.items():
            for convert in converters:
                row[position] = convert(row[position], expression, database)
        found.append(statement.model.from_db("default", statement.fields, row[: len(statement.fields)]))
        found[-1].__dict__.update(zip(statement.annotations, row[len(statement.fields) :], strict=True))
    return found


@lru_cache(maxsize=512)
def _statement(build: Callable[[Any, list[UUID]], QuerySet[Any]], scope: Hashable, count: int) -> _Statement:
    stand_ins = [uuid4() for _ in range(count)]
    queryset = build(scope, stand_ins)
    compiler = queryset.query.get_compiler("default")
    sql, params = compiler.as_sql()
    stored = [_AS_STORED(stand_in, compiler.connection) for stand_in in stand_ins]
    columns = [column for column, _, _ in compiler.select]
    annotations = list(queryset.query.annotation_select)
    return _Statement(
        model=queryset.model,
        sql=sql,
        params=tuple(params),
        id_positions={position: stored.index(param) for position, param in enumerate(params) if param in stored},
        fields=[column.target.attname for column in columns[: len(columns) - len(annotations)]],
        annotations=annotations,
        converters=compiler.get_converters(columns),
    )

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
Key = TypeVar("Key")
Bound = UUID | str | int | list[UUID] | list[str] | list[int]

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
    found: list[Any] = []
    for row in _rows(statement, params):
        found.append(statement.model.from_db("default", statement.fields, row[: len(statement.fields)]))
        found[-1].__dict__.update(zip(statement.annotations, row[len(statement.fields) :], strict=True))
    return found


def fetch_values(build: Callable[..., QuerySet[Any, Any]], scope: Hashable, *values: Bound) -> list[tuple[Any, ...]]:
    """`list(build(scope, *values))`, for a `build` that ends in `values_list` and depends on its arguments alone.

    `build` is given stand-ins for the values. It must hand each to the database as it is, so `=` and `__in` work and
    `__contains` does not. A list is only for `__in`.
    """
    database = connections["default"]
    if any(isinstance(value, list) and not value for value in values):
        return []
    lists: list[list[Any]] = [padded([*value]) if isinstance(value, list) else [value] for value in values]
    shape: tuple[tuple[type, int | None], ...] = tuple(
        (type(one[0]), len(one) if isinstance(value, list) else None) for one, value in zip(lists, values, strict=True)
    )
    statement = _values_statement(build, scope, shape)
    given = [one for some in lists for one in some]
    params = list(statement.params)
    for position, number in statement.id_positions.items():
        params[position] = _as_stored(given[number], database)
    return [tuple(row) for row in _rows(statement, params)]


def partly_loaded(model: type[Row], names: Sequence[str], values: Sequence[Any]) -> Row:
    """A row from `fetch_values` as an object, like one from `only(*names)`."""
    given = dict(zip(names, values, strict=True))
    # `from_db` takes the values in the order of the model's fields, whatever the order of the names.
    in_order = [field.attname for field in model._meta.concrete_fields if field.attname in given]
    return model.from_db("default", in_order, [given[name] for name in in_order])


def padded(keys: list[Key]) -> list[Key]:
    """To a power of two, because a statement is prepared for each count."""
    return keys + keys[:1] * ((1 << (len(keys) - 1).bit_length()) - len(keys))


def _rows(statement: _Statement, params: list[Any]) -> list[list[Any]]:
    database = connections["default"]
    with database.cursor() as cursor:
        cursor.execute(statement.sql, params)
        rows = [list(row) for row in cursor.fetchall()]
    for row in rows:
        for position, (converters, expression) in statement.converters.items():
            for convert in converters:
                row[position] = convert(row[position], expression, database)
    return rows


def _as_stored(value: object, database: Any) -> Any:
    return _AS_STORED(value, database) if isinstance(value, UUID) else value


@lru_cache(maxsize=512)
def _values_statement(
    build: Callable[..., QuerySet[Any, Any]], scope: Hashable, shape: tuple[tuple[type, int | None], ...]
) -> _Statement:
    def stand_in(kind: type) -> object:
        return uuid4() if issubclass(kind, UUID) else uuid4().int >> 66 if issubclass(kind, int) else uuid4().hex

    lists = [[stand_in(kind) for _ in range(count or 1)] for kind, count in shape]
    queryset = build(scope, *(one if count else one[0] for one, (_, count) in zip(lists, shape, strict=True)))
    stand_ins = [one for some in lists for one in some]
    statement = _compiled(queryset, stand_ins)
    if len(set(statement.id_positions.values())) != len(stand_ins):
        raise ValueError(f"{build.__name__} does not hand all its values to the database as they are.")
    return statement


@lru_cache(maxsize=512)
def _statement(build: Callable[[Any, list[UUID]], QuerySet[Any]], scope: Hashable, count: int) -> _Statement:
    stand_ins = [uuid4() for _ in range(count)]
    return _compiled(build(scope, stand_ins), stand_ins)


def _compiled(queryset: QuerySet[Any, Any], stand_ins: Sequence[object]) -> _Statement:
    compiler = queryset.query.get_compiler("default")
    sql, params = compiler.as_sql()
    stored = [_as_stored(stand_in, compiler.connection) for stand_in in stand_ins]
    columns = [column for column, _, _ in compiler.select]
    annotations = list(queryset.query.annotation_select)
    is_of_values = queryset.query.selected is not None
    return _Statement(
        model=queryset.model,
        sql=sql,
        params=tuple(params),
        id_positions={position: stored.index(param) for position, param in enumerate(params) if param in stored},
        fields=[] if is_of_values else [column.target.attname for column in columns[: len(columns) - len(annotations)]],
        annotations=annotations,
        converters=compiler.get_converters(columns),
    )

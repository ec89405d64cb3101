"""Queries for the busiest pages. Django takes several times as long to build one as the database takes to run it."""

from collections.abc import Callable
from copy import copy
from functools import cache
from inspect import signature
from typing import Any, TypeVar

from django.db import connection, connections
from django.db.models import Model, QuerySet

Row = TypeVar("Row")
STAND_IN = 1_987_654_000  # No query has a constant of its own that is this number, or one just above it.


def prepared(build: Callable[..., QuerySet[Any, Row]], values: int = 0) -> Callable[..., list[Row]]:
    """Compile the query once. `build` takes ids or texts, and must use each only as a value to filter by.

    Say how many `values` it takes, if its signature does not.
    """
    stand_ins = range(STAND_IN, STAND_IN + (values or len(signature(build).parameters)))

    @cache
    def compiled() -> tuple[Any, ...]:
        rows = build(*stand_ins)
        compiler = rows.query.get_compiler(rows.db)
        return rows, compiler, *compiler.as_sql()

    def run(*values: int | str) -> list[Row]:
        pattern, compiler, sql, params = compiled()
        given, compiler, rows = dict(zip(map(str, stand_ins), values, strict=True)), copy(compiler), copy(pattern.query)
        compiler.connection = connections[pattern.db]
        compiler.as_sql = lambda: (sql, [given.get(str(param), param) for param in params])
        rows.get_compiler = lambda *args, **kwargs: compiler
        bound: QuerySet[Any, Row] = QuerySet(pattern.model, rows)
        vars(bound).update(_iterable_class=pattern._iterable_class, _fields=pattern._fields)
        return list(bound)

    return run


def save_fields(row: Model, *names: str) -> None:
    """As `row.save(update_fields=names)`."""
    fields: list[Any] = [row._meta.get_field(name) for name in names]
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    _update(type(row), row.pk, ", ".join(f'"{field.column}" = %s' for field in fields), values)


def insert(*rows: Model) -> None:
    """As `bulk_create`, for a few rows of one model. The last is given its id."""
    database, fields = connections["default"], rows[0]._meta.concrete_fields[1:]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), f"({', '.join(['%s'] * len(fields))})"
    values = [field.get_db_prep_save(field.pre_save(row, True), database) for row in rows for field in fields]
    with database.cursor() as cursor:
        table = rows[0]._meta.db_table
        cursor.execute(
            f'INSERT INTO "{table}" ({columns}) VALUES {", ".join([places] * len(rows))} RETURNING "id"', values
        )
        rows[-1].pk, rows[-1]._state.adding = max(cursor.fetchall())[0], False


def add_to(model: type[Model], pk: int, column: str, step: int) -> None:
    _update(model, pk, f'"{column}" = "{column}" + %s', [step])


def _update(model: type[Model], pk: int, changes: str, values: list[Any]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f'UPDATE "{model._meta.db_table}" SET {changes} WHERE "id" = %s', [*values, pk])

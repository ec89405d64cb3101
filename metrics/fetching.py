"""Many whole numbers from the database, as arrays."""

from typing import Any

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import BigIntegerField, Func, QuerySet

from metrics.stats.data import Ints

JOINED = {"sqlite": "group_concat({})", "postgresql": "string_agg({}::text, ',')"}


class Milliseconds(Func):
    """A time, counted from 1970."""

    output_field = BigIntegerField()
    template = "(date_part('epoch', %(expressions)s) * 1000)::bigint"

    def as_sqlite(self, compiler: Any, connection: Any, **more: Any) -> Any:
        since = "CAST(round((julianday(%(expressions)s) - 2440587.5) * 86400000) AS INTEGER)"
        return self.as_sql(compiler, connection, template=since)


def fetch_ints(rows: QuerySet[Any], *columns: Any) -> Ints:
    """A row for each row, in any order. No value may be null.

    The database joins each column into one text. A Python object for each number would take several times as long,
    and would keep the other requests of this process waiting.
    """
    names, joined = [f"c{place}" for place in range(len(columns))], JOINED[connection.vendor]
    try:
        sql, params = rows.values_list(*columns).query.sql_with_params()
    except EmptyResultSet:
        return np.empty((0, len(columns)), dtype=np.int64)
    with connection.cursor() as cursor:
        wanted = ", ".join(map(joined.format, names))
        cursor.execute(f"WITH found({', '.join(names)}) AS ({sql}) SELECT {wanted} FROM found", params)
        texts = list(cursor.fetchone())
    table = np.empty((len(columns), texts[0].count(",") + 1 if texts[0] else 0), dtype=np.int64)
    for column in table:
        column[:] = np.fromstring(texts.pop(0) or "", dtype=np.int64, sep=",")
    return table.T


def fetch_ids(rows: QuerySet[Any], column: str = "pk") -> Ints:
    return fetch_ints(rows, column)[:, 0]

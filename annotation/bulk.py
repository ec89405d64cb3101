"""Many rows at once, without a model instance for each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

T = TypeVar("T")
WORTH_ANALYSING = 500  # rows


def chunks(things: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(things)
    while chunk := list(islice(remaining, size)):
        yield chunk


def insert_rows(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert values that are ready for the database driver. `columns` names all that lack a database default."""
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            if cursor.rowcount >= WORTH_ANALYSING:
                # Until it next looks by itself, the planner takes the table to be small, and reads all of it.
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {quote(model._meta.db_table)}")
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", iter(rows))  # type: ignore[arg-type]

"""Many rows at once, without a model instance for each."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Model

T = TypeVar("T")
WORTH_ANALYSING = 500  # rows


def chunks(things: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(things)
    while chunk := list(islice(remaining, size)):
        yield chunk


def insert_rows(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert values that are ready for the database driver. `columns` names all that lack a database default."""
    analyse(model._meta.db_table, added=fill_table(model._meta.db_table, columns, rows))


def fill_table(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return int(cursor.rowcount)
        insert, added = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", 0
        for chunk in chunks(rows, 500):  # Given them all at once, Django's cursor would keep them all.
            cursor.executemany(insert, chunk)
            added += len(chunk)
        return added


def analyse(table: str, *, added: int) -> None:
    """Until it next looks by itself, PostgreSQL's planner takes a grown table to be small, and reads it all."""
    if connection.vendor == "postgresql" and added >= WORTH_ANALYSING:
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {connection.ops.quote_name(table)}")


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction that sees the data as they stood at its start. No writer waits for it."""
    with ExitStack() as stack:
        if connection.in_atomic_block:
            stack.enter_context(transaction.atomic())
        elif connection.vendor == "postgresql":
            stack.enter_context(transaction.atomic())
            stack.enter_context(connection.cursor()).execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        else:
            connection.ensure_connection()
            sqlite: Any = connection
            usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
            try:
                stack.enter_context(transaction.atomic())
            finally:
                sqlite.transaction_mode = usual
        yield

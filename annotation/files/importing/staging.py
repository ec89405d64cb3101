"""Temporary tables that hold an import until it has been checked.

Files of any size pass through them in little memory, and the project's writers wait only for the last few statements.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from django.db import DatabaseError, IntegrityError, connection

from annotation.bulk import analyse, fill_table, snapshot
from annotation.errors import Refusal
from annotation.files.source import Source

CHARACTERS_AT_ONCE = 4_000_000
ROW_OVERHEAD = 200


class Staging:
    def __init__(self, cleanup: ExitStack) -> None:
        self.cleanup = cleanup
        self.cursors = ExitStack()  # They must be closed before their transaction ends, or their table goes.

    def run(self, sql: str, *values: Any) -> int:
        """Return how many rows it changed."""
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            return int(cursor.rowcount)

    def first(self, sql: str, *values: Any) -> Any:
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            return cursor.fetchone()

    def batches(self, sql: str, *values: Any, size: int) -> Iterator[list[Any]]:
        cursor = self.cursors.enter_context(connection.chunked_cursor())
        cursor.execute(sql, values)
        yield from iter(lambda: cursor.fetchmany(size), [])
        cursor.close()

    def rows(self, sql: str, *values: Any) -> Iterator[Any]:
        return (row for batch in self.batches(sql, *values, size=200) for row in batch)

    def create(self, table: str, definition: str, *values: Any) -> None:
        self.run(f"DROP TABLE IF EXISTS {table}")
        self.run(f"CREATE TEMPORARY TABLE {table} {definition}", *values)
        self.cleanup.callback(self._drop, table)
        if definition.startswith("AS"):
            analyse(table, added=self.first(f"SELECT COUNT(*) FROM {table}")[0])

    def _drop(self, table: str) -> None:
        with suppress(DatabaseError):  # A connection that has broken has lost the table too.
            self.run(f"DROP TABLE IF EXISTS {table}")


@contextmanager
def staging(*, cache_mb: int) -> Iterator[Staging]:
    with ExitStack() as cleanup:
        stage = Staging(cleanup)
        if connection.vendor == "sqlite":
            cleanup.callback(stage.run, f"PRAGMA cache_size = {stage.first('PRAGMA cache_size')[0]}")
            stage.run(f"PRAGMA cache_size = -{1000 * cache_mb}")
            stage.run("PRAGMA temp.page_size = 65536")
            stage.run("PRAGMA temp.secure_delete = OFF")  # That file has no name, and goes with the connection.
        with stage.cursors:
            yield stage


class StagedTable:
    """Rows from one file after another, numbered from 1 by `n`, each with its `place` in its file."""

    def __init__(self, stage: Staging, name: str, columns: dict[str, str], key: Sequence[str]) -> None:
        self.stage, self.name, self.key = stage, name, ", ".join(key)
        self.columns = ["n", "place", *columns]
        self.count = self._size = 0
        self._waiting: list[Sequence[Any]] = []
        self.sources: list[Source] = []
        self.ends: list[int] = []  # each file's last row
        typed = ", ".join(f"{column} {kind}" for column, kind in columns.items())
        stage.create(name, f"(n INTEGER PRIMARY KEY, place TEXT, {typed})")

    def add(self, place: str, values: Sequence[Any], *, characters: int) -> None:
        self.count += 1
        self._waiting.append((self.count, place, *values))
        self._size += characters + ROW_OVERHEAD
        if self._size > CHARACTERS_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        with snapshot():  # This takes no lock that another writer waits for.
            fill_table(self.name, self.columns, self._waiting)
        self._waiting, self._size = [], 0

    def end_file(self, source: Source) -> None:
        self._flush()
        self.sources.append(source)
        self.ends.append(self.count)

    def where(self, n: int, *, beside: int = 0) -> str:
        """A row's file and place. The file is left out if it is that of the row `beside`."""
        [place], file = self.stage.first(f"SELECT place FROM {self.name} WHERE n = %s", n), bisect_left(self.ends, n)
        return place if beside and bisect_left(self.ends, beside) == file else f"{self.sources[file].name}, {place}"

    def refusal(self, n: int, cause: str) -> Refusal:
        return Refusal(f"{self.where(n)}: {cause}")

    def repeats(self, *compared: str) -> Iterator[tuple[int, int]]:
        """Rows with the key of an earlier one but other values, each with that one. Then all repeats are removed."""
        run, name = self.stage.run, self.name
        index = f"CREATE UNIQUE INDEX {name}_key ON {name} ({self.key})"
        analyse(name, added=self.count)
        with suppress(IntegrityError), snapshot():
            run(index)
            return
        numbered = f"SELECT n, MIN(n) OVER (PARTITION BY {self.key}) AS earliest FROM {name}"
        self.stage.create(f"{name}_again", f"AS SELECT * FROM ({numbered}) numbered WHERE n > earliest")
        differ = " OR ".join(f"a.{column} <> b.{column}" for column in compared)
        yield from self.stage.rows(
            f"SELECT a.n, b.n FROM {name}_again r JOIN {name} a ON a.n = r.n JOIN {name} b ON b.n = r.earliest "
            f"WHERE {differ} ORDER BY a.n"
        )
        run(f"DELETE FROM {name} WHERE n IN (SELECT n FROM {name}_again)")
        run(index)

    def get(self, n: int, columns: str) -> Any:
        return self.stage.first(f"SELECT {columns} FROM {self.name} WHERE n = %s", n)

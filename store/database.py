"""Connections and transactions. What differs between databases stays here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event


class Database:
    """A SQLite file. Readers never wait, and see one moment. Writers take turns, so row ids rise in commit order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 5},
            max_overflow=-1,
            # Statements hold camera passwords and webhook secrets, and errors end up in logs.
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _prepare)
        # SQLite's own wait for its write lock polls with growing sleeps, which would add to an alarm's delay.
        self._turn = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, *, flush: bool = True) -> Iterator[Connection]:
        """Commit on leaving. Without `flush` the change survives a crash, but perhaps not a power cut."""
        with self._turn, self._engine.begin() as connection:
            connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def size_bytes(self) -> int:
        return self._pages("page_count")

    def spare_bytes(self) -> int:
        """Of its size, what deleted rows have left for new ones."""
        return self._pages("freelist_count")

    def _pages(self, which: str) -> int:
        with self.read() as connection:
            query = f"SELECT {which} * page_size FROM pragma_{which}, pragma_page_size"
            return int(connection.exec_driver_sql(query).scalar_one())

    def close(self) -> None:
        self._engine.dispose()


def _prepare(connection: Any, _record: object) -> None:
    # Left to itself, the driver would begin a transaction only at the first change of rows.
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")

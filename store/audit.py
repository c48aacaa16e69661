"""The audit log: who changed or took what."""

from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from watchline.store.paging import Window
from watchline.store.schema import audit


@dataclass(frozen=True, slots=True)
class Deed:
    actor: str
    """The name at that time. Entries outlive their user or token."""
    action: str
    target: str
    address: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    user: int | None = None
    token: int | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    time: float
    deed: Deed


_ALL = select(audit.c.id, audit.c.time, *(audit.c[name] for name in Deed.__slots__))


def add(connection: Connection, deed: Deed, now: float) -> None:
    connection.execute(insert(audit).values(**asdict(deed), time=now))


def find(
    connection: Connection, window: Window, start: float | None, end: float | None, **wanted: str | None
) -> list[Entry]:
    query = _ALL.filter_by(**{name: value for name, value in wanted.items() if value is not None})
    if start is not None:
        query = query.where(audit.c.time >= start)
    if end is not None:
        query = query.where(audit.c.time < end)
    rows = connection.execute(window.apply(query, audit.c.id))
    return [Entry(number, time, Deed(*deed)) for number, time, *deed in rows]


def purge(connection: Connection, before: float, limit: int) -> int:
    """Deletes at most `limit` entries from before that time, and returns how many."""
    old = select(audit.c.id).where(audit.c.time < before).limit(limit)
    return connection.execute(delete(audit).where(audit.c.id.in_(old))).rowcount

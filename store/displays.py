"""Wall displays. A display's key opens the numbers of its areas, and nothing else."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from watchline.store.callers import digest, new_secret
from watchline.store.paging import Window
from watchline.store.schema import displays


@dataclass(frozen=True, slots=True)
class Display:
    id: int
    name: str
    areas: list[int]
    created: float


_ALL = select(*(displays.c[name] for name in Display.__slots__))


def add(connection: Connection, name: str, areas: list[int], now: float) -> tuple[Display, str]:
    """Also returns its key, which cannot be had again."""
    key = new_secret("wld")
    statement = insert(displays).values(name=name, areas=areas, digest=digest(key), created=now)
    return Display(*connection.execute(statement.returning(*_ALL.selected_columns)).one()), key


def identify(connection: Connection, key: str) -> Display | None:
    row = connection.execute(_ALL.filter_by(digest=digest(key))).first()
    return None if row is None else Display(*row)


def find(connection: Connection, window: Window) -> list[Display]:
    return [Display(*row) for row in connection.execute(window.apply(_ALL, displays.c.id))]


def remove(connection: Connection, display: int) -> bool:
    """Returns whether there was such a display."""
    return connection.execute(delete(displays).filter_by(id=display)).rowcount == 1

"""The cameras on which each kind of thing rests. A caller sees a thing only if it sees all of them."""

from collections.abc import Callable, Collection

from sqlalchemy import Connection, Table, bindparam, select

from watchline.store import arming
from watchline.store.areas import records
from watchline.store.jobs import jobs
from watchline.store.schema import events, rules

Lookup = Callable[[Connection, int], Collection[int | None]]


def _column_of(table: Table) -> Lookup:
    query = select(table.c.camera).where(table.c.id == bindparam("id"))
    return lambda connection, number: connection.scalars(query, {"id": number}).all()


def _of_group(connection: Connection, number: int) -> list[int]:
    group = arming.get(connection, number)
    return group.cameras if group else []


def _of_area(connection: Connection, number: int) -> list[int]:
    """Lines that it once had are among them, because its count and history still hold their crossings."""
    return [spell.camera for spell in records.line_spells(connection, number)]


CAMERAS_OF: dict[str, Lookup] = {
    "camera": lambda _, number: [number],
    "rule": _column_of(rules),
    "event": _column_of(events),
    "job": _column_of(jobs),
    "group": _of_group,
    "area": _of_area,
}
"""By the kind of thing. For one that does not exist there may be no camera."""

"""Events, in the order of their commit."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, and_, bindparam, func, insert, select

from watchline.store.occurrence import Occurrence
from watchline.store.paging import Window
from watchline.store.schema import cameras, events, rule_versions


@dataclass(frozen=True, slots=True)
class Event:
    id: int
    """Also its cursor."""
    camera: int
    camera_name: str
    epoch: int
    rule_name: str | None
    """As it was when the event happened."""
    what: Occurrence


@dataclass(frozen=True, slots=True)
class EventFilter:
    camera: int | None = None
    rule: int | None = None
    type: str | None = None
    label: str | None = None
    alarm: bool | None = None
    since: float | None = None
    until: float | None = None


_INSERT = insert(events).returning(events.c.id)
_ALL = (
    select(events, cameras.c.name.label("camera_name"), rule_versions.c.definition["name"].as_string().label("name"))
    .join(cameras, cameras.c.id == events.c.camera)
    .outerjoin(
        rule_versions, and_(rule_versions.c.rule == events.c.rule, rule_versions.c.version == events.c.rule_version)
    )
)
_BY_ID = _ALL.where(events.c.id == bindparam("id"))


def _event(row: Row[*tuple[Any, ...]]) -> Event:
    what = Occurrence(*(getattr(row, name) for name in Occurrence.__slots__))
    return Event(row.id, row.camera, row.camera_name, row.epoch, row.name, what)


def add(connection: Connection, camera: int, epoch: int, what: Occurrence) -> Event:
    values = {name: getattr(what, name) for name in Occurrence.__slots__}
    event = connection.execute(_INSERT, {"camera": camera, "epoch": epoch, **values}).scalar_one()
    return _event(connection.execute(_BY_ID, {"id": event}).one())


def get(connection: Connection, event: int) -> Event | None:
    row = connection.execute(_BY_ID, {"id": event}).first()
    return None if row is None else _event(row)


def find(connection: Connection, wanted: EventFilter, window: Window) -> list[Event]:
    query = _ALL
    for name in ("camera", "rule", "type", "label", "alarm"):
        if (value := getattr(wanted, name)) is not None:
            query = query.where(events.c[name] == value)
    if wanted.since is not None:
        query = query.where(events.c.time >= wanted.since)
    if wanted.until is not None:
        query = query.where(events.c.time < wanted.until)
    return [_event(row) for row in connection.execute(window.apply(query, events.c.id))]


def newest(connection: Connection) -> int:
    """The cursor that every later event comes after."""
    return connection.execute(select(func.max(events.c.id))).scalar_one() or 0

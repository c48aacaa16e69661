"""What people did to alarms and to the arming of cameras, for the live streams to pass on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import JSON, Column, Connection, Double, Table, Text, delete, func, insert, select

from watchline.store.paging import Window
from watchline.store.schema import Id, metadata

Topic = Literal["alarms", "arming"]

MOST_KEPT = 20_000
"""Streams read them within moments, so this need only exceed what one request can add."""

changes = Table(
    "changes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("topic", Text, nullable=False),
    Column("camera", Id, nullable=False, index=True),
    Column("time", Double, nullable=False),
    Column("facts", JSON, nullable=False),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, slots=True)
class Change:
    id: int
    topic: Topic
    camera: int
    time: float
    facts: Mapping[str, Any]


def add(connection: Connection, topic: Topic, by_camera: Mapping[int, Mapping[str, Any]], now: float) -> None:
    if by_camera:
        rows = [{"topic": topic, "camera": camera, "time": now, "facts": facts} for camera, facts in by_camera.items()]
        connection.execute(insert(changes), rows)
        connection.execute(delete(changes).where(changes.c.id <= newest(connection) - MOST_KEPT))


def find(connection: Connection, cameras: Collection[int] | None, window: Window) -> list[Change]:
    # Adding 0 keeps the database on the ids, few of which are new.
    query = select(changes) if cameras is None else select(changes).where((changes.c.camera + 0).in_(cameras))
    return [Change(*row) for row in connection.execute(window.apply(query, changes.c.id))]


def newest(connection: Connection, cameras: Collection[int] | None = None) -> int:
    query = select(func.max(changes.c.id))
    return connection.scalar(query if cameras is None else query.where(changes.c.camera.in_(cameras))) or 0

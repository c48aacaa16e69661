"""Where alarms are sent: webhooks, MQTT brokers and video management systems."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Double,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    insert,
    select,
    update,
)

from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import Id, cameras, metadata, rule_versions, rules

Kind = Literal["webhook", "mqtt", "milestone", "nx"]

destinations = Table(
    "destinations",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("secret", Text),
    Column("options", JSON, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("cameras", JSON),
    Column("rules", JSON),
    Column("heartbeat_seconds", Double),
    Column("created", Double, nullable=False),
    Column("key", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("last", JSON),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, slots=True, repr=False)
class Destination:
    kind: Kind
    name: str
    url: str
    """A webhook's may hold a password."""
    secret: str | None = None
    """A webhook's signing key, or the password of the others."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """What only its kind has."""
    enabled: bool = True
    cameras: list[int] | None = None
    rules: list[int] | None = None
    heartbeat_seconds: float | None = None
    id: int = 0
    created: float = 0.0
    key: str = field(default_factory=lambda: secrets.token_hex(6))
    """Tells it from those of other servers, on a broker that they share."""
    version: int = 1
    """Rises with each change."""
    last: Mapping[str, Any] | None = None
    """The `time`, `ok` and `outcome` of the latest attempt."""

    def takes(self, camera: int, rule: int | None) -> bool:
        """The choice of rules does not hold back a camera's own events."""
        return (self.cameras is None or camera in self.cameras) and (
            self.rules is None or rule is None or rule in self.rules
        )


@dataclass(frozen=True, slots=True)
class Source:
    """A camera, for a destination that lists what it may hear of."""

    camera: int
    name: str
    online: bool
    alarm_rules: Mapping[int, str]
    """Their names."""


_ALL = select(*(destinations.c[each.name] for each in fields(Destination)))
_ENABLED = _ALL.where(destinations.c.enabled)
_CHANGE = update(destinations).where(destinations.c.id == bindparam("destination"))


def _values(destination: Destination, *left_out: str) -> dict[str, Any]:
    return {each.name: getattr(destination, each.name) for each in fields(Destination) if each.name not in left_out}


def add(connection: Connection, destination: Destination, now: float) -> Destination:
    destination = replace(destination, created=now)
    statement = insert(destinations).values(_values(destination, "id")).returning(destinations.c.id)
    return replace(destination, id=connection.execute(statement).scalar_one())


def get(connection: Connection, destination: int) -> Destination | None:
    row = connection.execute(_ALL.where(destinations.c.id == destination)).first()
    return None if row is None else Destination(*row)


def find(connection: Connection, window: Window = EVERYTHING, kind: Kind | None = None) -> list[Destination]:
    query = _ALL if kind is None else _ALL.where(destinations.c.kind == kind)
    return [Destination(*row) for row in connection.execute(window.apply(query, destinations.c.id))]


def enabled(connection: Connection) -> list[Destination]:
    return [Destination(*row) for row in connection.execute(_ENABLED)]


def save(connection: Connection, destination: Destination) -> Destination:
    destination = replace(destination, version=destination.version + 1)
    connection.execute(_CHANGE, {"destination": destination.id} | _values(destination, "id", "last"))
    return destination


def note_attempt(connection: Connection, destination: int, ok: bool, outcome: str, now: float) -> None:
    connection.execute(_CHANGE, {"destination": destination, "last": {"time": now, "ok": ok, "outcome": outcome}})


def disable(connection: Connection, destination: int) -> None:
    connection.execute(_CHANGE, {"destination": destination, "enabled": False})


def remove(connection: Connection, destination: int) -> None:
    """Its deliveries go with it."""
    connection.execute(delete(destinations).where(destinations.c.id == destination))


def sources(connection: Connection) -> list[Source]:
    definition = rule_versions.c.definition
    alarming = (
        select(rules.c.camera, rules.c.id, definition["name"].as_string())
        .join(rule_versions)
        .where(rules.c.removed.is_(None), rule_versions.c.version == rules.c.version, definition["alarm"].as_boolean())
    )
    names: dict[int, dict[int, str]] = {}
    for camera, rule, name in connection.execute(alarming):
        names.setdefault(camera, {})[rule] = name
    present = select(cameras.c.id, cameras.c.name, cameras.c.enabled & ~cameras.c.offline)
    rows = connection.execute(present.where(cameras.c.removed.is_(None)))
    return [Source(camera, name, online, names.get(camera, {})) for camera, name, online in rows]

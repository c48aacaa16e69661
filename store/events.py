"""Events, in the order of their commit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import Connection, Row, Select, and_, bindparam, func, insert, select, tuple_, update

from watchline.store import arming
from watchline.store.occurrence import Occurrence
from watchline.store.paging import Window
from watchline.store.schema import cameras, events, rule_versions

Verdict = Literal["real", "authorised", "test", "nothing_there"]
Status = Literal["open", Verdict]
Silenced = Literal[arming.Reason, "imported"]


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
    playback_url: str | None = None
    """The camera's template."""
    silenced: Silenced | None = None
    status: Status | None = None
    note: str | None = None
    closed: float | None = None


@dataclass(frozen=True, slots=True)
class EventFilter:
    camera: int | None = None
    rule: int | None = None
    type: str | None = None
    label: str | None = None
    alarm: bool | None = None
    since: float | None = None
    until: float | None = None
    status: Status | None = None
    live: bool = False
    """Leaves out the events of imported files."""


_INSERT = insert(events).returning(events.c.id)
# Occurrence's fields come last, and the others in the order of Event's.
_ALL = (
    select(
        events.c.id,
        events.c.camera,
        cameras.c.name,
        events.c.epoch,
        rule_versions.c.definition["name"].as_string(),
        cameras.c.playback_url,
        *(events.c[name] for name in ("silenced", "status", "note", "closed", *Occurrence.__slots__)),
    )
    .join(cameras, cameras.c.id == events.c.camera)
    .outerjoin(
        rule_versions, and_(rule_versions.c.rule == events.c.rule, rule_versions.c.version == events.c.rule_version)
    )
)
_BY_ID = _ALL.where(events.c.id == bindparam("id"))


def _event(row: Row[*tuple[Any, ...]]) -> Event:
    number, camera, camera_name, epoch, rule_name, playback_url, silenced, status, note, closed, *what = row
    return Event(
        number, camera, camera_name, epoch, rule_name, Occurrence(*what), playback_url, silenced, status, note, closed
    )


def _values(camera: int, epoch: int, what: Occurrence, silenced: Silenced | None) -> dict[str, Any]:
    alarm = what.alarm and silenced is None
    given = {name: getattr(what, name) for name in Occurrence.__slots__}
    judged = {"alarm": alarm, "silenced": silenced, "status": "open" if alarm else None}
    return {"camera": camera, "epoch": epoch} | given | judged


def add(connection: Connection, camera: int, epoch: int, what: Occurrence) -> Event:
    """A rule's alarm stays one only if the camera was armed when it happened. A fault of the camera always does."""
    silenced = arming.silence(connection, camera, what.time) if what.alarm and what.rule is not None else None
    event = connection.execute(_INSERT, _values(camera, epoch, what, silenced)).scalar_one()
    return _event(connection.execute(_BY_ID, {"id": event}).one())


def add_imported(connection: Connection, camera: int, epoch: int, happened: Sequence[Occurrence]) -> None:
    if happened:
        connection.execute(insert(events), [_values(camera, epoch, what, "imported") for what in happened])


def close(connection: Connection, event: int, verdict: Verdict, note: str | None, now: float) -> None:
    """Without a note, an earlier one stays."""
    noted = {} if note is None else {"note": note or None}
    connection.execute(update(events).where(events.c.id == event).values(status=verdict, closed=now, **noted))


def reopen(connection: Connection, event: int) -> None:
    connection.execute(update(events).where(events.c.id == event).values(status="open", closed=None))


def get(connection: Connection, event: int) -> Event | None:
    row = connection.execute(_BY_ID, {"id": event}).first()
    return None if row is None else _event(row)


def _matching(wanted: EventFilter, *, by_time: bool = False) -> Select[*tuple[Any, ...]]:
    query = _ALL
    for name in ("camera", "rule", "type", "label", "alarm", "status"):
        if (value := getattr(wanted, name)) is not None:
            # The database has no index for a function of a column, which keeps it on that of the time.
            query = query.where((func.coalesce(events.c[name], None) if by_time else events.c[name]) == value)
    if wanted.since is not None:
        query = query.where(events.c.time >= wanted.since)
    if wanted.until is not None:
        query = query.where(events.c.time < wanted.until)
    return query.where(events.c.silenced.is_distinct_from("imported")) if wanted.live else query


def find(connection: Connection, wanted: EventFilter, window: Window) -> list[Event]:
    return [_event(row) for row in connection.execute(window.apply(_matching(wanted), events.c.id))]


def in_time(connection: Connection, wanted: EventFilter, after: Event | None, limit: int) -> Iterator[Event]:
    """Those that follow `after` in order of time, each fetched only when it is asked for."""
    query = _matching(wanted if after is None else replace(wanted, since=after.what.time), by_time=True)
    if after is not None:
        query = query.where(tuple_(events.c.time, events.c.id) > (after.what.time, after.id))
    return map(_event, connection.execute(query.order_by(events.c.time, events.c.id).limit(limit)))


def newest(connection: Connection) -> int:
    """The cursor that every later event comes after."""
    return connection.execute(select(func.max(events.c.id))).scalar_one() or 0

"""Events, in the order of their commit."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import Column, ColumnElement, Connection, Row, Select, and_, bindparam, func, insert, select, tuple_

from watchline.store import arming
from watchline.store.hard_negatives import hard_negatives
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
    closed_by: str | None = None
    acknowledged: float | None = None
    acknowledged_by: str | None = None
    hard_negative: bool = False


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
    acknowledged: bool | None = None
    priority: str | None = None
    cameras: Collection[int] | None = None
    """Those that the caller may see."""


IS_ALARM = events.c.status.is_not(None)
"""In the words of the two indexes that hold only alarms, without which the database would not use them."""

_SHORT_RANGE_SECONDS = 25 * 3600
_HANDLING = ("silenced", "status", "note", "closed", "closed_by", "acknowledged", "acknowledged_by")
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
        select(hard_negatives.c.event).where(hard_negatives.c.event == events.c.id).exists(),
        *(events.c[name] for name in (*_HANDLING, *Occurrence.__slots__)),
    )
    .join(cameras, cameras.c.id == events.c.camera)
    .outerjoin(
        rule_versions, and_(rule_versions.c.rule == events.c.rule, rule_versions.c.version == events.c.rule_version)
    )
)
_BY_ID = _ALL.where(events.c.id == bindparam("id"))


def _event(row: Row[*tuple[Any, ...]]) -> Event:
    number, camera, camera_name, epoch, rule_name, playback_url, hard_negative, *rest = row
    handling, what = rest[: len(_HANDLING)], Occurrence(*rest[len(_HANDLING) :])
    return Event(number, camera, camera_name, epoch, rule_name, what, playback_url, *[*handling, hard_negative])


def unindexed(column: Column[Any]) -> ColumnElement[Any]:
    """The database has no index for a function of a column, so a condition on this cannot lure it from a better one."""
    return func.coalesce(column, None)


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


def get(connection: Connection, event: int) -> Event | None:
    row = connection.execute(_BY_ID, {"id": event}).first()
    return None if row is None else _event(row)


def _matching(wanted: EventFilter, *, by_time: bool = False) -> Select[*tuple[Any, ...]]:
    """Alarms are few among the events, so a search for them goes through their own index, whatever else it asks."""
    of_alarms = not by_time and (wanted.alarm or wanted.status is not None or wanted.acknowledged is not None)
    query = _ALL.where(IS_ALARM, events.c.alarm == True) if of_alarms else _ALL  # noqa: E712
    for name in ("camera", "rule", "type", "alarm", "status", "priority"):
        if (value := getattr(wanted, name)) is not None:
            query = query.where((unindexed(events.c[name]) if by_time or of_alarms else events.c[name]) == value)
    if wanted.label is not None:
        query = query.where(func.lower(events.c.label) == func.lower(wanted.label))
    # Through the index of times, every event of the range is sorted for each page, which pays only for a short one.
    long_range = not by_time and (wanted.until or math.inf) - (wanted.since or 0) > _SHORT_RANGE_SECONDS
    time = unindexed(events.c.time) if of_alarms or long_range else events.c.time
    if wanted.since is not None:
        query = query.where(time >= wanted.since)
    if wanted.until is not None:
        query = query.where(time < wanted.until)
    if wanted.acknowledged is not None:
        taken = unindexed(events.c.acknowledged).is_not(None)
        query = query.where(unindexed(events.c.alarm), taken if wanted.acknowledged else ~taken)
    if wanted.cameras is not None:
        query = query.where(unindexed(events.c.camera).in_(wanted.cameras))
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

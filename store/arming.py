"""Groups of cameras, and when they kept their cameras' rules from alarming.

A camera is armed while all of its groups are. Each spell of silence is kept, so that an event that arrives late is
still judged by the moment at which it happened.
"""

from dataclasses import asdict, dataclass, replace
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from watchline.store import changes
from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import groups, silences
from watchline.store.times import iso

Reason = Literal["disarmed", "snoozed"]
State = Literal["armed", Reason]

FOR_EVER = 1e18


@dataclass(frozen=True, slots=True)
class Group:
    id: int
    name: str
    cameras: list[int]
    changed: float
    silent_until: float

    def state(self, now: float) -> State:
        return _state(self.silent_until, now)


def _state(silent_until: float, now: float) -> State:
    return "armed" if silent_until <= now else "disarmed" if silent_until == FOR_EVER else "snoozed"


_SILENCE = (
    select(silences.c.reason)
    .where(
        silences.c.camera == bindparam("camera"),
        silences.c.end > bindparam("time"),
        silences.c.start <= bindparam("time"),
    )
    .order_by(silences.c.reason)
    .limit(1)
)


def add(connection: Connection, name: str, cameras: list[int], now: float) -> Group:
    statement = insert(groups).values(name=name, cameras=cameras, changed=now, silent_until=0)
    return Group(**connection.execute(statement.returning(groups)).one()._asdict())


def get(connection: Connection, group: int) -> Group | None:
    row = connection.execute(select(groups).where(groups.c.id == group)).first()
    return None if row is None else Group(*row)


def find(connection: Connection, window: Window = EVERYTHING) -> list[Group]:
    return [Group(*row) for row in connection.execute(window.apply(select(groups), groups.c.id))]


def save(connection: Connection, group: Group, now: float) -> None:
    """Its state and its cameras hold from now on."""
    before = silent_until(connection, now)
    connection.execute(update(groups).where(groups.c.id == group.id).values(asdict(group)))
    _end_silences(connection, group.id, now)
    if (state := group.state(now)) != "armed" and group.cameras:
        spell = {"group": group.id, "reason": state, "start": now, "end": group.silent_until}
        connection.execute(insert(silences), [spell | {"camera": camera} for camera in group.cameras])
    _tell(connection, before, now)


def remove(connection: Connection, group: int, now: float) -> None:
    before = silent_until(connection, now)
    _end_silences(connection, group, now)
    connection.execute(delete(groups).where(groups.c.id == group))
    _tell(connection, before, now)


def forget(connection: Connection, camera: int, now: float) -> None:
    """Take a removed camera out of its groups."""
    for group in find(connection):
        if camera in group.cameras:
            save(connection, replace(group, cameras=[each for each in group.cameras if each != camera]), now)


def _tell(connection: Connection, before: dict[int, float], now: float) -> None:
    """The live streams hear of each camera whose own state has changed."""
    after, told = silent_until(connection, now), {}
    for camera in sorted(before.keys() | after.keys()):
        if (until := after.get(camera, 0)) != before.get(camera, 0):
            state = _state(until, now)
            told[camera] = {"state": state, "until": iso(until) if state == "snoozed" else None}
    changes.add(connection, "arming", told, now)


def _end_silences(connection: Connection, group: int, now: float) -> None:
    connection.execute(update(silences).where(silences.c.group == group, silences.c.end > now).values(end=now))


def silence(connection: Connection, camera: int, time: float) -> Reason | None:
    """Why the camera was not armed at that time."""
    reason: Reason | None = connection.scalar(_SILENCE, {"camera": camera, "time": time})
    return reason


def silent_until(connection: Connection, now: float) -> dict[int, float]:
    """For each camera that is not armed now, when it will be again: FOR_EVER if it is disarmed."""
    standing = silences.c.group.in_(select(groups.c.id)), silences.c.end > now
    query = select(silences.c.camera, func.max(silences.c.end)).where(*standing).group_by(silences.c.camera)
    return dict(connection.execute(query).all())

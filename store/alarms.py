"""What operators do with alarms. One is untaken until somebody acknowledges or closes it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Update, func, select, update

from watchline.store import changes, hard_negatives
from watchline.store.events import IS_ALARM, Verdict, unindexed
from watchline.store.schema import events

Action = Literal["acknowledged", "closed", "reopened", "confirmed", "withdrawn"]

MOST_AT_ONCE = 1000
"""Alarms that one transaction changes, and that a summary counts."""
_PRIORITIES = ("low", "normal", "high", "critical")

_OPEN = IS_ALARM & (events.c.status == "open")
_UNTAKEN = _OPEN & events.c.acknowledged.is_(None)


@dataclass(frozen=True, slots=True)
class Summary:
    untaken: int
    open: int
    cameras: list[int]
    priority: str | None
    revision: str


def _within(cameras: Collection[int] | None) -> list[ColumnElement[bool]]:
    return [] if cameras is None else [unindexed(events.c.camera).in_(cameras)]


def note(
    connection: Connection, action: Action, alarms: Iterable[tuple[int, int]], by: str, now: float, **facts: Any
) -> None:
    """Tell the live streams. `alarms` are pairs of an event's id and its camera."""
    by_camera = defaultdict(list)
    for event, camera in sorted(alarms):
        by_camera[camera].append(event)
    told = {camera: {"action": action, "events": own, "by": by} | facts for camera, own in by_camera.items()}
    changes.add(connection, "alarms", told, now)


def _change(connection: Connection, statement: Update, action: Action, by: str, now: float, **facts: Any) -> list[int]:
    changed = connection.execute(statement.returning(events.c.id, events.c.camera)).all()
    note(connection, action, [(event, camera) for event, camera in changed], by, now, **facts)
    return [event for event, _ in changed]


def among(connection: Connection, numbers: Collection[int], cameras: Collection[int] | None) -> dict[int, bool]:
    """Whether each is an alarm, of those events that exist."""
    query = select(events.c.id, events.c.alarm).where(events.c.id.in_(numbers), *_within(cameras))
    return dict(connection.execute(query).all())


def untaken_up_to(connection: Connection, last: int, cameras: Collection[int] | None) -> list[int]:
    """The first MOST_AT_ONCE of them."""
    query = select(events.c.id).where(_UNTAKEN, events.c.id <= last, *_within(cameras))
    return list(connection.scalars(query.order_by(events.c.id).limit(MOST_AT_ONCE)))


def acknowledge(connection: Connection, alarms: Collection[int], by: str, now: float) -> list[int]:
    """Whoever was first stays on record. Returns those that were untaken."""
    statement = update(events).where(events.c.id.in_(alarms), events.c.acknowledged.is_(None))
    return _change(connection, statement.values(acknowledged=now, acknowledged_by=by), "acknowledged", by, now)


def withdraw(connection: Connection, alarms: Collection[int], by: str, now: float) -> None:
    """Those that are hard negatives cease to be."""
    if withdrawn := hard_negatives.withdraw(connection, alarms, now):
        note(connection, "withdrawn", withdrawn, by, now)


def close(
    connection: Connection, alarms: Collection[int], verdict: Verdict, remark: str | None, by: str, now: float
) -> list[int]:
    """It acknowledges too. Without a remark, an earlier note stays."""
    if verdict != "nothing_there":
        withdraw(connection, alarms, by, now)
    values = {
        "status": verdict,
        "closed": now,
        "closed_by": by,
        "acknowledged": func.coalesce(events.c.acknowledged, now),
        "acknowledged_by": func.coalesce(events.c.acknowledged_by, by),
    } | ({} if remark is None else {"note": remark or None})
    statement = update(events).where(events.c.id.in_(alarms)).values(values)
    return _change(connection, statement, "closed", by, now, status=verdict)


def reopen(connection: Connection, alarm: int, by: str, now: float) -> None:
    """It stays acknowledged, so that it does not sound again."""
    withdraw(connection, [alarm], by, now)
    statement = update(events).where(events.c.id == alarm, events.c.closed.is_not(None))
    _change(connection, statement.values(status="open", closed=None, closed_by=None), "reopened", by, now)


def summary(connection: Connection, cameras: Collection[int] | None) -> Summary:
    """From the newest MOST_AT_ONCE, so that it stays quick at a site where nobody takes any."""
    theirs, newest_first = _within(cameras), events.c.id.desc()
    untaken = connection.execute(
        select(events.c.camera, events.c.priority).where(_UNTAKEN, *theirs).order_by(newest_first).limit(MOST_AT_ONCE)
    ).all()
    still_open = select(events.c.id).where(_OPEN, *theirs).limit(MOST_AT_ONCE).subquery()
    latest = select(events.c.id).where(IS_ALARM, events.c.alarm == True, *theirs).order_by(newest_first).limit(1)  # noqa: E712
    return Summary(
        untaken=len(untaken),
        open=connection.execute(select(func.count()).select_from(still_open)).scalar_one(),
        cameras=sorted({camera for camera, _ in untaken}),
        priority=max({priority or "normal" for _, priority in untaken}, key=_PRIORITIES.index, default=None),
        revision=f"{connection.scalar(latest) or 0}.{changes.newest(connection, cameras)}",
    )

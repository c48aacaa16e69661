"""The durable queue of events on their way to destinations, which is also the log of what became of them.

Whoever takes a delivery moves its due time past the attempt. If the attempt's outcome is never written, the delivery
simply falls due again.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import (
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from watchline.store import destinations, events
from watchline.store.destinations import Destination
from watchline.store.events import Event
from watchline.store.paging import Window
from watchline.store.schema import Id, metadata

State = Literal["pending", "delivered", "failed"]
Signal = Literal["heartbeat", "test"]
Subject = Literal["event", Signal]

GIVE_UP_SECONDS = 24 * 3600
SIGNALS_KEPT = 20
"""Heartbeats and tests in each destination's log, where more would bury the alarms."""

queue = Table(
    "delivery_queue",
    metadata,
    Column("id", Id, primary_key=True),
    Column("destination", Id, ForeignKey("destinations.id", ondelete="CASCADE"), nullable=False),
    Column("subject", Text, nullable=False),
    Column("event", Id, ForeignKey("events.id", ondelete="CASCADE")),
    Column("message", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due", Double),
    Column("outcome", Text),
    Index(None, "event", "destination", "id"),
    Index(None, "destination", "id"),
    Index(None, "destination", "state", "due"),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, slots=True)
class Delivery:
    id: int
    destination: int
    subject: Subject
    event: int | None
    message: str
    """The same on every attempt. Random, so that a receiver never mistakes a new database's message for a repeat."""
    state: State
    created: float
    expires: float
    """After this it is not tried again."""
    attempts: int
    due: float | None
    """When to try next. None once it has succeeded or was given up."""
    outcome: str | None


@dataclass(frozen=True, slots=True)
class Parcel:
    """All that an attempt needs."""

    delivery: Delivery
    destination: Destination
    event: Event | None


_PENDING = queue.c.state == "pending"
_INSERT = insert(queue).returning(queue)
_SETTLE = update(queue).where(queue.c.id == bindparam("delivery")).values(attempts=queue.c.attempts + 1)
_ANY_DESTINATION = select(destinations.destinations.c.id)
_WAITING = _ANY_DESTINATION.where(
    destinations.destinations.c.enabled,
    exists().where(queue.c.destination == destinations.destinations.c.id, _PENDING, queue.c.due <= bindparam("now")),
)


def _add(
    connection: Connection, to: Destination, subject: Subject, event: Event | None, now: float, taken_until: float
) -> Parcel:
    values = {
        "destination": to.id,
        "subject": subject,
        "event": event and event.id,
        "message": f"msg_{secrets.token_hex(16)}",
        "state": "pending",
        "created": now,
        # A heartbeat that came late would say that all is well when it may not be.
        "expires": now + GIVE_UP_SECONDS if event else now,
        "attempts": 0,
        "due": taken_until,
    }
    return Parcel(Delivery(**connection.execute(_INSERT, values).one()._asdict()), to, event)


def enqueue(connection: Connection, announced: Sequence[Event], now: float, taken_until: float) -> list[Parcel]:
    """Queue each event for the destinations that want it, already taken by the caller for their first attempt."""
    return [
        _add(connection, destination, "event", event, now, taken_until)
        for destination in destinations.enabled(connection)
        for event in announced
        # XProtect has one event name for us, and would take the end of a fault for another alarm.
        if destination.takes(event.camera, event.what.rule) and (event.what.alarm or destination.kind != "milestone")
    ]


def enqueue_signal(connection: Connection, to: Destination, signal: Signal, now: float, taken_until: float) -> Parcel:
    """It gets one attempt, which is the caller's."""
    signals = select(queue.c.id).where(queue.c.event.is_(None), queue.c.destination == to.id)
    connection.execute(
        delete(queue).where(queue.c.id.in_(signals.order_by(queue.c.id.desc()).offset(SIGNALS_KEPT - 1)))
    )
    return _add(connection, to, signal, None, now, taken_until)


def waiting_destinations(connection: Connection, now: float) -> list[int]:
    """The enabled ones that have a delivery due."""
    return list(connection.scalars(_WAITING, {"now": now}))


def take(connection: Connection, destination: int, now: float, taken_until: float, limit: int) -> list[Parcel]:
    """The destination's deliveries that have been due the longest."""
    to = destinations.get(connection, destination)
    if to is None or not to.enabled:
        return []
    due = select(queue.c.id).where(queue.c.destination == destination, _PENDING, queue.c.due <= now)
    chosen = due.order_by(queue.c.due, queue.c.id).limit(limit)
    statement = update(queue).where(queue.c.id.in_(chosen)).values(due=taken_until).returning(queue)
    return [
        Parcel(Delivery(**row._asdict()), to, event)
        for row in connection.execute(statement).all()
        if row.event is not None and (event := events.get(connection, row.event))
    ]


def settle(
    connection: Connection, delivery: Delivery, state: State, outcome: str, due: float | None, now: float
) -> None:
    """Note an attempt."""
    connection.execute(_SETTLE, {"delivery": delivery.id, "state": state, "outcome": outcome, "due": due})
    destinations.note_attempt(connection, delivery.destination, state == "delivered", outcome, now)


def give_up(connection: Connection, destination: int, now: float) -> int:
    """Fail the due deliveries that are too old, and return their number."""
    late = queue.c.destination == destination, _PENDING, queue.c.due <= now, queue.c.expires < now
    return connection.execute(update(queue).where(*late).values(state="failed", due=None)).rowcount


def resend(connection: Connection, delivery: int, now: float) -> Delivery:
    statement = update(queue).filter_by(id=delivery).values(state="pending", due=now, expires=now + GIVE_UP_SECONDS)
    return Delivery(**connection.execute(statement.returning(queue)).one()._asdict())


def release_unattempted(connection: Connection, now: float) -> None:
    """Make those due that a stopped process took and never reported on."""
    of_any = queue.c.destination.in_(_ANY_DESTINATION)  # lets the index find the pending ones
    connection.execute(update(queue).where(of_any, _PENDING, queue.c.attempts == 0).values(due=now))


def get(connection: Connection, destination: int, delivery: int) -> Delivery | None:
    row = connection.execute(select(queue).filter_by(destination=destination, id=delivery)).first()
    return None if row is None else Delivery(*row)


def find(connection: Connection, destination: int, state: State | None, window: Window) -> list[Delivery]:
    query = select(queue).where(queue.c.destination == destination)
    if state is not None:
        query = query.where(queue.c.state == state)
    return [Delivery(*row) for row in connection.execute(window.apply(query, queue.c.id))]


def count_pending(connection: Connection, destination: int) -> int:
    return connection.execute(select(func.count()).where(queue.c.destination == destination, _PENDING)).scalar_one()

"""The durable queue of events on their way to destinations, which is also the log of what became of them.

Whoever takes a delivery moves its due time past the attempt. If the attempt's outcome is never written, the delivery
simply falls due again.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, bindparam, exists, insert, select, update

from watchline.store import events
from watchline.store.events import Event
from watchline.store.paging import Window
from watchline.store.schema import deliveries, webhooks
from watchline.store.webhooks import ENABLED, Webhook

State = Literal["pending", "delivered", "failed"]


@dataclass(frozen=True, slots=True)
class Delivery:
    id: int
    webhook: int
    event: int
    message: str
    state: State
    created: float
    attempts: int
    due: float | None
    outcome: str | None


@dataclass(frozen=True, slots=True)
class Parcel:
    """All that an attempt needs."""

    delivery: Delivery
    webhook: Webhook
    event: Event


_PENDING = deliveries.c.state == "pending"
_INSERT = insert(deliveries).returning(deliveries)
_SETTLE = update(deliveries).where(deliveries.c.id == bindparam("delivery")).values(attempts=deliveries.c.attempts + 1)
_WAITING = select(webhooks.c.id).where(
    webhooks.c.enabled,
    exists().where(deliveries.c.webhook == webhooks.c.id, _PENDING, deliveries.c.due <= bindparam("now")),
)


def enqueue(connection: Connection, announced: Sequence[Event], now: float, taken_until: float) -> list[Parcel]:
    """Queue the events for every enabled webhook, already taken by the caller for their first attempt."""
    parcels = []
    for webhook in [Webhook(*row) for row in connection.execute(ENABLED)]:
        for event in announced:
            values = {"webhook": webhook.id, "event": event.id, "message": f"msg_{secrets.token_hex(16)}"}
            values |= {"state": "pending", "created": now, "attempts": 0, "due": taken_until}
            parcels.append(Parcel(Delivery(**connection.execute(_INSERT, values).one()._asdict()), webhook, event))
    return parcels


def waiting_webhooks(connection: Connection, now: float) -> list[int]:
    """The enabled webhooks that have a delivery due."""
    return list(connection.execute(_WAITING, {"now": now}).scalars())


def take(connection: Connection, webhook: int, now: float, taken_until: float, limit: int) -> list[Parcel]:
    """The webhook's deliveries that have been due the longest."""
    destination = connection.execute(ENABLED.where(webhooks.c.id == webhook)).first()
    if destination is None:
        return []
    due = select(deliveries.c.id).where(deliveries.c.webhook == webhook, _PENDING, deliveries.c.due <= now)
    chosen = due.order_by(deliveries.c.due, deliveries.c.id).limit(limit)
    statement = update(deliveries).where(deliveries.c.id.in_(chosen)).values(due=taken_until).returning(deliveries)
    return [
        Parcel(Delivery(**row._asdict()), Webhook(*destination), event)
        for row in connection.execute(statement).all()
        if (event := events.get(connection, row.event))
    ]


def settle(connection: Connection, delivery: int, state: State, outcome: str, due: float | None) -> None:
    """Note an attempt."""
    connection.execute(_SETTLE, {"delivery": delivery, "state": state, "outcome": outcome, "due": due})


def give_up(connection: Connection, webhook: int, now: float, created_before: float) -> int:
    """Fail the due deliveries that are too old, and return their number."""
    statement = update(deliveries).where(
        deliveries.c.webhook == webhook, _PENDING, deliveries.c.due <= now, deliveries.c.created < created_before
    )
    return connection.execute(statement.values(state="failed", due=None)).rowcount


def release_unattempted(connection: Connection, now: float) -> None:
    """Make those due that a stopped process took and never reported on."""
    of_any_webhook = deliveries.c.webhook.in_(select(webhooks.c.id))  # lets the index find the pending ones
    connection.execute(update(deliveries).where(of_any_webhook, _PENDING, deliveries.c.attempts == 0).values(due=now))


def find(connection: Connection, webhook: int, state: State | None, window: Window) -> list[Delivery]:
    query = select(deliveries).where(deliveries.c.webhook == webhook)
    if state is not None:
        query = query.where(deliveries.c.state == state)
    return [Delivery(*row) for row in connection.execute(window.apply(query, deliveries.c.id))]

"""The destinations that alarms are posted to."""

import base64
import secrets
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select, update

from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import webhooks


@dataclass(frozen=True, slots=True, repr=False)
class Webhook:
    id: int
    url: str
    secret: str
    enabled: bool
    created: float


ENABLED = select(webhooks).where(webhooks.c.enabled)


def add(connection: Connection, url: str, now: float, *, secret: str | None = None, enabled: bool = True) -> Webhook:
    secret = secret or f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    statement = insert(webhooks).values(url=url, secret=secret, enabled=enabled, created=now)
    return Webhook(**connection.execute(statement.returning(webhooks)).one()._asdict())


def get(connection: Connection, webhook: int) -> Webhook | None:
    row = connection.execute(select(webhooks).where(webhooks.c.id == webhook)).first()
    return None if row is None else Webhook(*row)


def find(connection: Connection, window: Window = EVERYTHING) -> list[Webhook]:
    return [Webhook(*row) for row in connection.execute(window.apply(select(webhooks), webhooks.c.id))]


def save(connection: Connection, webhook: Webhook) -> None:
    statement = update(webhooks).where(webhooks.c.id == webhook.id)
    connection.execute(statement.values(url=webhook.url, secret=webhook.secret, enabled=webhook.enabled))


def disable(connection: Connection, webhook: int) -> None:
    connection.execute(update(webhooks).where(webhooks.c.id == webhook).values(enabled=False))


def remove(connection: Connection, webhook: int) -> None:
    """Its deliveries go with it."""
    connection.execute(delete(webhooks).where(webhooks.c.id == webhook))

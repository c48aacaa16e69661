"""Webhooks, and the log of their deliveries."""

import base64
import binascii
import time
from dataclasses import asdict, replace
from typing import Annotated

import httpx
from fastapi import APIRouter, Query, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from watchline.server.access import Running
from watchline.server.fields import API, Page, Paging, PathId, Strict, Time, Url
from watchline.server.problems import found
from watchline.store import deliveries, webhooks
from watchline.store.webhooks import Webhook
from watchline.workers.sources.address import redact

router = APIRouter(prefix="/webhooks", tags=["webhooks"])


def _postable(text: str) -> str:
    try:
        url = httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 < (url.port or 1) < 65536
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise ValueError("write it as http://host:port/path or https://..., with any password percent-encoded")
    return text


def _signing_key(secret: str) -> str:
    try:
        size = len(base64.b64decode(secret.removeprefix("whsec_"), validate=True))
    except (binascii.Error, ValueError):
        size = 0
    if not 24 <= size <= 64:
        raise ValueError("should be whsec_ and then 24 to 64 bytes in base64")
    return secret


Destination = Annotated[Url, AfterValidator(_postable)]
Secret = Annotated[str, AfterValidator(_signing_key)]


class NewWebhook(Strict):
    url: Destination
    secret: Secret | None = Field(default=None, description="Unset, one is made.")
    enabled: bool = True


class WebhookChange(Strict):
    url: Destination | None = None
    secret: Secret | None = None
    enabled: bool | None = None


class WebhookView(BaseModel):
    model_config = ConfigDict(title="Webhook")

    id: int
    url: str = Field(description="With `***` for its password.")
    enabled: bool
    created: Time


class CreatedWebhook(WebhookView):
    model_config = ConfigDict(title="CreatedWebhook")

    secret: str = Field(description="Verifies the signatures. It is shown only here.")


class DeliveryView(BaseModel):
    model_config = ConfigDict(title="Delivery")

    id: int
    event: int
    message: str = Field(description="The `webhook-id` header.")
    state: deliveries.State
    created: Time
    attempts: int
    due: Time | None = Field(description="When it is tried next.")
    outcome: str | None = Field(description="Of the last attempt.")


class DeliveryQuery(Paging):
    state: deliveries.State | None = None


def _view(webhook: Webhook) -> WebhookView:
    return WebhookView(id=webhook.id, url=redact(webhook.url), enabled=webhook.enabled, created=webhook.created)


def _existing(connection: Connection, webhook: int) -> Webhook:
    return found(webhooks.get(connection, webhook), f"webhook {webhook}")


@router.get("")
def list_webhooks(runtime: Running, paging: Annotated[Paging, Query()]) -> Page[WebhookView]:
    with runtime.database.read() as connection:
        return paging.page(webhooks.find(connection, paging.window), _view)


@router.post("", status_code=201)
def add_webhook(runtime: Running, new: NewWebhook, response: Response) -> CreatedWebhook:
    """From now on it gets every alarm, and every camera's going offline and online."""
    with runtime.database.write() as connection:
        webhook = webhooks.add(connection, new.url, time.time(), secret=new.secret, enabled=new.enabled)
    response.headers["Location"] = f"{API}/webhooks/{webhook.id}"
    return CreatedWebhook(**dict(_view(webhook)), secret=webhook.secret)


@router.get("/{webhook}")
def get_webhook(runtime: Running, webhook: PathId) -> WebhookView:
    with runtime.database.read() as connection:
        return _view(_existing(connection, webhook))


@router.patch("/{webhook}")
def change_webhook(runtime: Running, webhook: PathId, change: WebhookChange) -> WebhookView:
    """Deliveries that are still pending go to the new URL, signed with the new secret."""
    fields = change.model_dump(exclude_none=True)
    with runtime.database.write() as connection:
        before = _existing(connection, webhook)
        if change.url == redact(before.url):
            del fields["url"]
        changed = replace(before, **fields)
        webhooks.save(connection, changed)
    return _view(changed)


@router.delete("/{webhook}", status_code=204)
def remove_webhook(runtime: Running, webhook: PathId) -> None:
    with runtime.database.write() as connection:
        webhooks.remove(connection, _existing(connection, webhook).id)


@router.get("/{webhook}/deliveries")
def list_deliveries(runtime: Running, webhook: PathId, query: Annotated[DeliveryQuery, Query()]) -> Page[DeliveryView]:
    with runtime.database.read() as connection:
        rows = deliveries.find(connection, _existing(connection, webhook).id, query.state, query.window)
    return query.page(rows, lambda delivery: DeliveryView(**asdict(delivery)))

"""Destinations and the log of their deliveries. `webhooks` is the same for those of that kind."""

import time
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from watchline.server.access import Admin, Running
from watchline.server.destination_fields import (
    Common,
    DestinationChange,
    DestinationView,
    NewDestination,
    NewWebhook,
    WebhookChange,
    blank,
    changed,
    view,
)
from watchline.server.fields import API, Page, Paging, PathId, Time
from watchline.server.problems import found
from watchline.server.runtime import Runtime
from watchline.store import deliveries, destinations
from watchline.store.destinations import Destination, Kind

router = APIRouter(tags=["destinations"])


class DeliveryView(BaseModel):
    model_config = ConfigDict(title="Delivery")

    id: int
    subject: deliveries.Subject
    event: int | None
    message: str = Field(description="The same on every attempt: a webhook's `webhook-id`.")
    state: deliveries.State
    created: Time
    attempts: int
    due: Time | None = Field(description="When it is tried next.")
    outcome: str | None = Field(description="Of the last attempt.")


class DeliveryQuery(Paging):
    state: deliveries.State | None = None


class TestResult(BaseModel):
    ok: bool
    outcome: str


def _destination(runtime: Running, destination: PathId) -> Destination:
    with runtime.database.read() as connection:
        return found(destinations.get(connection, destination), f"destination {destination}")


def _webhook(runtime: Running, webhook: PathId) -> Destination:
    with runtime.database.read() as connection:
        stored = destinations.get(connection, webhook)
    return found(stored if stored and stored.kind == "webhook" else None, f"webhook {webhook}")


Stored = Annotated[Destination, Depends(_destination)]
StoredWebhook = Annotated[Destination, Depends(_webhook)]


def _list(runtime: Runtime, paging: Paging, kind: Kind | None) -> Page[DestinationView]:
    with runtime.database.read() as connection:
        return paging.page(destinations.find(connection, paging.window, kind), lambda each: view(connection, each))


def _add(runtime: Runtime, kind: Kind, new: Common, path: str, response: Response) -> DestinationView:
    with runtime.database.write() as connection:
        destination = destinations.add(connection, changed(connection, blank(kind), new), time.time())
        shown = view(connection, destination)
    response.headers["Location"] = f"{API}/{path}/{destination.id}"
    return shown.model_copy(update={"secret": destination.secret}) if kind == "webhook" else shown


def _change(runtime: Runtime, destination: int, change: Common) -> DestinationView:
    with runtime.database.write() as connection:
        before = found(destinations.get(connection, destination), f"destination {destination}")
        return view(connection, destinations.save(connection, changed(connection, before, change)))


@router.get("/destinations", response_model_exclude_unset=True)
def list_destinations(runtime: Running, caller: Admin, paging: Annotated[Paging, Query()]) -> Page[DestinationView]:
    return _list(runtime, paging, None)


@router.post("/destinations", status_code=201, response_model_exclude_unset=True)
def add_destination(runtime: Running, caller: Admin, new: NewDestination, response: Response) -> DestinationView:
    """From now on it gets the alarms of its cameras and rules."""
    return _add(runtime, new.kind, new, "destinations", response)


@router.get("/destinations/{destination}", response_model_exclude_unset=True)
def get_destination(runtime: Running, caller: Admin, stored: Stored) -> DestinationView:
    with runtime.database.read() as connection:
        return view(connection, stored)


@router.patch("/destinations/{destination}", response_model_exclude_unset=True)
def change_destination(
    runtime: Running, caller: Admin, destination: PathId, change: DestinationChange
) -> DestinationView:
    """Deliveries that are still pending go to the new URL, with the new secret."""
    return _change(runtime, destination, change)


@router.delete("/destinations/{destination}", status_code=204)
def remove_destination(runtime: Running, caller: Admin, stored: Stored) -> None:
    with runtime.database.write() as connection:
        destinations.remove(connection, stored.id)


@router.post("/destinations/{destination}/test")
async def test_destination(runtime: Running, caller: Admin, stored: Stored) -> TestResult:
    """Sends a message of the type `test`, and waits up to 10 s for the answer."""
    outcome = await runtime.courier.test(stored)
    return TestResult(ok=outcome.delivered, outcome=outcome.text)


@router.get("/destinations/{destination}/deliveries")
def list_deliveries(
    runtime: Running, caller: Admin, stored: Stored, query: Annotated[DeliveryQuery, Query()]
) -> Page[DeliveryView]:
    with runtime.database.read() as connection:
        rows = deliveries.find(connection, stored.id, query.state, query.window)
    return query.page(rows, lambda delivery: DeliveryView(**asdict(delivery)))


@router.post("/destinations/{destination}/deliveries/{delivery}/resend")
def resend_delivery(runtime: Running, caller: Admin, stored: Stored, delivery: PathId) -> DeliveryView:
    """It is tried again at once, and then for another day."""
    with runtime.database.write() as connection:
        if found(deliveries.get(connection, stored.id, delivery), f"delivery {delivery}").event is None:
            raise HTTPException(409, "a heartbeat or a test is not sent again")
        if not stored.enabled:
            raise HTTPException(409, "the destination is disabled: enable it first")
        return DeliveryView(**asdict(deliveries.resend(connection, delivery, time.time())))


@router.get("/webhooks", response_model_exclude_unset=True)
def list_webhooks(runtime: Running, caller: Admin, paging: Annotated[Paging, Query()]) -> Page[DestinationView]:
    return _list(runtime, paging, "webhook")


@router.post("/webhooks", status_code=201, response_model_exclude_unset=True)
def add_webhook(runtime: Running, caller: Admin, new: NewWebhook, response: Response) -> DestinationView:
    return _add(runtime, "webhook", new, "webhooks", response)


@router.get("/webhooks/{webhook}", response_model_exclude_unset=True)
def get_webhook(runtime: Running, caller: Admin, stored: StoredWebhook) -> DestinationView:
    return get_destination(runtime, caller, stored)


@router.patch("/webhooks/{webhook}", response_model_exclude_unset=True)
def change_webhook(runtime: Running, caller: Admin, stored: StoredWebhook, change: WebhookChange) -> DestinationView:
    return _change(runtime, stored.id, change)


@router.delete("/webhooks/{webhook}", status_code=204)
def remove_webhook(runtime: Running, caller: Admin, stored: StoredWebhook) -> None:
    remove_destination(runtime, caller, stored)


@router.get("/webhooks/{webhook}/deliveries")
def list_webhook_deliveries(
    runtime: Running, caller: Admin, stored: StoredWebhook, query: Annotated[DeliveryQuery, Query()]
) -> Page[DeliveryView]:
    return list_deliveries(runtime, caller, stored, query)

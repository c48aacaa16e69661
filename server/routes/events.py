"""Stored events, and the closing of alarms."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import BeforeValidator, Field, StringConstraints
from sqlalchemy import Connection

from watchline.rules.words import folded
from watchline.server.access import Running
from watchline.server.event_view import EventView, view
from watchline.server.fields import Id, Name, Page, Paging, PathId, Strict, TimeRange
from watchline.server.problems import found
from watchline.store import events
from watchline.store.events import Event, EventFilter, Status, Verdict

router = APIRouter(prefix="/events", tags=["events"])


def _as_spelt_here(word: Any) -> Any:
    if isinstance(word, str):
        return folded(word).replace(" ", "_").replace("-", "_").replace("authorized", "authorised")
    return word


class EventChoice(Strict):
    camera: Id | None = None
    rule_id: Id | None = None
    type: Name | None = None
    label: Name | None = Field(default=None, alias="class")
    alarm: bool | None = None
    status: Annotated[Status, BeforeValidator(_as_spelt_here)] | None = Field(
        default=None, description="Alarms that are open, or were closed as this."
    )

    def as_filter(self, start: float | None = None, end: float | None = None) -> EventFilter:
        return EventFilter(self.camera, self.rule_id, self.type, self.label, self.alarm, start, end, self.status)


class EventQuery(Paging, TimeRange, EventChoice):
    pass


class Closing(Strict):
    status: Annotated[Verdict, BeforeValidator(_as_spelt_here)]
    note: Annotated[str, StringConstraints(max_length=2000, pattern=r"^[\P{Cc}\t\r\n]*$")] | None = Field(
        default=None, description="Unset, an earlier note stays."
    )


def _existing(connection: Connection, event: int) -> Event:
    return found(events.get(connection, event), f"event {event}")


def _require_alarm(connection: Connection, event: int) -> None:
    if not _existing(connection, event).what.alarm:
        raise HTTPException(409, f"event {event} is no alarm")


@router.get("")
def list_events(runtime: Running, query: Annotated[EventQuery, Query()]) -> Page[EventView]:
    """In commit order. With the last `cursor` that a client saw as `after`, it gets exactly what it has missed."""
    with runtime.database.read() as connection:
        return query.page(events.find(connection, query.as_filter(*query.seconds), query.window), view)


@router.get("/{event}")
def get_event(runtime: Running, event: PathId) -> EventView:
    with runtime.database.read() as connection:
        return view(_existing(connection, event))


@router.post("/{event}/close")
def close_alarm(runtime: Running, event: PathId, closing: Closing) -> EventView:
    """Say what the alarm was. Closing it again corrects that."""
    with runtime.database.write() as connection:
        _require_alarm(connection, event)
        events.close(connection, event, closing.status, closing.note, time.time())
        return view(_existing(connection, event))


@router.post("/{event}/reopen")
def reopen_alarm(runtime: Running, event: PathId) -> EventView:
    """Its note stays."""
    with runtime.database.write() as connection:
        _require_alarm(connection, event)
        events.reopen(connection, event)
        return view(_existing(connection, event))

"""Stored events."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from watchline.server.access import Running
from watchline.server.event_view import EventView, view
from watchline.server.fields import Id, Name, Page, Paging, PathId, Strict, TimeRange
from watchline.server.problems import found
from watchline.store import events
from watchline.store.events import EventFilter

router = APIRouter(prefix="/events", tags=["events"])


class EventChoice(Strict):
    camera: Id | None = None
    rule_id: Id | None = None
    type: Name | None = None
    label: Name | None = Field(default=None, alias="class")
    alarm: bool | None = None

    def as_filter(self, start: float | None = None, end: float | None = None) -> EventFilter:
        return EventFilter(self.camera, self.rule_id, self.type, self.label, self.alarm, start, end)


class EventQuery(Paging, TimeRange, EventChoice):
    pass


@router.get("")
def list_events(runtime: Running, query: Annotated[EventQuery, Query()]) -> Page[EventView]:
    """In commit order. With the last `cursor` that a client saw as `after`, it gets exactly what it has missed."""
    with runtime.database.read() as connection:
        return query.page(events.find(connection, query.as_filter(*query.seconds), query.window), view)


@router.get("/{event}")
def get_event(runtime: Running, event: PathId) -> EventView:
    with runtime.database.read() as connection:
        return view(found(events.get(connection, event), f"event {event}"))

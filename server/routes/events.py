"""Stored events."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BeforeValidator, Field
from sqlalchemy import Connection

from watchline.rules.words import folded
from watchline.server.access import FilteringViewer, Running, Viewer
from watchline.server.event_view import EventView, view
from watchline.server.fields import Id, Name, Page, Paging, PathId, Strict
from watchline.server.moments import TimeRange
from watchline.server.problems import found
from watchline.store import events
from watchline.store.events import Event, EventFilter, Status

router = APIRouter(prefix="/events", tags=["events"])


def as_spelt_here(word: Any) -> Any:
    if isinstance(word, str):
        return folded(word).replace(" ", "_").replace("-", "_").replace("authorized", "authorised")
    return word


class EventChoice(Strict):
    camera: Id | None = None
    rule_id: Id | None = None
    type: Annotated[Name, BeforeValidator(as_spelt_here)] | None = None
    label: Name | None = Field(default=None, alias="class")
    alarm: bool | None = None
    status: Annotated[Status, BeforeValidator(as_spelt_here)] | None = Field(
        default=None, description="Alarms that are open, or were closed as this."
    )
    acknowledged: bool | None = Field(default=None, description="Alarms that somebody has taken, or nobody.")
    priority: Annotated[Literal["low", "normal", "high", "critical"], BeforeValidator(as_spelt_here)] | None = None

    def as_filter(self, start: float | None = None, end: float | None = None) -> EventFilter:
        same = {name: getattr(self, name) for name in EventChoice.model_fields.keys() - {"rule_id"}}
        return EventFilter(rule=self.rule_id, since=start, until=end, **same)


class EventQuery(Paging, TimeRange, EventChoice):
    pass


def existing(connection: Connection, event: int) -> Event:
    return found(events.get(connection, event), f"event {event}")


@router.get("")
def list_events(runtime: Running, caller: FilteringViewer, query: Annotated[EventQuery, Query()]) -> Page[EventView]:
    """In commit order. With the last `cursor` that a client saw as `after`, it gets exactly what it has missed."""
    wanted = replace(query.as_filter(*query.seconds(runtime.settings.time_zone)), cameras=caller.cameras)
    with runtime.database.read() as connection:
        return query.page(events.find(connection, wanted, query.window), view)


@router.get("/{event}")
def get_event(runtime: Running, caller: Viewer, event: PathId) -> EventView:
    with runtime.database.read() as connection:
        return view(existing(connection, event))

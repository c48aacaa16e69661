"""Acknowledging and closing alarms, one at a time or many at once."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated, Self

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, model_validator
from sqlalchemy import Connection

from watchline.server.access import FilteringOperator, FilteringViewer, Operator, Running
from watchline.server.event_view import EventView, view
from watchline.server.fields import Id, PathId, Strict
from watchline.server.problems import about
from watchline.server.routes.events import as_spelt_here, existing
from watchline.server.runtime import Runtime
from watchline.store import alarms
from watchline.store.alarms import MOST_AT_ONCE
from watchline.store.callers import Caller
from watchline.store.events import Verdict
from watchline.vision.errors import InputError

router = APIRouter(tags=["alarms"])

_PAUSE_SECONDS = 0.005
"""Between transactions, in which the recorder gets its turn."""

Several = Annotated[list[Id], Field(max_length=MOST_AT_ONCE)]


_PRINTABLE = r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]*$"


class Closing(Strict):
    status: Annotated[Verdict, BeforeValidator(as_spelt_here)]
    note: Annotated[str, StringConstraints(max_length=2000, pattern=_PRINTABLE)] | None = Field(
        default=None, description="Unset, an earlier note stays."
    )


_PRINTABLE = r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]*$"


class ClosingMany(Closing):
    events: Several


class Acknowledging(Strict):
    events: Several | None = None
    up_to: Id | None = Field(default=None, description="Every untaken alarm of your cameras with this id or a lower.")

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        if (self.events is None) == (self.up_to is None):
            raise ValueError("give either events or up_to")
        return self


class Changed(BaseModel):
    changed: int


class AlarmSummary(BaseModel):
    untaken: int = Field(description=f"Open, and not acknowledged. Counts stop at {MOST_AT_ONCE}.")
    open: int
    cameras: list[int] = Field(description="Of the untaken alarms that were counted.")
    priority: str | None = Field(description="The highest among those.")
    revision: str = Field(description="Differs once an alarm was added or changed.")
    warning: str | None = Field(description="Set while the disk is low.")


@contextmanager
def _changing(runtime: Runtime) -> Iterator[Connection]:
    """Closing and reopening reconfigure instead, since they can withdraw a hard negative and so change a profile."""
    with runtime.database.write() as connection:
        yield connection
    runtime.feed.notify()


def _require_alarm(connection: Connection, event: int) -> None:
    if not existing(connection, event).what.alarm:
        raise HTTPException(409, f"event {event} is no alarm")


def _require_alarms(connection: Connection, caller: Caller, numbers: Collection[int]) -> None:
    known = alarms.among(connection, numbers, caller.cameras)
    with about("events"):
        for number in numbers:
            if not known.get(number):
                raise InputError(f"event {number} is no alarm" if number in known else f"there is no event {number}")


@router.get("/alarms/summary")
def summarise_alarms(runtime: Running, caller: FilteringViewer) -> AlarmSummary:
    """Cheap enough to ask every second."""
    with runtime.database.read() as connection:
        return AlarmSummary(**asdict(alarms.summary(connection, caller.cameras)), warning=runtime.janitor.warning)


@router.post("/alarms/acknowledge")
def acknowledge_alarms(runtime: Running, caller: FilteringOperator, which: Acknowledging) -> Changed:
    """Those that were acknowledged before stay as they are."""
    if which.events is not None:
        with _changing(runtime) as connection:
            _require_alarms(connection, caller, which.events)
            return Changed(changed=len(alarms.acknowledge(connection, which.events, caller.name, time.time())))
    changed = 0
    while True:
        with _changing(runtime) as connection:
            untaken = alarms.untaken_up_to(connection, which.up_to or 0, caller.cameras)
            changed += len(alarms.acknowledge(connection, untaken, caller.name, time.time()))
        if len(untaken) < MOST_AT_ONCE:
            return Changed(changed=changed)
        time.sleep(_PAUSE_SECONDS)


@router.post("/alarms/close")
def close_alarms(runtime: Running, caller: FilteringOperator, closing: ClosingMany) -> Changed:
    """All of them, or with an error none."""
    with runtime.reconfigure() as connection:
        _require_alarms(connection, caller, closing.events)
        closed = alarms.close(connection, closing.events, closing.status, closing.note, caller.name, time.time())
        return Changed(changed=len(closed))


@router.post("/events/{event}/acknowledge")
def acknowledge_alarm(runtime: Running, caller: Operator, event: PathId) -> EventView:
    """Say that somebody is dealing with it. Whoever was first stays on record."""
    with _changing(runtime) as connection:
        _require_alarm(connection, event)
        alarms.acknowledge(connection, [event], caller.name, time.time())
        return view(existing(connection, event))


@router.post("/events/{event}/close")
def close_alarm(runtime: Running, caller: Operator, event: PathId, closing: Closing) -> EventView:
    """Say what the alarm was. Closing it again corrects that."""
    with runtime.reconfigure() as connection:
        _require_alarm(connection, event)
        alarms.close(connection, [event], closing.status, closing.note, caller.name, time.time())
        return view(existing(connection, event))


@router.post("/events/{event}/reopen")
def reopen_alarm(runtime: Running, caller: Operator, event: PathId) -> EventView:
    """Its note stays, and so does who acknowledged it."""
    with runtime.reconfigure() as connection:
        _require_alarm(connection, event)
        alarms.reopen(connection, event, caller.name, time.time())
        return view(existing(connection, event))

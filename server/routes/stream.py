"""Events as they are committed, and what is done about them, as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field

from watchline.server.access import FilteringViewer, Running
from watchline.server.event_view import view
from watchline.server.fields import LARGEST_ID, Id, iso
from watchline.server.routes.events import EventChoice
from watchline.store import changes, events
from watchline.store.changes import Change
from watchline.store.paging import Window

router = APIRouter(tags=["events"])

_BATCH = 500
_RECHECK_SECONDS = 15.0
_RECONNECT_MS = 1000


class StreamQuery(EventChoice):
    after: Id | None = Field(default=None, description="Begin with the events after this cursor. Unset, begin now.")


@dataclass
class _Position:
    event: int
    change: int


def _present(runtime: Running) -> _Position:
    """A dependency, so that it is read before the client can learn that the stream is open."""
    with runtime.database.read() as connection:
        return _Position(events.newest(connection), changes.newest(connection))


def _told(change: Change) -> ServerSentEvent:
    data = {"camera": change.camera, "time": iso(change.time), **change.facts}
    return ServerSentEvent(event=change.topic, raw_data=json.dumps(data))


@router.get("/stream", response_class=EventSourceResponse)
async def stream_events(
    runtime: Running,
    caller: FilteringViewer,
    position: Annotated[_Position, Depends(_present)],
    query: Annotated[StreamQuery, Query()],
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_ID, description="Takes the place of `after`.")] = None,
) -> AsyncIterator[ServerSentEvent]:
    """A message without a name has an event as its `data` and the cursor as its `id`, so a reconnection misses none.

    Messages named `alarms` and `arming` tell what was done meanwhile, and are not repeated.
    """
    wanted = replace(query.as_filter(), live=True, cameras=caller.cameras)

    def following() -> list[ServerSentEvent]:
        with runtime.database.read() as connection:
            batch = events.find(connection, wanted, Window(position.event, _BATCH))
            messages = [ServerSentEvent(id=str(each.id), raw_data=view(each).model_dump_json()) for each in batch]
            if len(batch) == _BATCH:
                # Changes wait, so that none comes before its alarm.
                position.event = batch[-1].id
                return messages
            position.event = events.newest(connection)
            done = changes.find(connection, caller.narrow(query.camera), Window(position.change, _BATCH))
            position.change = done[-1].id if len(done) == _BATCH else changes.newest(connection)
            return messages + [_told(change) for change in done]

    if (asked := query.after if last_event_id is None else last_event_id) is not None:
        # A cursor from beyond the end belongs to another database, and waiting for it would hide real alarms.
        position.event = min(asked, position.event)
    # Gives a client that drops out before its first event a place to resume from.
    yield ServerSentEvent(id=str(position.event), retry=_RECONNECT_MS)
    with runtime.feed.listen() as news:
        while not runtime.feed.closed:
            news.clear()
            messages = await run_in_threadpool(following)
            for message in messages:
                yield message
            if len(messages) < _BATCH:
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), _RECHECK_SECONDS)

"""Events as they are committed, as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field

from watchline.server.access import Credentials, Running, authenticate
from watchline.server.event_view import view
from watchline.server.fields import LARGEST_ID, Id
from watchline.server.routes.events import EventChoice
from watchline.store import events
from watchline.store.events import Event
from watchline.store.paging import Window

router = APIRouter(tags=["events"])

_BATCH = 500
_RECHECK_SECONDS = 15.0
_RECONNECT_MS = 1000


class StreamQuery(EventChoice):
    after: Id | None = Field(default=None, description="Begin with the events after this cursor. Unset, begin now.")


def _newest(runtime: Running) -> int:
    """A dependency, so that it is read before the client can learn that the stream is open."""
    with runtime.database.read() as connection:
        return events.newest(connection)


@router.get("/stream", response_class=EventSourceResponse)
async def stream_events(
    runtime: Running,
    credentials: Credentials,
    newest: Annotated[int, Depends(_newest)],
    query: Annotated[StreamQuery, Query()],
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_ID, description="Takes the place of `after`.")] = None,
) -> AsyncIterator[ServerSentEvent]:
    """Each message's `data` is an event and its `id` the cursor, so a client that reconnects misses nothing."""

    def following(cursor: int) -> tuple[list[Event], int]:
        authenticate(runtime, credentials)
        with runtime.database.read() as connection:
            batch = events.find(connection, replace(query.as_filter(), live=True), Window(cursor, _BATCH))
            return batch, batch[-1].id if len(batch) == _BATCH else events.newest(connection)

    asked = query.after if last_event_id is None else last_event_id
    # A cursor from beyond the end belongs to another database, and waiting for it would hide real alarms.
    cursor = newest if asked is None else min(asked, newest)
    # Gives a client that drops out before its first event a place to resume from.
    yield ServerSentEvent(id=str(cursor), retry=_RECONNECT_MS)
    with runtime.feed.listen() as news:
        while not runtime.feed.closed:
            news.clear()
            try:
                batch, cursor = await run_in_threadpool(following, cursor)
            except HTTPException:
                return  # The token was revoked.
            for event in batch:
                yield ServerSentEvent(id=str(event.id), raw_data=view(event).model_dump_json())
            if len(batch) < _BATCH:
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), _RECHECK_SECONDS)

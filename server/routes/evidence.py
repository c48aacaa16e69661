"""The snapshot and the clip of an alarm. They are made after it is announced, so a request may come first."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import FileResponse

from watchline.server.access import Running, Viewer
from watchline.server.fields import PathId
from watchline.server.problems import found
from watchline.server.routes.cameras import JPEG
from watchline.server.routes.events import existing
from watchline.server.runtime import Runtime
from watchline.store.events import Event
from watchline.store.evidence import Kind

router = APIRouter(prefix="/events", tags=["events"])

MP4: dict[int | str, dict[str, Any]] = {200: {"content": {"video/mp4": {}}}}
WAIT_SECONDS = 2.0
DUE_SECONDS = {"jpg": 30, "mp4": 600}
"""A file that is not there this long after the time in its name is not coming."""
_POLL_SECONDS = 0.02


def _existing(runtime: Running, event: PathId) -> Event:
    with runtime.database.read() as connection:
        return existing(connection, event)


Stored = Annotated[Event, Depends(_existing)]


async def _send(runtime: Runtime, event: Event, noun: str, time_ms: int | None, kind: Kind) -> FileResponse:
    time_ms = found(time_ms, f"{noun} of event {event.id}")
    path, deadline = runtime.folder.evidence.path(event.camera, time_ms, kind), time.monotonic() + WAIT_SECONDS
    while not path.is_file():
        if time.time() - time_ms / 1000 > DUE_SECONDS[kind]:
            raise HTTPException(404, f"the {noun} of event {event.id} could not be made, or was deleted")
        if time.monotonic() > deadline:
            raise HTTPException(409, f"the {noun} of event {event.id} is still being made", {"Retry-After": "2"})
        await asyncio.sleep(_POLL_SECONDS)
    return FileResponse(
        path,
        headers={"Cache-Control": "private, no-cache"},
        filename=f"event-{event.id}.{kind}",
        content_disposition_type="inline",
    )


@router.get("/{event}/snapshot", response_class=FileResponse, responses=JPEG)
async def get_snapshot(runtime: Running, caller: Viewer, stored: Stored) -> FileResponse:
    """The picture that confirmed the alarm."""
    return await _send(runtime, stored, "snapshot", stored.what.snapshot, "jpg")


@router.get("/{event}/clip", response_class=FileResponse, responses=MP4)
async def get_clip(runtime: Running, caller: Viewer, stored: Stored) -> FileResponse:
    """H.264 in MP4, with range requests. 409 while it is still being recorded."""
    return await _send(runtime, stored, "clip", stored.what.clip, "mp4")

"""Pictures of many cameras with their boxes and trails, as server-sent events."""

import asyncio
import base64
import json
import math
import time
from collections.abc import AsyncIterator, Collection
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from watchline.server.access import FilteringViewer, Running
from watchline.server.fields import Id, iso
from watchline.server.runtime import Runtime
from watchline.store.tracks.reading import TrackId
from watchline.workers.messages import Preview, Shown

router = APIRouter(tags=["cameras"])

MOST_CAMERAS = 64
PICTURES_PER_SECOND = 16
"""Shared among the cameras in which something is tracked. There are fewer if they are wider than SMALL_WIDTH_PX."""
SMALL_WIDTH_PX = 640
SHORTEST_ROUND_SECONDS, LONGEST_ROUND_SECONDS = 0.1, 3.0
IDLE_ROUND_SECONDS = 0.5
QUIET_CAMERA_SECONDS = 0.015
"""Added to a round for each quiet camera. A round costs more than a picture, and every worker is asked in it."""
QUIET_SECONDS = 4.0
"""Between the pictures of a camera in which nothing is tracked."""
WIDTH_SLACK = 1.34
"""Pictures shrink by whole factors, and one that is a little too wide is better than one that is much too small."""

_STREAM: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}
_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


class Wall:
    """What one client has been shown. Pictures are made only when it asks, so a slow one just gets fewer."""

    def __init__(self, runtime: Runtime, cameras: Collection[int], width_px: int) -> None:
        self._supervisor, self._width_px = runtime.supervisor, width_px
        self._times = dict.fromkeys(cameras, -math.inf)
        self._due = dict.fromkeys(cameras, -math.inf)
        self._busy: set[int] = set()

    @property
    def round_seconds(self) -> float:
        if not self._busy:
            return IDLE_ROUND_SECONDS
        seconds = len(self._busy) / PICTURES_PER_SECOND * max(self._width_px / SMALL_WIDTH_PX, 1)
        seconds += (len(self._times) - len(self._busy)) * QUIET_CAMERA_SECONDS
        return min(max(seconds, SHORTEST_ROUND_SECONDS), LONGEST_ROUND_SECONDS)

    def news(self, now: float) -> bytes:
        # A busy camera that has just emptied gets one more picture, which takes its boxes away.
        shown = {
            camera: Shown(taken, stale=camera in self._busy or now >= self._due[camera])
            for camera, taken in self._times.items()
        }
        previews = self._supervisor.previews(shown, int(self._width_px * WIDTH_SLACK))
        self._busy = {camera for camera in self._busy if now < self._due[camera]}
        for preview in previews:
            self._times[preview.camera], self._due[preview.camera] = preview.time, now + QUIET_SECONDS
            (self._busy.add if preview.outlines else self._busy.discard)(preview.camera)
        return b"".join(map(_message, previews))


def _message(preview: Preview) -> bytes:
    drop = 0.5 if preview.overhead else 1.0
    tracks = [
        {
            "id": str(TrackId(preview.camera, preview.epoch, outline.track)),
            "class": outline.label,
            "box": outline.boxes[-1],
            "trail": [[round(x + width / 2, 4), round(y + drop * height, 4)] for x, y, width, height in outline.boxes],
        }
        for outline in preview.outlines
    ]
    fields = json.dumps({"camera": preview.camera, "time": iso(preview.time), "tracks": tracks})
    # Base64 needs no escaping, which would cost more than making it.
    return b'data: %s, "jpeg": "%s"}\n\n' % (fields[:-1].encode(), base64.b64encode(preview.jpeg))


async def _rounds(runtime: Runtime, wall: Wall) -> AsyncIterator[bytes]:
    yield b"retry: 1000\n\n"
    while not runtime.feed.closed:
        began = time.monotonic()
        # A comment keeps proxies from closing the stream, and lets it end when its caller has lost the right.
        yield await run_in_threadpool(wall.news, began) or b":\n\n"
        while not runtime.feed.closed and (rest := began + wall.round_seconds - time.monotonic()) > 0:
            await asyncio.sleep(min(rest, 1.0))


@router.get("/live", response_class=StreamingResponse, responses=_STREAM)
async def stream_pictures(
    runtime: Running,
    caller: FilteringViewer,
    camera: Annotated[list[Id], Query(max_length=MOST_CAMERAS, description="Repeat it for each camera.")],
    width_px: Annotated[int, Query(ge=160, le=1920, description="Pictures shrink to about this width.")] = 480,
) -> StreamingResponse:
    """Each message has a `camera`, a `time`, a base64 `jpeg`, and that picture's `tracks`.

    A track has an `id`, a `class`, a `box` and a `trail`. A camera without a picture sends nothing.
    """
    wall = Wall(runtime, list(filter(caller.sees, camera)), width_px)
    return StreamingResponse(_rounds(runtime, wall), media_type="text/event-stream", headers=_HEADERS)

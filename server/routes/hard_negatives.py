"""Confirming that a false alarm is one for its camera to learn from, and taking that back."""

import time

from fastapi import APIRouter, HTTPException
from sqlalchemy import Connection

from watchline.server.access import Admin, Running
from watchline.server.event_view import EventView, view
from watchline.server.fields import PathId
from watchline.server.routes.events import existing
from watchline.store import alarms, cameras, hard_negatives
from watchline.store.cameras import Camera
from watchline.store.events import Event
from watchline.store.tracks.reading import TrackId, get_track
from watchline.vision.tracks import UNKNOWN
from watchline.workers.learning.false_alarms import concealed, mistake_of

router = APIRouter(prefix="/events", tags=["alarms"])

CLIP_SECONDS = 60
"""Beyond the camera's `after_seconds`, within which a clip that is not there may still come."""


def _confirmable(connection: Connection, number: int) -> tuple[Event, TrackId, Camera]:
    event = existing(connection, number)
    if event.status != "nothing_there":
        raise HTTPException(409, f"event {number} is not an alarm that was closed as nothing_there")
    if event.what.track is None or event.what.label == UNKNOWN:
        advice = "draw an ignore area there, or limit the rule to people and vehicles"
        raise HTTPException(409, f"this alarm did not take anything for an object of a known class: {advice}")
    if (camera := cameras.get(connection, event.camera)) is None:
        raise HTTPException(409, f"camera {event.camera} was removed")
    return event, TrackId(event.camera, event.epoch, event.what.track), camera


@router.post("/{event}/hard-negative")
def confirm_hard_negative(runtime: Running, caller: Admin, event: PathId) -> EventView:
    """Have the camera learn that nothing was there. 409 unless the alarm was closed so, and has a picture left."""
    with runtime.database.read() as connection:
        alarm, track_id, camera = _confirmable(connection, event)
        track = get_track(connection, track_id)
    if alarm.hard_negative:
        return view(alarm)
    what, folder = alarm.what, runtime.folder.evidence
    recent = time.time() < what.time + camera.evidence.after_seconds + CLIP_SECONDS
    if recent and what.clip is not None and not folder.path(camera.id, what.clip, "mp4").is_file():
        raise HTTPException(409, "the clip of this alarm is still being made: try again shortly", {"Retry-After": "2"})
    mistake = track and mistake_of(folder, camera, what, track)
    if not mistake:
        raise HTTPException(409, "no picture of what raised this alarm is left to learn from")
    with runtime.reconfigure() as connection:
        # Its verdict and the masks may have changed while the clip was read.
        alarm, _, camera = _confirmable(connection, event)
        if not alarm.hard_negative:
            content, now = concealed(mistake.to_bytes(), camera.privacy_masks), time.time()
            hard_negatives.add(connection, event, camera.id, mistake.label, mistake.light, content, now)
            alarms.note(connection, "confirmed", [(event, camera.id)], caller.name, now)
        return view(existing(connection, event))


@router.delete("/{event}/hard-negative")
def withdraw_hard_negative(runtime: Running, caller: Admin, event: PathId) -> EventView:
    """The camera drops a model that may have learned from it."""
    with runtime.reconfigure() as connection:
        alarms.withdraw(connection, [existing(connection, event).id], caller.name, time.time())
        return view(existing(connection, event))

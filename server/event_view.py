"""An event as the API, the live stream and destinations all show it."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from watchline.server import playback
from watchline.server.fields import API, Time
from watchline.store.events import Event, Silenced, Status
from watchline.store.tracks.reading import TrackId


class EventView(BaseModel):
    """Some types add fields: a line its `direction`, an offline camera the `reason`."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True, title="Event")

    id: int
    cursor: str = Field(description="Pass it as `after` or `Last-Event-ID` to get every event committed later.")
    type: str = Field(description="The rule's type, or what befell the camera or the area, such as `offline`.")
    time: Time = Field(description="When it happened, which is a little before it was confirmed.")
    alarm: bool
    silenced: Silenced | None = Field(description="What kept it from being an alarm.")
    status: Status | None = Field(description="Of an alarm: `open`, or what it was closed as.")
    note: str | None
    closed: Time | None
    closed_by: str | None
    acknowledged: Time | None = Field(description="When somebody first took or closed the alarm.")
    acknowledged_by: str | None
    hard_negative: bool = Field(description="An admin has confirmed it as a false alarm for its camera to learn from.")
    priority: str | None
    camera: int
    camera_name: str
    rule: str | None = Field(description="The rule's name at the time.")
    rule_id: int | None
    rule_version: int | None
    track: str | None
    label: str | None = Field(serialization_alias="class")
    thumbnail: str | None = Field(description="The path of the track's picture.")
    snapshot: str | None = Field(description="The path of the whole picture.")
    clip: str | None = Field(description="The path of the video.")
    clip_start: Time | None = Field(description="When the clip's first picture was taken.")
    playback: str | None = Field(description="The moment in the video management system's own recording.")


def thumbnail_path(track: TrackId) -> str:
    return f"{API}/tracks/{track}/thumbnail"


def view(event: Event) -> EventView:
    what = event.what
    track = None if what.track is None else TrackId(event.camera, event.epoch, what.track)
    return EventView(
        id=event.id,
        cursor=str(event.id),
        type=what.type,
        time=what.time,
        alarm=what.alarm,
        silenced=event.silenced,
        status=event.status,
        note=event.note,
        closed=event.closed,
        closed_by=event.closed_by,
        acknowledged=event.acknowledged,
        acknowledged_by=event.acknowledged_by,
        hard_negative=event.hard_negative,
        priority=what.priority,
        camera=event.camera,
        camera_name=event.camera_name,
        rule=event.rule_name,
        rule_id=what.rule,
        rule_version=what.rule_version,
        track=None if track is None else str(track),
        label=what.label,
        thumbnail=None if track is None else thumbnail_path(track),
        snapshot=None if what.snapshot is None else f"{API}/events/{event.id}/snapshot",
        clip=None if what.clip is None else f"{API}/events/{event.id}/clip",
        clip_start=None if what.clip is None else what.clip / 1000,
        playback=playback.link(event.playback_url, event.camera, event.camera_name, what.time),
        **what.details,
    )


def as_json(event: Event) -> dict[str, Any]:
    return view(event).model_dump(mode="json")

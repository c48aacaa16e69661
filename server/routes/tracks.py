"""Stored tracks, those in progress included."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from watchline.server.access import FilteringViewer, Running, Viewer
from watchline.server.event_view import thumbnail_path
from watchline.server.fields import Id, Name, Page, Time
from watchline.server.moments import TimeRange
from watchline.server.problems import found
from watchline.server.routes.cameras import JPEG
from watchline.store.tracks import reading
from watchline.store.tracks.reading import Track, TrackId
from watchline.vision.errors import InputError

router = APIRouter(prefix="/tracks", tags=["tracks"])


class TrackView(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, title="Track")

    id: str
    camera: int
    label: str = Field(serialization_alias="class", description="Its latest.")
    start: Time
    end: Time = Field(description="Of its latest point.")
    open: bool = Field(description="It is still in progress.")
    width: float = Field(description="Its median, as a share of the picture.")
    height: float
    colours: tuple[str, str] = Field(description="Of its upper and its lower half.")
    thumbnail: str = Field(description="The path of its best picture.")


class Point(BaseModel):
    time: Time
    position: tuple[float, float]
    box: tuple[float, float, float, float] = Field(description="Left, top, width and height.")
    score: float
    label: str = Field(alias="class")


class WholeTrack(TrackView):
    model_config = ConfigDict(title="WholeTrack")

    points: list[Point] = Field(description=f"All, or of a longer track {reading.MOST_POINTS:,} at even steps.")


class TrackQuery(TimeRange):
    camera: Id | None = None
    label: Name | None = Field(default=None, alias="class")
    after: str | None = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=100, ge=1, le=1000)


def view(track: Track) -> TrackView:
    return TrackView(
        id=str(track.id),
        camera=track.id.camera,
        label=track.label,
        start=track.start,
        end=track.end,
        open=track.open,
        width=track.width,
        height=track.height,
        colours=track.colours,
        thumbnail=thumbnail_path(track.id),
    )


def _parse(track: str) -> TrackId:
    try:
        return TrackId.parse(track)
    except InputError as error:
        raise HTTPException(404, str(error)) from None


@router.get("")
def list_tracks(runtime: Running, caller: FilteringViewer, query: Annotated[TrackQuery, Query()]) -> Page[TrackView]:
    """Those in view at any time of the range, the latest to begin first."""
    cameras = caller.narrow(query.camera)
    start, end = query.seconds(runtime.settings.time_zone)
    classes = None if query.label is None else [query.label]
    with runtime.database.read() as connection:
        tracks, following = reading.list_tracks(connection, cameras, start, end, classes, query.after, query.limit)
    return Page(items=[view(track) for track in tracks], next=following)


@router.get("/{track}")
def get_track(runtime: Running, caller: Viewer, track: str) -> WholeTrack:
    with runtime.database.read() as connection:
        stored = found(reading.get_track(connection, _parse(track)), f"track {track}")
    return WholeTrack(**dict(view(stored)), points=[Point(**point) for point in stored.points()])


@router.get("/{track}/thumbnail", response_class=Response, responses=JPEG)
def get_thumbnail(runtime: Running, caller: Viewer, track: str) -> Response:
    """A better picture may replace it while the track is in progress."""
    try:
        jpeg = runtime.folder.thumbnail(*_parse(track)).read_bytes()
    except FileNotFoundError:
        raise HTTPException(404, f"there is no picture of track {track}") from None
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, no-cache"})

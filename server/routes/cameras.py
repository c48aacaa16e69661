"""Cameras, their health and their current picture."""

import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from watchline.server import camera_changes, learning_view
from watchline.server.access import Admin, FilteringViewer, Running, Viewer
from watchline.server.fields import API, Name, Page, Paging, PathId, Strict, Time, Url
from watchline.server.learning_view import LearningView
from watchline.server.moments import TimeRange
from watchline.server.playback import PlaybackTemplate
from watchline.server.problems import about, found
from watchline.server.remasking import enforce_masks
from watchline.server.runtime import Runtime
from watchline.store import cameras, coverage, learning
from watchline.store.camera_options import EvidenceSettings, Masks
from watchline.store.cameras import Camera
from watchline.store.learning import Learning
from watchline.vision.health.monitor import Fault
from watchline.vision.profile import Light
from watchline.vision.settings import AnalysisSettings
from watchline.workers.admission import check_classes
from watchline.workers.evidence import last_picture
from watchline.workers.messages import Health
from watchline.workers.sources.address import redact

router = APIRouter(prefix="/cameras", tags=["cameras"])

JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
Check = Annotated[bool, Query(description="Connect first, and refuse a URL or password that the camera rejects.")]


_MAIN_URL = "A better stream of the same view, from which clips are cut. It is not analysed."
_MASKS = "Polygons that are painted over before analysis, and in every picture and clip."
_IGNORED = "Polygons in which nothing starts a track or raises an alarm. Pictures stay whole."


class NewCamera(Strict):
    name: Name
    url: Url = Field(description="rtsp://, http(s)://, sim://, or a file in the media folder.")
    main_url: Url | None = Field(default=None, description=_MAIN_URL)
    playback_url: PlaybackTemplate | None = None
    enabled: bool = True
    analysis: AnalysisSettings = AnalysisSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    privacy_masks: Masks = Field(default=(), description=_MASKS)
    ignore_areas: Masks = Field(default=(), description=_IGNORED)


class CameraChange(Strict):
    """What is left out stays as it is, within `analysis` and `evidence` too. Null removes an optional URL."""

    name: Name | None = None
    url: Url | None = None
    main_url: Url | None = None
    playback_url: PlaybackTemplate | None = None
    enabled: bool | None = None
    analysis: AnalysisSettings | None = None
    evidence: EvidenceSettings | None = None
    privacy_masks: Masks | None = Field(default=None, description="All of them. `[]` removes them.")
    ignore_areas: Masks | None = Field(default=None, description="Likewise.")


class HealthView(BaseModel):
    """The counts start again when the camera's URL or analysis settings change, and with the server."""

    model_config = ConfigDict(title="Health")

    state: Literal["starting", "online", "offline", "disabled"]
    reason: str | None = Field(description="Why it is offline.")
    size_px: tuple[int, int] | None
    last_frame: Time | None
    analysed_fps: float
    frames_decoded: int
    frames_analysed: int
    frames_dropped: int = Field(description="Left out because the worker was behind.")
    frames_damaged: int
    reports_waiting: int = Field(description="Results that the database has yet to take, about one for each second.")
    reports_lost: int = Field(description="Results dropped because the database was away too long.")
    evidence_lost: int = Field(description="Snapshots and clips that could not be made or stored. The log says why.")
    main_stream_fault: str | None = Field(description="Why clips come from the analysed stream just now.")
    profile: int | None = Field(description="The one that its worker runs.")
    light: Light | None
    faults: list[Fault] = Field(description="What is wrong with its picture now.")


class CameraView(BaseModel):
    model_config = ConfigDict(title="Camera")

    id: int
    name: str
    url: str = Field(description="With `***` for its password.")
    main_url: str | None = Field(description=_MAIN_URL)
    playback_url: str | None
    enabled: bool
    analysis: AnalysisSettings
    evidence: EvidenceSettings
    privacy_masks: Masks = Field(description=_MASKS)
    ignore_areas: Masks = Field(description=_IGNORED)
    created: Time
    has_still: bool = Field(description="Whether `still?fallback=true` has a picture to give.")
    health: HealthView
    learning: LearningView


class Interval(BaseModel):
    start: Time
    end: Time


class Coverage(BaseModel):
    analysed: list[Interval]


def _view(runtime: Runtime, camera: Camera, state: Learning | None) -> CameraView:
    health = runtime.supervisor.health(camera.id) if camera.enabled else Health("disabled")
    return CameraView(
        id=camera.id,
        name=camera.name,
        url=redact(camera.url),
        main_url=camera.main_url and redact(camera.main_url),
        playback_url=camera.playback_url,
        enabled=camera.enabled,
        analysis=camera.analysis,
        evidence=camera.evidence,
        privacy_masks=camera.privacy_masks,
        ignore_areas=camera.ignore_areas,
        created=camera.created,
        has_still=bool(health.size_px) or last_picture.exists(runtime.folder.evidence, camera),
        health=HealthView.model_validate(health, from_attributes=True),
        learning=learning_view.view(runtime, state or Learning(camera.id)),
    )


def existing(connection: Connection, camera: int) -> Camera:
    return found(cameras.get(connection, camera), f"camera {camera}")


@router.get("")
def list_cameras(runtime: Running, caller: FilteringViewer, paging: Annotated[Paging, Query()]) -> Page[CameraView]:
    with runtime.database.read() as connection:
        listed, states = cameras.find(connection, paging.window, caller.cameras), learning.by_camera(connection)
    return paging.page(listed, lambda camera: _view(runtime, camera, states.get(camera.id)))


@router.post("", status_code=201)
def add_camera(runtime: Running, caller: Admin, new: NewCamera, response: Response, check: Check = True) -> CameraView:
    """A camera that is down is accepted, and retried for ever."""
    fields = camera_changes.admitted(runtime, new, None, check and new.enabled)
    with runtime.reconfigure() as connection:
        camera = camera_changes.store(connection, None, fields, time.time())
        with about("analysis.classes"):
            check_classes(connection, camera)
    response.headers["Location"] = f"{API}/cameras/{camera.id}"
    return _view(runtime, camera, None)


@router.get("/{camera}")
def get_camera(runtime: Running, caller: Viewer, camera: PathId) -> CameraView:
    with runtime.database.read() as connection:
        return _view(runtime, existing(connection, camera), learning.get(connection, camera))


@router.patch("/{camera}")
def change_camera(
    runtime: Running, caller: Admin, camera: PathId, change: CameraChange, check: Check = True
) -> CameraView:
    """New streams, masks, ignore areas or settings end the open tracks and reconnect.

    Once it has answered, no picture is shown or written without the new masks.
    """
    with runtime.database.read() as connection:
        before = existing(connection, camera)
    fields = camera_changes.admitted(runtime, change, before, check)
    with runtime.reconfigure() as connection:
        before = existing(connection, camera)
        changed = camera_changes.store(connection, before, fields, time.time())
        if "analysis" in fields:
            with about("analysis.classes"):
                check_classes(connection, changed)
    if changed.privacy_masks != before.privacy_masks:
        enforce_masks(runtime, camera)
    return get_camera(runtime, caller, camera)


@router.delete("/{camera}", status_code=204)
def remove_camera(runtime: Running, caller: Admin, camera: PathId) -> None:
    """Its rules and profiles go with it. Its events and tracks stay."""
    with runtime.reconfigure() as connection:
        camera_changes.remove(connection, existing(connection, camera).id, time.time())


@router.get("/{camera}/still", response_class=Response, responses=JPEG)
def get_still(
    runtime: Running,
    caller: Viewer,
    camera: PathId,
    width_px: Annotated[int | None, Query(ge=16, description="Shrink it by a whole factor until it fits.")] = None,
    fallback: Annotated[bool, Query(description="Without a current picture, give the last that was kept.")] = False,
) -> Response:
    """The current picture. 409 while there is none."""
    shown = get_camera(runtime, caller, camera)
    health, jpeg = shown.health, runtime.supervisor.still(camera, width_px)
    if jpeg is None and fallback and shown.has_still:
        jpeg = last_picture.read(runtime.folder.evidence, camera, shown.privacy_masks, width_px)
    if jpeg is None:
        raise HTTPException(409, f"camera {camera} has no picture: {health.reason or f'it is {health.state}'}")
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})


@router.get("/{camera}/coverage")
def get_coverage(runtime: Running, caller: Viewer, camera: PathId, period: Annotated[TimeRange, Query()]) -> Coverage:
    """When the camera was really analysed. Without a range, in the last 24 hours."""
    start, end = period.seconds(runtime.settings.time_zone)
    end = time.time() if end is None else end
    with runtime.database.read() as connection:
        existing(connection, camera)
        intervals = coverage.analysed(connection, camera, end - 86400 if start is None else start, end)
    return Coverage(analysed=[Interval(start=start, end=end) for start, end in intervals])

"""Cameras, their health and their current picture."""

import time
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from watchline.rules.schema import TrackRule
from watchline.server.access import Running
from watchline.server.fields import API, Name, Page, Paging, PathId, Strict, Time, TimeRange, Url
from watchline.server.problems import about, found
from watchline.server.runtime import Runtime
from watchline.store import cameras, coverage, rules
from watchline.store.cameras import Camera
from watchline.vision.errors import InputError
from watchline.vision.settings import AnalysisSettings
from watchline.workers.admission import tracked_classes, try_source
from watchline.workers.messages import Health
from watchline.workers.sources.address import check_url, redact

router = APIRouter(prefix="/cameras", tags=["cameras"])

JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
Check = Annotated[bool, Query(description="Connect first, and refuse a URL or password that the camera rejects.")]


class NewCamera(Strict):
    name: Name
    url: Url = Field(description="rtsp://, http(s)://, sim://, or a file in the media folder.")
    enabled: bool = True
    analysis: AnalysisSettings = AnalysisSettings()


class CameraChange(Strict):
    """What is left out stays as it is, within `analysis` too."""

    name: Name | None = None
    url: Url | None = None
    enabled: bool | None = None
    analysis: AnalysisSettings | None = None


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


class CameraView(BaseModel):
    model_config = ConfigDict(title="Camera")

    id: int
    name: str
    url: str = Field(description="With `***` for its password.")
    enabled: bool
    analysis: AnalysisSettings
    created: Time
    health: HealthView


class Interval(BaseModel):
    start: Time
    end: Time


class Coverage(BaseModel):
    analysed: list[Interval]


def _view(runtime: Runtime, camera: Camera) -> CameraView:
    health = runtime.supervisor.health(camera.id) if camera.enabled else Health("disabled")
    return CameraView(
        id=camera.id,
        name=camera.name,
        url=redact(camera.url),
        enabled=camera.enabled,
        analysis=camera.analysis,
        created=camera.created,
        health=HealthView(**asdict(health)),
    )


def existing(connection: Connection, camera: int) -> Camera:
    return found(cameras.get(connection, camera), f"camera {camera}")


def _admit(runtime: Runtime, url: str, check: bool) -> str:
    """The URL to store. Workers trust what is stored, so this is where files are confined to the media folder."""
    with about("url"):
        address = check_url(url, runtime.settings.media_folder)
        admitted = address.location if address.kind == "file" else url
        if check:
            try_source(admitted)
    return admitted


def _check_classes(connection: Connection, camera: Camera) -> None:
    """A rule whose class is no longer tracked would fall silent."""
    with about("analysis.classes"):
        tracked = tracked_classes(camera.analysis)
        for saved in rules.find(connection, camera.id):
            try:
                if isinstance(saved.definition, TrackRule):
                    saved.definition.check_classes(tracked)
            except InputError:
                raise InputError(f"rule {saved.id} needs a class that would no longer be tracked") from None


@router.get("")
def list_cameras(runtime: Running, paging: Annotated[Paging, Query()]) -> Page[CameraView]:
    with runtime.database.read() as connection:
        return paging.page(cameras.find(connection, paging.window), lambda camera: _view(runtime, camera))


@router.post("", status_code=201)
def add_camera(runtime: Running, new: NewCamera, response: Response, check: Check = True) -> CameraView:
    """A camera that is down is accepted, and retried for ever."""
    with about("analysis.classes"):
        tracked_classes(new.analysis)
    url = _admit(runtime, new.url, check and new.enabled)
    with runtime.reconfigure() as connection:
        camera = cameras.add(connection, new.name, url, time.time(), analysis=new.analysis, enabled=new.enabled)
    response.headers["Location"] = f"{API}/cameras/{camera.id}"
    return _view(runtime, camera)


@router.get("/{camera}")
def get_camera(runtime: Running, camera: PathId) -> CameraView:
    with runtime.database.read() as connection:
        return _view(runtime, existing(connection, camera))


@router.patch("/{camera}")
def change_camera(runtime: Running, camera: PathId, change: CameraChange, check: Check = True) -> CameraView:
    """A new URL or new analysis settings end the open tracks and reconnect."""
    with runtime.database.read() as connection:
        before = existing(connection, camera)
    fields = change.model_dump(include={"name", "enabled"}, exclude_none=True)
    # A client that sends back what it was shown must not turn the password into stars.
    if change.url not in (None, redact(before.url)):
        fields["url"] = _admit(runtime, str(change.url), check)
    if change.analysis is not None:
        fields["analysis"] = before.analysis.model_copy(update=change.analysis.model_dump(exclude_unset=True))
    with runtime.reconfigure() as connection:
        changed = replace(existing(connection, camera), **fields)
        if change.analysis is not None:
            _check_classes(connection, changed)
        cameras.save(connection, changed)
    return _view(runtime, changed)


@router.delete("/{camera}", status_code=204)
def remove_camera(runtime: Running, camera: PathId) -> None:
    """Its rules go with it. Its events and tracks stay."""
    with runtime.reconfigure() as connection:
        cameras.remove(connection, existing(connection, camera).id, time.time())


@router.get("/{camera}/still", response_class=Response, responses=JPEG)
def get_still(runtime: Running, camera: PathId) -> Response:
    """The current picture, at its full size. 409 while there is none."""
    health = get_camera(runtime, camera).health
    jpeg = runtime.supervisor.still(camera)
    if jpeg is None:
        raise HTTPException(409, f"camera {camera} has no picture: {health.reason or f'it is {health.state}'}")
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})


@router.get("/{camera}/coverage")
def get_coverage(runtime: Running, camera: PathId, period: Annotated[TimeRange, Query()]) -> Coverage:
    """When the camera was really analysed. Without a range, in the last 24 hours."""
    start, end = period.seconds
    end = time.time() if end is None else end
    with runtime.database.read() as connection:
        existing(connection, camera)
        intervals = coverage.analysed(connection, camera, end - 86400 if start is None else start, end)
    return Coverage(analysed=[Interval(start=start, end=end) for start, end in intervals])

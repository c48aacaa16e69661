"""A camera's calibrations."""

import time
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from watchline.rules.schema import TrackRule
from watchline.server.access import Admin, Running, Viewer
from watchline.server.fields import Page, PathId, Strict, Time
from watchline.server.moments import Moment, seconds_of
from watchline.server.problems import found
from watchline.server.routes.cameras import existing
from watchline.store import calibrations, rules
from watchline.store.calibrations import SavedCalibration
from watchline.vision.calibration import Calibration, History, Share

router = APIRouter(prefix="/cameras/{camera}", tags=["calibration"])


class NewCalibration(Calibration):
    since: Moment | None = Field(
        default=None, description="It holds from this time; unset, from now. The earliest also holds before its time."
    )


class CalibrationView(Calibration):
    id: int
    since: Time


class PlaceQuery(Strict):
    x: Share
    y: Share
    time: Moment | None = Field(default=None, description="Use the calibration of this time; unset, of now.")


class PlaceView(BaseModel):
    ground_m: tuple[float, float] | None = Field(default=None, description="Null above the horizon.")
    map: tuple[float, float] | None = Field(default=None, description="Latitude and longitude.")


def _view(saved: SavedCalibration) -> CalibrationView:
    return CalibrationView(id=saved.id, since=saved.since, **dict(saved.definition))


def _of_camera(connection: Connection, camera: int) -> list[SavedCalibration]:
    existing(connection, camera)
    return calibrations.find(connection, camera)


@router.get("/calibrations")
def list_calibrations(runtime: Running, caller: Viewer, camera: PathId) -> Page[CalibrationView]:
    """In order of time."""
    with runtime.database.read() as connection:
        return Page(items=[_view(saved) for saved in _of_camera(connection, camera)], next=None)


@router.post("/calibrations", status_code=201)
def add_calibration(runtime: Running, caller: Admin, camera: PathId, new: NewCalibration) -> CalibrationView:
    """The camera's analysis starts anew with it."""
    definition = Calibration(size=new.size, points=new.points, mounting=new.mounting)
    since = seconds_of(new.since, runtime.settings.time_zone, "since") if new.since else time.time()
    with runtime.reconfigure() as connection:
        existing(connection, camera)
        return _view(calibrations.add(connection, camera, definition, since))


@router.delete("/calibrations/{calibration}", status_code=204)
def remove_calibration(runtime: Running, caller: Admin, camera: PathId, calibration: PathId) -> None:
    """For one that was wrong. When the camera has moved, keep the old one for the past and add another."""
    with runtime.reconfigure() as connection:
        saved = {one.id: one for one in _of_camera(connection, camera)}
        found(saved.get(calibration), f"calibration {calibration} of camera {camera}")
        for rule in rules.find(connection, camera) if len(saved) == 1 else ():
            if isinstance(rule.definition, TrackRule) and rule.definition.field_in_metres():
                raise HTTPException(409, f"rule {rule.id} measures in metres: add another calibration first")
        calibrations.remove(connection, calibration)


@router.get("/ground")
def locate(runtime: Running, caller: Viewer, camera: PathId, place: Annotated[PlaceQuery, Query()]) -> PlaceView:
    """Where a place in the picture is on the ground."""
    with runtime.database.read() as connection:
        history = History([(saved.since, saved.definition) for saved in _of_camera(connection, camera)])
    found(history or None, f"calibration of camera {camera}")
    moment = seconds_of(place.time, runtime.settings.time_zone, "time") if place.time else time.time()
    return PlaceView.model_validate(history.locate(moment, place.x, place.y))

"""What a camera has learned, and how it goes on learning."""

import time
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from watchline.server import learning_view
from watchline.server.access import Admin, Operator, Running, Viewer
from watchline.server.fields import API, Id, Page, Paging, PathId, Strict, Time
from watchline.server.learning_view import LearningView
from watchline.server.problems import about, found
from watchline.server.routes.cameras import existing
from watchline.store import learning, profiles
from watchline.store.learning import Learning
from watchline.store.profiles import Origin, SavedProfile
from watchline.vision.profile import Light
from watchline.workers.admission import check_classes

router = APIRouter(prefix="/cameras/{camera}", tags=["profiles"])

_BINARY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
FILE: dict[int | str, dict[str, Any]] = {200: _BINARY}


class VerdictView(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, title="Verdict")

    label: str = Field(serialization_alias="class")
    objects: int = Field(description="How many model-labelled objects the sample held.")
    before: float | None = Field(description="The old model's score on the shots kept apart. Null: too few objects.")
    after: float | None = Field(description="The new model's.")
    mistakes: int = Field(default=0, description="How many confirmed false alarms it learned from.")
    false_before: int = Field(default=0, description="In how many views of those the old model saw an object.")
    false_after: int = Field(default=0, description="And the new one.")
    promoted: bool


class ProfileView(BaseModel):
    model_config = ConfigDict(title="Profile")

    id: int
    camera: int
    created: Time
    in_use: bool
    origin: Origin = Field(description="`moved`, `remasked`, `withdrawn`: what that left of the one before.")
    replaced: int | None = Field(description="The profile that was in use before it.")
    light: Light | None = Field(description="Of the sample that it was learned from.")
    verdicts: list[VerdictView]
    adapted: dict[str, list[Light]] = Field(description="For each class, the lights that have a model of their own.")
    taught: list[str] = Field(description="The classes whose models a teacher's labels made.")
    perspectives: list[str] = Field(description="The classes whose size is known at each place.")
    counts_crowds: bool


class LearningChange(Strict):
    profile: Id | None = Field(default=None, description="The profile to use, or null for the general models.")
    frozen: bool | None = Field(default=None, description="A frozen camera does not learn.")


def _view(saved: SavedProfile, in_use: int | None) -> ProfileView:
    fields = {name: getattr(saved, name) for name in SavedProfile.__slots__}
    return ProfileView(**fields, **saved.summary, in_use=saved.id == in_use)


def _state(connection: Connection, camera: int) -> Learning:
    return learning.get(connection, existing(connection, camera).id)


def _saved(connection: Connection, camera: int, profile: int | None) -> SavedProfile:
    return found(
        profiles.get(connection, existing(connection, camera).id, profile), f"profile {profile} of this camera"
    )


def _use(connection: Connection, state: Learning, profile: int | None) -> Learning:
    state = state.using(profile)
    learning.save(connection, state)
    with about("profile"):
        check_classes(connection, existing(connection, state.camera))
    return state


async def _body(request: Request) -> bytes:
    return await request.body()


def download(content: bytes | None, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.get("/profiles")
def list_profiles(
    runtime: Running, caller: Viewer, camera: PathId, paging: Annotated[Paging, Query()]
) -> Page[ProfileView]:
    with runtime.database.read() as connection:
        in_use = _state(connection, camera).profile
        return paging.page(profiles.find(connection, camera, paging.window), lambda saved: _view(saved, in_use))


@router.post("/profiles", status_code=201, openapi_extra={"requestBody": _BINARY | {"required": True}})
def upload_profile(
    runtime: Running, caller: Admin, camera: PathId, content: Annotated[bytes, Depends(_body)], response: Response
) -> ProfileView:
    """The body is a file from `watchline adapt`, or a downloaded one. It is used at once."""
    with runtime.reconfigure() as connection:
        state = _state(connection, camera)
        with about("body"):
            profile = profiles.add(connection, camera, content, "uploaded", state.profile, time.time())
        saved = _saved(connection, camera, profile)
        lights = {light for each in saved.summary["adapted"].values() for light in each}
        _use(connection, state.having_learned(lights, time.time()), profile)
    response.headers["Location"] = f"{API}/cameras/{camera}/profiles/{profile}"
    return _view(saved, profile)


@router.get("/profiles/{profile}")
def get_profile(runtime: Running, caller: Viewer, camera: PathId, profile: PathId) -> ProfileView:
    with runtime.database.read() as connection:
        return _view(_saved(connection, camera, profile), _state(connection, camera).profile)


@router.get("/profiles/{profile}/file", response_class=Response, responses=FILE)
def download_profile(runtime: Running, caller: Admin, camera: PathId, profile: PathId) -> Response:
    """As `--profile` takes it."""
    with runtime.database.read() as connection:
        content = profiles.content(connection, _saved(connection, camera, profile).id)
    return download(content, f"camera-{camera}-profile-{profile}.npz")


@router.get("/learning")
def get_learning(runtime: Running, caller: Viewer, camera: PathId) -> LearningView:
    with runtime.database.read() as connection:
        return learning_view.view(runtime, _state(connection, camera))


@router.patch("/learning")
def change_learning(runtime: Running, caller: Admin, camera: PathId, change: LearningChange) -> LearningView:
    """Choose a profile, freeze the camera, or both."""
    with runtime.reconfigure() as connection:
        state = _state(connection, camera)
        if change.frozen is not None:
            state = replace(state, frozen=change.frozen)
            learning.save(connection, state)
        if "profile" in change.model_fields_set and change.profile != state.profile:
            state = _use(
                connection, state, None if change.profile is None else _saved(connection, camera, change.profile).id
            )
    return learning_view.view(runtime, state)


@router.post("/learning/rollback")
def roll_back_profile(runtime: Running, caller: Admin, camera: PathId) -> LearningView:
    """Go back to what was in use before the present profile. 409 if there is nothing to go back to."""
    with runtime.reconfigure() as connection:
        state = _state(connection, camera)
        if state.profile is None:
            raise HTTPException(409, f"camera {camera} uses no profile")
        before = _saved(connection, camera, state.profile).replaced
        if before is not None and profiles.get(connection, camera, before) is None:
            raise HTTPException(409, f"profile {before} is no longer kept: choose another, or none, with PATCH")
        state = _use(connection, state, before)
    return learning_view.view(runtime, state)


@router.post("/confirm-view")
def confirm_view(runtime: Running, caller: Operator, camera: PathId) -> LearningView:
    """Say that the camera's rules and masks fit what it sees now, which lifts the flag of a moved camera."""
    with runtime.reconfigure() as connection:
        state = _state(connection, camera)
        state = replace(state, moved=None, confirmations=state.confirmations + 1)
        learning.save(connection, state)
    return learning_view.view(runtime, state)

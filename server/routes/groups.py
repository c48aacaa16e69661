"""Groups of cameras, which are armed, disarmed and snoozed together."""

import time
from collections.abc import Collection
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from watchline.server.access import Admin, FilteringViewer, Operator, Running, Viewer
from watchline.server.fields import API, Id, Name, Page, Paging, PathId, Strict, Time
from watchline.server.problems import found
from watchline.server.questions import known_cameras
from watchline.store import arming
from watchline.store.arming import FOR_EVER, Group

router = APIRouter(prefix="/groups", tags=["groups"])

LONGEST_SNOOZE_SECONDS = 7 * 24 * 3600

Members = Annotated[list[Id], Field(max_length=10_000)]


class NewGroup(Strict):
    name: Name
    cameras: Members


class GroupChange(Strict):
    name: Name | None = None
    cameras: Members | None = None


class Snooze(Strict):
    seconds: float = Field(gt=0, le=LONGEST_SNOOZE_SECONDS, description="From now.")


class GroupView(BaseModel):
    model_config = ConfigDict(title="Group")

    id: int
    name: str
    cameras: list[int]
    state: arming.State
    since: Time
    until: Time | None = Field(description="When a snooze ends.")
    silent_cameras: list[int] = Field(description="Those that are not armed, because of this group or another.")


def _view(group: Group, silent: Collection[int], now: float) -> GroupView:
    state = group.state(now)
    return GroupView(
        id=group.id,
        name=group.name,
        cameras=group.cameras,
        state=state,
        since=max(group.changed, group.silent_until) if state == "armed" else group.changed,
        until=group.silent_until if state == "snoozed" else None,
        silent_cameras=[camera for camera in group.cameras if camera in silent],
    )


def _existing(connection: Connection, group: int) -> Group:
    return found(arming.get(connection, group), f"group {group}")


def _shown(connection: Connection, group: Group, now: float) -> GroupView:
    return _view(group, arming.silent_until(connection, now), now)


def _switch(connection: Connection, group: Group, silent_until: float, now: float) -> GroupView:
    """A repeated command changes nothing."""
    if max(silent_until, now) != max(group.silent_until, now):
        group = replace(group, changed=now, silent_until=silent_until)
        arming.save(connection, group, now)
    return _shown(connection, group, now)


@router.get("")
def list_groups(runtime: Running, caller: FilteringViewer, paging: Annotated[Paging, Query()]) -> Page[GroupView]:
    with runtime.database.read() as connection:
        now = time.time()
        silent = arming.silent_until(connection, now)
        groups = arming.find(connection, replace(paging.window, limit=None))
        return paging.page(
            [group for group in groups if caller.sees_all(group.cameras)], lambda group: _view(group, silent, now)
        )


@router.post("", status_code=201)
def add_group(runtime: Running, caller: Admin, new: NewGroup, response: Response) -> GroupView:
    """It begins armed."""
    with runtime.database.write() as connection:
        now = time.time()
        group = arming.add(connection, new.name, known_cameras(connection, caller, new.cameras, "cameras"), now)
        response.headers["Location"] = f"{API}/groups/{group.id}"
        return _shown(connection, group, now)


@router.get("/{group}")
def get_group(runtime: Running, caller: Viewer, group: PathId) -> GroupView:
    with runtime.database.read() as connection:
        return _shown(connection, _existing(connection, group), time.time())


@router.patch("/{group}")
def change_group(runtime: Running, caller: Admin, group: PathId, change: GroupChange) -> GroupView:
    """A camera that joins takes on the group's state, and one that leaves is rid of it."""
    with runtime.reconfigure() as connection:
        before, now = _existing(connection, group), time.time()
        cameras = before.cameras
        if change.cameras is not None:
            cameras = known_cameras(connection, caller, change.cameras, "cameras")
        changed = replace(before, name=change.name or before.name, cameras=cameras)
        arming.save(connection, changed, now)
        return _shown(connection, changed, now)


@router.delete("/{group}", status_code=204)
def remove_group(runtime: Running, caller: Admin, group: PathId) -> None:
    """Its cameras are armed, unless another group says otherwise."""
    with runtime.reconfigure() as connection:
        arming.remove(connection, _existing(connection, group).id, time.time())


@router.post("/{group}/arm")
def arm_group(runtime: Running, caller: Operator, group: PathId) -> GroupView:
    """It also ends a snooze."""
    with runtime.reconfigure() as connection:
        return _switch(connection, _existing(connection, group), 0, time.time())


@router.post("/{group}/disarm")
def disarm_group(runtime: Running, caller: Operator, group: PathId) -> GroupView:
    """Until it is armed, its cameras' rules raise no alarm. Tracks, events and counts are recorded as before."""
    with runtime.reconfigure() as connection:
        return _switch(connection, _existing(connection, group), FOR_EVER, time.time())


@router.post("/{group}/snooze", responses={409: {"description": "The group is disarmed"}})
def snooze_group(runtime: Running, caller: Operator, group: PathId, snooze: Snooze) -> GroupView:
    """As disarming, but the group arms itself again. A new snooze takes the place of the one before."""
    with runtime.reconfigure() as connection:
        before, now = _existing(connection, group), time.time()
        if before.state(now) == "disarmed":
            raise HTTPException(409, f"group {group} is disarmed, and a snooze would arm it when it ends")
        return _switch(connection, before, now + snooze.seconds, now)

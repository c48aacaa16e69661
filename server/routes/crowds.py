"""How many people a camera's density model counts, where they are too many to track."""

import math
from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException, Query
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from watchline.server.access import Running, Viewer
from watchline.server.fields import Id, PathId, Time
from watchline.server.problems import about
from watchline.server.questions import Bucketed
from watchline.server.routes.cameras import existing
from watchline.store import crowds, learning, profiles, rules
from watchline.vision.errors import InputError

router = APIRouter(prefix="/cameras/{camera}/crowd", tags=["counts"])


class ZoneCount(BaseModel):
    rule: str
    rule_id: int
    count: float


class CrowdView(BaseModel):
    model_config = ConfigDict(title="Crowd")

    time: Time
    count: float = Field(description="In the whole view.")
    zones: list[ZoneCount] = Field(description="For each of the camera's zone, occupancy and loitering rules.")


class CrowdQuestion(Bucketed):
    rule_id: Id | None = Field(default=None, description="The zone. Unset, it is the whole view.")


class CrowdHistory(BaseModel):
    time_zone: str
    starts: list[Time]
    means: list[float | None] = Field(description="For each bucket. Null where nothing was counted.")
    peaks: list[float | None]


def _listed(values: NDArray[np.float64]) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.round(1).tolist()]


@router.get("")
def get_crowd(runtime: Running, caller: Viewer, camera: PathId) -> CrowdView:
    """The latest count. 409 while there is none."""
    with runtime.database.read() as connection:
        enabled = existing(connection, camera).enabled
        profile = profiles.get(connection, camera, learning.get(connection, camera).profile)
        names = {saved.id: saved.definition.name for saved in rules.find(connection, camera)}
    if profile is None or not profile.summary["counts_crowds"]:
        raise HTTPException(409, f"camera {camera} has no crowd model, which only a crowded scene gets")
    crowd = runtime.supervisor.health(camera).crowd if enabled else None
    if crowd is None:
        raise HTTPException(409, f"camera {camera} has no sound picture now, in the light that its crowd model knows")
    counts = {zone: round(people, 1) for zone, people in crowd.people.items()}
    zones = [ZoneCount(rule=name, rule_id=rule, count=counts[rule]) for rule, name in names.items() if rule in counts]
    return CrowdView(time=crowd.time, count=counts[None], zones=zones)


@router.get("/history")
def get_crowd_history(
    runtime: Running, caller: Viewer, camera: PathId, question: Annotated[CrowdQuestion, Query()]
) -> CrowdHistory:
    """Whole buckets. Without a range, those of the last 24 hours."""
    site_zone = runtime.settings.time_zone
    with runtime.database.read() as connection:
        existing(connection, camera)
        with about("rule_id"):
            if question.rule_id not in (None, *(saved.id for saved in rules.find(connection, camera))):
                raise InputError(f"camera {camera} has no rule {question.rule_id}")
        edges = question.edges(question.scope(connection, [camera], site_zone, bounded=True), site_zone)
        means, peaks = crowds.history(connection, camera, question.rule_id, edges)
    starts = (edges[:-1] / 1000).tolist()
    return CrowdHistory(
        time_zone=question.time_zone or site_zone, starts=starts, means=_listed(means), peaks=_listed(peaks)
    )

"""Areas: how many are inside, now and over time."""

import time
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from watchline.rules.schedule import time_zone
from watchline.rules.schema import Line
from watchline.rules.words import folded
from watchline.server.access import FilteringOperator, FilteringViewer, Operator, Running, Viewer
from watchline.server.fields import API, Page, Paging, PathId, Strict, Time
from watchline.server.moments import Moment, seconds_of
from watchline.server.problems import about, found, parsed
from watchline.server.questions import Answer, Bucketed, Buckets, answer_with
from watchline.server.runtime import Runtime
from watchline.store import events, rules
from watchline.store.areas import capacity, past, records, standing
from watchline.store.areas.definition import MOST_PEOPLE, AreaLine, Definition, misses_nobody
from watchline.store.areas.records import Area
from watchline.store.callers import Caller
from watchline.store.ownership import CAMERAS_OF
from watchline.store.past import Scope
from watchline.store.tracks.blocks import DAY_MS
from watchline.vision.errors import InputError

router = APIRouter(prefix="/areas", tags=["areas"])

LONGEST_PAST_DAYS = 62

People = Annotated[int, Field(ge=0, le=MOST_PEOPLE)]


class NewArea(Definition):
    start: Moment | None = Field(
        default=None, description="Count from this time. Unset, from the last reset, or without resets from now."
    )
    count: People | None = Field(default=None, description="How many were inside at `start`, or without one, now.")


class Correction(Strict):
    count: People
    time: Moment | None = Field(default=None, description="When that many were inside. Unset, now.")


class AreaView(Answer, Definition):
    model_config = ConfigDict(title="Area")

    id: int
    start: Time
    count: int = Field(description="How many are inside.")
    per_m2: float | None
    over_capacity: bool = Field(description="A capacity alarm stands.")
    since: Time = Field(description="The last reset or correction.")
    complete: bool = Field(description="Every line was watched ever since.")


class CorrectionView(BaseModel):
    time: Time
    count: int


class AreaHistory(Buckets):
    """Each list has a value for each bucket. It is null before the area's start and in the future."""

    counts: list[int | None] = Field(description="At the bucket's end.")
    peaks: list[int | None]
    per_m2: list[float | None] = Field(description="At its peak.")
    entered: list[int | None]
    left: list[int | None]
    complete: list[bool] = Field(description="Every line was watched in it, and since the reset or correction before.")
    corrections: list[CorrectionView]


def _now() -> int:
    return round(time.time() * 1000)


def _existing(connection: Connection, area: int) -> Area:
    return found(records.get(connection, area), f"area {area}")


def view(runtime: Runtime, connection: Connection, area: Area) -> AreaView:
    now = standing.at(connection, area, _now(), time_zone(runtime.settings.time_zone))
    return AreaView(
        id=area.id,
        start=area.start / 1000,
        count=now.count,
        per_m2=area.definition.density(now.count),
        over_capacity=area.definition.is_over(now.count, area.over),
        since=now.since / 1000,
        complete=not now.gaps,
        **dict(area.definition),
        **dict(answer_with(now.gaps)),
    )


def _changed(runtime: Runtime, area: int) -> AreaView:
    # The recorder raises whatever alarm follows from the change. With no camera at work it would have no turn.
    runtime.recorder.record([], time.time())
    with runtime.database.read() as connection:
        return view(runtime, connection, _existing(connection, area))


def _admit_line(connection: Connection, caller: Caller, line: AreaLine) -> AreaLine:
    if (saved := rules.get(connection, line.rule)) is None or not caller.sees(saved.camera):
        raise InputError(f"there is no rule {line.rule}")
    rule = saved.definition
    if not isinstance(rule, Line):
        raise InputError(f"rule {line.rule} is no line")
    if not misses_nobody(rule):
        raise InputError(f"rule {line.rule} has a cool-down or a schedule, so it would miss people")
    named = {folded(name): side for side, name in rule.sides or () if name} | {"left": "left", "right": "right"}
    if (inward := named.get(folded(line.inward or "in"))) is None:
        raise InputError(f"give `inward`, the direction of rule {line.rule} that leads in: {', '.join(named)}")
    return AreaLine(rule=line.rule, inward=inward)


def admit(connection: Connection, caller: Caller, given: Definition, known: tuple[AreaLine, ...] = ()) -> Definition:
    """Lines that the area has already pass as they are, so that it can be changed after one's rule was removed."""
    lines = []
    for index, line in enumerate(given.lines):
        with about(f"lines.{index}"):
            lines.append(line if line in known else _admit_line(connection, caller, line))
    return Definition.model_validate(given.model_dump(include=set(Definition.model_fields)) | {"lines": lines})


def start_of(runtime: Runtime, new: NewArea, now: int) -> int:
    if new.start is None:
        resets = new.reset_times(now - 2 * DAY_MS, now, time_zone(runtime.settings.time_zone))
        return max(resets, default=now) if new.count is None else now
    start = round(seconds_of(new.start, runtime.settings.time_zone, "start") * 1000)
    with about("start"):
        if not now - LONGEST_PAST_DAYS * DAY_MS <= start <= now:
            raise InputError(f"it should lie in the last {LONGEST_PAST_DAYS} days")
    return start


@router.get("")
def list_areas(runtime: Running, caller: FilteringViewer, paging: Annotated[Paging, Query()]) -> Page[AreaView]:
    with runtime.database.read() as connection:
        areas = records.find(connection, replace(paging.window, limit=None))
        if caller.cameras is not None:
            areas = [area for area in areas if caller.sees_all(CAMERAS_OF["area"](connection, area.id))]
        return paging.page(areas, lambda area: view(runtime, connection, area))


@router.post("", status_code=201)
def add_area(runtime: Running, caller: FilteringOperator, new: NewArea, response: Response) -> AreaView:
    """Those who have crossed its lines since its start are counted at once."""
    zone, start = time_zone(runtime.settings.time_zone), start_of(runtime, new, _now())
    # The past is read beside the recorder, which then waits only for what it has added meanwhile.
    with runtime.database.read() as connection:
        definition, cursor = admit(connection, caller, new), events.newest(connection)
        steps = [past.stored_steps(connection, definition, start)]
        steps += past.searched_steps(Scope(connection, [], start, time_zone=zone), definition)
    with runtime.database.write() as connection:
        steps.append(past.stored_steps(connection, definition, start, cursor))
        area = records.add(connection, definition, start, new.count or 0)
        capacity.add_past(connection, area, np.concatenate(steps), _now(), zone)
    response.headers["Location"] = f"{API}/areas/{area.id}"
    return _changed(runtime, area.id)


@router.get("/{area}")
def get_area(runtime: Running, caller: Viewer, area: PathId) -> AreaView:
    with runtime.database.read() as connection:
        return view(runtime, connection, _existing(connection, area))


@router.patch("/{area}")
def change_area(runtime: Running, caller: Operator, area: PathId, fields: dict[str, Any]) -> AreaView:
    """Takes some of an area's fields, which hold from now on. Null takes away a size or a capacity."""
    with runtime.database.write() as connection:
        before = _existing(connection, area)
        given = parsed(Definition, before.definition.model_dump() | fields)
        definition = admit(connection, caller, given, before.definition.lines)
        records.change(connection, before, definition, _now(), time_zone(runtime.settings.time_zone))
    return _changed(runtime, area)


@router.delete("/{area}", status_code=204)
def remove_area(runtime: Running, caller: Operator, area: PathId) -> None:
    """Its history goes with it. Its lines and its events stay."""
    with runtime.database.write() as connection:
        records.remove(connection, _existing(connection, area).id)


@router.post("/{area}/corrections")
def correct_area(runtime: Running, caller: Operator, area: PathId, correction: Correction) -> AreaView:
    """Say how many are inside, or were at a time. The count goes on from there."""
    site_zone = runtime.settings.time_zone
    with runtime.database.write() as connection:
        before, now = _existing(connection, area), _now()
        moment = now if correction.time is None else round(seconds_of(correction.time, site_zone, "time") * 1000)
        with about("time"):
            if not before.start <= moment <= now:
                raise InputError("it should lie between the area's start and now")
        records.correct(connection, before, correction.count, moment, time_zone(site_zone))
    return _changed(runtime, area)


@router.get("/{area}/history")
def get_area_history(
    runtime: Running, caller: Viewer, area: PathId, question: Annotated[Bucketed, Query()]
) -> AreaHistory:
    """Without a range, over the last 24 hours."""
    with runtime.database.read() as connection:
        return history(runtime, connection, _existing(connection, area), question)


def history(runtime: Runtime, connection: Connection, stored: Area, question: Bucketed) -> AreaHistory:
    site_zone = runtime.settings.time_zone
    scope = question.scope(connection, [], site_zone, bounded=True)
    edges = question.edges(scope, site_zone)
    line = standing.timeline(scope, stored, edges, _now(), time_zone(site_zone))
    counts, peaks, entered, left = (
        np.where(line.known, values, np.array(None)).tolist()
        for values in (line.counts, line.peaks, line.entered, line.left)
    )
    return AreaHistory(
        time_zone=question.time_zone or site_zone,
        starts=(edges[:-1] / 1000).tolist(),
        counts=counts,
        peaks=peaks,
        per_m2=[None if peak is None else stored.definition.density(peak) for peak in peaks],
        entered=entered,
        left=left,
        complete=line.complete.tolist(),
        corrections=[CorrectionView(time=moment / 1000, count=count) for moment, count in line.corrections],
        **dict(answer_with(line.gaps)),
    )

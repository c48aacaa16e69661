"""Events, counts and tracks as files. Whatever can be refused is refused before the first byte."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from watchline.rules.filters import Filters
from watchline.rules.schedule import time_zone
from watchline.rules.schema import CrossingRule
from watchline.rules.words import AnyCase
from watchline.server.access import FilteringOperator, Running
from watchline.server.export import geojson, json_lines, mot, mpeg7, onvif, spreadsheet
from watchline.server.export.sources import CameraTracks, EventSource, Pieces, RuleCounts
from watchline.server.fields import Id, Name
from watchline.server.problems import about
from watchline.server.questions import GapView, RuleQuestion, When, Where, check_answerable
from watchline.server.routes.counts import SavedCounts, saved_rules
from watchline.server.routes.events import EventChoice
from watchline.server.runtime import Runtime
from watchline.store import calibrations, schema, search
from watchline.store.callers import Caller
from watchline.store.counts import Counts, saved_gaps
from watchline.store.past import Scope
from watchline.store.rules import SavedRule
from watchline.store.search import Gap
from watchline.store.track_stream import stretches
from watchline.store.tracks.runs import EARLIEST
from watchline.vision.errors import InputError

router = APIRouter(prefix="/export", tags=["export"])

MOST_HITS = 1_000_000
"""About as many rows as a spreadsheet opens."""

_FILE_TYPES = {
    "csv": ("csv", "text/csv; charset=utf-8"),
    "jsonl": ("jsonl", "application/jsonl"),
    "geojson": ("geojson", "application/geo+json"),
    "onvif": ("onvif.xml", "application/xml"),
    "mpeg7": ("mpeg7.xml", "application/xml"),
    "mot": ("txt", "text/plain"),
}
_WRITERS = {"csv": spreadsheet, "jsonl": json_lines, "geojson": geojson, "onvif": onvif, "mpeg7": mpeg7}
_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {media: {} for _, media in _FILE_TYPES.values()}}}


class EventExport(When, EventChoice):
    format: Annotated[Literal["csv", "jsonl", "geojson", "onvif", "mpeg7"], AnyCase] = "csv"


class CountExport(SavedCounts):
    format: Annotated[Literal["csv", "jsonl"], AnyCase] = "csv"


class OfCameras(When):
    camera: list[Id] = Field(default=[], max_length=1000, description="Repeatable. Unset, all of yours.")


class TrackExport(OfCameras):
    format: Annotated[Literal["csv", "jsonl", "geojson", "onvif", "mpeg7", "mot"], AnyCase] = "csv"
    classes: list[Name] = Field(default=[], max_length=100, alias="class", description="Only these. Repeatable.")
    size: str | None = Field(
        default=None,
        pattern=r"^[1-9][0-9]{0,4}[xX][1-9][0-9]{0,4}$",
        description="For `mot` and `mpeg7`, the picture in pixels, as in 1920x1080. Unset, the camera's.",
    )
    fps: float = Field(default=25, ge=0.01, le=120, description="For `mot`, the rate at which frames are numbered.")


class AllGaps(BaseModel):
    gaps: list[GapView]


def _download(name: str, form: str, pieces: Pieces, gaps: Sequence[Gap]) -> StreamingResponse:
    suffix, media_type = _FILE_TYPES[form]
    headers = {
        "Content-Disposition": f'attachment; filename="watchline-{name}.{suffix}"',
        "Watchline-Gap-Seconds": f"{sum(gap.end - gap.start for gap in gaps):.3f}",
    }
    return StreamingResponse(filter(None, pieces), media_type=media_type, headers=headers)


def _scope(runtime: Runtime, connection: Connection, caller: Caller, question: When, cameras: Sequence[int]) -> Scope:
    """Without cameras, of all the caller's."""
    chosen = Where(cameras=list(cameras) or None).chosen_cameras(connection, caller)
    return question.scope(connection, chosen, runtime.settings.time_zone, bounded=False)


def _camera_name(connection: Connection, camera: int) -> str:
    return str(connection.scalar(select(schema.cameras.c.name).filter_by(id=camera)))


@router.get("/events", response_class=StreamingResponse, responses=_FILE)
def export_events(
    runtime: Running, caller: FilteringOperator, question: Annotated[EventExport, Query()]
) -> StreamingResponse:
    """In order of time. Without a range, all of them."""
    with runtime.database.read() as connection:
        camera = question.camera
        if question.rule_id is not None:
            of_rule = connection.scalar(select(schema.rules.c.camera).filter_by(id=question.rule_id))
            if of_rule is None or not caller.sees(of_rule):
                raise InputError(f"rule_id: there is no rule {question.rule_id}")
            camera = of_rule if camera is None else camera
        scope = _scope(runtime, connection, caller, question, [] if camera is None else [camera])
        gaps = search.gaps(scope, time.time(), "events")
    wanted = question.as_filter((scope.start - 0.5) / 1000, (scope.end - 0.5) / 1000)
    wanted = replace(wanted, cameras=caller.cameras)
    source = EventSource(runtime.database, wanted, gaps, time_zone(question.time_zone or runtime.settings.time_zone))
    return _download("events", question.format, _WRITERS[question.format].events(source), gaps)


def _seconds_in_buckets(gaps: Sequence[Gap], edges: NDArray[np.int64]) -> NDArray[np.float64]:
    """The gaps are one camera's, in order."""
    if not gaps:
        return np.zeros(len(edges) - 1)
    bounds = np.array([(gap.start, gap.end) for gap in gaps])
    lost_so_far = np.concatenate([[0], np.cumsum(np.diff(bounds))]).repeat(2)[1:-1]
    return np.diff(np.asarray(np.interp(edges / 1000, bounds.ravel(), lost_so_far), np.float64))


@router.get("/counts", response_class=StreamingResponse, responses=_FILE)
def export_counts(
    runtime: Running, caller: FilteringOperator, question: Annotated[CountExport, Query()]
) -> StreamingResponse:
    """A row for each saved rule, bucket, direction and class. Without a range, over the last 24 hours."""
    site_zone, now = runtime.settings.time_zone, time.time()
    with runtime.database.read() as connection:
        chosen = list(saved_rules(connection, caller, question))
        scope = question.scope(connection, sorted({saved.camera for saved in chosen}), site_zone, bounded=True)
        scope = replace(scope, end=max(scope.start, min(scope.end, round(now * 1000))))
        edges = question.edges(scope, site_zone)
        gaps = saved_gaps(scope, chosen, edges, now)

    def counted(saved: SavedRule) -> RuleCounts:
        counts, rule = Counts(edges), saved.definition
        with runtime.database.read() as connection:
            counts.add_saved(replace(scope, connection=connection), saved)
            camera_name = _camera_name(connection, saved.camera)
        names = dict(rule.sides or ()) if isinstance(rule, CrossingRule) else {}
        series = {(way, names.get(way) or "", label): counts.series[way, label] for way, label in sorted(counts.series)}
        lost = _seconds_in_buckets([gap for gap in gaps if gap.camera == saved.camera], edges)
        unwatched = lost >= np.diff(edges.clip(scope.start, scope.end)) / 1000 - 0.002
        series = series or {("", "", ""): np.zeros(len(lost), np.int64)}
        return RuleCounts(saved.camera, camera_name, saved.id, rule.name, edges, lost, unwatched, series)

    tables = map(counted, chosen if scope.start < scope.end else [])
    if question.format == "jsonl":
        return _download("counts", "jsonl", json_lines.counts(tables), gaps)
    zone = time_zone(question.time_zone or site_zone)
    return _download("counts", "csv", spreadsheet.counts(tables, zone), gaps)


def _camera_tracks(runtime: Runtime, scope: Scope, question: TrackExport) -> Iterator[CameraTracks]:
    for camera in scope.cameras:
        calibrated = calibrations.in_time(scope.connection, camera)
        if question.format == "geojson" and not any(calibration.origin for _, calibration in calibrated):
            raise InputError(f"camera: GeoJSON needs a calibration with map coordinates, and camera {camera} has none")
        size = runtime.supervisor.health(camera).size_px
        if question.size:
            width, height = map(int, question.size.lower().split("x"))
            size = width, height
        if size is None and question.format in ("mot", "mpeg7"):
            raise InputError(f"size: camera {camera} has no picture just now, so give its size, as in 1920x1080")
        yield CameraTracks(
            id=camera,
            name=_camera_name(scope.connection, camera),
            stretches=stretches(runtime.database, camera, scope.start, scope.end, question.classes or None),
            gaps=search.gaps(replace(scope, cameras=[camera]), time.time()),
            calibrations=calibrated,
            size_px=size,
        )


@router.get("/tracks", response_class=StreamingResponse, responses=_FILE)
def export_tracks(
    runtime: Running, caller: FilteringOperator, question: Annotated[TrackExport, Query()]
) -> StreamingResponse:
    """Every point in the range, camera by camera. Without a range, all of them."""
    with runtime.database.read() as connection:
        scope = _scope(runtime, connection, caller, question, question.camera)
        with about("camera"):
            if not scope.cameras:
                raise InputError("there is no camera")
            if question.format == "mot" and len(scope.cameras) > 1:
                raise InputError("a MOT file holds one camera: name it")
        if question.format == "mot" and scope.start == EARLIEST:
            raise InputError("start: give the time of a MOT file's first frame")
        check_answerable(scope, Filters(classes=tuple(question.classes) or None))
        cameras = list(_camera_tracks(runtime, scope, question))
    gaps = [gap for camera in cameras for gap in camera.gaps]
    if question.format == "mot":
        return _download("tracks", "mot", mot.tracks(cameras[0], scope.start, question.fps), gaps)
    return _download("tracks", question.format, _WRITERS[question.format].tracks(cameras), gaps)


@router.post("/search", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
def export_search(runtime: Running, caller: FilteringOperator, question: RuleQuestion) -> StreamingResponse:
    """Every hit of a search as CSV, in order of time."""
    rule, site_zone = question.track_rule, runtime.settings.time_zone
    with runtime.database.read() as connection:
        scope = question.scope(connection, question.chosen_cameras(connection, caller), site_zone, bounded=False)
        check_answerable(scope, rule)
        hits, gaps = search.all_hits(scope, rule, MOST_HITS), search.gaps(scope, time.time())
        named = select(schema.cameras.c.id, schema.cameras.c.name, schema.cameras.c.playback_url)
        cameras = {number: (name, template) for number, name, template in connection.execute(named)}
    pieces = spreadsheet.hits(hits, gaps, cameras, time_zone(question.time_zone or site_zone))
    return _download("search", "csv", pieces, gaps)


@router.get("/gaps")
def export_gaps(runtime: Running, caller: FilteringOperator, question: Annotated[OfCameras, Query()]) -> AllGaps:
    """Every time in the range at which a camera was not analysed. It goes with a MOT file, which cannot say so."""
    with runtime.database.read() as connection:
        gaps = search.gaps(_scope(runtime, connection, caller, question, question.camera), time.time())
    return AllGaps(gaps=[GapView(camera=gap.camera, start=gap.start, end=gap.end) for gap in gaps])

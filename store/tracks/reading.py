"""Stored tracks, one at a time or as pages."""

import bisect
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from watchline.kernels.track_blocks import contents, unpack
from watchline.kernels.track_points import ENDS, GRID, SCORE_STEPS, SIZE_GRID, Stored, boxes, joined
from watchline.rules.filters import labels_of
from watchline.store.tracks.blocks import Block, read_open_tracks
from watchline.store.tracks.runs import EARLIEST, Run, find_runs, get_run, milliseconds
from watchline.vision.errors import InputError
from watchline.vision.tracks import COLOURS

MOST_POINTS = 50_000

_SIZE_POINTS = 1000


class TrackId(NamedTuple):
    camera: int
    epoch: int
    number: int

    def __str__(self) -> str:
        return f"{self.camera}-{self.epoch}-{self.number}"

    @classmethod
    def parse(cls, text: str) -> "TrackId":
        if not re.fullmatch(r"[0-9]{1,18}(-[0-9]{1,18}){2}", text):
            raise InputError("a track's id is three numbers, as in 1-2-345")
        return cls(*map(int, text.split("-")))


class Place(NamedTuple):
    """In a list by time. As text it is a cursor."""

    time: int
    track: TrackId
    tie: int = 0

    def __str__(self) -> str:
        return "_".join(map(str, (self.time, *self.track, self.tie)))

    @classmethod
    def parse(cls, cursor: str) -> "Place":
        if not re.fullmatch(r"-?[0-9]{1,18}(_-?[0-9]{1,18}){4}", cursor):
            raise InputError("after: this is not the `next` of an earlier page")
        time, camera, epoch, number, tie = map(int, cursor.split("_"))
        return cls(time, TrackId(camera, epoch, number), tie)


@dataclass(frozen=True, slots=True)
class Track:
    """Class and colours are its latest. The size is the median of its first 1,000 points, in picture shares."""

    id: TrackId
    label: str
    start: float
    end: float
    open: bool
    width: float
    height: float
    colours: tuple[str, str]


@dataclass(frozen=True, slots=True)
class WholeTrack(Track):
    classes: Sequence[str] = field(repr=False)
    stored_points: Stored = field(repr=False, compare=False)

    def points(self) -> list[dict[str, Any]]:
        """Of a track with more than MOST_POINTS, such as a car parked for days, that many at even steps."""
        count = len(self.stored_points)
        points = self.stored_points.take(np.linspace(0, count - 1, min(count, MOST_POINTS)).round().astype(np.intp))
        return [
            {
                "time": time / 1000,
                "position": [round(x / GRID, 4), round(y / GRID, 4)],
                "box": box,
                "score": score / SCORE_STEPS,
                "class": self.classes[label],
            }
            for (time, x, y, score, label), box in zip(
                points[["time", "x", "y", "score", "label"]].tolist(), boxes(points).round(4).tolist(), strict=True
            )
        ]


def _points(rows: Stored) -> Stored:
    return rows[:-1] if len(rows) and rows["flags"][-1] & ENDS else rows


def _pieces(run: Run, blocks: Iterable[Block], number: int) -> Iterator[Stored]:
    for block in blocks:
        if len(rows := unpack(run.read(block, "cut"), np.array([number]))):
            yield rows


def _rows(run: Run, first: Block, number: int, enough: float) -> Stored:
    """Of a track that begins in the block `first`: at least `enough` of its first rows, then its last point and end."""
    if len(rows := unpack(run.read(first, "whole"), np.array([number]))):
        return rows
    head = list(_pieces(run, [first], number))
    if not head:
        return rows
    later = iter(run.blocks(first.known + 1, int(head[0]["time"][0]) + 1))
    count = len(head[0])
    for rows in _pieces(run, later, number):
        head.append(rows)
        count += len(rows)
        if count >= enough or rows["flags"][-1] & ENDS:
            break
    tail: list[Stored] = []
    if not head[-1]["flags"][-1] & ENDS:
        for rows in _pieces(run, reversed(list(later)), number):
            tail.insert(0, rows)
            if len(_points(rows)):
                break
    return joined(head + tail)


def _summary(run: Run, number: int, rows: Stored) -> Track | None:
    if not len(points := _points(rows)):
        return None
    last, first_points = points[-1], points[:_SIZE_POINTS]
    return Track(
        id=TrackId(run.camera, run.epoch, number),
        label=run.classes[last["label"]],
        start=int(points["time"][0]) / 1000,
        end=int(last["time"]) / 1000,
        open=len(points) == len(rows) and not run.closed and int(last["time"]) >= run.settled,
        width=round(float(np.median(first_points["width"])) / SIZE_GRID, 4),
        height=round(float(np.median(first_points["height"])) / SIZE_GRID, 4),
        colours=(COLOURS[last["upper"]], COLOURS[last["lower"]]),
    )


def get_track(connection: Connection, track: TrackId) -> WholeTrack | None:
    if run := get_run(connection, track.camera, track.epoch):
        for block in run.blocks_that_may_begin(track.number):
            rows = _rows(run, block, track.number, math.inf)
            if summary := _summary(run, track.number, rows):
                return WholeTrack(**asdict(summary), classes=run.classes, stored_points=_points(rows))
    return None


def _beginnings(run: Run, block: Block, start: int, labels: list[int]) -> NDArray[np.int64]:
    """Rows of start and number, of the tracks that begin in the block, less the whole ones that are not wanted."""
    found = []
    for part in ("whole", "cut"):
        base, pieces = contents(run.read(block, part))
        wanted = np.diff(pieces["segments_end"], prepend=0) > 0
        if part == "whole":
            wanted &= (pieces["last_time"].astype(np.int64) + base >= start) & np.isin(pieces["label"], labels)
        else:
            starts = {track: span.start for track, span in read_open_tracks(run.read(block, "open_tracks")).items()}
            begin_here = [starts.get(track) == base + time for track, time in pieces[["track", "first_time"]].tolist()]
            wanted &= np.array(begin_here, bool)
        found.append(np.column_stack([pieces["first_time"].astype(np.int64) + base, pieces["track"]])[wanted])
    return np.concatenate(found)


def list_tracks(
    connection: Connection,
    cameras: Collection[int] | None = None,
    start: float | None = None,
    end: float | None = None,
    classes: Collection[str] | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> tuple[list[Track], str | None]:
    """Those in view at any time of the range, the latest to begin first, and the cursor of the next page if any."""
    start_ms, end_ms = milliseconds(start, end)
    below = Place(end_ms, TrackId(EARLIEST, 0, 0))
    if cursor is not None:
        below = min(below, Place.parse(cursor))
    best: list[tuple[Place, Track]] = []

    def is_beaten(time: int) -> bool:
        return len(best) > limit and time < best[0][0].time

    for run in find_runs(connection, cameras, start_ms, below.time + 1):
        if is_beaten(run.known):
            break
        labels = list(labels_of(classes, run.classes))
        for block in reversed(run.blocks(run.track_start(start_ms), below.time + 1) if labels else []):
            if is_beaten(block.known):
                break
            beginnings = _beginnings(run, block, start_ms, labels)
            for time, number in sorted(beginnings[beginnings[:, 0] <= below.time].tolist(), reverse=True):
                if is_beaten(time):
                    break
                place = Place(time, TrackId(run.camera, run.epoch, number))
                track = _summary(run, number, _rows(run, block, number, _SIZE_POINTS)) if place < below else None
                if track and round(track.end * 1000) >= start_ms and run.classes.index(track.label) in labels:
                    bisect.insort(best, (place, track))
                    del best[: -limit - 1]
    best.reverse()
    return [track for _, track in best[:limit]], str(best[limit - 1][0]) if len(best) > limit else None

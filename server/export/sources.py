"""What the formats are written from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.track_points import GRID, Stored
from watchline.store import events
from watchline.store.database import Database
from watchline.store.events import Event, EventFilter
from watchline.store.search import Gap
from watchline.store.track_stream import Stretch
from watchline.vision.calibration import Calibration

EVENTS_AT_ONCE = 1000

Pieces = Iterator[bytes | str]


@dataclass(frozen=True)
class EventSource:
    database: Database
    wanted: EventFilter
    gaps: Sequence[Gap]
    zone: ZoneInfo

    def written(self, write: Callable[[Event], str]) -> Iterator[str]:
        """In order of time, a page to a transaction.

        Each event is written as it is fetched. Every fetch lets go of the interpreter's lock, so the recorder gets
        its turn within microseconds, where a page written in one go would make it wait at each of its statements.
        """
        last = None
        while True:
            page = []
            with self.database.read() as connection:
                for event in events.in_time(connection, self.wanted, last, EVENTS_AT_ONCE):
                    page.append(write(event))
                    last = event
            yield "".join(page)
            if len(page) < EVENTS_AT_ONCE:
                return


@dataclass(frozen=True)
class CameraTracks:
    id: int
    name: str
    stretches: Sequence[Stretch]
    gaps: Sequence[Gap]
    calibrations: Sequence[tuple[float, Calibration]]
    size_px: tuple[int, int] | None

    def located(self, points: Stored) -> NDArray[np.float64]:
        """Rows of x and y in metres, latitude and longitude, with NaN for what is not known."""
        found = np.full((len(points), 4), np.nan)
        starts = [round(since * 1000) for since, _ in self.calibrations[1:]]
        holding = np.searchsorted(starts, points["time"], "right")
        for index, (_, calibration) in enumerate(self.calibrations):
            if len(chosen := np.flatnonzero(holding == index)):
                metres = calibration.to_ground(np.column_stack([points["x"][chosen], points["y"][chosen]]) / GRID)
                found[chosen, :2] = metres
                if calibration.origin:
                    found[chosen, 2:] = calibration.to_map(metres)
        # Just below the horizon, a place is further away than the earth is wide.
        found[~(np.abs(found[:, :2]) < 1e9).all(axis=1) | (np.abs(found[:, 2]) > 90)] = np.nan
        return found


@dataclass(frozen=True)
class Tracks:
    """Points that come track by track."""

    points: Stored

    @cached_property
    def begins(self) -> NDArray[np.bool_]:
        return np.asarray(np.diff(self.points["track"], prepend=-1) != 0)

    @cached_property
    def ends(self) -> NDArray[np.bool_]:
        return np.roll(self.begins, -1)

    @cached_property
    def lasts(self) -> Stored:
        """For each point, the last of its track."""
        places: NDArray[np.intp] = np.flatnonzero(self.ends)[np.cumsum(self.begins) - 1]
        return self.points.take(places)


@dataclass(frozen=True)
class RuleCounts:
    """Of one rule. The buckets lie between the edges, in ms."""

    camera: int
    camera_name: str
    rule_id: int
    rule: str
    edges: NDArray[np.int64]
    gap_seconds: NDArray[np.float64]
    unwatched: NDArray[np.bool_]
    """The buckets of which nothing was analysed."""
    series: Mapping[tuple[str, str, str], NDArray[np.int64]]
    """By direction, its name, and class, each of which may be empty. There is at least one."""

    def slices(self, rows: int = 8192) -> Iterator[tuple[slice, NDArray[np.intp], NDArray[np.intp], NDArray[np.int64]]]:
        """A run of buckets; then for each pair of one of them and a series, their two indices and the count."""
        table = np.column_stack(list(self.series.values()))
        step = max(1, rows // len(self.series))
        for first in range(0, len(table), step):
            counts = table[first : first + step]
            bucket, series = np.divmod(np.arange(counts.size), len(self.series))
            yield slice(first, first + len(counts)), bucket, series, counts.ravel()
